#ifndef TENSORWIRE_CORE_NUMERIC_CAST_BLOCKS_H_
#define TENSORWIRE_CORE_NUMERIC_CAST_BLOCKS_H_

// The casts that the codec needs beyond cast.h.

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "tensorwire/cast.h"

namespace tensorwire::internal {

inline bool IsScaled(const CastOptions& options) {
  return !options.scale.empty() || !options.offset.empty();
}

absl::StatusOr<Tensor> CastToNew(const TensorView& source, DType dtype,
                                 const CastOptions& options);

// Casts whose one side is a stream: blocks of elements in row-major order, none
// longer than Converter::kBlock.
using TakeBlock = absl::FunctionRef<void(const std::byte*, int64_t count)>;
absl::Status CastToBlocks(const TensorView& source, DType dtype,
                          const CastOptions& options, TakeBlock take);

// `next(count)` gives that many more elements of `dtype`.
using NextBlock = absl::FunctionRef<const std::byte*(int64_t count)>;
absl::Status CastFromBlocks(DType dtype, NextBlock next,
                            const MutableTensorView& destination,
                            const CastOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_NUMERIC_CAST_BLOCKS_H_
