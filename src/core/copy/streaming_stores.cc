// Stores that bypass the cache.

#include "core/base/memory.h"
#include "core/copy/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/copy/streaming_stores.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"
#include "hwy/cache_control.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

#if TW_HAVE_VECTORS
HWY_INLINE void StreamLine(std::byte* out, const std::byte* in) {
  const Wide<uint8_t> d;
  HWY_UNROLL(4)
  for (size_t i = 0; i < kCacheLine; i += hn::MaxLanes(d)) {
    hn::Stream(LoadAt(d, in + i), d, reinterpret_cast<uint8_t*>(out + i));
  }
}
#endif

void StreamAnySize(std::byte* out, const std::byte* in, int64_t size) {
  int64_t done = 0;
#if TW_HAVE_VECTORS
  done = std::min(size, BytesToLineEnd(out));
  if (done > 0) std::memcpy(out, in, done);
  // One sequence: several in turns are 15% faster at best, and several times
  // slower when a load and a recent store agree in their low 12 address bits.
  for (; done + kCacheLine <= size; done += kCacheLine) {
    StreamLine(out + done, in + done);
  }
#endif
  if (done < size) std::memcpy(out + done, in + done, size - done);
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(StreamAnySize);

void StreamBytes(std::byte* out, const std::byte* in, int64_t size) {
  HWY_DYNAMIC_DISPATCH(StreamAnySize)(out, in, size);
}

void FinishStreaming() { hwy::FlushStream(); }

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
