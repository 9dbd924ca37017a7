// Loops between the number types of C++. They have no branch, so the compiler
// vectorizes them for each target; Highway itself lacks most of the pairs.

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "core/numeric/loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/numeric/native_loops.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

using In = const std::byte* HWY_RESTRICT;
using Out = std::byte* HWY_RESTRICT;
template <typename T>
using Limit = std::numeric_limits<T>;
// A flag as wide as the values, which needs no shuffle to gather.
template <typename T>
using Flag = hwy::MakeUnsigned<T>;

constexpr bool kConvertsWideIntegers = HWY_ARCH_ARM_A64 != 0;

template <typename T>
HWY_INLINE T Get(const std::byte* elements, int64_t i) {
  return Load<T>(elements + i * sizeof(T));
}
template <typename T>
HWY_INLINE void Put(std::byte* elements, int64_t i, T value) {
  Store(elements + i * sizeof(T), value);
}
template <typename T>
HWY_INLINE T Clamp(T value, T low, T high) {
  const T raised = value > low ? value : low;  // Also for NaN.
  return raised < high ? raised : high;
}

// The loop of IntegerToInteger from 64 bits to 32, by hand so that it can
// stream. Returns how many elements it took.
HWY_INLINE int64_t StreamLowHalves([[maybe_unused]] In in,
                                   [[maybe_unused]] Out out,
                                   [[maybe_unused]] int64_t count,
                                   [[maybe_unused]] uint64_t low,
                                   [[maybe_unused]] uint64_t& seen) {
  int64_t i = 0;
#if TW_HAVE_VECTORS
  const Wide<uint64_t> wide;
  const Wide<uint32_t> narrow;
  constexpr int64_t kLanes = hn::MaxLanes(Wide<uint32_t>());
  const auto lows = hn::Set(wide, low);
  auto bits = hn::Zero(wide);
  for (; i + kLanes <= count; i += kLanes) {
    const auto first = LoadAt(wide, in + 8 * i);
    const auto second = LoadAt(wide, in + 8 * i + 4 * kLanes);
    bits = hn::Or(bits, hn::Or(hn::Sub(first, lows), hn::Sub(second, lows)));
    WriteAt<true>(hn::ConcatEven(narrow, hn::BitCast(narrow, second),
                                 hn::BitCast(narrow, first)),
                  out + 4 * i);
  }
  std::array<uint64_t, kLanes / 2> lanes;
  StoreAt(bits, lanes.data());
  for (const uint64_t lane : lanes) seen |= lane;
#endif
  return i;
}

template <typename From, typename To>
bool IntegerToInteger(In in, Out out, int64_t count,
                      const LoopArguments& arguments) {
  const auto low =
      static_cast<From>(std::max<int64_t>(arguments.min, Limit<From>::min()));
  const auto high =
      static_cast<From>(std::min<uint64_t>(arguments.max, Limit<From>::max()));
  if constexpr (sizeof(To) <= sizeof(From) ||
                std::is_signed_v<From> > std::is_signed_v<To>) {
    if (arguments.policy == CastPolicy::kSaturate) {
      for (int64_t i = 0; i < count; ++i) {
        Put(out, i, static_cast<To>(Clamp(Get<From>(in, i), low, high)));
      }
      return true;
    }
  }
  // A range has 2^n values, so one that is outside it sets a higher bit.
  using Bits = Flag<From>;
  Bits seen = 0;
  int64_t i = 0;
  if constexpr (sizeof(From) == 8 && sizeof(To) == 4) {
    if (arguments.streaming)
      i = StreamLowHalves(in, out, count, static_cast<Bits>(low), seen);
  }
  for (; i < count; ++i) {
    const From value = Get<From>(in, i);
    seen |= static_cast<Bits>(value) - static_cast<Bits>(low);
    Put(out, i, static_cast<To>(value));
  }
  return seen <=
         static_cast<Bits>(static_cast<Bits>(high) - static_cast<Bits>(low));
}

