// Cache-blocked register transposes.

#include <array>
#include <cstdlib>

#include "core/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/transpose.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

// A tile is this many bytes of each source row and of each destination row.
constexpr int64_t kTileReadBytes = 256;
constexpr int64_t kTileWriteBytes = 512;
// A tile also covers the next cache line of each destination row, so that every
// row can be cut at its own line boundaries.
constexpr int64_t kScratchPitch = kTileWriteBytes + kCacheLine;
constexpr int64_t kMaxTileColumns = 64;

#if TW_HAVE_VECTORS
// Transposes Lanes(d) rows of 16 bytes. A vector of two blocks takes two rows.
// Only `in_rows` of the first block are read, and only `out_rows` are written.
template <typename D>
HWY_INLINE void TransposeRegisters(D d, const std::byte* in, int64_t in_pitch,
                                   std::byte* out, int64_t out_pitch,
                                   int64_t in_rows = 16,
                                   int64_t out_rows = 16) {
  using T = hn::TFromD<D>;
  constexpr int64_t kSide = 16 / sizeof(T);
  const Block<T> block;
  std::array<hn::Vec<D>, kSide> rows;
  HWY_UNROLL(16)
  for (int64_t i = 0; i < kSide; ++i) {
    const auto lower = LoadAt(block, in + std::min(i, in_rows - 1) * in_pitch);
    if constexpr (hn::MaxLanes(D()) == kSide) {
      rows[i] = lower;
    } else {
      rows[i] =
          hn::Combine(d, LoadAt(block, in + (i + kSide) * in_pitch), lower);
    }
  }
  HWY_UNROLL(4)
  for (int64_t stage = 1; stage < kSide; stage *= 2) {
    std::array<hn::Vec<D>, kSide> next;
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kSide / 2; ++i) {
      next[2 * i] = hn::InterleaveLower(d, rows[i], rows[i + kSide / 2]);
      next[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[i + kSide / 2]);
    }
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kSide; ++i) rows[i] = next[i];
  }
  HWY_UNROLL(16)
  for (int64_t i = 0; i < kSide; ++i) {
    if (i < out_rows) StoreAt(rows[i], out + i * out_pitch);
  }
}

// The last block of each direction overlaps its neighbour, so no edge is left.
template <typename D>
bool TryTransposeWith(D d, const Plane& tile) {
  constexpr int64_t kSize = sizeof(hn::TFromD<D>);
  constexpr int64_t kRows = hn::MaxLanes(D());
  constexpr int64_t kColumns = 16 / kSize;
  const auto [in, in_pitch, out, out_pitch, rows, columns, size, streaming] =
      tile;
  if (rows < kRows || columns < kColumns) return false;
  for (int64_t r = 0; r < rows; r += kRows) {
    const int64_t row = std::min(r, rows - kRows);
    for (int64_t c = 0; c < columns; c += kColumns) {
      const int64_t column = std::min(c, columns - kColumns);
      TransposeRegisters(d, in + row * in_pitch + column * kSize, in_pitch,
                         out + column * out_pitch + row * kSize, out_pitch);
    }
  }
  return true;
}
#endif  // TW_HAVE_VECTORS

template <typename T>
void TransposeTile(const Plane& tile) {
#if TW_HAVE_VECTORS
  if (TryTransposeWith(Wide<T>(), tile)) return;
  if (TryTransposeWith(Block<T>(), tile)) return;
#endif
  constexpr int64_t kSize = sizeof(T);
  const auto [in, in_pitch, out, out_pitch, rows, columns, size, streaming] =
      tile;
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t row = 0; row < rows; ++row) {
      std::memcpy(out + column * out_pitch + row * kSize,
                  in + row * in_pitch + column * kSize, kSize);
    }
  }
}

