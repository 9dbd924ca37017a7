// Transposes in registers.

#include <array>

#include "core/base/memory.h"
#include "core/copy/elements.h"
#include "core/copy/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/copy/transpose.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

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
  hn::Vec<D> rows[kSide];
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
    hn::Vec<D> next[kSide];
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
  const auto [in, in_pitch, out, out_pitch, rows, columns, size] = tile;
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

// Spreads pixels of three bytes to lanes of four, and packs them again.
bool TryTransposeTriples(const Plane& tile) {
  const auto [in, in_pitch, out, out_pitch, rows, columns, size] = tile;
  if (rows < 8 || columns < 8) return false;
  const Block<uint8_t> bytes;
  const Block<uint32_t> lanes;
  static constexpr std::array<uint8_t, 16> kSpread = {0, 1, 2, 0, 3, 4,  5,  0,
                                                      6, 7, 8, 0, 9, 10, 11, 0};
  static constexpr std::array<uint8_t, 16> kPackFirst = {0, 1, 2,  4,  5,  6,
                                                         8, 9, 10, 12, 13, 14};
  static constexpr std::array<uint8_t, 16> kPackLast = {
      5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0, 0, 1, 2, 4};
  const auto pack_first = LoadAt(bytes, kPackFirst.data());
  const auto pack_last = LoadAt(bytes, kPackLast.data());
  const auto transpose_four = [&, pitch = in_pitch](const std::byte* from,
                                                    auto spread) HWY_ATTR {
    const auto row = [&](int64_t i) HWY_ATTR {
      return hn::BitCast(
          lanes, hn::TableLookupBytes(LoadAt(bytes, from + i * pitch), spread));
    };
    const auto even_low = hn::InterleaveLower(lanes, row(0), row(2));
    const auto even_high = hn::InterleaveUpper(lanes, row(0), row(2));
    const auto odd_low = hn::InterleaveLower(lanes, row(1), row(3));
    const auto odd_high = hn::InterleaveUpper(lanes, row(1), row(3));
    return std::array{hn::InterleaveLower(lanes, even_low, odd_low),
                      hn::InterleaveUpper(lanes, even_low, odd_low),
                      hn::InterleaveLower(lanes, even_high, odd_high),
                      hn::InterleaveUpper(lanes, even_high, odd_high)};
  };
  for (int64_t c = 0; c < columns; c += 4) {
    const int64_t column = std::min(c, columns - 4);
    // A load has four bytes to spare, which must stay within the row.
    const uint8_t early = column + 6 > columns ? 4 : 0;
    const auto spread =
        hn::Add(LoadAt(bytes, kSpread.data()), hn::Set(bytes, early));
    for (int64_t r = 0; r < rows; r += 8) {
      const int64_t row = std::min(r, rows - 8);
      const std::byte* const from = in + row * in_pitch + 3 * column - early;
      const auto upper = transpose_four(from, spread);
      const auto lower = transpose_four(from + 4 * in_pitch, spread);
      HWY_UNROLL(4)
      for (int64_t i = 0; i < 4; ++i) {
        std::byte* const to = out + (column + i) * out_pitch + 3 * row;
        // The next four rows of the output, and the next line of each input
        // row.
        __builtin_prefetch(to + 4 * out_pitch, /*write=*/1);
        __builtin_prefetch(from + (i + (c & 4)) * in_pitch + 80);
        const auto first =
            hn::TableLookupBytes(hn::BitCast(bytes, upper[i]), pack_first);
        const auto last =
            hn::TableLookupBytes(hn::BitCast(bytes, lower[i]), pack_last);
        StoreAt(hn::IfThenElse(hn::FirstN(bytes, 12), first, last), to);
        StoreAt(hn::LowerHalf(last), to + 16);
      }
    }
  }
  return true;
}
#endif  // TW_HAVE_VECTORS

