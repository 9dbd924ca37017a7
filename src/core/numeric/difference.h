#ifndef TENSORWIRE_CORE_NUMERIC_DIFFERENCE_H_
#define TENSORWIRE_CORE_NUMERIC_DIFFERENCE_H_

#include <optional>
#include <string>

#include "tensorwire/compare.h"

namespace tensorwire::internal {

struct MeasuredDifference {
  std::string report;
  double largest_absolute = 0;
  bool by_nan = false;
};

// As FindDifference, for two views of one dtype and shape.
std::optional<MeasuredDifference> MeasureDifference(const TensorView& actual,
                                                    const TensorView& expected,
                                                    const Tolerance& tolerance);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_NUMERIC_DIFFERENCE_H_