Plane CutTile(const Plane& plane, int64_t row, int64_t rows, int64_t column,
              int64_t columns) {
  Plane tile = plane;
  tile.source += row * plane.source_pitch + column * plane.element_size;
  tile.destination +=
      column * plane.destination_pitch + row * plane.element_size;
  tile.rows = std::min(rows, plane.rows - row);
  tile.columns = std::min(columns, plane.columns - column);
  return tile;
}

// Transposes into the first-level cache, then writes whole cache lines.
// `row_bytes` is what remains of the destination rows from this tile on.
template <typename T>
void TransposeTileByLines(const Plane& tile, bool starts_rows,
                          int64_t row_bytes) {
  alignas(kCacheLine) std::array<std::byte, kMaxTileColumns * kScratchPitch>
      scratch;
  Plane staged = tile;
  staged.destination = scratch.data();
  staged.destination_pitch = kScratchPitch;
  TransposeTile<T>(staged);
  for (int64_t column = 0; column < tile.columns; ++column) {
    std::byte* const out = tile.destination + column * tile.destination_pitch;
    const std::byte* const in = scratch.data() + column * kScratchPitch;
    const int64_t skew = BytesToLineEnd(out);
    const int64_t begin = starts_rows ? 0 : std::min(skew, row_bytes);
    const int64_t end = std::min(kTileWriteBytes + skew, row_bytes);
    if (tile.streaming) {
      StreamBytes(out + begin, in + begin, end - begin);
    } else {
      std::memcpy(out + begin, in + begin, end - begin);
    }
  }
}

// Pixels of fewer than 16 bytes, without gaps: a block may run into the pixels
// that follow. Returns the part that is left.
template <typename T>
Plane TransposeNarrow(const Plane& plane) {
  const auto [in, in_pitch, out, out_pitch, rows, columns, size, streaming] =
      plane;
  int64_t row = 0;
  int64_t column = 0;
#if TW_HAVE_VECTORS
  constexpr int64_t kSide = 16 / sizeof(T);
  constexpr int64_t kRows = hn::MaxLanes(Wide<T>());
  if (columns < kSide && in_pitch == columns * size) {
    for (; row + kRows + kSide <= rows; row += kRows) {
      TransposeRegisters(Wide<T>(), in + row * in_pitch, in_pitch,
                         out + row * size, out_pitch, kSide, columns);
    }
  } else if (rows < kSide && out_pitch == rows * size) {
    for (; column + 2 * kSide <= columns; column += kSide) {
      TransposeRegisters(Block<T>(), in + column * size, in_pitch,
                         out + column * out_pitch, out_pitch, rows);
    }
  }
#endif
  return CutTile(plane, row, rows, column, columns);
}

template <typename T>
void TransposeAs(const Plane& whole) {
  const Plane plane = TransposeNarrow<T>(whole);
  constexpr int64_t kSize = sizeof(T);
  constexpr int64_t kRows = kTileWriteBytes / kSize;
  constexpr int64_t kColumns =
      std::min(kMaxTileColumns, kTileReadBytes / kSize);
  // Rows that are nearly a power of two apart would evict one another.
  const bool rows_collide =
      (std::abs(plane.destination_pitch) + 32) % 512 <= 64;
  const bool by_lines =
      plane.rows >= kRows && (plane.streaming || rows_collide);
  for (int64_t row = 0; row < plane.rows; row += kRows) {
    for (int64_t column = 0; column < plane.columns; column += kColumns) {
      if (by_lines) {
        TransposeTileByLines<T>(
            CutTile(plane, row, kScratchPitch / kSize, column, kColumns),
            row == 0, (plane.rows - row) * kSize);
      } else {
        TransposeTile<T>(CutTile(plane, row, kRows, column, kColumns));
      }
    }
  }
  if (plane.streaming && by_lines) hwy::FlushStream();
}

void TransposeAnySize(const Plane& plane) {
  WithUnsigned(plane.element_size,
               [&](auto element) { TransposeAs<decltype(element)>(plane); });
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(TransposeAnySize);

void Transpose(const Plane& plane) {
  HWY_DYNAMIC_DISPATCH(TransposeAnySize)(plane);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
