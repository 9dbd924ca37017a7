#ifndef TENSORWIRE_CORE_WIRE_VARINT_TABLES_H_
#define TENSORWIRE_CORE_WIRE_VARINT_TABLES_H_

// Byte shuffles for the varint kernels, computed by the compiler.

#include <array>
#include <cstdint>

namespace tensorwire::internal::kernels {

// Packs four varints, each in a 32-bit lane, end to end. Bit i of the index is
// the low bit of lane i's length minus one, and bit 4 + i is the high bit.
struct PackTable {
  std::array<std::array<uint8_t, 16>, 256> order;
  std::array<uint8_t, 256> size;
};

inline constexpr PackTable kPackTable = [] {
  PackTable table = {};
  for (int index = 0; index < 256; ++index) {
    for (int lane = 0; lane < 4; ++lane) {
      const int length =
          1 + (index >> lane & 1) + 2 * (index >> (4 + lane) & 1);
      for (int byte = 0; byte < length; ++byte) {
        table.order[index][table.size[index]++] =
            static_cast<uint8_t>(4 * lane + byte);
      }
    }
  }
  return table;
}();

// Spreads the varints of up to three bytes that end in an 8-byte window over
// 32-bit lanes. The index holds the continuation bits of the two bytes before
// the window and of the window itself.
struct SpreadTable {
  alignas(32) std::array<std::array<uint8_t, 32>, 1024> order;
  std::array<uint8_t, 1024> count;
};

inline constexpr SpreadTable kSpreadTable = [] {
  constexpr uint8_t kZeroByte = 0x80;
  SpreadTable table = {};
  for (int index = 0; index < 1024; ++index) {
    table.order[index].fill(kZeroByte);
    int start = 0;
    for (int end = 0; end < 10; ++end) {
      if ((index >> end & 1) != 0) continue;
      if (end >= 2) {
        const int lane = table.count[index]++;
        for (int byte = 0; byte < 3 && start + byte <= end; ++byte) {
          table.order[index][4 * lane + byte] =
              static_cast<uint8_t>(start + byte);
        }
      }
      start = end + 1;
    }
  }
  return table;
}();

// Entry n has the continuation bits in the first eight of a varint's n + 1
// bytes.
inline constexpr std::array<uint64_t, 10> kContinuationBits = [] {
  std::array<uint64_t, 10> masks = {};
  for (int n = 1; n < 10; ++n) masks[n] = masks[n - 1] << 8 | 0x80;
  return masks;
}();

}  // namespace tensorwire::internal::kernels

#endif  // TENSORWIRE_CORE_WIRE_VARINT_TABLES_H_