template <typename From, typename To>
bool IntegerToFloat(In in, Out out, int64_t count,
                    const LoopArguments& /*arguments*/) {
  if constexpr (sizeof(From) == 8 && !kConvertsWideIntegers) {
    // Vectors convert only 32 bits, which most blocks do not exceed.
    constexpr uint64_t kShift = std::is_signed_v<From> ? uint64_t{1} << 31 : 0;
    uint64_t seen = 0;
    for (int64_t i = 0; i < count; ++i) seen |= Get<uint64_t>(in, i) + kShift;
    if (seen <= kShift + Limit<int32_t>::max()) {
      for (int64_t i = 0; i < count; ++i) {
        Put(out, i, static_cast<To>(static_cast<int32_t>(Get<From>(in, i))));
      }
      return true;
    }
  }
  for (int64_t i = 0; i < count; ++i)
    Put(out, i, static_cast<To>(Get<From>(in, i)));
  return true;
}

// The first float above a `max` of the form 2^n - 1.
template <typename Float>
HWY_INLINE Float Above(uint64_t max) {
  return static_cast<Float>((max >> 1) + 1) * 2;
}

// Succeeds if every value is whole, in range, and within `Via`.
template <typename From, typename Via, typename To>
bool WholeFloatToInteger(In in, Out out, int64_t count,
                         const LoopArguments& arguments) {
  const auto low =
      static_cast<From>(std::max<int64_t>(arguments.min, Limit<Via>::min()));
  const auto high = std::nextafter(
      Above<From>(std::min<uint64_t>(arguments.max, Limit<Via>::max())),
      From{0});
  Flag<From> misfit = 0;
  for (int64_t i = 0; i < count; ++i) {
    const From value = Get<From>(in, i);
    const auto whole = static_cast<Via>(Clamp(value, low, high));
    misfit |= static_cast<From>(whole) != value ? ~Flag<From>{0} : 0;
    Put(out, i, static_cast<To>(whole));
  }
  return misfit == 0;
}

template <typename From, typename To>
bool FloatToInteger(In in, Out out, int64_t count,
                    const LoopArguments& arguments) {
  using Via = std::conditional_t<(Limit<To>::digits > 31), To, int32_t>;
  if (arguments.policy == CastPolicy::kRefuse) {
    return WholeFloatToInteger<From, int32_t, To>(in, out, count, arguments) ||
           WholeFloatToInteger<From, Via, To>(in, out, count, arguments);
  }
  const auto low = static_cast<From>(arguments.min);
  if constexpr (sizeof(To) <= 2) {
    // The float holds the whole range exactly, so it is clamped first.
    const auto high = static_cast<From>(arguments.max);
    const From rounder = arguments.policy == CastPolicy::kSaturate
                             ? From{1.5} / Limit<From>::epsilon()
                             : 0;
    for (int64_t i = 0; i < count; ++i) {
      From value = Get<From>(in, i);
      if constexpr (std::is_signed_v<To>) value = std::isnan(value) ? 0 : value;
      const From whole = (Clamp(value, low, high) + rounder) - rounder;
      Put(out, i, static_cast<To>(static_cast<int32_t>(whole)));
    }
    return true;
  }
  const auto end = Above<From>(arguments.max);
  const auto max = static_cast<Via>(arguments.max);
  const From high = std::nextafter(end, From{0});
  // Adding this and taking it away rounds to a whole number.
  const From rounder = arguments.policy == CastPolicy::kSaturate
                           ? 1 / Limit<From>::epsilon()
                           : 0;
  for (int64_t i = 0; i < count; ++i) {
    From value = Get<From>(in, i);
    const From shift =
        std::copysign(std::abs(value) < rounder ? rounder : 0, value);
    value = std::isnan(value) ? 0 : (value + shift) - shift;
    const auto whole = static_cast<Via>(Clamp(value, low, high));
    constexpr bool kHighIsMax = Limit<To>::digits <= Limit<From>::digits;
    Put(out, i, static_cast<To>(kHighIsMax || value < end ? whole : max));
  }
  return true;
}

