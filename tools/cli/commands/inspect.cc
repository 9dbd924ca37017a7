#include "cli/command.h"

namespace tensorwire::cli {
namespace {

class InspectCommand final : public Command {
 public:
  InspectCommand()
      : Command({"inspect",
                 "Show what a file or a model holds",
                 {"image.pb", "my_model/", "request.pb --json"}}) {
    Add({Positional(
             "PATH", &path_,
             "A file, a folder, a checkpoint's prefix, or a quoted pattern"),
         JsonFlag()});
    Add(ValueFlags());
    Add({TagsFlag(),
         {"--values", &values_,
          "Also read the values of a model's variables or of a large "
          "checkpoint"}});
  }

  absl::StatusOr<Verdict> Run() override {
    const std::vector<std::string> match = std::exchange(read_.match, {});
    read_.on_doubt = nullptr;  // The summary has it.
    TW_ASSIGN_OR_RETURN(const Document document, ReadDocument(path_, read_));
    TW_ASSIGN_OR_RETURN(const auto out, OpenStandardOutput());
    const absl::Status fault = WriteSummary(
        document, out.get(),
        {path_, json_,
         [this](const absl::Status& error) { return Explain(error); }, values_,
         match, read_.limits});
    TW_RETURN_IF_ERROR(out->Commit());
    TW_RETURN_IF_ERROR(fault);
    return Verdict::kYes;
  }

 private:
  std::string path_;
  bool values_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeInspect() {
  return std::make_unique<InspectCommand>();
}

}  // namespace tensorwire::cli
