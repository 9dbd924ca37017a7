#ifndef TENSORWIRE_PROTO_EXAMPLE_PAYLOAD_H_
#define TENSORWIRE_PROTO_EXAMPLE_PAYLOAD_H_

// The values of a feature as they lie on the wire: packed floats, packed
// varints, or the fields of a BytesList. Two payloads joined are one payload.

#include <cstdint>
#include <string>
#include <string_view>

#include "core/tensor/integer_type.h"
#include "core/wire/wire_format.h"

namespace tensorwire::internal {

inline constexpr IntegerType kInt64Elements = {8, 64, true};

// The field of a Feature that holds `dtype`, and back. 0 and kInvalid stand for
// a feature without a kind.
constexpr int ListFieldOf(DType dtype) {
  return dtype == DType::kString    ? 1
         : dtype == DType::kFloat32 ? 2
         : dtype == DType::kInt64   ? 3
                                    : 0;
}
constexpr DType DTypeOfListTag(uint32_t tag) {
  return tag == BytesTag(3)   ? DType::kInt64
         : tag == BytesTag(2) ? DType::kFloat32
         : tag == BytesTag(1) ? DType::kString
                              : DType::kInvalid;
}

// Borrows a payload that is known to be sound.
struct FeatureValues {
  DType dtype = DType::kInvalid;
  int64_t count = 0;
  std::string_view payload = {};
};

// Writes `values.count` elements. Those of strings borrow from the payload.
void DecodePayload(const FeatureValues& values, std::byte* out);

// `elements` are of float32, int64 or string.
void AppendPayload(const TensorView& elements, std::string& out);

// The size of a Feature message, and all of it but the payload.
constexpr int64_t FeatureSize(DType dtype, int64_t payload_size) {
  if (dtype == DType::kInvalid) return 0;
  const bool packed = dtype != DType::kString && payload_size > 0;
  return BytesFieldSize(
      1, packed ? BytesFieldSize(1, payload_size) : payload_size);
}
void AppendFeatureHeader(DType dtype, int64_t payload_size, std::string& out);

// All of a map entry, as field 1, but its value.
void AppendEntryHeader(std::string_view key, int64_t value_size,
                       std::string& out);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_PAYLOAD_H_
