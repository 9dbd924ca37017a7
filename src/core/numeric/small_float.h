#ifndef TENSORWIRE_CORE_NUMERIC_SMALL_FLOAT_H_
#define TENSORWIRE_CORE_NUMERIC_SMALL_FLOAT_H_

// The floats that C++ lacks: float16, bfloat16 and the float8 family. Done in
// scalar code, because vector narrowing differs between targets at the edges.

#include <cstdint>

#include "tensorwire/dtype.h"

namespace tensorwire::internal {

double SmallFloatToDouble(DType dtype, uint32_t bits);

// Rounds to nearest even. Overflow gives infinity, or NaN in a dtype that has
// no infinity.
uint32_t SmallFloatFromDouble(DType dtype, double value);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_NUMERIC_SMALL_FLOAT_H_
