#include "io/jobs/diff/weights.h"

#include <algorithm>
#include <vector>

#include "core/numeric/difference.h"
#include "io/document/entries.h"

namespace tensorwire::internal {
namespace {

struct WeightChange {
  enum class Rank { kNewNan, kStructure, kValues };

  Rank rank;
  std::string description;
  double largest_error = 0;
  std::string_view name = {};
};

absl::StatusOr<std::optional<WeightChange>> FindWeightChange(
    const Entry* before, const Entry* after, const CompareOptions& options) {
  using enum WeightChange::Rank;
  if (before == nullptr)
    return WeightChange{kStructure, "added: only in " + options.expected_name};
  if (after == nullptr)
    return WeightChange{kStructure, "removed: only in " + options.actual_name};
  TW_ASSIGN_OR_RETURN(const Tensor first, LoadDense(*before, "a model"));
  TW_ASSIGN_OR_RETURN(const Tensor second, LoadDense(*after, "a model"));
  if (first.spec() != second.spec()) {
    return WeightChange{
        kStructure,
        Cat(first.shape() != second.shape() ? "reshaped" : "retyped", " from ",
            first.spec(), " to ", second.spec())};
  }
  const auto difference = MeasureDifference(first, second, options.tolerance);
  if (!difference) return std::nullopt;
  const int64_t new_nans = difference->by_nan ? Summarize(second).nan_count -
                                                    Summarize(first).nan_count
                                              : 0;
  if (new_nans > 0)
    return WeightChange{
        kNewNan, Cat(Counted(new_nans, "new NaN"), "; ", difference->report)};
  return WeightChange{kValues, difference->report,
                      difference->largest_absolute};
}

}  // namespace

std::map<std::string_view, std::pair<const Entry*, const Entry*>> PairByName(
    const Document& a, const Document& b) {
  std::map<std::string_view, std::pair<const Entry*, const Entry*>> pairs;
  for (const Entry& entry : a.entries) pairs[entry.name].first = &entry;
  for (const Entry& entry : b.entries) pairs[entry.name].second = &entry;
  return pairs;
}

absl::Status CompareWeights(const Document& before, const Document& after,
                            absl::FunctionRef<void(const Difference&)> report,
                            const CompareOptions& options) {
  // Variables that could not be listed would all seem to be added or removed.
  for (const Document* side : {&before, &after}) {
    if (side->entries.size() == 1 && !HoldsWeights(*side))
      TW_RETURN_IF_ERROR(side->entries[0].load().status());
  }
  std::vector<WeightChange> changes;
  for (const auto& [name, pair] : PairByName(before, after)) {
    TW_ASSIGN_OR_RETURN(auto change,
                        FindWeightChange(pair.first, pair.second, options));
    if (change) changes.emplace_back(*std::move(change)).name = name;
  }
  std::ranges::sort(changes, {}, [](const WeightChange& change) {
    return std::tuple(change.rank, -change.largest_error, change.name);
  });
  // A model's callers survive other weights.
  const bool breaking = !before.model || !after.model;
  for (const WeightChange& change : changes)
    report({Quote(change.name), change.description, breaking});
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
