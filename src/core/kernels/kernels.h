#ifndef TENSORWIRE_CORE_KERNELS_KERNELS_H_
#define TENSORWIRE_CORE_KERNELS_KERNELS_H_

// The vector kernels, behind plain functions. Highway picks the instruction
// set at run time. Pointers may have any alignment, pitches are signed byte
// counts, and inputs never overlap outputs.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/varint.h"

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
// Elements fit a lane. It knows nothing of caches: give it a tile,
// or a plane that IsNarrow.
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

// The size of `count` elements as packed varints.
int64_t MeasureVarints(const std::byte* elements, int64_t count,
                       IntegerType type);

// Returns the end of the output. May scribble between there and `limit`.
char* EncodeVarints(const std::byte* elements, int64_t count, IntegerType type,
                    char* out, const char* limit);

// Empty if a varint is cut short or has more than ten bytes.
std::optional<int64_t> CountVarints(std::string_view packed);

struct DecodedVarints {
  int64_t count;
  bool in_range;
};

// Decodes at most `capacity` values from bytes that CountVarints accepts. May
// scribble on the rest of the capacity.
DecodedVarints DecodeVarints(std::string_view packed, IntegerType type,
                             std::byte* out, int64_t capacity);

}  // namespace tensorwire::internal::kernels

#endif  // TENSORWIRE_CORE_KERNELS_KERNELS_H_
