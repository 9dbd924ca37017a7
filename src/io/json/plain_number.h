#ifndef TENSORWIRE_IO_JSON_PLAIN_NUMBER_H_
#define TENSORWIRE_IO_JSON_PLAIN_NUMBER_H_

// The numbers that fill large tensors, read in a fraction of a general parser's
// time. Whatever is unusual or faulty is left to that.

#include <array>
#include <bit>
#include <cstdint>

#include "absl/base/attributes.h"
#include "core/base/raw_bytes.h"
#include "io/json/powers_of_ten.h"

namespace tensorwire::internal {

// How many bytes ReadPlainNumber may look at.
inline constexpr int kPlainNumberReach = 48;

// digits * 10^exponent
struct PlainNumber {
  uint64_t digits;
  int exponent;
  bool negative;
  bool is_integer;  // As it was written.
};

inline bool IsDigit(char c) { return static_cast<uint8_t>(c - '0') < 10; }

// Appends up to eight digits to `value`, without a branch. Returns how many; if
// none, `value` is of no use.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline int TakeDigits(const char* text,
                                                   uint64_t& value) {
  constexpr uint64_t kEach = 0x0101010101010101;
  static constexpr std::array<uint32_t, 9> kTens = {
      1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  uint64_t word = Load<uint64_t>(text) ^ kEach * '0';
  const uint64_t others = (word | (word + kEach * (0x80 - 10))) >> 7 & kEach;
  const int count = (std::countr_zero(others | uint64_t{1} << 63) + 1) >> 3;
  word <<= -8 * count & 63;
  word = (word * (10 << 8 | 1)) >> 8 & 0x00FF00FF00FF00FF;
  word = (word * (100 << 16 | 1)) >> 16 & 0x0000FFFF0000FFFF;
  value = value * kTens[count] + ((word * (uint64_t{10000} << 32 | 1)) >> 32);
  return count;
}

// The same for eight, and then for as many as still fit in `room`.
inline int TakeMoreDigits(const char* text, int room, uint64_t& value) {
  int count = TakeDigits(text, value);
  for (; count < room && IsDigit(text[count]); ++count)
    value = 10 * value + (text[count] - '0');
  return count;
}

// Returns the end of the number, or null. It stops after 19 digits, and after
// three of an exponent, so the caller must check what follows.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* ReadPlainNumber(
    const char* text, PlainNumber& number) {
  number = {0, 0, *text == '-', true};
  text += number.negative ? 1 : 0;
  int count = 1;
  if (text[1] == '.' && IsDigit(*text)) {
    number.digits = *text++ - '0';
    count = number.digits != 0 ? 1 : 0;
  } else {
    count = TakeDigits(text, number.digits);
    if (IsDigit(text[count]))
      count += TakeMoreDigits(text + 8, 11, number.digits);
    if (count == 0 || (count > 1 && *text == '0')) return nullptr;
    text += count;
  }
  if (*text == '.') {
    int places = TakeDigits(++text, number.digits);
    if (IsDigit(text[places])) {
      // The zeros that start 0.0001 take no room.
      if (count == 0 && number.digits < 100'000) count = -3;
      places +=
          TakeMoreDigits(text + places, 19 - count - places, number.digits);
    }
    if (places == 0 || count + places > 19) return nullptr;
    text += places;
    number.exponent = -places;
    number.is_integer = false;
  }
  if ((*text | 0x20) != 'e') [[likely]]
    return text;
  const int sign = *++text == '-' ? -1 : 1;
  text += *text == '-' || *text == '+' ? 1 : 0;
  if (!IsDigit(*text)) return nullptr;
  int power = *text++ - '0';
  for (int more = 0; more < 2 && IsDigit(*text); ++more)
    power = 10 * power + (*text++ - '0');
  number.exponent += sign * power;
  number.is_integer = false;
  return text;
}

// False unless it was written as an integer that int64 holds. "-0" is a float.
inline bool ToInteger(const PlainNumber& number, int64_t& integer) {
  const uint64_t sign = number.negative ? 1 : 0;
  integer = static_cast<int64_t>((number.digits ^ -sign) + sign);
  return number.is_integer && number.digits - sign <= INT64_MAX;
}

// From the first 64 bits of the power of ten. False where the others could
// change the rounding, or the result is no normal double.
inline bool RoundToDouble(const PlainNumber& number, double& rounded) {
  const uint64_t sign = uint64_t{number.negative} << 63;
  if (number.digits == 0) {
    rounded = std::bit_cast<double>(sign);
    return true;
  }
  if (number.exponent < -307 || number.exponent > 288) return false;
  const int zeros = std::countl_zero(number.digits);
  const auto scale =
      static_cast<uint64_t>(BitsOfPowerOfTen(number.exponent) >> 64);
  const auto product =
      static_cast<uint64_t>(__uint128_t{number.digits << zeros} * scale >> 64);
  const auto top = static_cast<int>(product >> 63);
  const uint64_t half = uint64_t{512} << top;
  // The exact product is less than 3 above this one.
  if (half - (product & (2 * half - 1)) <= 2) return false;
  const uint64_t biased =
      Log2OfPowerOfTen(number.exponent) + 1085 + top - zeros;
  // The leading bit adds one to the exponent, and so may a carry.
  rounded = std::bit_cast<double>(
      sign | ((biased << 52) + (((product >> (9 + top)) + 1) >> 1)));
  return true;
}

// By way of a double that is within a few places of the number. False where
// those could change the rounding, or the result might not be a normal float.
inline bool RoundToFloat(const PlainNumber& number, float& rounded) {
  constexpr int kLeast = -37;
  static constexpr std::array kPowers = {
      1e-37, 1e-36, 1e-35, 1e-34, 1e-33, 1e-32, 1e-31, 1e-30, 1e-29, 1e-28,
      1e-27, 1e-26, 1e-25, 1e-24, 1e-23, 1e-22, 1e-21, 1e-20, 1e-19, 1e-18,
      1e-17, 1e-16, 1e-15, 1e-14, 1e-13, 1e-12, 1e-11, 1e-10, 1e-9,  1e-8,
      1e-7,  1e-6,  1e-5,  1e-4,  1e-3,  1e-2,  1e-1,  1e0,   1e1,   1e2,
      1e3,   1e4,   1e5,   1e6,   1e7,   1e8,   1e9};
  const auto power = static_cast<size_t>(number.exponent - kLeast);
  if (power >= kPowers.size() || number.digits > INT64_MAX) return false;
  const auto bits = std::bit_cast<uint64_t>(
      static_cast<double>(static_cast<int64_t>(number.digits)) *
      kPowers[power]);
  constexpr uint64_t kTie = 1 << 28;
  constexpr uint64_t kMargin = 8;
  if (bits % (2 * kTie) - (kTie - kMargin) <= 2 * kMargin) return false;
  rounded = static_cast<float>(
      std::bit_cast<double>(bits | uint64_t{number.negative} << 63));
  return true;
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_PLAIN_NUMBER_H_
