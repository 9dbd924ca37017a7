#include "tensorwire/request.h"

#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "cli/command.h"
#include "tensorwire/rest.h"

namespace tensorwire::cli {
namespace {

class RequestCommand final : public Command {
 public:
  RequestCommand()
      : Command({"request",
                 "Write a request or a warmup file",
                 {"my_model/ image=cat.npy --model-name m -o request.pb",
                  "my_model/ jpeg=@cat.jpg --model-name m --to rest-rows -o "
                  "body.json",
                  "my_model/ --fill zeros --batch 1,8 --model-name m --warmup "
                  "-o warmup"}}) {
    ModelSpec& model = request_.model_spec;
    Add({Positional("MODEL", &model_,
                    "A SavedModel, or a server's reply to GetModelMetadata"),
         {"INPUTS", &inputs_,
          "The file of each input; with NAME=@FILE, its bytes are a string",
          "NAME=FILE"},
         {"--inputs", &body_, "Take inputs from the body of a REST call",
          "BODY"},
         Choice<bool>("--fill", &fill_, {{"zeros", true}},
                      "Make up the inputs that are not given"),
         {"--batch",
          [this](const std::string& sizes) { return ParseBatchSizes(sizes); },
          "A request for each batch size, as in 1,8", "SIZES", Flag::kNone,
          "--fill"},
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
    warmup_ |= IsWarmupPath(output_);
    if (batch_sizes_.size() > 1 && !warmup_)
      return absl::InvalidArgumentError("several batch sizes need --warmup");
    TW_ASSIGN_OR_RETURN(const Signatures signatures,
                        ReadSignatures(model_, read_));
    TW_ASSIGN_OR_RETURN(const Signature signature, GatherInputs(signatures));
    if (fill_ && !signature.inputs_recovered && signature.inputs.size() > 1) {
      Warn(
          "the model has flat keys only: if some are the parts of a ragged or "
          "sparse value, zeros make no valid one");
    }
    if (warmup_ && !write_.format.empty() && write_.format != "tfrecord")
      Warn("a warmup file is a TFRecord, whatever --to says");
    std::vector<PredictRequest> requests;
    for (const std::optional<int64_t>& size : batch_sizes_) {
      PredictRequest& request = requests.emplace_back(request_);
      if (fill_) {
        TW_ASSIGN_OR_RETURN(
            request.inputs,
            FillInputs(signature, request.inputs, size, read_.limits));
      }
      TW_RETURN_IF_ERROR(CheckRequest(signatures, request));
    }
    if (warmup_ && CompressionOf(output_) != Compression::kNone) {
      Warn(
          "TensorFlow Serving reads a warmup file only once it is "
          "decompressed");
    }
    TW_RETURN_IF_ERROR(call_ == "predict"
                           ? WritePredict(signatures, requests)
                           : WriteExampleCalls(signatures, requests));
    return Verdict::kYes;
  }

 private:
  absl::Status ParseBatchSizes(const std::string& sizes) {
    batch_sizes_.clear();
    for (const auto word : absl::StrSplit(sizes, ',')) {
      if (!absl::SimpleAtoi(word, &batch_sizes_.emplace_back(0).value()))
        return absl::InvalidArgumentError(Quoted(sizes) +
                                          " is no list of numbers");
    }
    return absl::OkStatus();
  }

  // The signatures as one source of inputs sees them, which need not give all.
  Signatures ForOneSource(Signatures signatures) const {
    const bool shares = fill_ || (!body_.empty() && !inputs_.empty());
    for (auto& [name, signature] : signatures) {
      if (flat_)
        signature =
            FromProto(signature.definition, read_.limits).value_or(signature);
      for (Parameter& input : signature.inputs) input.has_default |= shares;
    }
    return signatures;
  }

  absl::Status ReadBody(Signatures signatures) {
    TW_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(body_));
    TW_ASSIGN_OR_RETURN(const SharedBytes json, std::move(file).ReadAll());
    std::string& name = request_.model_spec.signature_name;
    if (signatures.contains(name))
      signatures["serving_default"] = signatures[name];
    std::string named_in_body;
    if (call_ == "predict") {
      TW_ASSIGN_OR_RETURN(
          RestRequest body,
          ReadRestRequest(json.bytes, signatures, read_.limits));
      request_.inputs = std::move(body.request.inputs);
      named_in_body = body.request.model_spec.signature_name;
    } else {
      TW_ASSIGN_OR_RETURN(
          const ExampleRequest body,
          ReadRestExamples(json.bytes, signatures, read_.limits));
      TW_ASSIGN_OR_RETURN(request_.inputs["inputs"],
                          MergeContext(body.input, read_.limits));
      named_in_body = body.model_spec.signature_name;
    }
    if (name.empty()) name = named_in_body;
    if (named_in_body.empty() || named_in_body == name) return absl::OkStatus();
    return absl::InvalidArgumentError("it is for the signature " +
                                      Quoted(named_in_body) + ", not " +
                                      Quoted(name));
  }

  // Puts the given inputs in `request_`, and returns their signature.
  absl::StatusOr<Signature> GatherInputs(const Signatures& signatures) {
    const Signatures partial = ForOneSource(signatures);
    if (!body_.empty())
      TW_RETURN_IF_ERROR(Annotate(ReadBody(partial), Printable(body_)));
    std::string& name = request_.model_spec.signature_name;
    if (name.empty()) name = "serving_default";
    TW_ASSIGN_OR_RETURN(const Signature* signature,
                        FindSignature(partial, name));
    TW_ASSIGN_OR_RETURN(auto files, SplitAssignments(inputs_));
    for (NamedFile& file : files) {
      std::error_code ignored;
      file.as_bytes = file.path.starts_with('@') &&
                      !std::filesystem::exists(file.path, ignored);
      if (file.as_bytes) file.path.erase(0, 1);
    }
    if (body_.empty() || !files.empty()) {
      TW_ASSIGN_OR_RETURN(NamedTensors tensors,
                          ReadInputs(*signature, files, read_));
      request_.inputs.merge(tensors);
      if (!tensors.empty())
        return absl::InvalidArgumentError(
            "input " + Quoted(tensors.begin()->first) + " is in the body too");
    }
    return signatures.at(name);
  }

  absl::Status WritePredict(const Signatures& signatures,
                            const std::vector<PredictRequest>& requests) {
    TW_RETURN_IF_ERROR(CheckExamples(signatures, requests[0], read_.limits));
    for (const std::string& warning : RequestWarnings(signatures, requests[0]))
      Warn(warning);
    return warmup_ ? WriteWarmupFile(signatures, requests, output_,
                                     {append_, write_.encode, read_.limits})
                   : WriteRequest(requests[0], output_, WriteOptionsInFull());
  }

  absl::Status WriteExampleCalls(const Signatures& signatures,
                                 const std::vector<PredictRequest>& requests) {
    std::vector<ExampleRequest> calls;
    for (const PredictRequest& request : requests) {
      const ExampleInput input = {
          request.inputs.empty() ? Tensor() : request.inputs.begin()->second};
      calls.push_back({request.model_spec, input});
      // As one task, it is held against the rules of this very call.
      TW_RETURN_IF_ERROR(CheckExamples(
          signatures,
          MultiInferenceRequest{
              {{request.model_spec, "tensorflow/serving/" + call_}}, input},
          read_.limits));
    }
    return warmup_
               ? WriteWarmupFile(signatures, calls, output_,
                                 {append_, write_.encode, read_.limits})
               : WriteExampleRequest(calls[0], output_, WriteOptionsInFull());
  }

  std::string body_;
  bool fill_ = false;
  std::vector<std::optional<int64_t>> batch_sizes_ = {std::nullopt};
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
