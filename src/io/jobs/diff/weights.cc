#include "io/jobs/diff/weights.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

#include "io/document/entries.h"
#include "proto/model/weight_change.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<std::optional<WeightChange>> CompareWeight(
    const Entry* before, const Entry* after, const Findings& findings) {
  if (after == nullptr) {
    return WeightChange{WeightChange::Kind::kStructure,
                        "removed: " + findings.OnlyIn(true)};
  }
  TW_ASSIGN_OR_RETURN(const Tensor second, LoadDense(*after, "a model"));
  if (before == nullptr)
    return NewWeight(second, "added: " + findings.OnlyIn(false));
  TW_ASSIGN_OR_RETURN(const Tensor first, LoadDense(*before, "a model"));
  return FindWeightChange(first, second, findings.options.tolerance);
}

}  // namespace

std::map<std::string_view, std::pair<const Entry*, const Entry*>> PairByName(
    std::span<const Entry> a, std::span<const Entry> b) {
  std::map<std::string_view, std::pair<const Entry*, const Entry*>> pairs;
  for (const Entry& entry : a) pairs[entry.name].first = &entry;
  for (const Entry& entry : b) pairs[entry.name].second = &entry;
  return pairs;
}

absl::Status CompareWeights(std::span<const Entry> before,
                            std::span<const Entry> after, WeightsOf owner,
                            const Findings& findings) {
  std::vector<std::pair<std::string_view, WeightChange>> changes;
  for (const auto& [name, pair] : PairByName(before, after)) {
    TW_ASSIGN_OR_RETURN(auto change,
                        CompareWeight(pair.first, pair.second, findings));
    if (change) changes.emplace_back(name, *std::move(change));
  }
  std::ranges::sort(changes, {}, [](const auto& named) {
    return std::tuple(named.second.kind, -named.second.largest_error,
                      named.first);
  });
  using enum WeightChange::Kind;
  for (const auto& [name, change] : changes) {
    findings.report(owner == WeightsOf::kModel
                        ? Difference{"weight " + Quote(name),
                                     change.description, change.kind == kNewNan,
                                     "weights"}
                        : Difference{Quote(name), change.description,
                                     change.kind != kValues});
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
