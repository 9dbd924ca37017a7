// Between planes and pixels of 2 to 4 channels.

#include <array>

#include "core/base/memory.h"
#include "core/copy/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/copy/interleave.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

#if TW_HAVE_VECTORS
// How many pixels of `size` bytes take `address` to a multiple of 32, or -1.
int64_t PixelsToAlign(const std::byte* address, int64_t size) {
  for (int64_t pixels = 0; pixels < 32; ++pixels) {
    if (BytesToLineEnd(address + pixels * size) % 32 == 0) return pixels;
  }
  return -1;
}

// Calls `move(pixel)` for vectors that cover `count` pixels. All but the outer
// two start a whole number of vectors after `first`, and go to `move_aligned`.
template <int64_t kLanes, typename Move, typename MoveAligned>
HWY_INLINE void ForEachVectorOfPixels(int64_t first, int64_t count, Move move,
                                      MoveAligned move_aligned) {
  int64_t pixel = std::max<int64_t>(first, 0) % kLanes;
  if (pixel > 0) move(0);
  for (; pixel + kLanes <= count; pixel += kLanes) move_aligned(pixel);
  if (pixel < count) move(count - kLanes);
}

// LoadInterleaved3. On x86, that takes half as many instructions again: here
// the three blocks of a channel are blended first, and then shuffled once.
template <typename T, typename V>
HWY_INLINE void LoadTriples(const T* in, V& first, V& second, V& third) {
  const Wide<T> d;
  if constexpr (!HWY_ARCH_X86 || sizeof(T) > 2) {
    hn::LoadInterleaved3(d, in, first, second, third);
  } else {
    constexpr int kSize = sizeof(T);
    constexpr int kSide = 16 / kSize;
    struct alignas(16) Tables {
      std::array<std::array<uint8_t, 16>, 3> lanes;  // Those at i % 3.
      std::array<std::array<uint8_t, 16>, 3> order;  // For each channel.
    };
    static constexpr Tables kTables = [] {
      Tables tables = {};
      for (int i = 0; i < 16; ++i) {
        tables.lanes[i / kSize % 3][i] = 0xFF;
        for (int c = 0; c < 3; ++c)
          tables.order[c][i] = (i / kSize * 3 + c) % kSide * kSize + i % kSize;
      }
      return tables;
    }();
    using Bytes = Wide<uint8_t>;
    const auto block = [in](int i) HWY_ATTR {
      const auto lower = LoadAt(Block<uint8_t>(), in + i * kSide);
#if HWY_CAP_GE256
      return hn::Combine(Bytes(),
                         LoadAt(Block<uint8_t>(), in + (i + 3) * kSide), lower);
#else
      return lower;
#endif
    };
    const auto channel = [&](int c) HWY_ATTR {
      const auto lanes_in = [c](int i) HWY_ATTR {
        return hn::MaskFromVec(hn::LoadDup128(
            Bytes(), kTables.lanes[(c + 2 * i * kSide) % 3].data()));
      };
      const auto blended =
          hn::IfThenElse(lanes_in(0), block(0),
                         hn::IfThenElse(lanes_in(1), block(1), block(2)));
      return hn::BitCast(
          d, hn::TableLookupBytes(
                 blended, hn::LoadDup128(Bytes(), kTables.order[c].data())));
    };
    first = channel(0);
    second = channel(1);
    third = channel(2);
  }
}
#endif

template <typename T, int kChannels>
HWY_INLINE void InterleaveOne(const Plane& plane,
                              [[maybe_unused]] bool streaming) {
  constexpr int64_t kSize = sizeof(T);
  const std::byte* const in = plane.source;
  const int64_t pitch = plane.source_pitch;
  std::byte* const out = plane.destination;
  const int64_t pixels = plane.columns;
#if TW_HAVE_VECTORS
  const Wide<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(Wide<T>());
  const auto weave = [&](int64_t pixel, T* to) HWY_ATTR {
    const std::byte* const from = in + pixel * kSize;
    const auto first = LoadAt(d, from);
    const auto second = LoadAt(d, from + pitch);
    if constexpr (kChannels == 2) {
      hn::StoreInterleaved2(first, second, d, to);
    } else if constexpr (kChannels == 3) {
      hn::StoreInterleaved3(first, second, LoadAt(d, from + 2 * pitch), d, to);
    } else {
      hn::StoreInterleaved4(first, second, LoadAt(d, from + 2 * pitch),
                            LoadAt(d, from + 3 * pitch), d, to);
    }
  };
  const auto store = [&](int64_t pixel) HWY_ATTR {
    weave(pixel, reinterpret_cast<T*>(out + pixel * kChannels * kSize));
  };
  const auto stream = [&](int64_t pixel) HWY_ATTR {
    alignas(32) std::array<T, kChannels * kLanes> woven;
    weave(pixel, woven.data());
    HWY_UNROLL(4)
    for (int64_t i = 0; i < kChannels * kLanes; i += kLanes) {
      WriteAt<true>(LoadAt(d, &woven[i]),
                    out + (pixel * kChannels + i) * kSize);
    }
  };
  if (pixels >= kLanes) {
    // A line that is streamed in part costs more than a whole one.
    constexpr int64_t kLongRow = 4096;
    const bool is_long = pixels * kChannels * kSize >= kLongRow;
    const int64_t first = is_long ? PixelsToAlign(out, kChannels * kSize) : -1;
    return streaming && first >= 0
               ? ForEachVectorOfPixels<kLanes>(first, pixels, store, stream)
               : ForEachVectorOfPixels<kLanes>(first, pixels, store, store);
  }
#endif
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int channel = 0; channel < kChannels; ++channel) {
      std::memcpy(out + (pixel * kChannels + channel) * kSize,
                  in + channel * pitch + pixel * kSize, kSize);
    }
  }
}

