#include "proto/model/weight_change.h"

#include "core/base/string_building.h"
#include "core/numeric/difference.h"

namespace tensorwire::internal {
namespace {

WeightChange WithNewNans(int64_t count, WeightChange change) {
  if (count <= 0) return change;
  return {WeightChange::Kind::kNotFinite,
          Cat(Counted(count, "new NaN"), "; ", change.description)};
}

}  // namespace

WeightChange NewWeight(const TensorView& weight, std::string description) {
  return WithNewNans(Summarize(weight).nan_count,
                     {WeightChange::Kind::kStructure, std::move(description)});
}

std::optional<WeightChange> FindWeightChange(const TensorView& before,
                                             const TensorView& after,
                                             const Tolerance& tolerance) {
  if (before.spec() != after.spec()) {
    return NewWeight(
        after, Cat(before.shape() != after.shape() ? "reshaped" : "retyped",
                   " from ", before.spec(), " to ", after.spec()));
  }
  const auto difference = MeasureDifference(before, after, tolerance);
  if (!difference) return std::nullopt;
  int64_t new_nans = 0;
  if (difference->by_nan > 0) {
    // `by_nan` is those that came plus those that went, so a NaN that moved is
    // new too.
    new_nans = Summarize(after).nan_count - Summarize(before).nan_count;
    if (tolerance.nan_equals_nan)
      new_nans = (difference->by_nan + new_nans) / 2;
  }
  return WithNewNans(new_nans, {WeightChange::Kind::kValues, difference->report,
                                difference->largest_absolute});
}

}  // namespace tensorwire::internal
