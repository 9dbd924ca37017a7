#ifndef TENSORWIRE_CORE_COPY_TILING_H_
#define TENSORWIRE_CORE_COPY_TILING_H_

// Transposes of whole planes, cut to suit the caches.

#include <cstdint>

#include "core/copy/kernels.h"

namespace tensorwire::internal::kernels {

inline constexpr int64_t kLargestTiledElement = 1024;

// As Transpose, for elements of up to kLargestTiledElement bytes. With
// `streaming`, the output may go through StreamBytes.
void TransposeInTiles(const Plane& plane, bool streaming);

}  // namespace tensorwire::internal::kernels

#endif  // TENSORWIRE_CORE_COPY_TILING_H_
