#ifndef TENSORWIRE_IO_JSON_POWERS_OF_TEN_H_
#define TENSORWIRE_IO_JSON_POWERS_OF_TEN_H_

// Powers of ten in binary, for reading and printing floats.

#include <array>
#include <cstdint>

namespace tensorwire::internal {

inline constexpr int kLeastPowerOfTen = -326;
inline constexpr int kMostPowerOfTen = 326;

// The first 128 bits of each power. Each step rounds down, so the last 12 may
// be too low.
inline constexpr auto kPowersOfTen = [] {
  std::array<__uint128_t, kMostPowerOfTen - kLeastPowerOfTen + 1> powers = {};
  constexpr size_t kOne = -kLeastPowerOfTen;
  powers[kOne] = __uint128_t{1} << 127;
  for (size_t i = kOne + 1; i < powers.size(); ++i) {
    const __uint128_t next = (powers[i - 1] >> 3) * 5;
    powers[i] = next >> 127 != 0 ? next : next << 1;
  }
  for (size_t i = kOne; i-- > 0;) {
    const __uint128_t next = powers[i + 1] / 5 << 2;
    powers[i] = next >> 127 != 0 ? next : next << 1;
  }
  return powers;
}();

inline __uint128_t BitsOfPowerOfTen(int power) {
  return kPowersOfTen[power - kLeastPowerOfTen];
}

// Both round down, and are exact for the powers that a double can have.
constexpr int Log2OfPowerOfTen(int power) { return power * 217'706 >> 16; }
constexpr int Log10OfPowerOfTwo(int power) { return power * 315'653 >> 20; }

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_POWERS_OF_TEN_H_
