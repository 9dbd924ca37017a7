#include "tensorwire/request.h"

#include "cli/command.h"

namespace tensorwire::cli {
namespace {

class RequestCommand final : public Command {
 public:
  RequestCommand()
      : Command({"request",
                 "Write a request or a warmup file",
                 {"my_model/ image=cat.npy --model-name m -o request.pb",
                  "my_model/ image=dog.npy --model-name m --warmup --append -o "
                  "warmup"}}) {
    ModelSpec& model = request_.model_spec;
    Add({Positional("MODEL", &model_,
                    "A SavedModel, or a server's reply to GetModelMetadata"),
         {"INPUTS", &inputs_, "The file of each input", "NAME=FILE"},
         {"--model-name", &model.name, "The name that the server knows it by",
          "TEXT", Flag::kRequired},
         {"-o,--output", &output_, "The file to write", "OUT", Flag::kRequired},
         {"--model-version", &model.version, "Default: the latest", "INT"},
         {"--signature", &model.signature_name, "Default: serving_default",
          "TEXT"},
         {"--output-filter", &request_.output_filter,
          "The outputs to return, as in a,b", "TEXT", Flag::kCommaList},
         Choice<std::string>("--call", &call_,
                             {{"predict", "predict"},
                              {"classify", "classify"},
                              {"regress", "regress"}},
                             "Classify and Regress take one input, of Examples "
                             "(default: predict)"),
         {"--flat", &flat_, "Take raw signature keys as names"},
         {"--warmup", &warmup_, "Write a warmup file"},
         {"--append", &append_, "Add to the warmup file, if there is one", "",
          Flag::kNone, "--warmup"},
         FromFlag(),
         LenientFlag(),
         TagsFlag(),
         ToFlag(),
         EncodingFlag()});
  }

  absl::StatusOr<Verdict> Run() override {
    std::string& name = request_.model_spec.signature_name;
    if (name.empty()) name = "serving_default";
    TW_ASSIGN_OR_RETURN(const Signatures signatures,
                        ReadSignatures(model_, read_));
    TW_ASSIGN_OR_RETURN(const Signature* found,
                        FindSignature(signatures, name));
    TW_ASSIGN_OR_RETURN(
        const Signature signature,
        flat_ ? FromProto(found->definition, read_.limits) : *found);
    TW_ASSIGN_OR_RETURN(const auto files, SplitAssignments(inputs_));
    TW_ASSIGN_OR_RETURN(request_.inputs, ReadInputs(signature, files, read_));
    TW_RETURN_IF_ERROR(CheckRequest(signatures, request_));
    if (warmup_ && CompressionOf(output_) != Compression::kNone) {
      Warn(
          "TensorFlow Serving reads a warmup file only once it is "
          "decompressed");
    }
    warmup_ |= IsWarmupPath(output_);
    TW_RETURN_IF_ERROR(call_ == "predict" ? WritePredict(signatures)
                                          : WriteExampleCall(signatures));
    return Verdict::kYes;
  }

 private:
  absl::Status WritePredict(const Signatures& signatures) {
    TW_RETURN_IF_ERROR(CheckExamples(signatures, request_, read_.limits));
    for (const std::string& warning : RequestWarnings(signatures, request_))
      Warn(warning);
    return warmup_ ? WriteWarmupFile(signatures, request_, output_,
                                     {append_, write_.encode, read_.limits})
                   : WriteRequest(request_, output_, WriteOptionsInFull());
  }

  absl::Status WriteExampleCall(const Signatures& signatures) {
    const ExampleRequest request = {
        request_.model_spec,
        {request_.inputs.empty() ? Tensor() : request_.inputs.begin()->second}};
    // As one task, it is held against the rules of this very call.
    TW_RETURN_IF_ERROR(
        CheckExamples(signatures,
                      MultiInferenceRequest{
                          {{request.model_spec, "tensorflow/serving/" + call_}},
                          request.input},
                      read_.limits));
    return warmup_
               ? WriteWarmupCalls(signatures, std::array{request}, output_,
                                  {append_, write_.encode, read_.limits})
               : WriteExampleRequest(request, output_, WriteOptionsInFull());
  }

  std::string call_ = "predict";
  std::string model_;
  std::vector<std::string> inputs_;
  std::string output_;
  PredictRequest request_;
  bool flat_ = false;
  bool warmup_ = false;
  bool append_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRequest() {
  return std::make_unique<RequestCommand>();
}

}  // namespace tensorwire::cli
