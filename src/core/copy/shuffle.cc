// Reordering and repeating within rows.

#include <array>
#include <cstdlib>

#include "core/base/memory.h"
#include "core/copy/elements.h"
#include "core/copy/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/copy/shuffle.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

void ShuffleInBlocks(const Plane& plane, int64_t step) {
  const auto [in, in_pitch, out, out_pitch, rows, columns, size] = plane;
  int64_t row = 0;
#if TW_HAVE_VECTORS
  const int64_t lowest = std::min<int64_t>(0, (columns - 1) * step);
  const int64_t span = (columns - 1) * std::abs(step) + size;
  const int64_t rows_per_block =
      std::min(16 / out_pitch, (16 - span) / in_pitch + 1);
  std::array<uint8_t, 16> order = {};
  for (int64_t i = 0; i < rows_per_block * out_pitch; ++i) {
    order[i] = static_cast<uint8_t>(i / out_pitch * in_pitch - lowest +
                                    i % out_pitch / size * step + i % size);
  }
  const Block<uint8_t> d;
  const auto indices = LoadAt(d, order.data());
  // A block reads and writes 16 bytes, so it stops that far before the end.
  const int64_t last_row = rows - 2 - 16 / std::min(in_pitch, out_pitch);
  const auto shuffle_block = [&]() HWY_ATTR {
    StoreAt(
        hn::TableLookupBytes(LoadAt(d, in + row * in_pitch + lowest), indices),
        out + row * out_pitch);
    row += rows_per_block;
  };
  constexpr int kUnrolled = 4;
  while (row + kUnrolled * rows_per_block <= last_row) {
    HWY_UNROLL(4)
    for (int i = 0; i < kUnrolled; ++i) shuffle_block();
  }
  while (row <= last_row) shuffle_block();
#endif
  for (; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      std::memcpy(out + row * out_pitch + column * size,
                  in + row * in_pitch + column * step, size);
    }
  }
}

#if TW_HAVE_VECTORS
// Reverses the channels of pixels without gaps, if no byte moves by more than 8
// and three vectors hold whole pixels. Each vector is aligned, and is put
// together from the bytes 8 before it and those 8 after it.
bool TryReverseChannels(const Plane& plane, int64_t step, bool streaming) {
  constexpr int64_t kLanes = hn::MaxLanes(Wide<uint8_t>());
  constexpr int64_t kReach = 8;
  constexpr int64_t kLongRun = 4096;
  const int64_t size = plane.element_size;
  const int64_t pixel = plane.destination_pitch;
  const int64_t bytes = plane.rows * pixel;
  if (step != -size || plane.source_pitch != pixel || pixel - size > kReach ||
      3 * kLanes % pixel != 0 || bytes < kLongRun) {
    return false;
  }
  const std::byte* const in = plane.source - (pixel - size);
  std::byte* const out = plane.destination;
  const int64_t first = kReach + BytesToLineEnd(out + kReach);
  std::array<uint8_t, 3 * kLanes> before;
  std::array<uint8_t, 3 * kLanes> after;
  for (int64_t i = 0; i < 3 * kLanes; ++i) {
    const int64_t channel = (first + i) % pixel / size;
    const int64_t from = i % 16 + kReach + pixel - size - 2 * channel * size;
    before[i] = from < 16 ? from : 0x80;
    after[i] = from < 16 ? 0x80 : from - 16;
  }
  const Wide<uint8_t> d;
  const auto vectors_of = [d](const auto& table) HWY_ATTR {
    return std::array{LoadAt(d, table.data()), LoadAt(d, &table[kLanes]),
                      LoadAt(d, &table[2 * kLanes])};
  };
  const auto from_before = vectors_of(before);
  const auto from_after = vectors_of(after);
  const auto reverse = [&](int64_t start, int i) HWY_ATTR {
    const std::byte* const from = in + start + i * kLanes;
    return hn::Or(
        hn::TableLookupBytesOr0(LoadAt(d, from - kReach), from_before[i]),
        hn::TableLookupBytesOr0(LoadAt(d, from + kReach), from_after[i]));
  };
  int64_t at = first;
  for (; at + 3 * kLanes + kReach <= bytes; at += 3 * kLanes) {
    // All loads come first, so that none waits for a store.
    const std::array reversed = {reverse(at, 0), reverse(at, 1),
                                 reverse(at, 2)};
    HWY_UNROLL(3)
    for (int i = 0; i < 3; ++i) {
      streaming ? WriteAt<true>(reversed[i], out + at + i * kLanes)
                : StoreAt(reversed[i], out + at + i * kLanes);
    }
  }
  Plane rest = plane;
  rest.rows = first / pixel + 1;
  ShuffleInBlocks(rest, step);
  rest.source += at / pixel * pixel;
  rest.destination += at / pixel * pixel;
  rest.rows = plane.rows - at / pixel;
  ShuffleInBlocks(rest, step);
  return true;
}