// Writes `compute(i)`, and deals with a finite input that it makes infinite.
template <typename From, typename To, typename Compute>
HWY_INLINE bool CatchOverflow(In in, Out out, int64_t count, CastPolicy policy,
                              Compute compute) {
  Flag<To> suspect = 0;
  for (int64_t i = 0; i < count; ++i) {
    const To result = compute(i);
    suspect |= std::abs(result) > Limit<To>::max() ? ~Flag<To>{0} : 0;
    Put(out, i, result);
  }
  if (suspect == 0 || policy == CastPolicy::kTensorFlow) return true;
  for (int64_t i = 0; i < count; ++i) {
    const To result = Get<To>(out, i);
    if (!std::isinf(result) || !std::isfinite(Get<From>(in, i))) continue;
    if (policy == CastPolicy::kRefuse) return false;
    Put(out, i, std::copysign(Limit<To>::max(), result));
  }
  return true;
}

template <typename From, typename To>
bool FloatToFloat(In in, Out out, int64_t count,
                  const LoopArguments& arguments) {
  return CatchOverflow<From, To>(
      in, out, count, arguments.policy,
      [in](int64_t i) HWY_ATTR { return static_cast<To>(Get<From>(in, i)); });
}

template <typename T>
bool Scale(In in, Out out, int64_t count, const LoopArguments& arguments) {
  In scales = arguments.scales;
  In offsets = arguments.offsets;
  return CatchOverflow<T, T>(
      in, out, count, arguments.policy, [=](int64_t i) HWY_ATTR {
        return Get<T>(in, i) * Get<T>(scales, i) + Get<T>(offsets, i);
      });
}

// The same from uint8 to float32, by hand so that it can stream.
bool ScaleBytes(In in, Out out, int64_t count, const LoopArguments& arguments) {
  In scales = arguments.scales;
  In offsets = arguments.offsets;
  const Wide<float> floats;
  const Wide<int32_t> ints;
  const auto lanes = static_cast<int64_t>(hn::Lanes(floats));
  auto largest = hn::Zero(floats);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto value = hn::ConvertTo(
        floats, hn::PromoteTo(
                    ints, LoadAt(hn::Rebind<uint8_t, Wide<float>>(), in + i)));
    const auto scaled = hn::Add(hn::Mul(value, LoadAt(floats, scales + 4 * i)),
                                LoadAt(floats, offsets + 4 * i));
    largest = hn::Max(largest, hn::Abs(scaled));
    arguments.streaming ? WriteAt<true>(scaled, out + 4 * i)
                        : StoreAt(scaled, out + 4 * i);
  }
  // The rest goes one by one, and so does a block with an overflow.
  if (!hn::AllTrue(floats, hn::IsFinite(largest))) i = 0;
  bool fit = true;
  for (; i < count; ++i) {
    const float scaled =
        static_cast<float>(Get<uint8_t>(in, i)) * Get<float>(scales, i) +
        Get<float>(offsets, i);
    fit &= std::isfinite(scaled);
    Put(out, i,
        arguments.policy == CastPolicy::kSaturate
            ? Clamp(scaled, -Limit<float>::max(), Limit<float>::max())
            : scaled);
  }
  return fit;
}

template <typename From>
bool ToBool(In in, Out out, int64_t count, const LoopArguments& /*arguments*/) {
  for (int64_t i = 0; i < count; ++i)
    Put<uint8_t>(out, i, Get<From>(in, i) != 0);
  return true;
}

// Sets the bit above `low` if any of `low` is set, and clears those.
template <typename T>
HWY_INLINE T MakeSticky(T bits, T low) {
  return (bits | ((bits & low) + low)) & ~low;
}

