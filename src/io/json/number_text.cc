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

namespace tensorwire::internal {
namespace {

constexpr uint64_t kEightDigits = 100'000'000;
constexpr uint64_t kZeroDigits = 0x3030303030303030;

char* PrintText(std::string_view text, char* out) {
  return out + text.copy(out, text.size());
}

// The digits of a number below kEightDigits, one in each byte, first to last.
uint64_t SpreadDigits(uint64_t number) {
  static constexpr auto kTriples = [] {
    std::array<uint32_t, 1000> triples = {};
    for (uint32_t i = 0; i < triples.size(); ++i)
      triples[i] = i / 100 | i / 10 % 10 << 8 | i % 10 << 16;
    return triples;
  }();
  const auto whole = static_cast<uint32_t>(number);
  const uint32_t millions = whole / 1'000'000;
  const uint32_t thousands = whole / 1000;
  return kTriples[millions] >> 8 |
         uint64_t{kTriples[thousands - 1000 * millions]} << 16 |
         uint64_t{kTriples[whole - 1000 * thousands]} << 40;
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

int CountDigits(uint64_t number) {
  static constexpr auto kPowers = [] {
    std::array<uint64_t, 20> powers = {1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
  }();
  const int guess = static_cast<int>(std::bit_width(number)) * 1233 >> 12;
  return guess + (number >= kPowers[guess] ? 1 : 0);
}

struct Decimal {
  uint64_t significand;
  int exponent;
};

template <typename Float>
Decimal ShortestDecimal(Float value) {
  if (!std::isfinite(value) || value == 0) return {};
  const auto decimal =
      jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
  return {decimal.significand, decimal.exponent};
}

// The text of std::to_chars, but a whole number keeps a fraction, so that it
// reads back as a float.
template <typename Float>
ABSL_ATTRIBUTE_ALWAYS_INLINE inline char* PrintFloat(Float value,
                                                     Decimal decimal,
                                                     bool bare_words,
                                                     char* out) {
  if (!std::isfinite(value)) [[unlikely]] {
    const std::string_view word = std::isnan(value) ? R"("NaN")"
                                  : value > 0       ? R"("Infinity")"
                                                    : R"("-Infinity")";
    return PrintText(bare_words ? word.substr(1, word.size() - 2) : word, out);
  }
  *out = '-';
  out += std::signbit(value) ? 1 : 0;
  if (value == 0) return PrintText("0.0", out);
  const int count = CountDigits(decimal.significand);
  const int point = count + decimal.exponent;  // The digits before the point.
  const int more_for_exponent = count > 1 ? 5 : 4;
  if (decimal.exponent > more_for_exponent || 2 - point > more_for_exponent) {
    char* end = PrintDigits(decimal.significand, out + 1);
    out[0] = out[1];
    out[1] = '.';
    end = PrintText(point > 0 ? "e+0" : "e-0", count > 1 ? end : out + 1);
    const int exponent = std::abs(point - 1);
    return PrintDigits(exponent, exponent < 10 ? end : end - 1);
  }
  if (decimal.exponent >= 0) {
    // All of its digits are exact, also those that the shortest text leaves
    // out.
    char* const end =
        std::abs(value) < 0x1p63
            ? PrintDigits(static_cast<uint64_t>(std::abs(value)), out)
            : std::to_chars(out, out + 32, std::abs(value)).ptr;
    return PrintText(".0", end);
  }
  if (point <= 1) {
    // No branch tells 0.01 from 1.5, as real data has both in no order.
    Store(out, kZeroDigits);
    char* const end = PrintDigits(decimal.significand, out + 2 - point);
    out[0] = out[1];
    out[1] = '.';
    return end;
  }
  char* const end = PrintDigits(decimal.significand, out + 1);
  for (int i = 0; i < point; ++i) out[i] = out[i + 1];
  out[point] = '.';
  return end;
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
      out = PrintFloat(part, ShortestDecimal(part), /*bare_words=*/false,
                       PrintText(key, out));
      key = R"(, "imag": )";
    }
    return PrintText("}", out);
  }
}

template <typename T>
char* PrintNumbers(NumberStyle style, const std::byte* first, int64_t stride,
                   int64_t count, char* out) {
  if constexpr (std::is_floating_point_v<T>) {
    // Two passes, as the branches of the first would hold up the second.
    std::array<Decimal, kMaxNumbersAtOnce> decimals;
    for (int64_t i = 0; i < count; ++i)
      decimals[i] = ShortestDecimal(Load<T>(first + i * stride));
    for (int64_t i = 0; i < count; ++i)
      out = PrintText(", ", PrintFloat(Load<T>(first + i * stride), decimals[i],
                                       style.bare_words, out));
  } else {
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
