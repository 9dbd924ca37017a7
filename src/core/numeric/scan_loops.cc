// Loops that only read: ranges and differences.

#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "core/numeric/loops.h"
#include "core/numeric/small_float.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/numeric/scan_loops.cc"
#include "hwy/foreach_target.h"  // Must precede the per-target headers.
//
#include "core/base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorwire::internal::kernels::HWY_NAMESPACE {
namespace {

// Signed integers, whose top bit is flipped first if they are unsigned.
template <typename T>
void ExtendIntegerRange(const std::byte* in, int64_t count, T flip,
                        KeyRange& range) {
  T min = std::numeric_limits<T>::max();
  T max = std::numeric_limits<T>::min();
  for (int64_t i = 0; i < count; ++i) {
    const auto key = static_cast<T>(Load<T>(in + i * sizeof(T)) ^ flip);
    min = key < min ? key : min;
    max = key > max ? key : max;
  }
  range.min = std::min<int64_t>(range.min, min);
  range.max = std::max<int64_t>(range.max, max);
}

template <typename T>
HWY_INLINE T FloatKey(T bits) {
  return static_cast<T>(bits < 0 ? bits ^ std::numeric_limits<T>::max() : bits);
}

// The keys of finite floats are those from ~largest to largest.
template <typename T>
void ExtendFloatRange(const std::byte* in, int64_t count, T largest,
                      Specials specials, KeyRange& range) {
  constexpr T kMax = std::numeric_limits<T>::max();
  constexpr T kMin = std::numeric_limits<T>::min();
  T min = kMax;
  T max = kMin;
  if (specials != Specials::kUnsignedZero) {
    for (int64_t i = 0; i < count; ++i) {
      const T key = FloatKey(Load<T>(in + i * sizeof(T)));
      min = key < min ? key : min;
      max = key > max ? key : max;
    }
  }
  if (min > max || max > largest || min < ~largest) {
    const auto last_number =
        static_cast<T>(largest + (specials == Specials::kIeee ? 1 : 0));
    const T signless = specials == Specials::kUnsignedZero ? -1 : 0;
    // Counters as narrow as the elements are faster.
    using Counter =
        std::conditional_t<sizeof(T) == 1, uint16_t, std::make_unsigned_t<T>>;
    Counter nans = 0;
    Counter beyond = 0;
    min = kMax;
    max = kMin;
    for (int64_t i = 0; i < count; ++i) {
      const T bits = Load<T>(in + i * sizeof(T));
      const auto magnitude = static_cast<T>(bits & kMax);
      const auto nan = static_cast<T>((magnitude > last_number ? -1 : 0) |
                                      (bits == kMin ? signless : 0));
      nans += nan & 1;
      beyond += ~nan & (magnitude > largest ? 1 : 0);
      const auto key = static_cast<T>(FloatKey(bits) & ~nan);
      const auto low = static_cast<T>(key | (nan & kMax));
      const auto high = static_cast<T>(key | (nan & kMin));
      min = low < min ? low : min;
      max = high > max ? high : max;
    }
    range.nan_count += nans;
    range.infinite_count += beyond;
  }
  range.min = std::min<int64_t>(range.min, min);
  range.max = std::max<int64_t>(range.max, max);
}

void ExtendAnyRange(DType dtype, const std::byte* in, int64_t count,
                    KeyRange& range) {
  const DTypeInfo& info = GetDTypeInfo(dtype);
  WithUnsigned(info.size, [&]<typename Unsigned>(Unsigned) {
    using T = std::make_signed_t<Unsigned>;
    if (info.kind != DTypeKind::kFloat) {
      ExtendIntegerRange<T>(
          in, count,
          info.kind == DTypeKind::kSigned ? 0 : std::numeric_limits<T>::min(),
          range);
    } else if constexpr (sizeof(T) < 4) {
      const FloatLayout layout = LayoutOf(dtype);
      ExtendFloatRange(in, count, static_cast<T>(layout.largest()),
                       layout.specials, range);
    } else {
      const auto largest =
          std::bit_cast<T>(std::numeric_limits<hwy::MakeFloat<T>>::max());
      ExtendFloatRange(in, count, largest, Specials::kIeee, range);
    }
  });
}

using Doubles = Wide<double>;

template <typename T>
HWY_INLINE hn::Vec<Doubles> LoadDoubles(const std::byte* in) {
  if constexpr (std::is_same_v<T, double>) {
    return LoadAt(Doubles(), in);
  } else {
    return hn::PromoteTo(Doubles(), LoadAt(hn::Rebind<T, Doubles>(), in));
  }
}

// Whether every pair is finite and close. Cheaper than finding what is not.
template <typename T>
bool AreSurelyClose(const std::byte* actual, const std::byte* expected,
                    int64_t count, const Tolerance& tolerance) {
  const Doubles d;
  const auto absolute = hn::Set(d, tolerance.absolute);
  const auto relative = hn::Set(d, tolerance.relative);
  auto close = hn::FirstN(d, hn::Lanes(d));
  for (size_t at = 0; at < count * sizeof(T); at += hn::Lanes(d) * sizeof(T)) {
    const auto want = LoadDoubles<T>(expected + at);
    const auto error = hn::Abs(hn::Sub(LoadDoubles<T>(actual + at), want));
    // Infinity less infinity is NaN, which is not close.
    const auto margin =
        hn::Sub(hn::Add(absolute, hn::Mul(relative, hn::Abs(want))), error);
    close = hn::And(close, hn::Ge(margin, hn::Zero(d)));
  }
  return std::isfinite(tolerance.absolute +
                       tolerance.relative * std::numeric_limits<T>::max()) &&
         hn::AllTrue(d, close);
}

// `count` is a whole number of vectors.
template <typename T>
void AddDifferences(const std::byte* actual, const std::byte* expected,
                    int64_t count, const Tolerance& tolerance,
                    Differences& found) {
  if (AreSurelyClose<T>(actual, expected, count, tolerance)) return;
  const Doubles d;
  const auto nans_pass =
      hn::FirstN(d, tolerance.nan_equals_nan ? hn::Lanes(d) : 0);
  const auto absolute = hn::Set(d, tolerance.absolute);
  const auto relative = hn::Set(d, tolerance.relative);
  auto largest_absolute = hn::Set(d, found.largest_absolute);
  auto largest_relative = hn::Set(d, found.largest_relative);
  int64_t differing = 0;
  int64_t nans = 0;
  for (size_t at = 0; at < count * sizeof(T); at += hn::Lanes(d) * sizeof(T)) {
    const auto got = LoadDoubles<T>(actual + at);
    const auto want = LoadDoubles<T>(expected + at);
    const auto error = hn::Abs(hn::Sub(got, want));
    const auto close = hn::And(
        hn::IsFinite(error),
        hn::Le(error, hn::Add(absolute, hn::Mul(relative, hn::Abs(want)))));
    const auto both_nan = hn::And(hn::IsNaN(got), hn::IsNaN(want));
    const auto differs = hn::Not(
        hn::Or(hn::Or(hn::Eq(got, want), close), hn::And(both_nan, nans_pass)));
    differing += static_cast<int64_t>(hn::CountTrue(d, differs));
    nans += static_cast<int64_t>(hn::CountTrue(
        d, hn::And(differs, hn::Or(hn::IsNaN(got), hn::IsNaN(want)))));
    const auto larger = [&](auto value, auto largest) HWY_ATTR {
      return hn::IfThenElse(hn::And(differs, hn::Gt(value, largest)), value,
                            largest);
    };
    largest_absolute = larger(error, largest_absolute);
    largest_relative = larger(hn::Div(error, hn::Abs(want)), largest_relative);
  }
  found = {found.count + differing, found.nan_count + nans,
           hn::GetLane(hn::MaxOfLanes(d, largest_absolute)),
           hn::GetLane(hn::MaxOfLanes(d, largest_relative))};
}

Differences FindAnyDifferences(DType dtype, const std::byte* actual,
                               const std::byte* expected, int64_t count,
                               const Tolerance& tolerance) {
  const int size = GetDTypeInfo(dtype).size;
  const auto add = size == 4 ? AddDifferences<float> : AddDifferences<double>;
  const auto lanes = static_cast<int64_t>(hn::Lanes(Doubles()));
  const int64_t whole = count / lanes * lanes;
  Differences found;
  add(actual, expected, whole, tolerance, found);
  if (whole == count) return found;
  std::array<std::byte, 32> last_actual = {};
  std::array<std::byte, 32> last_expected = {};
  std::memcpy(last_actual.data(), actual + whole * size,
              (count - whole) * size);
  std::memcpy(last_expected.data(), expected + whole * size,
              (count - whole) * size);
  add(last_actual.data(), last_expected.data(), lanes, tolerance, found);
  return found;
}

}  // namespace
}  // namespace tensorwire::internal::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorwire::internal::kernels {

HWY_EXPORT(ExtendAnyRange);
HWY_EXPORT(FindAnyDifferences);

void ExtendRange(DType dtype, const std::byte* in, int64_t count,
                 KeyRange& range) {
  HWY_DYNAMIC_DISPATCH(ExtendAnyRange)(dtype, in, count, range);
}

Differences FindDifferences(DType dtype, const std::byte* actual,
                            const std::byte* expected, int64_t count,
                            const Tolerance& tolerance) {
  return HWY_DYNAMIC_DISPATCH(FindAnyDifferences)(dtype, actual, expected,
                                                  count, tolerance);
}

}  // namespace tensorwire::internal::kernels
#endif  // HWY_ONCE