// Keeps 13 bits: two more than any small float has, and few enough to be exact
// in float32 even where bfloat16 is subnormal.
template <typename From>
bool ToOddFloat(In in, Out out, int64_t count,
                const LoopArguments& /*arguments*/) {
  return CatchOverflow<From, float>(
      in, out, count, CastPolicy::kSaturate, [in](int64_t i) HWY_ATTR {
        From value = Get<From>(in, i);
        if constexpr (Limit<From>::digits > Limit<double>::digits) {
          const bool exact = std::abs(static_cast<double>(value)) < 0x1p53;
          value = exact ? value : MakeSticky<From>(value, 0x7FF);
        }
        const auto bits = std::bit_cast<uint64_t>(static_cast<double>(value));
        return static_cast<float>(
            std::bit_cast<double>(MakeSticky(bits, (uint64_t{1} << 40) - 1)));
      });
}

template <typename T>
bool FromNibble(In in, Out out, int64_t count,
                const LoopArguments& /*arguments*/) {
  constexpr int kSign = std::is_signed_v<T> ? 8 : 0;
  for (int64_t i = 0; i < count; ++i) {
    Put(out, i, static_cast<T>(((Get<uint8_t>(in, i) & 15) ^ kSign) - kSign));
  }
  return true;
}

template <typename T>
bool ToRealPart(In in, Out out, int64_t count,
                const LoopArguments& /*arguments*/) {
  Flag<T> imaginary = 0;
  for (int64_t i = 0; i < count; ++i) {
    Put(out, i, Get<Flag<T>>(in, 2 * i));
    imaginary |= Get<Flag<T>>(in, 2 * i + 1);
  }
  return std::bit_cast<T>(imaginary) == 0;
}

template <typename T>
bool ToComplex(In in, Out out, int64_t count,
               const LoopArguments& /*arguments*/) {
  for (int64_t i = 0; i < count; ++i) {
    Put(out, 2 * i, Get<Flag<T>>(in, i));
    Put(out, 2 * i + 1, Flag<T>{0});
  }
  return true;
}

template <typename Choose>
Loop WithNative(DType dtype, Choose choose) {
  if (dtype == DType::kFloat32) return choose(float{});
  if (dtype == DType::kFloat64) return choose(double{});
  const DTypeInfo& info = GetDTypeInfo(dtype);
  return WithUnsigned(info.size, [&]<typename T>(T) {
    return info.kind == DTypeKind::kSigned ? choose(std::make_signed_t<T>{})
                                           : choose(T{});
  });
}

template <typename From, typename To>
Loop Conversion() {
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
    return IntegerToInteger<From, To>;
  } else if constexpr (std::is_integral_v<From>) {
    return IntegerToFloat<From, To>;
  } else if constexpr (std::is_integral_v<To>) {
    return FloatToInteger<From, To>;
  } else {
    return FloatToFloat<From, To>;
  }
}

Loop ChooseNativeLoop(Step step, DType from, DType to) {
  const bool wide = from == DType::kFloat64;
  switch (step) {
    case Step::kConvert:
      return WithNative(from, [&]<typename From>(From) {
        return WithNative(
            to, []<typename To>(To) { return Conversion<From, To>(); });
      });
    case Step::kToBool:
      return WithNative(from, []<typename T>(T) -> Loop { return ToBool<T>; });
    case Step::kToOddFloat:
      return WithNative(from, []<typename T>(T) -> Loop {
        if constexpr (Limit<T>::digits > Limit<float>::digits) {
          return ToOddFloat<T>;
        } else {
          return Conversion<T, float>();
        }
      });
    case Step::kFromNibble:
      return from == DType::kInt4 ? FromNibble<int8_t> : FromNibble<uint8_t>;
    case Step::kToRealPart:
      return wide ? ToRealPart<double> : ToRealPart<float>;
    case Step::kToComplex:
      return wide ? ToComplex<double> : ToComplex<float>;
    default:
      if (from == DType::kUInt8) return ScaleBytes;
      return wide ? Scale<double> : Scale<float>;
  }
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(ChooseNativeLoop);

Loop NativeLoop(Step step, DType from, DType to) {
  return HWY_DYNAMIC_DISPATCH(ChooseNativeLoop)(step, from, to);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