template <typename T>
void TransposeAs(const Plane& plane) {
  constexpr int64_t kSize = sizeof(T);
  const auto [in, in_pitch, out, out_pitch, rows, columns, size] = plane;
  int64_t first_row = 0;
  int64_t first_column = 0;
#if TW_HAVE_VECTORS
  if (TryTransposeWith(Wide<T>(), plane)) return;
  if (TryTransposeWith(Block<T>(), plane)) return;
  // A block of narrow pixels runs into the pixels that follow, so the last few
  // are left to the scalar loop.
  constexpr int64_t kSide = 16 / kSize;
  constexpr int64_t kRows = hn::MaxLanes(Wide<T>());
  if (columns < kSide && in_pitch == columns * kSize) {
    for (; first_row + kRows + kSide <= rows; first_row += kRows) {
      TransposeRegisters(Wide<T>(), in + first_row * in_pitch, in_pitch,
                         out + first_row * kSize, out_pitch, kSide, columns);
    }
  } else if (rows < kSide && out_pitch == rows * kSize) {
    for (; first_column + 2 * kSide <= columns; first_column += kSide) {
      TransposeRegisters(Block<T>(), in + first_column * kSize, in_pitch,
                         out + first_column * out_pitch, out_pitch, rows);
    }
  }
#endif
  for (int64_t column = first_column; column < columns; ++column) {
    for (int64_t row = first_row; row < rows; ++row) {
      std::memcpy(out + column * out_pitch + row * kSize,
                  in + row * in_pitch + column * kSize, kSize);
    }
  }
}

#if TW_HAVE_VECTORS
// Where the first block starts, so that as many as can be start a cache line.
// It is 0 or negative.
int64_t FirstAligned(const std::byte* address, int64_t pitch, int64_t size,
                     int64_t side) {
  const int64_t alignment = std::min(pitch & -pitch, kCacheLine);
  if (!FitsLane(size) || alignment == 0) return 0;
  const int64_t head = (BytesToLineEnd(address) & (alignment - 1)) / size;
  return head == 0 ? 0 : head - side;
}

// Calls `move(in, out)` for square blocks that cover the plane, and overlap at
// its edges. Each row of the destination is written from its start to its end.
template <int64_t kSide, typename Move>
HWY_INLINE void ForEachBlockOfStrips(const Plane& plane, int64_t size,
                                     Move move) {
  const auto [in, in_pitch, out, out_pitch, rows, columns, unused] = plane;
  const int64_t first_row = FirstAligned(out, out_pitch, size, kSide);
  const int64_t first_column = FirstAligned(in, in_pitch, size, kSide);
  const bool is_far = IsFar(plane);
  const auto fetch = [size](const std::byte* block, int64_t pitch) HWY_ATTR {
    for (int64_t at = kSide * size - 1; at >= 0; at -= kCacheLine) {
      HWY_UNROLL(8)
      for (int64_t i = 0; i < kSide; ++i)
        __builtin_prefetch(block + i * pitch + at, /*write=*/0, /*locality=*/2);
    }
  };
  for (int64_t r = first_row, c = first_column; r < rows && c < columns;) {
    const int64_t row = std::clamp<int64_t>(r, 0, rows - kSide);
    const int64_t column = std::clamp<int64_t>(c, 0, columns - kSide);
    r += kSide;
    if (r >= rows) {
      r = first_row;
      c += kSide;
    }
    fetch(in + (r + kSide) * in_pitch + c * size, in_pitch);
    if (is_far) fetch(out + c * out_pitch + (r + kSide) * size, out_pitch);
    move(in + row * in_pitch + column * size,
         out + column * out_pitch + row * size);
  }
}

