#include "io/dataset/outline.h"

#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/string_building.h"
#include "core/numeric/scalar.h"
#include "core/tensor/layout.h"

namespace tensorwire::internal {
namespace {

Report SpanOf(const Bounds<int64_t>& bounds) {
  if (bounds.empty()) return nullptr;
  return bounds.least == bounds.most ? Cat(bounds.least)
                                     : Cat(bounds.least, " to ", bounds.most);
}

std::string ColumnType(const Census& census, const FeatureKey& key) {
  const FeatureSpec spec = census.SpecOf(key);
  if (spec.kind == FeatureSpec::Kind::kRagged) {
    return Cat("ragged ", spec.dtype, "[", census.rows,
               key.is_list ? ", ?, ?]" : ", ?]");
  }
  DimVector dims = {census.rows};
  if (spec.shape.rank() > 0) dims.push_back(spec.shape.dim(0));
  return ToString(TensorSpec{spec.dtype, PartialShape(dims)});
}

Report FeatureRow(const Census& census, const FeatureKey& key,
                  const FeatureCensus& feature) {
  const int64_t missing = census.rows - feature.present;
  Report row = {{"name", census.NameOf(key)},
                {"type", ColumnType(census, key)},
                {"steps", SpanOf(feature.steps)},
                {"values", SpanOf(feature.length)},
                {"missing", missing},
                {"share", nullptr},
                {"min", nullptr},
                {"max", nullptr},
                {"nan_count", nullptr},
                {"bytes", nullptr}};
  if (missing > 0) {
    const double share =
        100.0 * static_cast<double>(missing) / static_cast<double>(census.rows);
    row["share"] = feature.present > 0 && share > 99.9
                       ? ">99.9%"
                       : absl::StrFormat("%.3g%%", share);
  }
  if (feature.dtype == DType::kString) row["bytes"] = SpanOf(feature.integers);
  if (feature.dtype == DType::kFloat32 || feature.dtype == DType::kFloat64)
    row["nan_count"] = feature.nan_count;
  if (feature.dtype == DType::kInt64 && !feature.integers.empty()) {
    row["min"] = feature.integers.least;
    row["max"] = feature.integers.most;
  } else if (!feature.floats.empty()) {
    row["min"] =
        NumberOrText(FormatScalar(feature.floats.least, feature.dtype));
    row["max"] = NumberOrText(FormatScalar(feature.floats.most, feature.dtype));
  }
  return row;
}

}  // namespace

Report OutlineOf(const Census& census) {
  std::vector<Report> rows;
  rows.reserve(census.features.size());
  for (const auto& [key, feature] : census.features)
    rows.push_back(FeatureRow(census, key, feature));
  SortByName(rows);
  return {{"holds", Counted(census.rows,
                            census.has_lists ? "SequenceExample" : "Example")},
          {"tables", {{"features", std::move(rows)}}}};
}

}  // namespace tensorwire::internal
