#ifndef TENSORWIRE_CORE_TENSOR_INTEGER_TYPE_H_
#define TENSORWIRE_CORE_TENSOR_INTEGER_TYPE_H_

#include <cstdint>

#include "tensorwire/dtype.h"

namespace tensorwire::internal {

// An element as its typed field sees it. A 16-bit float is its bit pattern.
struct IntegerType {
  static IntegerType Of(DType dtype) {
    const DTypeInfo& info = GetDTypeInfo(dtype);
    const bool nibble = dtype == DType::kInt4 || dtype == DType::kUInt4;
    const int bits = nibble ? 4 : 8 * info.size;
    return {info.size, dtype == DType::kBool ? 1 : bits,
            info.kind == DTypeKind::kSigned};
  }

  int64_t min() const { return is_signed ? -max_as_signed() - 1 : 0; }
  uint64_t max() const {
    return ~uint64_t{0} >> (64 - bits + (is_signed ? 1 : 0));
  }
  int64_t max_as_signed() const { return static_cast<int64_t>(max()); }

  // Extends the bits of an element to the 64 that are encoded.
  uint64_t Widen(uint64_t element) const {
    const uint64_t top = element << (64 - bits);
    return is_signed ? static_cast<int64_t>(top) >> (64 - bits)
                     : top >> (64 - bits);
  }

  // Whether the element can hold a decoded varint. Protobuf has already cut a
  // value of a 32-bit field to 32 bits, and made any bool 0 or 1.
  bool Holds(uint64_t varint) const {
    if (size >= 4 || bits == 1) return true;
    const auto value = static_cast<int32_t>(varint);
    return value >= min() && value <= max_as_signed();
  }

  // The low `size` bytes of the result are what TensorFlow stores.
  uint64_t Narrow(uint64_t varint) const {
    return bits == 1 ? static_cast<uint64_t>(varint != 0) : varint;
  }

  int size;
  int bits;
  bool is_signed;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_TENSOR_INTEGER_TYPE_H_