// A block is one cache line of each row of either side.
template <typename T>
bool TryStripsOfLanes(const Plane& plane, bool colliding) {
  constexpr int64_t kSize = sizeof(T);
  constexpr int64_t kSide = kCacheLine / kSize;
  constexpr int64_t kRows = hn::MaxLanes(Wide<T>());
  if (plane.rows < 2 * kSide || plane.columns < 2 * kSide) return false;
  const int64_t in_pitch = plane.source_pitch;
  const int64_t out_pitch = plane.destination_pitch;
  const bool packs = colliding && kSide > 16;
  const int64_t pitch = packs ? kCacheLine : in_pitch;
  ForEachBlockOfStrips<kSide>(
      plane, kSize, [&](const std::byte* in, std::byte* out) HWY_ATTR {
        alignas(kCacheLine) std::array<std::byte, kSide * kCacheLine> packed;
        if (packs) {  // So that each line is read only once.
          for (int64_t r = 0; r < kSide; ++r) {
            HWY_UNROLL(4)
            for (int64_t at = 0; at < kCacheLine; at += kRows * kSize) {
              StoreAt(LoadAt(Wide<T>(), in + r * in_pitch + at),
                      &packed[r * kCacheLine + at]);
            }
          }
          in = packed.data();
        }
        HWY_UNROLL(1)  // Or the addresses would not fit the registers.
        for (int64_t c = 0; c < kSide; c += 16 / kSize) {
          HWY_UNROLL(1)
          for (int64_t r = 0; r < kSide; r += kRows) {
            TransposeRegisters(Wide<T>(), in + r * pitch + c * kSize, pitch,
                               out + c * out_pitch + r * kSize, out_pitch);
          }
        }
      });
  return true;
}

// Moves each element as kWidth bytes. What that has to spare is overwritten by
// the next element, so the last row and the last column are moved exactly.
template <int kWidth>
bool TryStripsOfPadded(const Plane& plane) {
  constexpr int64_t kSide = kWidth < 32 ? 16 : 8;
  const auto [in, in_pitch, out, out_pitch, rows, columns, size] = plane;
  if (rows <= 2 * kSide || columns <= kSide) return false;
  ForEachBlockOfStrips<kSide>(
      {in, in_pitch, out, out_pitch, rows - 1, columns - 1, size}, size,
      [from_pitch = in_pitch, to_pitch = out_pitch, step = size](
          const std::byte* from, std::byte* to) HWY_ATTR {
        for (int64_t c = 0; c < kSide; ++c, from += step, to += to_pitch) {
          HWY_UNROLL(8)
          for (int64_t r = 0; r < kSide; ++r)
            std::memcpy(to + r * step, from + r * from_pitch, kWidth);
        }
      });
  CopyElements(in + (rows - 1) * in_pitch, out + (rows - 1) * size, {},
               {columns, size, out_pitch}, size);
  CopyElements(in + (columns - 1) * size, out + (columns - 1) * out_pitch, {},
               {rows, in_pitch, size}, size);
  return true;
}
#endif  // TW_HAVE_VECTORS

bool TryStripsAnySize([[maybe_unused]] const Plane& plane,
                      [[maybe_unused]] bool colliding) {
#if TW_HAVE_VECTORS
  const int64_t size = plane.element_size;
  if (FitsLane(size)) {
    return WithUnsigned(size, [&]<typename T>(T) {
      return TryStripsOfLanes<T>(plane, colliding);
    });
  }
  if (size < 8) return TryStripsOfPadded<8>(plane);
  if (size <= 16) return TryStripsOfPadded<16>(plane);
  if (size <= 32) return TryStripsOfPadded<32>(plane);
#endif
  return false;
}

void TransposeAnySize(const Plane& plane) {
  const auto [in, in_pitch, out, out_pitch, rows, columns, size] = plane;
#if TW_HAVE_VECTORS
  if (size == 3 && TryTransposeTriples(plane)) return;
#endif
  if (!FitsLane(size)) {
    return CopyElements(in, out, {rows, in_pitch, size},
                        {columns, size, out_pitch}, size);
  }
  WithUnsigned(plane.element_size,
               [&](auto element) { TransposeAs<decltype(element)>(plane); });
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(TransposeAnySize);
HWY_EXPORT(TryStripsAnySize);

bool TryTransposeInStrips(const Plane& plane, bool colliding) {
  return HWY_DYNAMIC_DISPATCH(TryStripsAnySize)(plane, colliding);
}

void Transpose(const Plane& plane) {
  HWY_DYNAMIC_DISPATCH(TransposeAnySize)(plane);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
