// Between float32 and the small floats. Highway's own narrowing is wrong at the
// edges unless it is one instruction, so the rounding is done on the bits.

#include <array>
#include <bit>

#include "core/numeric/loops.h"
#include "core/numeric/small_float.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/numeric/small_float_loops.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

using Ints = Wide<int32_t>;
using Floats = Wide<float>;
using Bits = hn::Vec<Ints>;

constexpr int32_t kInfinity = 0x7F800000;
constexpr int32_t kQuietNan = 0x7FC00000;
constexpr int kMantissaBits = 23;
constexpr int kBias = 127;
#if HWY_TARGET == HWY_AVX2 && !defined(HWY_DISABLE_F16C)
constexpr bool kHasHalfInstructions = true;
#else
constexpr bool kHasHalfInstructions = false;
#endif

HWY_INLINE Bits All(int64_t value) {
  return hn::Set(Ints(), static_cast<int32_t>(value));
}
HWY_INLINE hn::Vec<Floats> AsFloats(Bits bits) {
  return hn::BitCast(Floats(), bits);
}
HWY_INLINE Bits AsBits(hn::Vec<Floats> floats) {
  return hn::BitCast(Ints(), floats);
}

// Calls `convert(in, out)` for each vector. The last goes through padding.
template <int kInSize, int kOutSize, typename Convert>
HWY_INLINE void ForEachVector(const std::byte* in, std::byte* out,
                              int64_t count, Convert convert) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(Ints()));
  int64_t i = 0;
  HWY_UNROLL(4)
  for (; i + lanes <= count; i += lanes)
    convert(in + i * kInSize, out + i * kOutSize);
  if (i >= count) return;
  std::array<std::byte, 32> last_in = {};
  std::array<std::byte, 32> last_out;
  std::memcpy(last_in.data(), in + i * kInSize, (count - i) * kInSize);
  convert(last_in.data(), last_out.data());
  std::memcpy(out + i * kOutSize, last_out.data(), (count - i) * kOutSize);
}

template <DType kDType>
struct SmallFloat {
  static constexpr FloatLayout kLayout = LayoutOf(kDType);
  static constexpr bool kHasInfinity = kLayout.specials == Specials::kIeee;
  static constexpr bool kUnsignedZero =
      kLayout.specials == Specials::kUnsignedZero;
  static constexpr bool kByInstruction =
      kDType == DType::kFloat16 && kHasHalfInstructions;
  static constexpr int kShift = kMantissaBits - kLayout.mantissa_bits;
  static constexpr int32_t kRebias = (kBias - kLayout.bias) << kMantissaBits;
  static constexpr int32_t kSmallestNormal = kRebias + (1 << kMantissaBits);
  // A float32 whose last place is that of the subnormals.
  static constexpr int32_t kSubnormalBase =
      kSmallestNormal + (kShift << kMantissaBits);
  static constexpr int32_t kLargest = (kLayout.largest() << kShift) + kRebias;
  // The largest float32 that does not round to beyond kLargest.
  static constexpr int32_t kLastToFit =
      kLargest + (1 << (kShift - 1)) - (kLayout.largest() & 1);

  using Unit = std::conditional_t<(kLayout.sign() > 0x80), uint16_t, uint8_t>;
  using Units = hn::Rebind<Unit, Ints>;
  using Halves = hn::Rebind<hwy::float16_t, Ints>;
  static constexpr int kSignShift = 32 - 8 * sizeof(Unit);

  static HWY_INLINE Bits Widen(const std::byte* in) {
    if constexpr (kByInstruction) {
      const auto value = hn::PromoteTo(Floats(), LoadAt(Halves(), in));
      return AsBits(hn::IfThenElse(hn::Eq(value, value), value,
                                   AsFloats(All(kQuietNan))));
    }
    const Bits bits = hn::PromoteTo(Ints(), LoadAt(Units(), in));
    const Bits magnitude = KeepBits(bits, kLayout.sign() - 1);
    Bits wide = hn::Add(hn::ShiftLeft<kShift>(magnitude), All(kRebias));
    if constexpr (kRebias != 0) {
      const Bits subnormal =
          AsBits(hn::Sub(AsFloats(hn::Add(magnitude, All(kSubnormalBase))),
                         AsFloats(All(kSubnormalBase))));
      wide =
          hn::IfThenElse(hn::Lt(wide, All(kSmallestNormal)), subnormal, wide);
      if constexpr (kHasInfinity) {
        wide =
            hn::IfThenElse(hn::Gt(wide, All(kLargest)), All(kInfinity), wide);
      }
    }
    const auto nan =
        kUnsignedZero ? hn::Eq(bits, All(kLayout.sign()))
                      : hn::Gt(magnitude,
                               All(kLayout.largest() + (kHasInfinity ? 1 : 0)));
    return hn::IfThenElse(
        nan, All(kQuietNan),
        hn::Or(wide, hn::ShiftLeft<kSignShift>(hn::Xor(bits, magnitude))));
  }

  // `magnitude` is at most kInfinity. The result may be beyond the largest.
  static HWY_INLINE Bits Round(Bits magnitude) {
    const Bits odd = KeepBits(hn::ShiftRight<kShift>(magnitude), 1);
    const Bits normal = hn::ShiftRight<kShift>(hn::Add(
        hn::Add(magnitude, odd), All((1 << (kShift - 1)) - 1 - kRebias)));
    if constexpr (kRebias == 0) return normal;
    const Bits subnormal = hn::Sub(
        AsBits(hn::Add(AsFloats(magnitude), AsFloats(All(kSubnormalBase)))),
        All(kSubnormalBase));
    return hn::IfThenElse(hn::Lt(magnitude, All(kSmallestNormal)), subnormal,
                          normal);
  }

