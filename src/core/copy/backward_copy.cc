// A contiguous copy from its end to its start.

#include <cstring>

#include "core/base/memory.h"
#include "core/copy/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/copy/backward_copy.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

void CopyBackwardsAnySize(std::byte* out, const std::byte* in, int64_t size) {
  int64_t head = size;
#if TW_HAVE_VECTORS
  head = std::min(size, BytesToLineEnd(out));
  const int64_t end = size - (size - head) % kCacheLine;
  std::memcpy(out + end, in + end, size - end);
  const Wide<uint8_t> d;
  constexpr int64_t kLanes = hn::MaxLanes(Wide<uint8_t>());
  for (int64_t at = end - kCacheLine; at >= head; at -= kCacheLine) {
    HWY_UNROLL(4)
    for (int64_t i = kCacheLine - kLanes; i >= 0; i -= kLanes)
      StoreAt(LoadAt(d, in + at + i), out + at + i);
  }
#endif
  std::memcpy(out, in, head);
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(CopyBackwardsAnySize);

void CopyBackwards(std::byte* out, const std::byte* in, int64_t size) {
  HWY_DYNAMIC_DISPATCH(CopyBackwardsAnySize)(out, in, size);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
