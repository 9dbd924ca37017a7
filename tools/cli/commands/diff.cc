#include "cli/command.h"
#include "nlohmann/json.hpp"

namespace tensorwire::cli {
namespace {

class DiffCommand final : public Command {
 public:
  DiffCommand()
      : Command({"diff",
                 "Compare two files, or two versions of a model",
                 {"got.pb want.npy --rtol 1e-5",
                  "my_model/1 my_model/2 --fail-on breaking",
                  "run/ckpt-1 run/ckpt-2"}}) {
    Tolerance& tolerance = options_.tolerance;
    Add({Positional("A", &first_, "A file, or the old model"),
         Positional("B", &second_, "The reference, or the new model"),
         {"--rtol", &tolerance.relative,
          "Allow |A - B| up to atol + rtol * |B|", "FLOAT", Flag::kNonNegative},
         {"--atol", &tolerance.absolute, "The absolute tolerance; see --rtol",
          "FLOAT", Flag::kNonNegative}});
    Add(ValueFlags());
    Add({TagsFlag(),
         Choice<bool>("--fail-on", &only_breaking_,
                      {{"any", false}, {"breaking", true}},
                      "Exit with 1 for any difference (the default), or only "
                      "for one that breaks a model's callers"),
         {"--signatures", &options_.signatures,
          "Compare only the models' signatures and Example features"},
         {"--weights", &options_.weights, "Compare only the models' weights"},
         JsonFlag()});
  }

  absl::StatusOr<Verdict> Run() override {
    TW_ASSIGN_OR_RETURN(const Document a, ReadAsDType(first_));
    TW_ASSIGN_OR_RETURN(const Document b, ReadAsDType(second_));
    TW_ASSIGN_OR_RETURN(out_, OpenStandardOutput());
    options_.actual_name = Printable(first_);
    options_.expected_name = Printable(second_);
    options_.limits = read_.limits;
    options_.on_unchecked = [this](std::string_view what) {
      unchecked_.emplace_back(what);
    };
    const absl::Status status = CompareDocuments(
        a, b, [this](const Difference& one) { Note(one); }, options_);
    if (read_.name || read_.index || !read_.match.empty() ||
        !read_.tags.empty())
      unchecked_.emplace_back("the parts of the files that were not asked for");
    if (status.ok()) Conclude();
    TW_RETURN_IF_ERROR(out_->Commit());
    TW_RETURN_IF_ERROR(status);
    return verdict_;
  }

 private:
  // One new layer can change hundreds of nodes.
  static constexpr int64_t kGraphDifferencesShown = 10;

  void Print(const std::string& line) {
    out_->Write(line + "\n").IgnoreError();  // Commit repeats it.
  }

  void Note(const Difference& difference) {
    if (difference.breaking || !only_breaking_) verdict_ = Verdict::kNo;
    if (json_) {
      differences_.push_back({{"part", difference.part},
                              {"where", difference.where},
                              {"description", difference.description},
                              {"breaking", difference.breaking}});
    } else if (difference.part != "graph" ||
               ++graph_differences_ <= kGraphDifferencesShown) {
      Print(ToString(difference));
    }
  }

  void Conclude() {
    if (json_) {
      return Print(JsonText({{"ok", verdict_ == Verdict::kYes},
                             {"differences", std::move(differences_)},
                             {"unchecked", unchecked_}}));
    }
    if (graph_differences_ > kGraphDifferencesShown) {
      Print("and " +
            std::to_string(graph_differences_ - kGraphDifferencesShown) +
            " more in the graph, which --json lists");
    }
    for (const std::string& what : unchecked_) Print("not checked: " + what);
  }

  std::string first_;
  std::string second_;
  CompareOptions options_;
  bool only_breaking_ = false;
  std::unique_ptr<OutputFile> out_;
  Verdict verdict_ = Verdict::kYes;
  Json differences_ = Json::array();
  int64_t graph_differences_ = 0;
  std::vector<std::string> unchecked_;
};

}  // namespace

std::unique_ptr<Command> MakeDiff() { return std::make_unique<DiffCommand>(); }

}  // namespace tensorwire::cli
