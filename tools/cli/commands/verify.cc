#include "cli/command.h"

namespace tensorwire::cli {
namespace {

class VerifyCommand final : public Command {
 public:
  VerifyCommand()
      : Command({"verify",
                 "Look for damage in a file, a model or a run's folder",
                 {"data.twa", "my_model/", "'train-*'"}}) {
    Add({Positional("FILE", &path_, "A file, a folder, or a pattern of shards"),
         FromFlag(), ThreadsFlag(), JsonFlag()});
  }

  absl::StatusOr<Verdict> Run() override {
    TW_ASSIGN_OR_RETURN(const CheckReport report, VerifyFile(path_, read_));
    return Answer(path_, report);
  }

 private:
  std::string path_;
};

}  // namespace

std::unique_ptr<Command> MakeVerify() {
  return std::make_unique<VerifyCommand>();
}

}  // namespace tensorwire::cli
