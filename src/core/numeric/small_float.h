#ifndef TENSORWIRE_CORE_NUMERIC_SMALL_FLOAT_H_
#define TENSORWIRE_CORE_NUMERIC_SMALL_FLOAT_H_

// The floats that C++ lacks: float16, bfloat16 and the float8 family. These
// scalar functions are the reference for the loops.

#include <cstdint>

#include "tensorwire/dtype.h"

namespace tensorwire::internal {

enum class Specials {
  kIeee,          // The top exponent holds infinity and NaNs.
  kFinite,        // No infinity; all ones is NaN.
  kUnsignedZero,  // No infinity; what would be -0 is NaN.
};

struct FloatLayout {
  constexpr uint32_t sign() const {
    return 1U << (exponent_bits + mantissa_bits);
  }
  constexpr uint32_t infinity() const { return sign() - (1U << mantissa_bits); }
  constexpr uint32_t largest() const {
    if (specials == Specials::kIeee) return infinity() - 1;
    return sign() - (specials == Specials::kFinite ? 2 : 1);
  }

  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;
};

constexpr FloatLayout LayoutOf(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return {5, 10, 15, Specials::kIeee};
    case DType::kBFloat16:
      return {8, 7, 127, Specials::kIeee};
    case DType::kFloat8E5M2:
      return {5, 2, 15, Specials::kIeee};
    case DType::kFloat8E4M3Fn:
      return {4, 3, 7, Specials::kFinite};
    case DType::kFloat8E4M3Fnuz:
      return {4, 3, 8, Specials::kUnsignedZero};
    case DType::kFloat8E4M3B11Fnuz:
      return {4, 3, 11, Specials::kUnsignedZero};
    default:
      return {5, 2, 16, Specials::kUnsignedZero};
  }
}

inline bool IsSmallFloat(const DTypeInfo& info) {
  return info.kind == DTypeKind::kFloat && info.size < 4;
}

double SmallFloatToDouble(DType dtype, uint32_t bits);

// Rounds to nearest even. Overflow gives infinity, or NaN in a dtype that has
// no infinity.
uint32_t SmallFloatFromDouble(DType dtype, double value);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_NUMERIC_SMALL_FLOAT_H_
