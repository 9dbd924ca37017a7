#ifndef TENSORWIRE_IO_JSON_PLAIN_FLOAT_H_
#define TENSORWIRE_IO_JSON_PLAIN_FLOAT_H_

// The shortest text of nearly any float, found without a branch that depends on
// its digits. Close calls are left to Dragonbox.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <type_traits>

#include "absl/base/attributes.h"
#include "core/base/raw_bytes.h"
#include "io/json/powers_of_ten.h"

namespace tensorwire::internal {

inline constexpr uint64_t kEightDigits = 100'000'000;
inline constexpr uint64_t kZeroDigits = 0x3030303030303030;

// The three digits of each number, one in each byte, first to last.
inline constexpr auto kDigitTriples = [] {
  std::array<uint32_t, 1000> triples = {};
  for (uint32_t i = 0; i < triples.size(); ++i)
    triples[i] = i / 100 | i / 10 % 10 << 8 | i % 10 << 16;
  return triples;
}();

// The same for a number below kEightDigits.
inline uint64_t SpreadDigits(uint64_t number) {
  const auto whole = static_cast<uint32_t>(number);
  const uint32_t millions = whole / 1'000'000;
  const uint32_t thousands = whole / 1000;
  return kDigitTriples[millions] >> 8 |
         uint64_t{kDigitTriples[thousands - 1000 * millions]} << 16 |
         uint64_t{kDigitTriples[whole - 1000 * thousands]} << 40;
}

// The size of a float as 0.DIGITS * 10^point. Zeros at the end make it 9 digits
// for a float, and 17 for a double.
struct PaddedDecimal {
  uint64_t digits;
  int point;
  bool is_known;  // If not, the others mean nothing.
};

// The value is scaled so that the gap between floats is from 1 to 10. If a
// multiple of ten is within half a gap, that is the shortest text, and
// otherwise the nearest integer is.
template <typename Float>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline PaddedDecimal ShortestPadded(Float value) {
  using Traits = std::numeric_limits<Float>;
  constexpr bool kIsDouble = std::is_same_v<Float, double>;
  constexpr int kStored = Traits::digits - 1;
  constexpr int kTopExponent = 2 * Traits::max_exponent - 1;
  const uint64_t bits =
      std::bit_cast<std::conditional_t<kIsDouble, uint64_t, uint32_t>>(value);
  const uint64_t stored = bits % (uint64_t{1} << kStored);
  const int biased = static_cast<int>(bits >> kStored) & kTopExponent;
  const int exponent = biased - (Traits::max_exponent - 1) - kStored;
  const int power = Log10OfPowerOfTwo(exponent);
  const int shift = exponent + Log2OfPowerOfTen(-power) + 1;  // From 1 to 4.
  const __uint128_t scale = BitsOfPowerOfTen(-power);
  const auto high = static_cast<uint64_t>(scale >> 64);
  const uint64_t significand = (stored | uint64_t{1} << kStored) << shift;
  __uint128_t scaled = __uint128_t{significand} * high;
  if constexpr (kIsDouble)
    scaled += __uint128_t{significand} * static_cast<uint64_t>(scale) >> 64;

  // These have 60 bits after the point, of which the last 26 may be wrong.
  constexpr uint64_t kOne = uint64_t{1} << 60;
  constexpr uint64_t kDoubt = uint64_t{1} << 28;
  const auto whole = static_cast<uint64_t>(scaled >> 64);
  const uint64_t fraction = static_cast<uint64_t>(scaled) >> 4;
  const uint64_t ten = (whole + 5) / 10 * 10;
  const auto to_ten = static_cast<uint64_t>(
      std::abs(static_cast<int64_t>((whole - ten) * kOne + fraction)));
  const uint64_t half_gap = high >> (5 - shift);
  const uint64_t nearest = whole + (fraction >> 59);
  const uint64_t takes_ten = -uint64_t{to_ten < half_gap};
  uint64_t digits = nearest ^ ((nearest ^ ten) & takes_ten);

  // A power of two has a smaller gap below it.
  const bool is_known = (stored != 0) & (biased != 0) &
                        (biased != kTopExponent) &
                        (to_ten - half_gap + kDoubt > 2 * kDoubt) &
                        (fraction - kOne / 2 + kDoubt > 2 * kDoubt);
  constexpr uint64_t kFull = kEightDigits * (kIsDouble ? kEightDigits : 1);
  static constexpr std::array<uint8_t, 3> kPadding = {1, 10, 100};
  const int missing =
      int{digits < kFull} + int{!kIsDouble && digits < kFull / 10};
  digits *= kPadding[missing];
  return {digits, power + Traits::max_digits10 - missing, is_known};
}

// Prints the size as std::to_chars does, but a whole number keeps a fraction.
// Returns the end, or null for a number so large that its whole part has more
// digits than the shortest text. May overwrite 48 bytes.
template <typename Float>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline char* PrintPadded(PaddedDecimal decimal,
                                                      char* out) {
  constexpr bool kIsDouble = std::is_same_v<Float, double>;
  const uint64_t upper =
      kIsDouble ? decimal.digits / kEightDigits : decimal.digits;
  const uint32_t first = static_cast<uint32_t>(upper) / uint32_t{kEightDigits};
  const uint64_t middle = SpreadDigits(upper - first * kEightDigits);
  const uint64_t lower =
      kIsDouble ? SpreadDigits(decimal.digits - upper * kEightDigits) : 0;
  const auto count_of = [](uint64_t digits) {
    // No digit has its top bits set.
    return (static_cast<int>(std::bit_width(2 * digits + 1)) + 6) >> 3;
  };
  const int count = lower != 0 ? 9 + count_of(lower) : 1 + count_of(middle);
  const auto put_digits = [&](char* at) {
    *at = static_cast<char>('0' + first);
    Store(at + 1, middle | kZeroDigits);
    if constexpr (kIsDouble) Store(at + 9, lower | kZeroDigits);
  };

  const int point = decimal.point;
  const int more_for_exponent = count > 1 ? 5 : 4;
  if (std::max(point - count, 2 - point) > more_for_exponent) {
    put_digits(out + 1);
    out[0] = static_cast<char>('0' + first);
    out[1] = '.';
    out += count > 1 ? count + 1 : 1;
    const int exponent = point > 0 ? point - 1 : 1 - point;
    const int unused = exponent < 100 ? 1 : 0;
    out[0] = 'e';
    out[1] = point > 0 ? '+' : '-';
    Store(out + 2, (kDigitTriples[exponent] | kZeroDigits) >> 8 * unused);
    return out + 5 - unused;
  }
  if (point > (kIsDouble ? 15 : 7)) return nullptr;
  // No branch tells 0.01 from 15.5, as real data has both in no order.
  const int before = std::max(point, 1);
  const int zeros = before - point;
  Store(out, kZeroDigits);
  put_digits(out + zeros + int{zeros > 0});
  char* const moved = out + zeros + before + 1;
  if constexpr (kIsDouble) {
    if (before > 8) [[unlikely]] {
      Store(moved, (lower | kZeroDigits) >> 8 * (before - 9));
    } else {
      Store(moved, (middle | kZeroDigits) >> 8 * (before - 1));
      Store(moved + 9 - before, lower | kZeroDigits);
    }
  } else {
    Store(moved, (middle | kZeroDigits) >> 8 * (before - 1));
  }
  out[before] = '.';
  return out + zeros + std::max(count, point + 1) + 1;
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_PLAIN_FLOAT_H_
