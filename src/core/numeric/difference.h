#ifndef TENSORWIRE_CORE_NUMERIC_DIFFERENCE_H_
#define TENSORWIRE_CORE_NUMERIC_DIFFERENCE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "tensorwire/compare.h"

namespace tensorwire::internal {

struct MeasuredDifference {
  std::string report;
  double largest_absolute = 0;
  int64_t by_nan = 0;  // How many elements differ by a NaN on either side.
};

// As FindDifference, for two views of one dtype and shape.
std::optional<MeasuredDifference> MeasureDifference(const TensorView& actual,
                                                    const TensorView& expected,
                                                    const Tolerance& tolerance);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_NUMERIC_DIFFERENCE_H_
