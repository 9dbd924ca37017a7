#include "io/json/number_text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>
#include <utility>

#include "absl/base/attributes.h"
#include "core/base/raw_bytes.h"
#include "core/numeric/converter.h"
#include "dragonbox/dragonbox.h"
#include "io/json/plain_float.h"

namespace tensorwire::internal {
namespace {

char* PrintText(std::string_view text, char* out) {
  return out + text.copy(out, text.size());
}

// May overwrite eight bytes after the digits.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline char* PrintDigits(uint64_t number,
                                                      char* out) {
  const auto print_short = [&](uint64_t part) {
    const uint64_t digits = SpreadDigits(part);
    const int zeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
    Store(out, (digits | kZeroDigits) >> 8 * zeros);
    out += 8 - zeros;
  };
  const auto print_eight = [&](uint64_t part) {
    Store(out, SpreadDigits(part) | kZeroDigits);
    out += 8;
  };
  if (number < kEightDigits) {
    print_short(number);
    return out;
  }
  const uint64_t high = number / kEightDigits;
  print_short(high < kEightDigits ? high : high / kEightDigits);
  if (high >= kEightDigits) print_eight(high % kEightDigits);
  print_eight(number % kEightDigits);
  return out;
}

constexpr auto kIntegerPowers = [] {
  std::array<uint64_t, 20> powers = {1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

int CountDigits(uint64_t number) {
  const int guess = static_cast<int>(std::bit_width(number)) * 1233 >> 12;
  return guess + (number >= kIntegerPowers[guess] ? 1 : 0);
}

// For any finite size but zero.
template <typename Float>
ABSL_ATTRIBUTE_NOINLINE char* PrintUnusualSize(Float size, char* out) {
  const auto decimal =
      jkj::dragonbox::to_decimal(size, jkj::dragonbox::policy::sign::ignore);
  uint64_t digits = decimal.significand;
  const int count = CountDigits(digits);
  digits *= kIntegerPowers[std::numeric_limits<Float>::max_digits10 - count];
  if (char* const end =
          PrintPadded<Float>({digits, count + decimal.exponent, true}, out))
    return end;
  // All the digits of a whole number are exact, also those that the shortest
  // text leaves out.
  if (decimal.exponent >= 0 && size < 0x1p63)
    return PrintText(".0", PrintDigits(static_cast<uint64_t>(size), out));
  char* const end = std::to_chars(out, out + 32, size).ptr;
  return decimal.exponent >= 0 ? PrintText(".0", end) : end;
}

// The text of std::to_chars, but a whole number keeps a fraction, so that it
// reads back as a float.
template <typename Float>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline char* PrintFloat(Float value,
                                                     PaddedDecimal decimal,
                                                     bool bare_words,
                                                     char* out) {
  *out = '-';
  char* const digits = out + (std::signbit(value) ? 1 : 0);
  if (decimal.is_known) [[likely]] {
    if (char* const end = PrintPadded<Float>(decimal, digits)) return end;
  }
  if (value == 0) return PrintText("0.0", digits);
  if (std::isfinite(value)) return PrintUnusualSize(std::abs(value), digits);
  const std::string_view word = std::isnan(value) ? R"("NaN")"
                                : value > 0       ? R"("Infinity")"
                                                  : R"("-Infinity")";
  return PrintText(bare_words ? word.substr(1, word.size() - 2) : word, out);
}

template <typename T>
char* PrintNumber(const std::byte* element, char* out) {
  if constexpr (std::is_same_v<T, bool>) {
    return *element != std::byte{0} ? PrintText("true", out)
                                    : PrintText("false", out);
  } else if constexpr (std::is_integral_v<T>) {
    const T value = Load<T>(element);
    const bool negative = std::cmp_less(value, 0);
    const auto bits = static_cast<uint64_t>(+value);
    *out = '-';
    return PrintDigits(negative ? -bits : bits, out + (negative ? 1 : 0));
  } else {
    std::string_view key = R"({"real": )";
    for (const auto part :
         Load<std::array<typename T::value_type, 2>>(element)) {
      out = PrintFloat(part, ShortestPadded(part), /*bare_words=*/false,
                       PrintText(key, out));
      key = R"(, "imag": )";
    }
    return PrintText("}", out);
  }
}

// Pixels, labels and masks, by a table. Null unless all are from 0 to 511.
template <typename T>
char* PrintSmallIntegers(const std::byte* first, int64_t stride, int64_t count,
                         char* out) {
  // The text with its separator, and in the last byte the size of that.
  static constexpr auto kTexts = [] {
    std::array<uint64_t, 512> texts = {};
    for (uint64_t i = 0; i < texts.size(); ++i) {
      const uint64_t unused = i < 10 ? 2 : i < 100 ? 1 : 0;
      const uint64_t text = kDigitTriples[i] | uint64_t{0x202C303030};
      texts[i] = text >> 8 * unused | (5 - unused) << 56;
    }
    return texts;
  }();
  for (int64_t i = 0; i < count; ++i) {
    const auto number = static_cast<uint64_t>(+Load<T>(first + i * stride));
    if (number >= kTexts.size()) return nullptr;
    Store(out, kTexts[number]);
    out += kTexts[number] >> 56;
  }
  return out;
}

template <typename T>
char* PrintNumbers(NumberStyle style, const std::byte* first, int64_t stride,
                   int64_t count, char* out) {
  if constexpr (std::is_floating_point_v<T>) {
    // Two passes, as short loops let the processor overlap more elements.
    std::array<PaddedDecimal, kMaxNumbersAtOnce> decimals;
    for (int64_t i = 0; i < count; ++i)
      decimals[i] = ShortestPadded(Load<T>(first + i * stride));
    for (int64_t i = 0; i < count; ++i)
      out = PrintText(", ", PrintFloat(Load<T>(first + i * stride), decimals[i],
                                       style.bare_words, out));
  } else {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      // For a lone number, the guess would cost more than it saves.
      char* const end = count > 1
                            ? PrintSmallIntegers<T>(first, stride, count, out)
                            : nullptr;
      if (end != nullptr) return end;
    }
    for (int64_t i = 0; i < count; ++i)
      out = PrintText(", ", PrintNumber<T>(first + i * stride, out));
  }
  return out;
}

// A dtype that C++ lacks.
char* PrintUnpacked(NumberStyle style, const std::byte* first, int64_t stride,
                    int64_t count, char* out) {
  const DType dtype = style.dtype;
  const DType native = NativeOf(dtype);
  const Converter converter(dtype, native);
  const NumberPrinter print = ChooseNumberPrinter(native);
  const int64_t block = stride == GetDTypeInfo(dtype).size ? count : 1;
  std::array<std::byte, kMaxNumbersAtOnce * sizeof(float)> unpacked;
  for (int64_t i = 0; i < count; i += block) {
    converter.Convert(first + i * stride, unpacked.data(), block);
    out = print({native, style.bare_words}, unpacked.data(),
                GetDTypeInfo(native).size, block, out);
  }
  return out;
}

template <typename... Types>
NumberPrinter ChoosePrinterAmong(DType dtype) {
  NumberPrinter printer = PrintUnpacked;
  ((printer = dtype == DTypeOf<Types>() ? PrintNumbers<Types> : printer), ...);
  return printer;
}

}  // namespace

NumberPrinter ChooseNumberPrinter(DType dtype) {
  return ChoosePrinterAmong<bool, int8_t, uint8_t, int16_t, uint16_t, int32_t,
                            uint32_t, int64_t, uint64_t, float, double,
                            std::complex<float>, std::complex<double>>(dtype);
}

}  // namespace tensorwire::internal
