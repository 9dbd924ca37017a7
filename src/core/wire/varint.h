#ifndef TENSORWIRE_CORE_WIRE_VARINT_H_
#define TENSORWIRE_CORE_WIRE_VARINT_H_

// Varints one at a time.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tensorwire::internal {

inline constexpr int kMaxVarintBytes = 10;

constexpr int VarintSize(uint64_t value) {
  if (value < 0x80) return 1;  // Without LZCNT, counting bits is slow on AMD.
  return (static_cast<int>(std::bit_width(value | 1)) * 9 + 64) >> 6;
}

inline bool HasRoomForVarint(uint64_t value, const char* out,
                             const char* limit) {
  if (limit - out >= kMaxVarintBytes) [[likely]]
    return true;
  return limit - out >= VarintSize(value);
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

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_WIRE_VARINT_H_
