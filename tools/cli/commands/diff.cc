#include <iostream>

#include "cli/command.h"

namespace tensorwire::cli {
namespace {

class DiffCommand final : public Command {
 public:
  DiffCommand()
      : Command({"diff",
                 "Compare values, or the signatures of two models",
                 {"got.pb want.npy --rtol 1e-5", "my_model/1 my_model/2"}}) {
    Add({Positional("A", &first_, "A file, or the old model"),
         Positional("B", &second_, "The reference, or the new model"),
         {"--rtol", &tolerance_.relative,
          "Allow |A - B| up to atol + rtol * |B|", "FLOAT", Flag::kNonNegative},
         {"--atol", &tolerance_.absolute, "See --rtol", "FLOAT",
          Flag::kNonNegative}});
    Add(ValueFlags());
    Add({TagsFlag()});
  }

  absl::StatusOr<Verdict> Run() override {
    TW_ASSIGN_OR_RETURN(const Document a, ReadAsDType(first_));
    TW_ASSIGN_OR_RETURN(const Document b, ReadAsDType(second_));
    Verdict verdict = Verdict::kYes;
    const auto print = [&](const Difference& difference) {
      std::string label = difference.where;
      if (a.kind() == Document::Kind::kModel) {
        label = difference.breaking ? "breaking" : "compatible";
      }
      Progress::Clear();
      std::cout << label << (label.empty() ? "" : ": ")
                << difference.description << "\n";
      verdict = Verdict::kNo;
    };
    TW_RETURN_IF_ERROR(CompareDocuments(
        a, b, print, {tolerance_, Printable(first_), Printable(second_)}));
    return verdict;
  }

 private:
  std::string first_;
  std::string second_;
  Tolerance tolerance_;
};

}  // namespace

std::unique_ptr<Command> MakeDiff() { return std::make_unique<DiffCommand>(); }

}  // namespace tensorwire::cli
