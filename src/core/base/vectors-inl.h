// What the kernels share. Highway includes this once for each target.

#if defined(TENSORWIRE_CORE_BASE_VECTORS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORWIRE_CORE_BASE_VECTORS_INL_H_
#undef TENSORWIRE_CORE_BASE_VECTORS_INL_H_
#else
#define TENSORWIRE_CORE_BASE_VECTORS_INL_H_
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/base/raw_bytes.h"
#include "hwy/highway.h"

// The kernels keep vectors in arrays and shuffle 16-byte blocks. Targets that
// cannot do that, or only emulate it, run the scalar loops that finish every
// kernel.
#undef TW_HAVE_VECTORS
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 || \
    HWY_HAVE_SCALABLE || HWY_TARGET == HWY_SVE_256 ||       \
    HWY_TARGET == HWY_SVE2_128
#define TW_HAVE_VECTORS 0
#else
#define TW_HAVE_VECTORS 1
#endif

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// At most 32 bytes: the kernels wait for memory, so wider vectors gain little.
template <typename T>
using Wide = hn::CappedTag<T, 32 / sizeof(T)>;
template <typename T>
using Block = hn::CappedTag<T, 16 / sizeof(T)>;

// Loads and stores go through bytes, which have no alignment to violate.
#if HWY_TARGET == HWY_SCALAR
template <typename D>
HWY_INLINE hn::Vec<D> LoadAt(D d, const void* address) {
  return hn::Set(d, internal::Load<hn::TFromD<D>>(address));
}
template <typename V>
HWY_INLINE void StoreAt(V vector, void* address) {
  internal::Store(address, hn::GetLane(vector));
}
#else
template <typename D>
HWY_INLINE hn::Vec<D> LoadAt(D d, const void* address) {
  const hn::Repartition<uint8_t, D> bytes;
  return hn::BitCast(d, hn::LoadU(bytes, static_cast<const uint8_t*>(address)));
}
template <typename V>
HWY_INLINE void StoreAt(V vector, void* address) {
  const hn::Repartition<uint8_t, hn::DFromV<V>> bytes;
  hn::StoreU(hn::BitCast(bytes, vector), bytes, static_cast<uint8_t*>(address));
}
#endif

// With `kStreaming` it may bypass the cache, and `address` must be aligned.
template <bool kStreaming, typename V>
HWY_INLINE void WriteAt(V vector, void* address) {
#if TW_HAVE_VECTORS
  using Bytes = hn::Repartition<uint8_t, hn::DFromV<V>>;
  if constexpr (kStreaming && hn::MaxLanes(Bytes()) >= 16) {
    return hn::Stream(hn::BitCast(Bytes(), vector), Bytes(),
                      static_cast<uint8_t*>(address));
  }
#endif
  StoreAt(vector, address);
}

template <typename D>
HWY_INLINE uint32_t MaskBits(D d, hn::Mask<D> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  return static_cast<uint32_t>(bits);
}

template <typename V>
HWY_INLINE V KeepBits(V vector, hn::TFromV<V> mask) {
  return hn::And(vector, hn::Set(hn::DFromV<V>(), mask));
}

}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENSORWIRE_CORE_BASE_VECTORS_INL_H_