template <typename T, int kChannels>
void InterleaveAs(Plane plane, const Axis planes, bool streaming) {
  constexpr int64_t kPlanesAhead = 4;
  constexpr int64_t kShortRow = 1024;
  const int64_t bytes = plane.columns * kChannels * int64_t{sizeof(T)};
  for (int64_t i = 0; i < planes.size; ++i) {
    // The hardware cannot guess where short rows go.
    for (int64_t at = 0; bytes < kShortRow && at < bytes; at += kCacheLine) {
      __builtin_prefetch(
          plane.destination + kPlanesAhead * planes.destination + at,
          /*write=*/1);
    }
    InterleaveOne<T, kChannels>(plane, streaming);
    plane.source += planes.source;
    plane.destination += planes.destination;
  }
}

template <typename T, int kChannels>
void DeinterleaveAs(const Plane& plane) {
  constexpr int64_t kSize = sizeof(T);
  const std::byte* const in = plane.source;
  std::byte* const out = plane.destination;
  const int64_t pitch = plane.destination_pitch;
  const int64_t pixels = plane.rows;
#if TW_HAVE_VECTORS
  const Wide<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(Wide<T>());
  const auto split = [&](int64_t pixel) HWY_ATTR {
    const T* const from =
        reinterpret_cast<const T*>(in + pixel * kChannels * kSize);
    std::byte* const to = out + pixel * kSize;
    hn::Vec<Wide<T>> first, second, third, fourth;
    if constexpr (kChannels == 2) {
      hn::LoadInterleaved2(d, from, first, second);
    } else if constexpr (kChannels == 3) {
      LoadTriples(from, first, second, third);
    } else {
      hn::LoadInterleaved4(d, from, first, second, third, fourth);
    }
    StoreAt(first, to);
    StoreAt(second, to + pitch);
    if constexpr (kChannels >= 3) StoreAt(third, to + 2 * pitch);
    if constexpr (kChannels == 4) StoreAt(fourth, to + 3 * pitch);
  };
  if (pixels >= kLanes) {
    return ForEachVectorOfPixels<kLanes>(BytesToLineEnd(out) / kSize, pixels,
                                         split, split);
  }
#endif
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int channel = 0; channel < kChannels; ++channel) {
      std::memcpy(out + channel * pitch + pixel * kSize,
                  in + (pixel * kChannels + channel) * kSize, kSize);
    }
  }
}

void InterleaveAnySize(const Plane& plane, const Axis& planes, bool streaming) {
  WithUnsigned(plane.element_size, [&]<typename T>(T) {
    if (plane.rows == 2) InterleaveAs<T, 2>(plane, planes, streaming);
    if (plane.rows == 3) InterleaveAs<T, 3>(plane, planes, streaming);
    if (plane.rows == 4) InterleaveAs<T, 4>(plane, planes, streaming);
  });
}

void DeinterleaveAnySize(const Plane& plane) {
  WithUnsigned(plane.element_size, [&]<typename T>(T) {
    if (plane.columns == 2) DeinterleaveAs<T, 2>(plane);
    if (plane.columns == 3) DeinterleaveAs<T, 3>(plane);
    if (plane.columns == 4) DeinterleaveAs<T, 4>(plane);
  });
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(InterleaveAnySize);
HWY_EXPORT(DeinterleaveAnySize);

void Interleave(const Plane& plane, const Axis& planes, bool streaming) {
  HWY_DYNAMIC_DISPATCH(InterleaveAnySize)(plane, planes, streaming);
}

void Deinterleave(const Plane& plane) {
  HWY_DYNAMIC_DISPATCH(DeinterleaveAnySize)(plane);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
