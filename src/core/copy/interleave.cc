// Between planes and pixels of 2 to 4 channels.

#include "core/copy/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/copy/interleave.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

template <typename T, int kChannels>
void InterleaveAs(const Plane& plane) {
  constexpr int64_t kSize = sizeof(T);
  const std::byte* const in = plane.source;
  const int64_t pitch = plane.source_pitch;
  std::byte* const out = plane.destination;
  const int64_t pixels = plane.columns;
  int64_t pixel = 0;
#if TW_HAVE_VECTORS
  const Wide<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(Wide<T>());
  for (; pixel + kLanes <= pixels; pixel += kLanes) {
    const std::byte* const from = in + pixel * kSize;
    T* const to = reinterpret_cast<T*>(out + pixel * kChannels * kSize);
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
  }
#endif
  for (; pixel < pixels; ++pixel) {
    for (int channel = 0; channel < kChannels; ++channel) {
      std::memcpy(out + (pixel * kChannels + channel) * kSize,
                  in + channel * pitch + pixel * kSize, kSize);
    }
  }
}

template <typename T, int kChannels>
void DeinterleaveAs(const Plane& plane) {
  constexpr int64_t kSize = sizeof(T);
  const std::byte* const in = plane.source;
  std::byte* const out = plane.destination;
  const int64_t pitch = plane.destination_pitch;
  const int64_t pixels = plane.rows;
  int64_t pixel = 0;
#if TW_HAVE_VECTORS
  const Wide<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(Wide<T>());
  for (; pixel + kLanes <= pixels; pixel += kLanes) {
    const T* const from =
        reinterpret_cast<const T*>(in + pixel * kChannels * kSize);
    std::byte* const to = out + pixel * kSize;
    hn::Vec<Wide<T>> first, second, third, fourth;
    if constexpr (kChannels == 2) {
      hn::LoadInterleaved2(d, from, first, second);
    } else if constexpr (kChannels == 3) {
      hn::LoadInterleaved3(d, from, first, second, third);
    } else {
      hn::LoadInterleaved4(d, from, first, second, third, fourth);
    }
    StoreAt(first, to);
    StoreAt(second, to + pitch);
    if constexpr (kChannels >= 3) StoreAt(third, to + 2 * pitch);
    if constexpr (kChannels == 4) StoreAt(fourth, to + 3 * pitch);
  }
#endif
  for (; pixel < pixels; ++pixel) {
    for (int channel = 0; channel < kChannels; ++channel) {
      std::memcpy(out + channel * pitch + pixel * kSize,
                  in + (pixel * kChannels + channel) * kSize, kSize);
    }
  }
}

void InterleaveAnySize(const Plane& plane) {
  WithUnsigned(plane.element_size, [&]<typename T>(T) {
    if (plane.rows == 2) InterleaveAs<T, 2>(plane);
    if (plane.rows == 3) InterleaveAs<T, 3>(plane);
    if (plane.rows == 4) InterleaveAs<T, 4>(plane);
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

void Interleave(const Plane& plane) {
  HWY_DYNAMIC_DISPATCH(InterleaveAnySize)(plane);
}

void Deinterleave(const Plane& plane) {
  HWY_DYNAMIC_DISPATCH(DeinterleaveAnySize)(plane);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
