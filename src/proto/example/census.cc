#include "proto/example/census.h"

#include <cmath>
#include <type_traits>

#include "core/base/raw_bytes.h"
#include "core/base/string_building.h"
#include "proto/example/feature_rules.h"

namespace tensorwire::internal {
namespace {

absl::Status AdoptDType(const FlatColumn& column, FeatureCensus& feature) {
  const DType dtype = column.values.dtype();
  if (dtype == feature.dtype || !column.HasKind()) return absl::OkStatus();
  const bool has_values = column.values.view().num_elements() > 0;
  if (feature.dtype == DType::kInvalid || feature.length.most <= 0) {
    if (has_values || feature.dtype == DType::kInvalid) feature.dtype = dtype;
    return absl::OkStatus();
  }
  if (!has_values) return absl::OkStatus();
  const DType kind = ExampleKindOf(dtype);
  if (kind != ExampleKindOf(feature.dtype))
    return WrongKind(column.key, dtype, feature.dtype, /*given=*/false);
  feature.dtype = kind == DType::kFloat32 ? DType::kFloat64 : kind;
  return absl::OkStatus();
}

void CountLengths(const FlatColumn& column, FeatureCensus& feature) {
  if (column.splits.empty() && !column.present && column.rows > 0) {
    feature.present += column.rows;
    return feature.length.Add(column.item_size);
  }
  for (int64_t row = 0; row < column.rows; ++row) {
    if (!column.Has(row)) continue;
    ++feature.present;
    const int64_t first = column.FirstList(row);
    const int64_t end = column.FirstList(row + 1);
    if (column.key.is_list) feature.steps.Add(end - first);
    for (int64_t list = first; list < end; ++list)
      feature.length.Add(column.FirstValue(list + 1) - column.FirstValue(list));
  }
}

template <typename T>
void CountValuesOf(const Tensor& values, FeatureCensus& feature) {
  for (const T value : values.As<T>().value_or(std::span<const T>())) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      feature.integers.Add(std::ssize(value));
    } else if constexpr (std::is_integral_v<T>) {
      feature.integers.Add(value);
    } else if (std::isnan(value)) {
      ++feature.nan_count;
    } else {
      feature.floats.Add(value);
    }
  }
}

void CountValues(const Tensor& values, FeatureCensus& feature) {
  if (values.dtype() == DType::kString)
    CountValuesOf<std::string_view>(values, feature);
  if (values.dtype() == DType::kInt64) CountValuesOf<int64_t>(values, feature);
  if (values.dtype() == DType::kFloat32) CountValuesOf<float>(values, feature);
  if (values.dtype() == DType::kFloat64) CountValuesOf<double>(values, feature);
}

}  // namespace

absl::Status Census::Add(int64_t batch_rows,
                         std::span<const FlatColumn> columns,
                         bool reads_values) {
  for (const FlatColumn& column : columns) {
    FeatureCensus& feature = features[column.key];
    TW_RETURN_IF_ERROR(
        Annotate(AdoptDType(column, feature), Cat("from row ", rows, " on")));
    CountLengths(column, feature);
    if (reads_values) CountValues(column.values, feature);
    has_lists |= column.key.is_list;
  }
  rows += batch_rows;
  return absl::OkStatus();
}

FeatureSpec Census::SpecOf(const FeatureKey& key) const {
  const FeatureCensus& feature = features.at(key);
  const DType dtype =
      feature.dtype == DType::kInvalid ? DType::kFloat32 : feature.dtype;
  const int64_t length = feature.length.most;
  if (key.is_list || feature.present < rows || length < 1 ||
      feature.length.least != length) {
    return FeatureSpec::Ragged(dtype);
  }
  return length == 1 ? FeatureSpec::Fixed(dtype)
                     : FeatureSpec::Fixed(dtype, {length});
}

