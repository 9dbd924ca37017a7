#include "tensorwire/request.h"

#include <filesystem>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "cli/command.h"

namespace tensorwire::cli {
namespace {

class RequestCommand final : public Command {
 public:
  RequestCommand()
      : Command({"request",
                 "Write a request or a warmup file",
                 {"my_model/ image=cat.npy --model-name m -o request.pb",
                  "my_model/ jpeg=@cat.jpg --to rest-rows -o "
                  "body.json",
                  "my_model/ --fill zeros --batch 1,8 --model-name m --warmup "
                  "-o warmup"}}) {
    using Call = RequestPlan::Call;
    ModelSpec& model = plan_.model_spec;
    Add({Positional("MODEL", &model_,
                    "A SavedModel, or a server's reply to GetModelMetadata"),
         {"INPUTS", &inputs_,
          "The file of each input; with NAME=@FILE, its bytes are a string",
          "NAME=FILE"},
         {"--inputs", &plan_.body, "Take inputs from the body of a REST call",
          "BODY"},
         Choice<bool>("--fill", &plan_.fill, {{"zeros", true}},
                      "Use zeros for the inputs that are not given"),
         {"--batch",
          [this](const std::string& sizes) { return ParseBatchSizes(sizes); },
          "Write one request for each batch size, such as 1,8", "SIZES",
          Flag::kNone, "--fill"},
         {"--model-name", &model_name_,
          "The model's name on the server; required, except for a REST body",
          "TEXT"},
         {"-o,--output", &output_, "The file to write", "OUT", Flag::kRequired},
         {"--model-version", &model.version,
          "The model's version (default: the latest)", "INT"},
         {"--signature", &model.signature_name,
          "The signature to call (default: serving_default)", "TEXT"},
         {"--output-filter", &plan_.output_filter,
          "The outputs to return, as in a,b", "TEXT", Flag::kCommaList},
         Choice<Call>("--call", &plan_.call,
                      {{"predict", Call::kPredict},
                       {"classify", Call::kClassify},
                       {"regress", Call::kRegress}},
                      "The kind of request; classify and regress take one "
                      "input of Examples (default: predict)"),
         {"--flat", &plan_.flat, "Treat each NAME as a raw signature key"},
         {"--warmup", &plan_.warmup, "Write a warmup file"},
         {"--append", &plan_.append, "Add to the warmup file, if there is one",
          "", Flag::kNone, "--warmup"},
         FromFlag(),
         LenientFlag(),
         TagsFlag(),
         ToFlag(),
         EncodingFlag()});
  }

  absl::StatusOr<Verdict> Run() override {
    if (!model_name_ && !WritesRestBody())
      return absl::InvalidArgumentError("--model-name is required");
    plan_.model_spec.name = model_name_.value_or("");
    if (plan_.batch_sizes.size() > 1 && !plan_.warmup && !IsWarmupPath(output_))
      return absl::InvalidArgumentError("several batch sizes need --warmup");
    TW_ASSIGN_OR_RETURN(const Signatures signatures,
                        ReadSignatures(model_, read_));
    TW_ASSIGN_OR_RETURN(plan_.inputs, SplitAssignments(inputs_));
    for (NamedFile& file : plan_.inputs) {
      std::error_code ignored;
      file.as_bytes = file.path.starts_with('@') &&
                      !std::filesystem::exists(file.path, ignored);
      if (file.as_bytes) file.path.erase(0, 1);
    }
    plan_.on_warning = [](std::string_view line) { Warn(std::string(line)); };
    TW_RETURN_IF_ERROR(MakeRequestFile(signatures, plan_, output_, read_,
                                       WriteOptionsInFull()));
    return Verdict::kYes;
  }

 private:
  bool WritesRestBody() const {
    const absl::StatusOr<FormatInfo> format = FormatInfoOf(write_.format);
    return format.ok() && format->name.starts_with("rest-") && !plan_.warmup &&
           !IsWarmupPath(output_);
  }

  absl::Status ParseBatchSizes(const std::string& sizes) {
    plan_.batch_sizes.clear();
    for (const auto word : absl::StrSplit(sizes, ',')) {
      if (!absl::SimpleAtoi(word, &plan_.batch_sizes.emplace_back()))
        return absl::InvalidArgumentError(Quoted(sizes) +
                                          " is not a list of numbers");
    }
    return absl::OkStatus();
  }

  std::string model_;
  std::optional<std::string> model_name_;
  std::vector<std::string> inputs_;
  std::string output_;
  RequestPlan plan_;
};

}  // namespace

std::unique_ptr<Command> MakeRequest() {
  return std::make_unique<RequestCommand>();
}

}  // namespace tensorwire::cli