// The shuffle that puts the last elements of 16 bytes first, in reverse.
std::array<uint8_t, 16> ReversedOrder(int64_t size) {
  std::array<uint8_t, 16> order = {};
  for (int64_t i = 0; i < 16 / size * size; ++i)
    order[i] = static_cast<uint8_t>(16 - size - i / size * size + i % size);
  return order;
}

// Mirrors rows in moves of kWidth bytes. Each load ends with the elements that
// are next, and each store starts with them. What a store has to spare is
// overwritten by the one after it.
template <int64_t kWidth, typename Move>
HWY_INLINE void ReverseByMoves(const Plane& plane, Move move) {
  const auto [in, in_pitch, out, out_pitch, rows, columns, size] = plane;
  const int64_t bytes = columns * size;
  const int64_t step = kWidth / size * size;
  for (int64_t r = 0; r < rows; ++r) {
    const std::byte* const in_end = in + r * in_pitch + size;
    std::byte* const to = out + r * out_pitch;
    int64_t at = 0;
    for (; at + kWidth <= bytes; at += step) {
      __builtin_prefetch(in_end + in_pitch - at);
      move(in_end - kWidth - at, to + at);
    }
    if (step == kWidth) {
      move(in_end - bytes, to + bytes - kWidth);
      continue;
    }
    for (; at < bytes; at += size)
      std::memcpy(to + at, in_end - at - size, size);
  }
}

// Mirrors long rows with aligned stores. An element is kParts lanes, 1 or 3.
// Reversing the lanes would also swap the outer two of three, so such a vector
// is first blended from three loads that lie two lanes apart.
template <int64_t kParts, bool kStreaming>
void ReverseLongRows(const Plane& plane) {
  using D = Wide<uint8_t>;
  constexpr int64_t kWidth = hn::MaxLanes(D());
  constexpr int64_t kStride = kParts * kCacheLine;
  const int64_t size = plane.element_size;
  const int64_t lane = size / kParts;
  const int64_t reach = size - lane;
  const int64_t bytes = plane.columns * size;
  const int64_t last = bytes - kWidth - reach;
  std::array<std::array<uint8_t, 32 + 3 * kWidth>, 3> is_part = {};
  for (int64_t i = 0; kParts > 1 && i < size + 3 * kWidth; ++i)
    is_part[i / lane % 3][i] = 0xFF;
  alignas(16) const std::array<uint8_t, 16> order = ReversedOrder(lane);
  const auto indices = hn::LoadDup128(D(), order.data());
  // `phase` is how far into an element a load starts.
  const auto masks_at = [&is_part](int64_t phase) HWY_ATTR {
    return std::array{hn::MaskFromVec(LoadAt(D(), &is_part[0][phase])),
                      hn::MaskFromVec(LoadAt(D(), &is_part[2][phase]))};
  };
  const auto mirror = [indices, reach](const std::byte* from,
                                       const auto& masks) HWY_ATTR {
    auto lanes = LoadAt(D(), from);
    if (kParts > 1) {
      lanes = hn::IfThenElse(masks[0], LoadAt(D(), from + reach), lanes);
      lanes = hn::IfThenElse(masks[1], LoadAt(D(), from - reach), lanes);
    }
    return hn::ReverseBlocks(D(), hn::TableLookupBytes(lanes, indices));
  };
  for (int64_t r = 0; r < plane.rows; ++r) {
    const std::byte* const in =
        plane.source + r * plane.source_pitch + size - bytes;
    std::byte* const out = plane.destination + r * plane.destination_pitch;
    const auto store_edge = [&](int64_t at, int64_t stop) HWY_ATTR {
      for (; at < stop; at += kWidth) {
        const int64_t start = std::min(at, last);
        const int64_t from = bytes - kWidth - start;
        StoreAt(mirror(in + from, masks_at(kParts > 1 ? from % size : 0)),
                out + start);
      }
    };
    const int64_t at = reach + BytesToLineEnd(out + reach) / lane * lane;
    std::memcpy(out, in + bytes - size, size);
    store_edge(reach, at);
    const int64_t phase = (bytes - at - kStride) % size;
    const int64_t end = at + (bytes - reach - at) / kStride * kStride;
    const std::array masks = {masks_at(phase), masks_at(phase + kWidth),
                              masks_at(phase + 2 * kWidth)};
    const int64_t next_row = plane.source_pitch;
    const auto move = [&](int64_t to, int64_t i) HWY_ATTR {
      WriteAt<kStreaming>(
          mirror(in + bytes - to - kStride + i, masks[i / kWidth % 3]),
          out + to + kStride - kWidth - i);
    };
    if constexpr (kStreaming) {
      // The hardware fetches best forwards, and a streamed line needs no fetch.
      for (int64_t to = end - kStride; to >= at; to -= kStride) {
        HWY_UNROLL(6)
        for (int64_t i = 0; i < kStride; i += kWidth) move(to, i);
      }
    } else {
      for (int64_t to = at; to < end; to += kStride) {
        // The hardware cannot guess where the next row's reading starts.
        for (int64_t i = 0; i < kStride; i += kCacheLine)
          __builtin_prefetch(in + next_row + to + i);
        HWY_UNROLL(6)
        for (int64_t i = kStride - kWidth; i >= 0; i -= kWidth) move(to, i);
      }
    }
    store_edge(end, bytes - reach);
    std::memcpy(out + bytes - size, in, size);
  }
}

