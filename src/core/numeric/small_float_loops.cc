// Between float32 and the small floats. Highway's own narrowing is wrong at the
// edges unless it is one instruction, so the rounding is done on the bits.

#include <algorithm>
#include <array>
#include <type_traits>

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
#if HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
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

#if HWY_TARGET == HWY_AVX2
// Highway 1.0 has none of these.

// Of the 16-bit halves of each lane.
HWY_INLINE Bits MultiplyAndAddHalves(Bits a, Bits b) {
  return {_mm256_madd_epi16(a.raw, b.raw)};
}
// Each block of 16 bytes is that of `a` and then that of `b`, saturated.
HWY_INLINE hn::Vec<Wide<int16_t>> PackInBlocks(Bits a, Bits b) {
  return {_mm256_packs_epi32(a.raw, b.raw)};
}
HWY_INLINE hn::Vec<Wide<int8_t>> PackInBlocks(hn::Vec<Wide<int16_t>> a,
                                              hn::Vec<Wide<int16_t>> b) {
  return {_mm256_packs_epi16(a.raw, b.raw)};
}
// Puts the bytes of four vectors that were so packed back in their order.
HWY_INLINE Bits OrderQuads(Bits packed) {
  static constexpr std::array<int32_t, 8> kOrder = {0, 4, 1, 5, 2, 6, 3, 7};
  return hn::TableLookupLanes(packed,
                              hn::SetTableIndices(Ints(), kOrder.data()));
}
#endif

// Writes what `convert` makes of each `lanes` elements. The last few go through
// padding.
template <int kInSize, int kOutSize, typename Convert>
HWY_INLINE void ForEachVector(const std::byte* in, std::byte* out,
                              int64_t count, bool streaming, Convert convert,
                              int64_t lanes = hn::Lanes(Ints())) {
  int64_t i = 0;
  if (streaming) {
    HWY_UNROLL(2)
    for (; i + lanes <= count; i += lanes)
      WriteAt<true>(convert(in + i * kInSize), out + i * kOutSize);
  } else {
    HWY_UNROLL(4)
    for (; i + lanes <= count; i += lanes)
      StoreAt(convert(in + i * kInSize), out + i * kOutSize);
  }
  if (i >= count) return;
  std::array<std::byte, 4 * 32> last_in = {};
  std::array<std::byte, 32> last_out;
  std::memcpy(last_in.data(), in + i * kInSize, (count - i) * kInSize);
  StoreAt(convert(last_in.data()), last_out.data());
  std::memcpy(out + i * kOutSize, last_out.data(), (count - i) * kOutSize);
}

