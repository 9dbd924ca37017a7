// Reordering within rows.

#include <array>
#include <cstdlib>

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