bool TryReverseLongRows(const Plane& plane, bool streaming) {
  constexpr int64_t kLongRow = 1024;
  const int64_t size = plane.element_size;
  const int64_t lane = size % 3 == 0 ? size / 3 : size;
  if (16 % lane != 0 || plane.columns * size < kLongRow) return false;
  // Otherwise no vector could start a cache line.
  streaming &=
      (BytesToLineEnd(plane.destination) | plane.destination_pitch) % lane == 0;
  if (lane == size) {
    (streaming ? ReverseLongRows<1, true> : ReverseLongRows<1, false>)(plane);
  } else {
    (streaming ? ReverseLongRows<3, true> : ReverseLongRows<3, false>)(plane);
  }
  return true;
}
#endif  // TW_HAVE_VECTORS

void ShuffleChannelsAnySize(const Plane& plane, int64_t step,
                            [[maybe_unused]] bool streaming) {
#if TW_HAVE_VECTORS
  if (TryReverseChannels(plane, step, streaming)) return;
#endif
  ShuffleInBlocks(plane, step);
}

void ReverseRowsAnySize(const Plane& plane, [[maybe_unused]] bool streaming) {
  const int64_t size = plane.element_size;
#if TW_HAVE_VECTORS
  if (TryReverseLongRows(plane, streaming)) return;
  if (size > 16) {
    return ReverseByMoves<32>(
        plane, [size](const std::byte* from, std::byte* to) HWY_ATTR {
          std::memcpy(to, from + 32 - size, 16);
          std::memcpy(to + size - 16, from + 16, 16);
        });
  }
  const Block<uint8_t> d;
  const auto indices = LoadAt(d, ReversedOrder(size).data());
  ReverseByMoves<16>(
      plane, [d, indices](const std::byte* from, std::byte* to) HWY_ATTR {
        StoreAt(hn::TableLookupBytes(LoadAt(d, from), indices), to);
      });
#else
  CopyElements(plane.source, plane.destination,
               {plane.rows, plane.source_pitch, plane.destination_pitch},
               {plane.columns, -size, size}, size);
#endif
}

// The last store of a row overlaps the one before it.
template <typename D>
bool TryRepeatWith(D d, const Plane& plane) {
  using T = hn::TFromD<D>;
  const auto [in, in_pitch, out, out_pitch, rows, columns, size] = plane;
  const auto step = static_cast<int64_t>(hn::Lanes(d) * sizeof(T));
  const int64_t last = columns * size - step;
  if (last < 0) return false;
  for (int64_t row = 0; row < rows; ++row) {
    const auto copies = hn::Set(d, Load<T>(in + row * in_pitch));
    std::byte* const to = out + row * out_pitch;
    for (int64_t at = 0; at < last; at += step) StoreAt(copies, to + at);
    StoreAt(copies, to + last);
  }
  return true;
}

void RepeatAnySize(const Plane& plane) {
  WithUnsigned(plane.element_size, [&]<typename T>(T) {
    if (!TryRepeatWith(Wide<T>(), plane)) TryRepeatWith(Block<T>(), plane);
  });
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(ShuffleChannelsAnySize);
HWY_EXPORT(ReverseRowsAnySize);
HWY_EXPORT(RepeatAnySize);

void ShuffleChannels(const Plane& plane, int64_t step, bool streaming) {
  HWY_DYNAMIC_DISPATCH(ShuffleChannelsAnySize)(plane, step, streaming);
}

void ReverseRows(const Plane& plane, bool streaming) {
  HWY_DYNAMIC_DISPATCH(ReverseRowsAnySize)(plane, streaming);
}

void RepeatElements(const Plane& plane) {
  HWY_DYNAMIC_DISPATCH(RepeatAnySize)(plane);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
