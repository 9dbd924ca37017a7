#include "core/copy/tiling.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "core/base/memory.h"
#include "core/copy/elements.h"

namespace tensorwire::internal::kernels {
namespace {

// A tile of small elements has this many bytes of each row of either side.
constexpr int64_t kTileReadBytes = 256;
constexpr int64_t kTileWriteBytes = 512;
constexpr int64_t kMaxTileColumns = 64;
constexpr int64_t kScratchBytes =
    kMaxTileColumns * (kTileWriteBytes + 3 * kCacheLine);
// The source rows that a transpose of bytes reads in turns.
constexpr int64_t kByteBand = 32;

// Whether `rows` lines, `pitch` apart, would evict one another from the
// first-level cache. That happens near a power of two.
bool RowsCollide(int64_t pitch, int64_t rows) {
  constexpr uint64_t kSets = 64;
  constexpr int kWaysToSpare = 6;
  if (std::abs(pitch) < kCacheLine) return false;
  std::array<uint8_t, kSets> lines = {};
  for (uint64_t row = 0; row < static_cast<uint64_t>(rows); ++row) {
    if (++lines[row * pitch / kCacheLine % kSets] > kWaysToSpare) return true;
  }
  return false;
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

// Packs each band of a tile of bytes first, so that a line is read only once.
void TransposeCollidingBytes(const Plane& tile) {
  alignas(kCacheLine) std::array<std::byte, kByteBand * kMaxTileColumns> packed;
  for (int64_t row = 0; row < tile.rows; row += kByteBand) {
    Plane band = CutTile(tile, row, kByteBand, 0, tile.columns);
    CopyElements(band.source, packed.data(), {},
                 {band.rows, band.source_pitch, kMaxTileColumns}, band.columns);
    band.source = packed.data();
    band.source_pitch = kMaxTileColumns;
    Transpose(band);
  }
}

// Asks for a tile's source in `steps` parts. The hardware cannot guess it.
class Prefetcher {
 public:
  Prefetcher(const Plane& tile, int64_t steps)
      : tile_(tile),
        row_bytes_(tile.columns * tile.element_size),
        lines_per_step_(tile.rows * (row_bytes_ / kCacheLine + 2) / steps + 1) {
  }

  void Step() {
    for (int64_t i = 0; i < lines_per_step_ && row_ < tile_.rows; ++i) {
      const std::byte* const address =
          tile_.source + row_ * tile_.source_pitch + offset_;
      __builtin_prefetch(address, /*write=*/0, /*locality=*/2);
      offset_ += BytesToLineEnd(address + 1) + 1;
      if (offset_ >= row_bytes_) {
        offset_ = 0;
        ++row_;
      }
    }
  }

 private:
  Plane tile_;
  int64_t row_bytes_;
  int64_t lines_per_step_;
  int64_t row_ = 0;
  int64_t offset_ = 0;
};

// Transposes each tile into the first-level cache, then streams whole cache
// lines, while the next tile is fetched.
void TransposeByLines(const Plane& plane, int64_t rows, int64_t columns) {
  const int64_t size = plane.element_size;
  // A tile also covers the next cache line of each destination row, so that
  // every row can be cut at its own line boundaries.
  const bool aligned =
      BytesToLineEnd(plane.destination) == 0 &&
      (plane.destination_pitch | rows * size) % kCacheLine == 0;
  const int64_t staged_rows =
      rows + (aligned ? 0 : RoundUp(kCacheLine, size) / size);
  const int64_t pitch = RoundUp(staged_rows * size, kCacheLine) | kCacheLine;
  columns = std::min(columns, kScratchBytes / pitch);
  const auto transpose = size == 1 && RowsCollide(plane.source_pitch, kByteBand)
                             ? TransposeCollidingBytes
                             : Transpose;
  alignas(kCacheLine) std::array<std::byte, kScratchBytes> scratch;
  for (int64_t row = 0; row < plane.rows; row += rows) {
    const int64_t remaining = (plane.rows - row) * size;
    for (int64_t column = 0; column < plane.columns; column += columns) {
      const Plane tile = CutTile(plane, row, staged_rows, column, columns);
      transpose({tile.source, tile.source_pitch, scratch.data(), pitch,
                 tile.rows, tile.columns, size});
      const bool wraps = column + columns >= plane.columns;
      Prefetcher next(
          CutTile(plane, wraps ? std::min(row + rows, plane.rows - 1) : row,
                  staged_rows, wraps ? 0 : column + columns, columns),
          tile.columns);
      for (int64_t i = 0; i < tile.columns; ++i) {
        next.Step();
        std::byte* const out = tile.destination + i * tile.destination_pitch;
        const auto cut_after = [&](int64_t at) {
          return at >= remaining
                     ? remaining
                     : std::min(remaining, at + BytesToLineEnd(out + at));
        };
        const int64_t begin = row == 0 ? 0 : cut_after(0);
        const int64_t count = cut_after(rows * size) - begin;
        StreamBytes(out + begin, &scratch[i * pitch + begin], count);
      }
    }
  }
}

void TransposeEachTile(const Plane& plane, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < plane.rows; row += rows) {
    for (int64_t column = 0; column < plane.columns; column += columns) {
      Transpose(CutTile(plane, row, rows, column, columns));
    }
  }
}

}  // namespace

void TransposeInTiles(const Plane& plane, bool streaming) {
  const int64_t size = plane.element_size;
  if (FitsLane(size) && IsNarrow(plane)) return Transpose(plane);
  const int64_t rows = std::max<int64_t>(kTileWriteBytes / size, 8);
  const int64_t columns =
      std::clamp<int64_t>(kTileReadBytes / size, 16, kMaxTileColumns);
  if (plane.rows >= rows && streaming)
    return TransposeByLines(plane, rows, columns);
  if (size == 3) {  // That kernel fetches ahead along whole rows.
    constexpr int64_t kBand = 128;
    return TransposeEachTile(plane, kBand, plane.columns);
  }
  // Words need so few shuffles that fetching ahead costs more than it saves,
  // unless the destination's rows share few sets of the cache.
  if (size == 4 && !IsFar(plane) && plane.destination_pitch % 512 != 0)
    return TransposeEachTile(plane, rows, 4 * columns);
  if (!TryTransposeInStrips(
          plane, RowsCollide(plane.source_pitch, kCacheLine / size))) {
    TransposeEachTile(plane, rows, columns);
  }
}

}  // namespace tensorwire::internal::kernels