// The float32 of a vector. A float64 keeps 13 bits, the last of them set if any
// later one was: so it rounds to a small float as the whole would.
template <typename From>
HWY_INLINE Bits LoadSingles(const std::byte* in) {
  if constexpr (std::is_same_v<From, float>) {
    return LoadAt(Ints(), in);
  } else {
#if TW_HAVE_VECTORS
    const Wide<uint64_t> d;
    const auto low = hn::Set(d, (uint64_t{1} << 40) - 1);
    const auto narrow = [&](const std::byte* half) HWY_ATTR {
      const auto bits = LoadAt(d, half);
      const auto sticky =
          hn::AndNot(low, hn::Or(bits, hn::Add(hn::And(bits, low), low)));
      return hn::DemoteTo(hn::Half<Floats>(),
                          hn::BitCast(Wide<double>(), sticky));
    };
    return AsBits(
        hn::Combine(Floats(), narrow(in + 8 * hn::Lanes(d)), narrow(in)));
#endif
  }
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
    // On the bits: Clang would compare halves one at a time.
    const auto quieten = [](Bits wide) HWY_ATTR {
      return hn::IfThenElse(hn::Gt(KeepBits(wide, INT32_MAX), All(kInfinity)),
                            All(kQuietNan), wide);
    };
    if constexpr (kByInstruction)
      return quieten(AsBits(hn::PromoteTo(Floats(), LoadAt(Halves(), in))));
    const Bits bits = hn::PromoteTo(Ints(), LoadAt(Units(), in));
    if constexpr (kRebias == 0) return quieten(hn::ShiftLeft<kShift>(bits));
    const Bits magnitude = KeepBits(bits, kLayout.sign() - 1);
    Bits wide = hn::Add(hn::ShiftLeft<kShift>(magnitude), All(kRebias));
    const Bits subnormal =
        AsBits(hn::Sub(AsFloats(hn::Add(magnitude, All(kSubnormalBase))),
                       AsFloats(All(kSubnormalBase))));
    wide = hn::IfThenElse(hn::Lt(wide, All(kSmallestNormal)), subnormal, wide);
    if constexpr (kHasInfinity)
      wide = hn::IfThenElse(hn::Gt(wide, All(kLargest)), All(kInfinity), wide);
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

  static HWY_INLINE hn::Vec<Units> WithSign(Bits magnitude, Bits source) {
    Bits sign = KeepBits(hn::ShiftRight<kSignShift>(source), kLayout.sign());
    if constexpr (kUnsignedZero)
      sign = hn::IfThenZeroElse(hn::Eq(magnitude, All(0)), sign);
    return hn::DemoteTo(Units(), hn::Or(magnitude, sign));
  }

  static bool Unpack(const std::byte* in, std::byte* out, int64_t count,
                     const LoopArguments& arguments) {
    ForEachVector<sizeof(Unit), 4>(in, out, count, arguments.streaming,
                                   [](const std::byte* from)
                                       HWY_ATTR { return Widen(from); });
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
        in, out, count, false, [&](const std::byte* from) HWY_ATTR {
          const Bits bits = LoadAt(Ints(), from);
          const Bits magnitude = KeepBits(bits, INT32_MAX);
          const auto overflows = hn::And(
              hn::Gt(magnitude, All(kLastToFit)),
              hn::Lt(magnitude, All(kInfinity + (kHasInfinity ? 0 : 1))));
          misfit = hn::Or(misfit, overflows);
          const Bits rounded =
              hn::Min(Round(hn::Min(magnitude, All(kInfinity))), beyond);
          return WithSign(
              hn::IfThenElse(hn::Gt(magnitude, All(kInfinity)), nan,
                             hn::IfThenElse(overflows, overflowed, rounded)),
              bits);
        });
    return hn::AllFalse(Ints(), misfit);
  }

  // For a value of at most kLastToFit.
  static HWY_INLINE auto Narrow(Bits bits, Bits magnitude) {
    if constexpr (kByInstruction) {
      return hn::DemoteTo(Halves(), AsFloats(bits));
    } else if constexpr (kRebias == 0) {
      // The sign is where it belongs, and survives a signed narrowing.
      return hn::DemoteTo(hn::RebindToSigned<Units>(), Round(bits));
    } else {
      return WithSign(Round(magnitude), bits);
    }
  }

#if HWY_TARGET == HWY_AVX2
  // Narrow, for four vectors of 8-bit floats. Highway 1.0 packs only one.
  static HWY_INLINE auto NarrowFour(const std::byte* in, Bits& largest) {
    const auto load = [&](int i) HWY_ATTR {
      return LoadAt(Ints(), in + i * sizeof(Bits));
    };
    const auto code = [&](int i) HWY_ATTR {
      const Bits magnitude = KeepBits(load(i), INT32_MAX);
      largest = hn::Max(largest, magnitude);
      // Adding a float whose last place is the result's does the rounding. It
      // leaves the significand in the low half, and the exponent in the high.
      const Bits rounder =
          hn::Add(hn::Max(KeepBits(magnitude, kInfinity), All(kSmallestNormal)),
                  All((kShift << kMantissaBits) +
                      (-(kSubnormalBase >> kShift) & 0xFFFF)));
      const Bits sum = AsBits(hn::Add(AsFloats(magnitude), AsFloats(rounder)));
      return MultiplyAndAddHalves(sum, All(1 << 16 | 1 << (kShift - 16)));
    };
    const auto codes = [&](int i) HWY_ATTR {
      return hn::ShiftRight<kShift - 16>(PackInBlocks(code(i), code(i + 1)));
    };
    const auto magnitudes = PackInBlocks(codes(0), codes(2));
    auto signs = KeepBits(PackInBlocks(PackInBlocks(load(0), load(1)),
                                       PackInBlocks(load(2), load(3))),
                          INT8_MIN);
    if constexpr (kUnsignedZero) {
      signs = hn::IfThenZeroElse(hn::Eq(magnitudes, hn::Zero(Wide<int8_t>())),
                                 signs);
    }
    return OrderQuads(hn::BitCast(Ints(), hn::Or(magnitudes, signs)));
  }
