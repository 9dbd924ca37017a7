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
  int64_t at = first;
  for (; at + 3 * kLanes + kReach <= bytes; at += 3 * kLanes) {
    HWY_UNROLL(3)
    for (int64_t i = 0; i < 3 * kLanes; i += kLanes) {
      const auto reversed =
          hn::Or(hn::TableLookupBytesOr0(LoadAt(d, in + at + i - kReach),
                                         LoadAt(d, &before[i])),
                 hn::TableLookupBytesOr0(LoadAt(d, in + at + i + kReach),
                                         LoadAt(d, &after[i])));
      streaming ? WriteAt<true>(reversed, out + at + i)
                : StoreAt(reversed, out + at + i);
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

// Reverses a row in moves of kWidth bytes. Each load ends with the elements
// that are next, and each store starts with them. What a store has to spare is
// overwritten by the one after it.
template <int64_t kWidth, typename Move>
struct RowMirror {
  // Moves the row's bytes from `at` to `to`, until beyond `last`. Returns where
  // it stopped.
  HWY_INLINE int64_t MoveAlong(int64_t at, int64_t last, std::byte* to) const {
    constexpr int64_t kInLine = kCacheLine / kWidth;
    const std::byte* const from = in_end - kWidth;
    for (; at + (kInLine - 1) * step <= last;
         at += kInLine * step, to += kInLine * step) {
      __builtin_prefetch(ahead + at * direction);
      HWY_UNROLL(4)
      for (int64_t i = 0; i < kInLine; ++i)
        move(from - at - i * step, to + i * step);
    }
    for (; at <= last; at += step, to += step) move(from - at, to);
    return at;
  }

  // By way of the first-level cache, so that only whole lines are streamed.
  HWY_INLINE int64_t StreamAlong(int64_t last) const {
    constexpr int64_t kPiece = 1024;
    alignas(kCacheLine) std::array<std::byte, kPiece + 2 * kCacheLine> stage;
    int64_t at = 0;
    int64_t written = 0;
    while (at <= last) {
      at =
          MoveAlong(at, std::min(last, written + kPiece), &stage[at - written]);
      const int64_t whole =
          at + BytesToLineEnd(out + at + 1) + 1 - kCacheLine - written;
      StreamBytes(out + written, stage.data(), whole);
      std::memmove(stage.data(), &stage[whole], kCacheLine);
      written += whole;
    }
    std::memcpy(out + written, stage.data(), at - written);
    return at;
  }

  HWY_INLINE void Run(int64_t size, int64_t bytes, bool streaming) const {
    constexpr int64_t kShortestStreamed = 1024;
    const int64_t last = bytes - kWidth;
    int64_t done = 0;
    if (streaming && bytes >= kShortestStreamed) {
      done = StreamAlong(last);
    } else {
      // Stores of whole elements can be aligned, if the first two overlap.
      const int64_t head = BytesToLineEnd(out) % kWidth;
      const int64_t first =
          step == kWidth && (head & (size - 1)) == 0 ? head : 0;
      if (first > 0) move(in_end - kWidth, out);
      done = MoveAlong(first, last, out + first);
    }
    if (step == kWidth) return move(in_end - bytes, out + last);
    for (; done < bytes; done += size)
      std::memcpy(out + done, in_end - done - size, size);
  }

  Move move;
  const std::byte* in_end;
  std::byte* out;
  int64_t step;
  // What to ask for meanwhile, forwards or backwards: the hardware cannot guess
  // where the next row's reading starts.
  const std::byte* ahead;
  int64_t direction;
};

template <int64_t kWidth, typename Move>
HWY_INLINE void ReverseEachRow(const Plane& plane, bool streaming, Move move) {
  constexpr int64_t kLongRow = 64 << 10;
  constexpr int64_t kAhead = 1024;
  const auto [in, in_pitch, out, out_pitch, rows, columns, size] = plane;
  const int64_t bytes = columns * size;
  const int64_t step = kWidth / size * size;
  for (int64_t r = 0; r < rows; ++r) {
    const std::byte* const in_end = in + r * in_pitch + size;
    RowMirror<kWidth, Move> row = {
        move, in_end, out + r * out_pitch, step, in_end + in_pitch - 1, -1};
    if (bytes >= kLongRow) {
      row.ahead = in_end - kAhead;
    } else if (streaming) {  // Main memory is faster forwards.
      row.ahead -= bytes - 1;
      row.direction = 1;
    }
    row.Run(size, bytes, streaming);
  }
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
  if (size > 16) {
    return ReverseEachRow<32>(plane, streaming,
                              [size](const std::byte* from, std::byte* to)
                                  HWY_ATTR {
                                    std::memcpy(to, from + 32 - size, 16);
                                    std::memcpy(to + size - 16, from + 16, 16);
                                  });
  }
  alignas(16) std::array<uint8_t, 16> order = {};
  for (int64_t i = 0; i < 16 / size * size; ++i) {
    order[i] = static_cast<uint8_t>(16 - size - i / size * size + i % size);
  }
  const auto reverse_with = [&]<typename D>(D d) HWY_ATTR {
    const auto indices = hn::LoadDup128(d, order.data());
    ReverseEachRow<hn::MaxLanes(D())>(
        plane, streaming,
        [indices](const std::byte* from, std::byte* to) HWY_ATTR {
          StoreAt(hn::ReverseBlocks(
                      D(), hn::TableLookupBytes(LoadAt(D(), from), indices)),
                  to);
        });
  };
  if (16 % size == 0 && plane.columns * size >= 32) {
    reverse_with(Wide<uint8_t>());
  } else {
    reverse_with(Block<uint8_t>());
  }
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
