#include <cmath>

#include "absl/strings/str_format.h"
#include "proto/example/census.h"
#include "proto/example/feature_rules.h"
#include "core/numeric/scalar.h"
#include "core/tensor/layout.h"
#include "io/formats/examples/dataset.h"

namespace tensorwire::internal {
namespace {

Report SpanOf(const Bounds<int64_t>& bounds) {
  if (bounds.empty()) return nullptr;
  return bounds.least == bounds.most ? Cat(bounds.least)
                                     : Cat(bounds.least, " to ", bounds.most);
}

class ExampleOutliner final : public Outliner {
 public:
  explicit ExampleOutliner(const Limits& limits)
      : census_(/*reads_values=*/true, limits) {}

  absl::Status Add(std::string_view record) override {
    return census_.Add(record);
  }

  absl::StatusOr<Report> Finish() override {
    const std::vector<std::string> names = ColumnNames(census_.keys());
    std::vector<Report> rows;
    rows.reserve(names.size());
    for (size_t id = 0; id < names.size(); ++id)
      rows.push_back(RowOf(id, names[id]));
    SortByName(rows);
    return Report{
        {"holds", Counted(census_.records(),
                          census_.saw_lists() ? "SequenceExample" : "Example")},
        {"tables", {{"features", std::move(rows)}}}};
  }

 private:
  std::string ColumnType(size_t id) const {
    const FeatureSpec spec = census_.SpecOf(id);
    if (spec.kind == FeatureSpec::Kind::kRagged) {
      return Cat("ragged ", spec.dtype, "[", census_.records(),
                 census_.keys()[id].is_list ? ", ?, ?]" : ", ?]");
    }
    DimVector dims = {census_.records()};
    if (spec.shape.rank() > 0) dims.push_back(spec.shape.dim(0));
    return ToString(TensorSpec{spec.dtype, PartialShape(dims)});
  }

  Report RowOf(size_t id, const std::string& name) const {
    const ExampleCensus::Feature& feature = census_.feature(id);
    const int64_t missing = census_.records() - feature.present;
    Report row = {{"name", name},
                  {"type", ColumnType(id)},
                  {"steps", SpanOf(feature.steps)},
                  {"values", SpanOf(feature.length)},
                  {"missing", missing},
                  {"share", nullptr},
                  {"min", nullptr},
                  {"max", nullptr},
                  {"nan_count", nullptr},
                  {"bytes", nullptr}};
    if (missing > 0) {
      const double share = 100.0 * static_cast<double>(missing) /
                           static_cast<double>(census_.records());
      row["share"] = feature.present > 0 && share > 99.9
                         ? ">99.9%"
                         : absl::StrFormat("%.3g%%", share);
    }
    if (feature.dtype == DType::kString)
      row["bytes"] = SpanOf(feature.integers);
    if (feature.dtype == DType::kFloat32) row["nan_count"] = feature.nan_count;
    if (feature.dtype == DType::kInt64 && !feature.integers.empty()) {
      row["min"] = feature.integers.least;
      row["max"] = feature.integers.most;
    } else if (!feature.floats.empty()) {
      row["min"] = NumberOrText(
          FormatScalar(double{feature.floats.least}, DType::kFloat32));
      row["max"] = NumberOrText(
          FormatScalar(double{feature.floats.most}, DType::kFloat32));
    }
    return row;
  }

  ExampleCensus census_;
};

}  // namespace

std::shared_ptr<Outliner> MakeExampleOutliner(const Limits& limits) {
  return std::make_shared<ExampleOutliner>(limits);
}

}  // namespace tensorwire::internal
