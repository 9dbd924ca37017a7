#include "cli/command.h"
#include "tensorwire/request.h"

namespace tensorwire::cli {
namespace {

class CheckCommand final : public Command {
 public:
  CheckCommand()
      : Command({"check",
                 "Check a request, a warmup file or Examples against a model",
                 {"my_model/ request.pb", "my_model/ 'train-*'"}}) {
    Add({Positional("MODEL", &model_,
                    "A SavedModel, or a server's reply to GetModelMetadata"),
         Positional("FILE", &path_,
                    "A request, a REST body, a warmup file, or a dataset"),
         FromFlag(), LenientFlag(), TagsFlag(), ThreadsFlag(), JsonFlag()});
  }

  absl::StatusOr<Verdict> Run() override {
    TW_ASSIGN_OR_RETURN(const Signatures signatures,
                        ReadSignatures(model_, read_));
    TW_ASSIGN_OR_RETURN(const CheckReport report,
                        CheckRequestFile(signatures, path_, read_));
    return Answer(path_, report);
  }

 private:
  std::string model_;
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> MakeCheck() {
  return std::make_unique<CheckCommand>();
}

}  // namespace tensorwire::cli
