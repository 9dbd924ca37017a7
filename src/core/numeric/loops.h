#ifndef TENSORWIRE_CORE_NUMERIC_LOOPS_H_
#define TENSORWIRE_CORE_NUMERIC_LOOPS_H_

// The typed loops behind casts, summaries, comparisons and printing. Highway
// picks their instruction set at run time. Each takes a block of elements
// without gaps, at any alignment, and no input overlaps an output.

#include <cstddef>
#include <cstdint>
#include <limits>

#include "tensorwire/cast.h"
#include "tensorwire/compare.h"
#include "tensorwire/dtype.h"

namespace tensorwire::internal::kernels {

struct LoopArguments {
  CastPolicy policy = CastPolicy::kRefuse;
  // The range of an integer result, which bool and 4-bit integers narrow.
  int64_t min = 0;
  uint64_t max = 0;
  // One of each for every element, in the elements' type.
  const std::byte* scales = nullptr;
  const std::byte* offsets = nullptr;
  // The output starts a cache line, and may bypass the cache. Only the small
  // floats, the scaling of uint8, and integers from 64 bits to 32 heed this.
  bool streaming = false;
};

// With kRefuse, returns whether every value fit.
using Loop = bool (*)(const std::byte* in, std::byte* out, int64_t count,
                      const LoopArguments& arguments);

// A native dtype is a real number that C++ has. The others are unpacked to one,
// or packed from one.
enum class Step {
  kConvert,     // Native to native.
  kToBool,      // Native to whether it is not 0.
  kToOddFloat,  // Native to a float32 that can be rounded again without error.
  kFromNibble,  // To int8 or uint8.
  kToRealPart,  // These two take the dtype of a part.
  kToComplex,
  kScale,  // Of float32 or float64, or from uint8 to float32.
};
Loop NativeLoop(Step step, DType from, DType to = DType::kInvalid);

// From a small float to float32, and to one from float32 or float64.
Loop UnpackLoop(DType small_float);
Loop PackLoop(DType small_float, DType from);

// The smallest and the largest of some elements, as keys: signed integers that
// are ordered as the values are, with -0 before 0.
struct KeyRange {
  int64_t min = std::numeric_limits<int64_t>::max();
  int64_t max = std::numeric_limits<int64_t>::min();
  int64_t nan_count = 0;
  int64_t infinite_count = 0;
};
// `dtype` is a float, or an integer that fills its bytes. `count` is below
// 2^16.
void ExtendRange(DType dtype, const std::byte* in, int64_t count,
                 KeyRange& range);

// Of the elements that are not within a tolerance.
struct Differences {
  int64_t count = 0;
  int64_t nan_count = 0;
  double largest_absolute = 0;
  double largest_relative = 0;
};
// `dtype` is float32 or float64. Does not look at `tolerance.ulps`.
Differences FindDifferences(DType dtype, const std::byte* actual,
                            const std::byte* expected, int64_t count,
                            const Tolerance& tolerance);

}  // namespace tensorwire::internal::kernels

#endif  // TENSORWIRE_CORE_NUMERIC_LOOPS_H_