  static HWY_INLINE void StoreWithSign(Bits magnitude, Bits source,
                                       std::byte* out) {
    Bits sign = KeepBits(hn::ShiftRight<kSignShift>(source), kLayout.sign());
    if constexpr (kUnsignedZero)
      sign = hn::IfThenZeroElse(hn::Eq(magnitude, All(0)), sign);
    StoreAt(hn::DemoteTo(Units(), hn::Or(magnitude, sign)), out);
  }

  static bool Unpack(const std::byte* in, std::byte* out, int64_t count,
                     const LoopArguments& /*arguments*/) {
    ForEachVector<sizeof(Unit), 4>(in, out, count,
                                   [](const std::byte* from, std::byte* to)
                                       HWY_ATTR { StoreAt(Widen(from), to); });
    return true;
  }

  // Takes NaN, infinity and overflow too.
  static bool PackAnything(const std::byte* in, std::byte* out, int64_t count,
                           CastPolicy policy) {
    const Bits beyond = All(kLayout.largest() + 1);
    const Bits overflowed =
        policy == CastPolicy::kSaturate ? All(kLayout.largest()) : beyond;
    const Bits nan = hn::Or(
        beyond, All(kHasInfinity ? 1 << (kLayout.mantissa_bits - 1) : 0));
    auto misfit = hn::FirstN(Ints(), 0);
    ForEachVector<4, sizeof(Unit)>(
        in, out, count, [&](const std::byte* from, std::byte* to) HWY_ATTR {
          const Bits bits = LoadAt(Ints(), from);
          const Bits magnitude = KeepBits(bits, INT32_MAX);
          const auto overflows = hn::And(
              hn::Gt(magnitude, All(kLastToFit)),
              hn::Lt(magnitude, All(kInfinity + (kHasInfinity ? 0 : 1))));
          misfit = hn::Or(misfit, overflows);
          const Bits rounded =
              hn::Min(Round(hn::Min(magnitude, All(kInfinity))), beyond);
          StoreWithSign(
              hn::IfThenElse(hn::Gt(magnitude, All(kInfinity)), nan,
                             hn::IfThenElse(overflows, overflowed, rounded)),
              bits, to);
        });
    return hn::AllFalse(Ints(), misfit);
  }

  static bool Pack(const std::byte* in, std::byte* out, int64_t count,
                   const LoopArguments& arguments) {
    Bits largest = All(0);
    ForEachVector<4, sizeof(Unit)>(
        in, out, count, [&](const std::byte* from, std::byte* to) HWY_ATTR {
          const Bits bits = LoadAt(Ints(), from);
          const Bits magnitude = KeepBits(bits, INT32_MAX);
          largest = hn::Max(largest, magnitude);
          if constexpr (kByInstruction) {
            StoreAt(hn::DemoteTo(Halves(), AsFloats(bits)), to);
          } else if constexpr (kRebias == 0) {
            // The sign is where it belongs, and survives a signed narrowing.
            StoreAt(hn::DemoteTo(hn::RebindToSigned<Units>(), Round(bits)), to);
          } else if constexpr (sizeof(Unit) == 1 && !kUnsignedZero) {
            // Adding a float whose last place is the result's does the
            // rounding, and leaves the significand in the low byte.
            const Bits power =
                hn::Max(KeepBits(bits, kInfinity), All(kSmallestNormal));
            const Bits rounder =
                hn::Add(power, All((kShift << kMantissaBits) +
                                   (-(kSmallestNormal >> kShift) & 0xFF)));
            const Bits code =
                hn::Add(AsBits(hn::Add(AsFloats(magnitude), AsFloats(rounder))),
                        hn::ShiftRight<kShift>(power));
            const Bits sign =
                hn::ShiftRight<kSignShift>(hn::Xor(bits, magnitude));
            StoreAt(hn::TruncateTo(Units(), hn::BitCast(Wide<uint32_t>(),
                                                        hn::Or(code, sign))),
                    to);
          } else {
            StoreWithSign(Round(magnitude), bits, to);
          }
        });
    return hn::AllFalse(Ints(), hn::Gt(largest, All(kLastToFit))) ||
           PackAnything(in, out, count, arguments.policy);
  }
};

template <DType... kDTypes>
Loop ChooseAmong(DType dtype, bool pack) {
  Loop loop = nullptr;
  ((loop = dtype != kDTypes ? loop
           : pack           ? SmallFloat<kDTypes>::Pack
                            : SmallFloat<kDTypes>::Unpack),
   ...);
  return loop;
}

Loop ChooseSmallFloatLoop(DType dtype, bool pack) {
  using enum DType;
  return ChooseAmong<kFloat16, kBFloat16, kFloat8E5M2, kFloat8E4M3Fn,
                     kFloat8E4M3Fnuz, kFloat8E4M3B11Fnuz, kFloat8E5M2Fnuz>(
      dtype, pack);
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(ChooseSmallFloatLoop);

Loop UnpackLoop(DType small_float) {
  return HWY_DYNAMIC_DISPATCH(ChooseSmallFloatLoop)(small_float, false);
}

Loop PackLoop(DType small_float) {
  return HWY_DYNAMIC_DISPATCH(ChooseSmallFloatLoop)(small_float, true);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
