#ifndef TENSORWIRE_COMPARE_H_
#define TENSORWIRE_COMPARE_H_

// Comparing and summarizing values, whatever their layout. Thread-safe; the
// results own their contents.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tensorwire/view.h"

namespace tensorwire {

// An element passes if |actual - expected| <= absolute + relative * |expected|,
// or if it is a float within `ulps` representable values of the expected one.
// The default asks for equal values; -0.0 equals 0.0.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
  uint64_t ulps = 0;
  bool nan_equals_nan = true;
};

// Returns nullopt if the two have the same dtype and shape, and values within
// the tolerance. Otherwise a report: how many elements differ, the first few
// with their indices, and the largest errors.
std::optional<std::string> FindDifference(const TensorView& actual,
                                          const TensorView& expected,
                                          const Tolerance& tolerance = {});

struct Summary {
  // The size of the values. For strings it counts their characters.
  int64_t bytes = 0;
  // The range, as text so that an int64 stays exact. NaNs are left out. Empty
  // when there are no values, or the dtype has no order.
  std::string min;
  std::string max;
  int64_t nan_count = 0;
  int64_t infinite_count = 0;
};

// Reads every element once.
Summary Summarize(const TensorView& view);

// "float32[2, 3] {1, 2, 3, 4, 5, 6}", cut short if there are many elements.
std::string ToString(const TensorView& view);

}  // namespace tensorwire

#endif  // TENSORWIRE_COMPARE_H_
