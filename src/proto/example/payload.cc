#include "proto/example/payload.h"

#include "core/tensor/layout.h"
#include "core/wire/packed_varints.h"

namespace tensorwire::internal {

void DecodePayload(const FeatureValues& values, std::byte* out) {
  if (values.count == 0) return;
  if (values.dtype == DType::kFloat32) {
    std::memcpy(out, values.payload.data(), values.payload.size());
  } else if (values.dtype == DType::kInt64) {
    kernels::DecodeVarints(values.payload, kInt64Elements, out, values.count);
  } else {
    WireReader list(values.payload, /*max_depth=*/0);
    for (WireField text; list.Next(text); out += sizeof(std::string_view))
      Store(out, text.bytes);
  }
}

void AppendPayload(const TensorView& elements, std::string& out) {
  ForEachAddress(elements, [&](const std::byte* element) {
    if (elements.dtype() == DType::kFloat32) {
      out += AsText(element, sizeof(float));
    } else if (elements.dtype() == DType::kInt64) {
      AppendVarint(Load<uint64_t>(element), out);
    } else {
      AppendBytesField(1, Load<std::string_view>(element), out);
    }
    return true;
  });
}

void AppendFeatureHeader(DType dtype, int64_t payload_size, std::string& out) {
  if (dtype == DType::kInvalid) return;
  if (dtype != DType::kString && payload_size > 0) {
    AppendBytesHeader(ListFieldOf(dtype), BytesFieldSize(1, payload_size), out);
    AppendBytesHeader(1, payload_size, out);
  } else {
    AppendBytesHeader(ListFieldOf(dtype), payload_size, out);
  }
}

void AppendEntryHeader(std::string_view key, int64_t value_size,
                       std::string& out) {
  AppendBytesHeader(
      1, BytesFieldSize(1, std::ssize(key)) + BytesFieldSize(2, value_size),
      out);
  AppendBytesField(1, key, out);
  AppendBytesHeader(2, value_size, out);
}

}  // namespace tensorwire::internal
