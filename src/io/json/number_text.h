#ifndef TENSORWIRE_IO_JSON_NUMBER_TEXT_H_
#define TENSORWIRE_IO_JSON_NUMBER_TEXT_H_

// Runs of numbers as JSON text.

#include <cstddef>
#include <cstdint>

#include "tensorwire/dtype.h"

namespace tensorwire::internal {

// Room for one element with its separator, and for what printing it overwrites.
inline constexpr int64_t kMaxNumberText = 112;

inline constexpr int64_t kMaxNumbersAtOnce = 64;

struct NumberStyle {
  DType dtype;
  bool bare_words = false;  // NaN and Infinity without quotes.
};

// Prints up to kMaxNumbersAtOnce elements, `stride` bytes apart, each followed
// by ", ". Returns the end of the text.
using NumberPrinter = char* (*)(NumberStyle style, const std::byte* first,
                                int64_t stride, int64_t count, char* out);

// `dtype` does not hold strings.
NumberPrinter ChooseNumberPrinter(DType dtype);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_NUMBER_TEXT_H_
