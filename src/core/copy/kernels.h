#ifndef TENSORWIRE_CORE_COPY_KERNELS_H_
#define TENSORWIRE_CORE_COPY_KERNELS_H_

// The vector kernels of copies, behind plain functions. Highway picks the
// instruction set at run time. Pointers may have any alignment, pitches are
// signed byte counts, and inputs never overlap outputs.

#include <cstddef>
#include <cstdint>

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

// Whether the size is 1, 2, 4 or 8.
constexpr bool FitsLane(int64_t element_size) {
  return element_size <= 8 && (element_size & (element_size - 1)) == 0;
}

// destination[c][r] = source[r][c], where each pitch steps the first index.
// It knows nothing of caches: give it a tile, or a plane that IsNarrow.
void Transpose(const Plane& plane);

// Whether one side is pixels of fewer than 16 bytes, without gaps.
inline bool IsNarrow(const Plane& plane) {
  const auto [in, in_pitch, out, out_pitch, rows, columns, size] = plane;
  return (in_pitch < 16 && in_pitch == columns * size) ||
         (out_pitch < 16 && out_pitch == rows * size);
}

// Transpose for 2 to 4 source rows into a destination without gaps.
void Interleave(const Plane& plane);

// Transpose for 2 to 4 source columns from a source without gaps.
void Deinterleave(const Plane& plane);

// destination[r][c] = source[r][c * step], into a destination without gaps:
// reverses or drops channels. `step` counts bytes. A row of either side spans
// at most 16 bytes, and the source pitch is positive.
void ShuffleChannels(const Plane& plane, int64_t step);

// destination[r][c] = source[r][-c]. An element has at most 8 bytes, and a row
// at least 16.
void ReverseRows(const Plane& plane);

// memcpy whose whole cache lines bypass the cache. Call FinishStreaming before
// the output is handed on.
void StreamBytes(std::byte* out, const std::byte* in, int64_t size);
void FinishStreaming();

}  // namespace tensorwire::internal::kernels

#endif  // TENSORWIRE_CORE_COPY_KERNELS_H_
