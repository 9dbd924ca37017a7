#include "cli/command.h"

namespace tensorwire::cli {
namespace {

class VerifyCommand final : public Command {
 public:
  VerifyCommand()
      : Command({"verify",
                 "Check the checksums of an archive or a TFRecord",
                 {"data.twa"}}) {
    Add({Positional("FILE", &path_, "An archive, or a TFRecord"), FromFlag(),
         JsonFlag()});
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
