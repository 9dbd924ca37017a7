#ifndef TENSORWIRE_CORE_VARINT_H_
#define TENSORWIRE_CORE_VARINT_H_

// Varints one at a time, and how elements map to them.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tensorwire/dtype.h"

namespace tensorwire::internal {

inline constexpr int kMaxVarintBytes = 10;

constexpr int VarintSize(uint64_t value) {
  if (value < 0x80) return 1;  // Without LZCNT, counting bits is slow on AMD.
  return (static_cast<int>(std::bit_width(value | 1)) * 9 + 64) >> 6;
}

inline char* WriteVarint(uint64_t value, char* out) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

// Returns the end of the varint, or null if it is cut short or too long. Bits
// beyond the 64th are dropped, as protobuf drops them.
inline const char* ReadVarint(const char* in, const char* end, uint64_t& value,
                              int max_bytes = kMaxVarintBytes) {
  if (in != end && static_cast<uint8_t>(*in) < 0x80) [[likely]] {
    value = static_cast<uint8_t>(*in);
    return in + 1;
  }
  uint64_t result = 0;
  for (int shift = 0; in != end && shift < 7 * max_bytes; shift += 7) {
    const auto byte = static_cast<uint8_t>(*in++);
    result |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) {
      value = result;
      return in;
    }
  }
  return nullptr;
}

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

// Calls `work` with a value of the unsigned type that has `size` bytes.
template <typename Work>
decltype(auto) WithUnsigned(int64_t size, Work work) {
  switch (size) {
    case 1:
      return work(uint8_t{});
    case 2:
      return work(uint16_t{});
    case 4:
      return work(uint32_t{});
    default:
      return work(uint64_t{});
  }
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_VARINT_H_
