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
// All loads come first. A load waits for a recent store whose address agrees in
// its low 12 bits, as happens when a message's header shifts its payload.
template <int64_t kBytes>
HWY_INLINE void StreamLines(std::byte* out, const std::byte* in) {
  constexpr int64_t kLanes = hn::MaxLanes(Wide<uint8_t>());
  hn::Vec<Wide<uint8_t>> vectors[kBytes / kLanes];
  HWY_UNROLL(16)
  for (int64_t at = 0; at < kBytes; at += kLanes)
    vectors[at / kLanes] = LoadAt(Wide<uint8_t>(), in + at);
  HWY_UNROLL(16)
  for (int64_t at = 0; at < kBytes; at += kLanes)
    WriteAt<true>(vectors[at / kLanes], out + at);
}
#endif

void StreamAnySize(std::byte* out, const std::byte* in, int64_t size) {
  int64_t done = 0;
#if TW_HAVE_VECTORS
  done = std::min(size, BytesToLineEnd(out));
  if (done > 0) std::memcpy(out, in, done);
  // One sequence: several in turns are 15% faster at best, and several times
  // slower when their addresses agree in that way.
  constexpr int64_t kGroup = 4 * kCacheLine;
  for (; done + kGroup <= size; done += kGroup)
    StreamLines<kGroup>(out + done, in + done);
  for (; done + kCacheLine <= size; done += kCacheLine)
    StreamLines<kCacheLine>(out + done, in + done);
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
