#include "proto/example/census.h"

#include <cmath>

#include "core/base/raw_bytes.h"
#include "proto/example/feature_rules.h"

namespace tensorwire::internal {

FeatureSpec InferredSpec(DType dtype, std::optional<int64_t> uniform_length) {
  if (dtype == DType::kInvalid) dtype = DType::kFloat32;
  if (uniform_length.value_or(0) == 0) return FeatureSpec::Ragged(dtype);
  return *uniform_length == 1 ? FeatureSpec::Fixed(dtype)
                              : FeatureSpec::Fixed(dtype, {*uniform_length});
}

absl::Status ExampleCensus::AddValues(int id, const FeatureValues& values) {
  Feature& feature = features_[id];
  if (feature.dtype == DType::kInvalid) feature.dtype = values.dtype;
  if (values.dtype != feature.dtype && values.dtype != DType::kInvalid) {
    return WrongKind(keys()[id], values.dtype, feature.dtype, /*given=*/false);
  }
  feature.length.Add(values.count);
  if (!reads_values_) return absl::OkStatus();
  if (values.dtype == DType::kFloat32) {
    Bounds<float> range = feature.floats;
    for (size_t at = 0; at < values.payload.size(); at += sizeof(float)) {
      const auto value = Load<float>(&values.payload[at]);
      range.Add(value);  // A NaN is neither less nor more.
      if (std::isnan(value)) [[unlikely]]
        ++feature.nan_count;
    }
    feature.floats = range;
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

absl::Status ExampleCensus::Add(std::string_view record) {
  absl::Status status = scanner_.Scan(record);
  features_.resize(keys().size());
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

FeatureSpec ExampleCensus::SpecOf(size_t id) const {
  const Feature& feature = features_[id];
  const bool uniform = !keys()[id].is_list && feature.present == records_ &&
                       feature.length.least == feature.length.most;
  return InferredSpec(feature.dtype, uniform
                                         ? std::optional(feature.length.most)
                                         : std::nullopt);
}

ExampleSpec ExampleCensus::spec() const {
  ExampleSpec all;
  for (size_t id = 0; id < features_.size(); ++id) {
    (keys()[id].is_list ? all.feature_lists : all.features)
        .emplace(keys()[id].name, SpecOf(id));
  }
  return all;
}

}  // namespace tensorwire::internal
