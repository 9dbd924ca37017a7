#ifndef TENSORWIRE_CORE_NUMERIC_CAST_BLOCKS_H_
#define TENSORWIRE_CORE_NUMERIC_CAST_BLOCKS_H_

// Casts whose one side is a stream: blocks of elements in row-major order, none
// longer than Converter::kBlock.

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "tensorwire/cast.h"

namespace tensorwire::internal {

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