ExampleSpec Census::spec() const {
  ExampleSpec all;
  for (const auto& [key, feature] : features)
    (key.is_list ? all.feature_lists : all.features)[key.name] = SpecOf(key);
  return all;
}

std::string Census::NameOf(const FeatureKey& key) const {
  return ColumnName(key, key.is_list && features.contains({key.name, false}));
}

absl::Status ExampleCounter::AddValues(int id, const FeatureValues& values) {
  FeatureCensus& feature = features_[id];
  if (feature.dtype == DType::kInvalid) feature.dtype = values.dtype;
  if (values.dtype != feature.dtype && values.dtype != DType::kInvalid) {
    return WrongKind(scanner_.keys()[id], values.dtype, feature.dtype,
                     /*given=*/false);
  }
  feature.length.Add(values.count);
  if (!reads_values_) return absl::OkStatus();
  if (values.dtype == DType::kFloat32) {
    Bounds<float> range;
    for (size_t at = 0; at < values.payload.size(); at += sizeof(float)) {
      const auto value = Load<float>(&values.payload[at]);
      range.Add(value);  // A NaN is neither less nor more.
      if (std::isnan(value)) [[unlikely]]
        ++feature.nan_count;
    }
    if (!range.empty()) {
      feature.floats.Add(range.least);
      feature.floats.Add(range.most);
    }
  } else if (values.dtype == DType::kInt64) {
    decoded_.resize(values.count);
    DecodePayload(values, reinterpret_cast<std::byte*>(decoded_.data()));
    for (const int64_t value : decoded_) feature.integers.Add(value);
  } else {
    WireReader list(values.payload, /*max_depth=*/0);
    for (WireField text; list.Next(text);)
      feature.integers.Add(std::ssize(text.bytes));
  }
  return absl::OkStatus();
}

absl::Status ExampleCounter::Add(std::string_view record) {
  absl::Status status = scanner_.Scan(record);
  features_.resize(scanner_.keys().size());
  TW_RETURN_IF_ERROR(status);
  ++records_;
  for (const ExampleScanner::Found& found : scanner_.features()) {
    if (found.values.dtype == DType::kInvalid) continue;
    const absl::Status added = AddValues(found.id, found.values);
    if (added.ok()) ++features_[found.id].present;
    status.Update(added);
  }
  for (const ExampleScanner::Found& list : scanner_.lists()) {
    ++features_[list.id].present;
    features_[list.id].steps.Add(list.values.count);
    for (const FeatureValues& step : scanner_.StepsOf(list))
      status.Update(AddValues(list.id, step));
  }
  return status;
}

absl::Status ExampleCounter::Add(const ExampleCounter& other) {
  for (size_t at = 0; at < other.features_.size(); ++at) {
    const FeatureKey& key = other.scanner_.keys()[at];
    const FeatureCensus& more = other.features_[at];
    TW_ASSIGN_OR_RETURN(const int id, scanner_.Discover(key));
    features_.resize(scanner_.keys().size());
    FeatureCensus& feature = features_[id];
    if (feature.dtype == DType::kInvalid) feature.dtype = more.dtype;
    if (more.dtype != feature.dtype && more.dtype != DType::kInvalid)
      return WrongKind(key, more.dtype, feature.dtype, /*given=*/false);
    feature.present += more.present;
    feature.length.Add(more.length);
    feature.steps.Add(more.steps);
    feature.integers.Add(more.integers);
    feature.floats.Add(more.floats);
    feature.nan_count += more.nan_count;
  }
  records_ += other.records_;
  others_saw_lists_ |= other.others_saw_lists_ || other.scanner_.saw_lists();
  return absl::OkStatus();
}

Census ExampleCounter::census() const {
  Census all = {records_, others_saw_lists_ || scanner_.saw_lists()};
  for (size_t id = 0; id < features_.size(); ++id)
    all.features.emplace(scanner_.keys()[id], features_[id]);
  return all;
}

}  // namespace tensorwire::internal
