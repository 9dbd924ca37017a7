// Reordering within rows.

#include <array>
#include <cstdlib>

#include "core/base/memory.h"
#include "core/copy/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/copy/shuffle.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

void ShuffleChannelsAnySize(const Plane& plane, int64_t step) {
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
// Reverses the bytes of a row of over 70, once the outer two of each pixel
// have changed places. Unlike a shuffle of whole pixels, it stores aligned.
void ReverseTriples(const std::byte* in_end, std::byte* out, int64_t bytes) {
  const Wide<uint8_t> d;
  constexpr int64_t kLanes = hn::MaxLanes(Wide<uint8_t>());
  static constexpr auto kEveryThird = [] {
    std::array<uint8_t, 40> mask = {};
    for (size_t i = 0; i < mask.size(); i += 3) mask[i] = 0xFF;
    return mask;
  }();
  const auto backwards = hn::Sub(hn::Set(d, 15), KeepBits(hn::Iota(d, 0), 15));
  // The lanes of a load that become `channel` in the output at `at`.
  const auto lanes_of = [&](int64_t channel, int64_t at) HWY_ATTR {
    return hn::MaskFromVec(
        LoadAt(d, &kEveryThird[2 - (at + kLanes + 4 - channel) % 3]));
  };
  const auto reverse = [&](int64_t at, auto first, auto last) HWY_ATTR {
    const std::byte* const from = in_end - at - kLanes;
    const auto swapped = hn::IfThenElse(
        first, LoadAt(d, from - 2),
        hn::IfThenElse(last, LoadAt(d, from + 2), LoadAt(d, from)));
    StoreAt(hn::ReverseBlocks(d, hn::TableLookupBytes(swapped, backwards)),
            out + at);
  };
  const auto reverse_one = [&](int64_t at) HWY_ATTR {
    reverse(at, lanes_of(0, at), lanes_of(2, at));
  };
  // The outer pixels go alone, so that no load is beyond the row.
  std::memcpy(out, in_end - 3, 3);
  std::memcpy(out + bytes - 3, in_end - bytes, 3);
  const int64_t last = bytes - 3 - kLanes;
  reverse_one(3);
  int64_t at = 3 + BytesToLineEnd(out + 3) % kLanes;
  const std::array masks = {lanes_of(0, at), lanes_of(1, at), lanes_of(2, at)};
  for (; at + 2 * kLanes <= last; at += 3 * kLanes) {
    // The next row, as the hardware cannot guess where its reading starts.
    __builtin_prefetch(in_end + at);
    __builtin_prefetch(in_end + at + kCacheLine);
    HWY_UNROLL(3)
    for (int64_t i = 0; i < 3; ++i) {
      reverse(at + i * kLanes, masks[2 * i * kLanes % 3],
              masks[(2 + 2 * i * kLanes) % 3]);
    }
  }
  for (; at < last; at += kLanes) reverse_one(at);
  reverse_one(last);
}
#endif

void ReverseRowsAnySize(const Plane& plane) {
  const int64_t size = plane.element_size;
  const int64_t bytes = plane.columns * size;
#if TW_HAVE_VECTORS
  const int64_t step = 16 / size * size;
  std::array<uint8_t, 16> order = {};
  for (int64_t i = 0; i < step; ++i) {
    order[i] = static_cast<uint8_t>(16 - size - i / size * size + i % size);
  }
  const Block<uint8_t> d;
  const auto indices = LoadAt(d, order.data());
#endif
  for (int64_t row = 0; row < plane.rows; ++row) {
    const std::byte* const in_end =
        plane.source + row * plane.source_pitch + size;
    std::byte* const out = plane.destination + row * plane.destination_pitch;
    int64_t done = 0;
#if TW_HAVE_VECTORS
    if (size == 3 && bytes >= kCacheLine + 8) {
      ReverseTriples(in_end, out, bytes);
      continue;
    }
    for (; done + 16 <= bytes; done += step) {
      StoreAt(hn::TableLookupBytes(LoadAt(d, in_end - done - 16), indices),
              out + done);
    }
    if (step == 16 && done < bytes) {
      // The last block overlaps the one before it.
      StoreAt(hn::TableLookupBytes(LoadAt(d, in_end - bytes), indices),
              out + bytes - 16);
      continue;
    }
#endif
    for (; done < bytes; done += size) {
      std::memcpy(out + done, in_end - done - size, size);
    }
  }
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(ShuffleChannelsAnySize);
HWY_EXPORT(ReverseRowsAnySize);

void ShuffleChannels(const Plane& plane, int64_t step) {
  HWY_DYNAMIC_DISPATCH(ShuffleChannelsAnySize)(plane, step);
}

void ReverseRows(const Plane& plane) {
  HWY_DYNAMIC_DISPATCH(ReverseRowsAnySize)(plane);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
