#ifndef TENSORWIRE_INTERNAL_ONNX_FIELDS_H_
#define TENSORWIRE_INTERNAL_ONNX_FIELDS_H_

// Not part of the API: the templates in onnx.h need these declarations.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "tensorwire/internal/tensor_fields.h"
#include "tensorwire/tensor.h"
#include "tensorwire/wire.h"

namespace tensorwire {
struct OnnxOptions;
}  // namespace tensorwire

namespace tensorwire::internal {

// The typed fields of ONNX's TensorProto, as indices.
enum OnnxData : int {
  kFloatData,
  kInt32Data,
  kStringData,
  kInt64Data,
  kDoubleData,
  kUInt64Data,
};

// As TensorFields, for ONNX's TensorProto.
struct OnnxFields {
  absl::InlinedVector<int64_t, 8> dims;
  int32_t data_type = 0;
  bool is_segment = false;
  bool is_external = false;
  std::string_view location;  // Of the external data.
  std::string_view name;
  std::string_view raw_data;
  std::array<FieldValues, kUInt64Data + 1> values = {};
};

// A result that aliases is kept alive by `owner`.
absl::StatusOr<Tensor> DecodeOnnxFields(
    const OnnxFields& fields, const std::shared_ptr<const void>& owner,
    const DecodeOptions& options);

// raw_data is apart so that a message can take it over without a copy.
struct OnnxParts {
  std::string other_fields;  // Serialized.
  std::optional<std::string> raw_data;
};
absl::StatusOr<OnnxParts> EncodeOnnxParts(const TensorView& view,
                                          const OnnxOptions& options);

template <typename Message>
concept OnnxMessage = requires(const Message& message) {
  message.dims();
  message.data_type();
  message.raw_data();
  message.data_location();
};

template <typename Message>
absl::StatusOr<Tensor> DecodeOnnxMessage(
    const Message& message, const std::shared_ptr<const void>& owner,
    const DecodeOptions& options) {
  OnnxFields fields;
  fields.dims.assign(message.dims().begin(), message.dims().end());
  fields.data_type = message.data_type();
  fields.is_segment = message.has_segment();
  fields.is_external = message.data_location() == Message::EXTERNAL;
  for (const auto& entry : message.external_data()) {
    if (entry.key() == "location") fields.location = entry.value();
  }
  fields.name = message.name();
  fields.raw_data = message.raw_data();
  const std::vector<std::string_view> strings(message.string_data().begin(),
                                              message.string_data().end());
  const auto set = [&](OnnxData data, const auto& values) {
    if (values.empty()) return;
    fields.values[data] = {std::ssize(values), values.data(), nullptr, nullptr};
  };
  set(kFloatData, message.float_data());
  set(kInt32Data, message.int32_data());
  set(kStringData, strings);
  set(kInt64Data, message.int64_data());
  set(kDoubleData, message.double_data());
  set(kUInt64Data, message.uint64_data());
  return DecodeOnnxFields(fields, owner, options);
}

template <typename Message>
void ReplaceOnnxValue(OnnxParts parts, Message& message) {
  message.clear_dims();
  message.clear_segment();
  message.clear_float_data();
  message.clear_int32_data();
  message.clear_string_data();
  message.clear_int64_data();
  message.clear_raw_data();
  message.clear_double_data();
  message.clear_uint64_data();
  message.clear_external_data();
  message.clear_data_location();
  // We wrote these bytes, so they parse.
  static_cast<void>(message.MergeFromString(parts.other_fields));
  if (parts.raw_data) *message.mutable_raw_data() = *std::move(parts.raw_data);
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_INTERNAL_ONNX_FIELDS_H_
