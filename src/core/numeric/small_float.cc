#include "core/numeric/small_float.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace tensorwire::internal {
namespace {

// Exact for the exponents of small floats, and cheaper than std::ldexp.
double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

}  // namespace

double SmallFloatToDouble(DType dtype, uint32_t bits) {
  const FloatLayout layout = LayoutOf(dtype);
  const uint32_t magnitude = bits & (layout.sign() - 1);
  const double sign = (bits & layout.sign()) != 0 ? -1 : 1;
  if (layout.specials == Specials::kIeee && magnitude == layout.infinity()) {
    return sign * std::numeric_limits<double>::infinity();
  }
  if (magnitude > layout.largest() ||
      (layout.specials == Specials::kUnsignedZero && bits == layout.sign())) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const int exponent =
      std::max(1, static_cast<int>(magnitude >> layout.mantissa_bits));
  const uint32_t significand =
      magnitude - ((exponent - 1U) << layout.mantissa_bits);
  return sign * significand *
         PowerOfTwo(exponent - layout.bias - layout.mantissa_bits);
}

uint32_t SmallFloatFromDouble(DType dtype, double value) {
  const FloatLayout layout = LayoutOf(dtype);
  const uint32_t sign = std::signbit(value) ? layout.sign() : 0;
  const double size = std::abs(value);
  uint32_t magnitude = layout.largest() + 1;
  if (size < 0x1p129) {
    const int exponent = std::max(1 - layout.bias, std::ilogb(size));
    const double significand =
        std::nearbyint(size * PowerOfTwo(layout.mantissa_bits - exponent));
    // A significand that rounds up carries into the exponent by itself.
    magnitude = std::min(
        magnitude, static_cast<uint32_t>(significand) +
                       ((exponent + layout.bias - 1U) << layout.mantissa_bits));
  }
  if (layout.specials == Specials::kUnsignedZero) {
    const bool signless = magnitude == 0 || magnitude == layout.sign();
    return signless ? magnitude : sign | magnitude;
  }
  const uint32_t quiet = 1U << (layout.mantissa_bits - 1);
  return sign | magnitude | (std::isnan(value) ? quiet : 0);
}

}  // namespace tensorwire::internal
