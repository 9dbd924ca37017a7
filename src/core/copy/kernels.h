#ifndef TENSORWIRE_CORE_COPY_KERNELS_H_
#define TENSORWIRE_CORE_COPY_KERNELS_H_

// The vector kernels of copies, behind plain functions. Highway picks the
// instruction set at run time. Pointers may have any alignment, pitches are
// signed byte counts, and inputs never overlap outputs. With `streaming`, a
// kernel's output may bypass the cache, as that of StreamBytes does.

#include <cstddef>
#include <cstdint>

#include "core/copy/elements.h"

namespace tensorwire::internal::kernels {

// A two-dimensional copy. What `rows` and `columns` count is each kernel's own.
struct Plane {
  const std::byte* source;
  int64_t source_pitch;
  std::byte* destination;
  int64_t destination_pitch;
  int64_t rows;
  int64_t columns;
  int64_t element_size;
};

// How many bytes some work can read and write and still find them in this
// machine's last-level cache. It is at least kLeastCachedBytes.
int64_t CachedBytes();
inline constexpr int64_t kLeastCachedBytes = int64_t{6} << 20;

// Whether the output of work that reads and writes `bytes` in all would only
// push its own input out of the cache, so that its stores should bypass it.
inline bool OutgrowsCache(int64_t bytes) {
  return bytes >= kLeastCachedBytes && bytes >= CachedBytes();
}

// Whether the size is 1, 2, 4 or 8.
constexpr bool FitsLane(int64_t element_size) {
  return element_size <= 8 && (element_size & (element_size - 1)) == 0;
}

// destination[c][r] = source[r][c], where each pitch steps the first index.
// It knows nothing of caches: give it a tile, or a plane that IsNarrow.
void Transpose(const Plane& plane);

// The same for a whole plane, in strips that write whole cache lines. Returns
// false, and does nothing, if the plane is too small or its elements too large.
// `colliding` says that a strip's source rows evict one another.
bool TryTransposeInStrips(const Plane& plane, bool colliding);

// Whether a plane is too large to stay well within the cache.
inline bool IsFar(const Plane& plane) {
  return OutgrowsCache(5 * plane.rows * plane.columns * plane.element_size);
}

// Whether one side is pixels of fewer than 16 bytes, without gaps.
inline bool IsNarrow(const Plane& plane) {
  const auto [in, in_pitch, out, out_pitch, rows, columns, size] = plane;
  return (in_pitch < 16 && in_pitch == columns * size) ||
         (out_pitch < 16 && out_pitch == rows * size);
}

// Transpose for 2 to 4 source rows into a destination without gaps. It repeats
// along `planes`, as a call for each small one would cost as much as its copy.
void Interleave(const Plane& plane, const Axis& planes, bool streaming);

// Transpose for 2 to 4 source columns from a source without gaps.
void Deinterleave(const Plane& plane);

// destination[r][c] = source[r][c * step], into a destination without gaps:
// reverses or drops channels. `step` counts bytes. A row of either side spans
// at most 16 bytes, and the source pitch is positive.
void ShuffleChannels(const Plane& plane, int64_t step, bool streaming);

// destination[r][c] = source[r][-c]. An element has at most
// kLargestReversedElement bytes, and a row at least 16.
void ReverseRows(const Plane& plane, bool streaming);
inline constexpr int64_t kLargestReversedElement = 32;

// destination[r][c] = source[r][0]. An element FitsLane, and a row has at least
// 16 bytes.
void RepeatElements(const Plane& plane);

// memcpy whose whole cache lines bypass the cache. Call FinishStreaming before
// the output is handed on.
void StreamBytes(std::byte* out, const std::byte* in, int64_t size);
void FinishStreaming();

// Whether `out` is a little ahead of `in` within a page. A forward copy's loads
// then wait for recent stores, whose addresses look the same to the processor.
inline bool StoresLeadLoads(const void* out, const void* in) {
  const uintptr_t lead =
      (reinterpret_cast<uintptr_t>(out) - reinterpret_cast<uintptr_t>(in)) %
      4096;
  return lead > 0 && lead < 512;
}
// As memcpy, from the end to the start.
void CopyBackwards(std::byte* out, const std::byte* in, int64_t size);

}  // namespace tensorwire::internal::kernels

#endif  // TENSORWIRE_CORE_COPY_KERNELS_H_