#endif

  template <typename From>
  static bool Pack(const std::byte* in, std::byte* out, int64_t count,
                   const LoopArguments& arguments) {
    Bits largest = All(0);
#if HWY_TARGET == HWY_AVX2
    if constexpr (sizeof(Unit) == 1) {
      ForEachVector<4, 1>(
          in, out, count, arguments.streaming,
          [&](const std::byte* from)
              HWY_ATTR { return NarrowFour(from, largest); },
          sizeof(Bits));
    } else
#endif
    {
      ForEachVector<sizeof(From), sizeof(Unit)>(
          in, out, count, arguments.streaming,
          [&](const std::byte* from) HWY_ATTR {
            const Bits bits = LoadSingles<From>(from);
            const Bits magnitude = KeepBits(bits, INT32_MAX);
            largest = hn::Max(largest, magnitude);
            return Narrow(bits, magnitude);
          });
    }
    if (hn::AllFalse(Ints(), hn::Gt(largest, All(kLastToFit)))) return true;
    if constexpr (std::is_same_v<From, float>) {
      return PackAnything(in, out, count, arguments.policy);
    } else {
      return PackInTwoSteps(in, out, count, arguments);
    }
  }

  // From float64. Unlike LoadSingles, it keeps a finite value finite.
  static bool PackInTwoSteps(const std::byte* in, std::byte* out, int64_t count,
                             const LoopArguments& arguments) {
    constexpr int64_t kPart = 512;
    const Loop to_single = NativeLoop(Step::kToOddFloat, DType::kFloat64);
    std::array<std::byte, kPart * sizeof(float)> singles;
    bool fit = true;
    for (int64_t at = 0; at < count; at += kPart) {
      const int64_t part = std::min(kPart, count - at);
      to_single(in + at * sizeof(double), singles.data(), part, arguments);
      fit &= PackAnything(singles.data(), out + at * sizeof(Unit), part,
                          arguments.policy);
    }
    return fit;
  }

  // To or from float32, or else from float64.
  static Loop Choose(DType from) {
    if (from == kDType) return Unpack;
    if (from == DType::kFloat32) return Pack<float>;
    if constexpr (TW_HAVE_VECTORS && sizeof(Unit) == 2) return Pack<double>;
    return PackInTwoSteps;
  }
};

template <DType... kDTypes>
Loop ChooseAmong(DType dtype, DType from) {
  Loop loop = nullptr;
  ((loop = dtype == kDTypes ? SmallFloat<kDTypes>::Choose(from) : loop), ...);
  return loop;
}

Loop ChooseSmallFloatLoop(DType dtype, DType from) {
  using enum DType;
  return ChooseAmong<kFloat16, kBFloat16, kFloat8E5M2, kFloat8E4M3Fn,
                     kFloat8E4M3Fnuz, kFloat8E4M3B11Fnuz, kFloat8E5M2Fnuz>(
      dtype, from);
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(ChooseSmallFloatLoop);

Loop UnpackLoop(DType small_float) {
  return HWY_DYNAMIC_DISPATCH(ChooseSmallFloatLoop)(small_float, small_float);
}

Loop PackLoop(DType small_float, DType from) {
  return HWY_DYNAMIC_DISPATCH(ChooseSmallFloatLoop)(small_float, from);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
