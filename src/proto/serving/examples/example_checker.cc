#include "proto/serving/examples/example_checker.h"

#include "proto/example/feature_rules.h"

namespace tensorwire::internal {

std::vector<const ExampleSpec*> ParsersOf(const Parameter& input) {
  std::vector<const ExampleSpec*> parsers;
  if (input.examples) parsers.push_back(&*input.examples);
  for (const ExampleSpec& spec : input.further_examples)
    parsers.push_back(&spec);
  return parsers;
}

std::optional<ExampleSpec> AllFeaturesOf(const Parameter& input) {
  std::optional<ExampleSpec> all;
  for (const ExampleSpec* spec : ParsersOf(input)) {
    if (!all) all.emplace();
    all->features.insert(spec->features.begin(), spec->features.end());
    all->feature_lists.insert(spec->feature_lists.begin(),
                              spec->feature_lists.end());
  }
  return all;
}

absl::Status ExampleChecker::StartGatherers() {
  gatherers_.clear();
  for (const ExampleSpec* spec : parsers_) {
    TW_RETURN_IF_ERROR(CheckExampleSpec(*spec));
    gatherers_.emplace_back(
        ColumnGatherer::Options{.spec = spec, .limits = limits_});
  }
  return absl::OkStatus();
}

absl::Status ExampleChecker::Check(std::string_view record) {
  constexpr int64_t kRowsKept = 256;
  if (parsers_.empty()) return scanner_.Scan(record);
  if (gatherers_.empty() || gatherers_[0].rows() == kRowsKept)
    TW_RETURN_IF_ERROR(StartGatherers());
  for (ColumnGatherer& gatherer : gatherers_)
    TW_RETURN_IF_ERROR(gatherer.Add(record));
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
