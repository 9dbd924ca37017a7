
#include "cli/command.h"
#include "nlohmann/json.hpp"

namespace tensorwire::cli {
namespace {

class DiffCommand final : public Command {
 public:
  DiffCommand()
      : Command(
            {"diff",
             "Compare values, or the signatures of two models",
             {"got.pb want.npy --rtol 1e-5", "my_model/1 my_model/2 --weights",
              "run/ckpt-1 run/ckpt-2"}}) {
    Add({Positional("A", &first_, "A file, or the old model"),
         Positional("B", &second_, "The reference, or the new model"),
         {"--rtol", &tolerance_.relative,
          "Allow |A - B| up to atol + rtol * |B|", "FLOAT", Flag::kNonNegative},
         {"--atol", &tolerance_.absolute, "See --rtol", "FLOAT",
          Flag::kNonNegative}});
    Add(ValueFlags());
    Add({TagsFlag(),
         Choice<bool>("--fail-on", &only_breaking_,
                      {{"any", false}, {"breaking", true}},
                      "With breaking, a change that a model's clients survive "
                      "gives exit status 0"),
         {"--weights", &weights_,
          "Compare the variables of two models too; a tolerance implies it"},
         JsonFlag()});
  }

  absl::StatusOr<Verdict> Run() override {
    TW_ASSIGN_OR_RETURN(const Document a, ReadAsDType(first_));
    TW_ASSIGN_OR_RETURN(const Document b, ReadAsDType(second_));
    weights_ |= tolerance_.relative > 0 || tolerance_.absolute > 0;
    if (weights_ && a.model && b.model && !a.named && !b.named) {
      Warn(
          "no weights were compared: only a model's folder has variables, and "
          "these have none");
    }
    TW_ASSIGN_OR_RETURN(const auto out, OpenStandardOutput());
    Verdict verdict = Verdict::kYes;
    Json differences = Json::array();
    const auto note = [&](const Difference& difference) {
      const std::string& where = difference.where;
      const std::string& description = difference.description;
      const bool breaking = difference.breaking;
      if (breaking || !only_breaking_) verdict = Verdict::kNo;
      if (json_) {
        differences.push_back({{"where", where},
                               {"description", description},
                               {"breaking", breaking}});
        return;
      }
      std::string label = where;
      if (a.kind() == Document::Kind::kModel && where.empty())
        label = breaking ? "breaking" : "compatible";
      out->Write(label + (label.empty() ? "" : ": ") + description + "\n")
          .IgnoreError();  // Commit repeats it.
    };
    const absl::Status status = CompareDocuments(
        a, b, note,
        {tolerance_, Printable(first_), Printable(second_), weights_});
    if (json_ && status.ok()) {
      TW_RETURN_IF_ERROR(
          out->Write(JsonText({{"ok", verdict == Verdict::kYes},
                               {"differences", std::move(differences)}}) +
                     "\n"));
    }
    TW_RETURN_IF_ERROR(out->Commit());
    TW_RETURN_IF_ERROR(status);
    return verdict;
  }

 private:
  std::string first_;
  std::string second_;
  Tolerance tolerance_;
  bool only_breaking_ = false;
  bool weights_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeDiff() { return std::make_unique<DiffCommand>(); }

}  // namespace tensorwire::cli
