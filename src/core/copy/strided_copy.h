#ifndef TENSORWIRE_CORE_COPY_STRIDED_COPY_H_
#define TENSORWIRE_CORE_COPY_STRIDED_COPY_H_

// Copies between layouts that are known to be valid and apart.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/copy/kernels.h"
#include "tensorwire/view.h"

namespace tensorwire::internal {

// glibc's memcpy streams only much larger sizes, and on AMD slowly if the two
// sides are aligned differently.
void CopyManyBytes(std::byte* out, const std::byte* in, int64_t size);
inline void CopyBytes(void* out, const void* in, int64_t size) {
  constexpr int64_t kMany = 128 << 10;
  if (size < kMany) [[likely]] {
    std::memcpy(out, in, size);
    return;
  }
  CopyManyBytes(static_cast<std::byte*>(out), static_cast<const std::byte*>(in),
                size);
}

// Empty strides stand for row-major.
void CopyLayouts(Dims dims, int64_t element_size, const void* source,
                 Dims source_strides, void* destination,
                 Dims destination_strides);

// `destination` has the dtype and shape of `source`.
void CopyStrided(const TensorView& source,
                 const MutableTensorView& destination);

// Writes the elements of `source` to `out` in row-major order.
void Gather(const TensorView& source, void* out);

// Reads the elements of `destination` from `in`, which is row-major.
void Scatter(const void* in, const MutableTensorView& destination);

// Hands the row-major bytes of `view` to `consume` in blocks of whole elements,
// none larger than `scratch`. A contiguous view is handed over in place; any
// other is gathered through `scratch`.
absl::Status ForEachBlock(
    const TensorView& view, std::span<std::byte> scratch,
    absl::FunctionRef<absl::Status(std::span<const std::byte>)> consume);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_COPY_STRIDED_COPY_H_
