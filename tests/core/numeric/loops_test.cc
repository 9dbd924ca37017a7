// The block loops against the scalar reference, on every instruction set.

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/base/memory.h"
#include "core/copy/kernels.h"
#include "core/every_target.h"
#include "core/numeric/converter.h"
#include "core/numeric/scalar.h"
#include "core/numeric/small_float.h"
#include "core/tensor/integer_type.h"
#include "core/tensor/layout.h"
#include "tensorwire/cast.h"
#include "tensorwire/copy.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

SUITE_ON_EVERY_TARGET(LoopTest);

using Bytes = std::vector<std::byte>;

template <typename T>
void AppendValue(Bytes& bytes, T value) {
  bytes.resize(bytes.size() + sizeof(T));
  std::memcpy(&bytes[bytes.size() - sizeof(T)], &value, sizeof(T));
}

// Around each power of two, and around the ties of every narrower float.
template <typename Append>
void ForEachEdge(Append append) {
  for (const double special :
       {0.0, double{INFINITY}, double{NAN}, 0x1p-1074, 1e300})
    append(special);
  for (int exponent = -151; exponent <= 128;
       exponent += exponent > -122 && exponent < -28 ? 47 : 1) {
    const double power = std::ldexp(1, exponent);
    for (const double near : {power, power - 1, power - 0.5}) append(near);
    for (const int bits : {3, 4, 8, 11, 24}) {
      for (const double halves : {-1.5, -0.5, 1.0, 3.0})
        append(power + std::ldexp(halves * power, -bits));
    }
  }
}

// Every pattern of one or two bytes, and the edges of the wider dtypes.
Bytes Probes(const DTypeInfo& info) {
  Bytes bytes;
  if (info.size <= 2) {
    for (int bits = 0; bits < 1 << 8 * info.size; ++bits) {
      info.size == 1 ? AppendValue<uint8_t>(bytes, bits)
                     : AppendValue<uint16_t>(bytes, bits);
    }
    return bytes;
  }
  const bool integer =
      info.kind == DTypeKind::kSigned || info.kind == DTypeKind::kUnsigned;
  const bool narrow = internal::AlignmentOf(info) == 4;
  ForEachEdge([&](double edge) {
    if (integer && (edge < 0 || edge >= 0x1p64 || edge != std::floor(edge)))
      return;
    for (const int sign : {1, -1}) {
      for (const int step : {-1, 0, 1}) {
        if (integer) {
          const uint64_t bits = sign * static_cast<uint64_t>(edge) + step;
          narrow ? AppendValue<uint32_t>(bytes, bits)
                 : AppendValue(bytes, bits);
        } else if (narrow) {
          const auto value = static_cast<float>(sign * edge);
          AppendValue(
              bytes,
              step == 0
                  ? value
                  : std::nextafter(value, static_cast<float>(step) * INFINITY));
        } else {
          AppendValue(
              bytes,
              step == 0 ? sign * edge
                        : std::nextafter(sign * edge, step * double{INFINITY}));
        }
        if (info.kind != DTypeKind::kComplex) continue;
        const double imaginary = edge == 1 ? 1 : sign * 0.0;
        narrow ? AppendValue(bytes, static_cast<float>(imaginary))
               : AppendValue(bytes, imaginary);
      }
    }
  });
  return bytes;
}

MutableTensorView Flat(std::span<std::byte> bytes, const DTypeInfo& info) {
  return Must(MutableTensorView::FromBytes(bytes, info.dtype,
                                           {std::ssize(bytes) / info.size}));
}

std::vector<DTypeInfo> NumericDTypes() {
  std::vector<DTypeInfo> numeric;
  for (const DTypeInfo& info : AllDTypes()) {
    // A quantized dtype runs the loops of its integer.
    if (info.kind != DTypeKind::kBytes && !info.name.starts_with('q'))
      numeric.push_back(info);
  }
  return numeric;
}

// What the scalar reference makes of the probes.
struct Reference {
  Reference(const Bytes& probes, const DTypeInfo& from, const DTypeInfo& to) {
    fitting.resize(probes.size());
    expected.resize(probes.size() / from.size * to.size);
    size_t count = 0;
    bool previous_fit = true;
    for (size_t at = 0; at < probes.size(); at += from.size) {
      const bool fit =
          internal::TryStore(internal::LoadScalar(from.dtype, &probes[at]),
                             to.dtype, &expected[count * to.size]);
      if (fit)
        std::memcpy(&fitting[count++ * from.size], &probes[at], from.size);
      // Of a stretch of misfits, the ends are where a loop would go wrong.
      if (fit != previous_fit)
        misfits.push_back(&probes[fit ? at - from.size : at]);
      previous_fit = fit;
    }
    fitting.resize(count * from.size);
    expected.resize(count * to.size);
  }

  Bytes fitting;
  Bytes expected;
  std::vector<const std::byte*> misfits;
};

TEST(CastLoopTest, EveryPairAgreesWithTheReferenceOnEveryTarget) {
  for (const DTypeInfo& from : NumericDTypes()) {
    const Bytes probes = Probes(from);
    for (const DTypeInfo& to : NumericDTypes()) {
      if (from.dtype == to.dtype) continue;
      Reference reference(probes, from, to);
      Bytes got(reference.expected.size());
      for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        SCOPED_TRACE(std::string(from.name) + " to " + std::string(to.name) +
                     " on " + hwy::TargetName(target));
        for (const CastPolicy policy :
             {CastPolicy::kRefuse, CastPolicy::kSaturate}) {
          Must(
              CastInto(Flat(reference.fitting, from), Flat(got, to), {policy}));
          ASSERT_EQ(
              std::memcmp(got.data(), reference.expected.data(), got.size()), 0)
              << FindDifference(Flat(got, to), Flat(reference.expected, to))
                     .value_or("a sign or a NaN");
        }
        const size_t step = reference.misfits.size() / 40 + 1;
        for (size_t i = 0; i < reference.misfits.size(); i += step) {
          Bytes among_zeros(size_t{35} * from.size);
          std::memcpy(&among_zeros[i % 35 * from.size], reference.misfits[i],
                      from.size);
          ASSERT_THAT(ErrorOf(Cast(Flat(among_zeros, from), to.dtype)),
                      HasSubstr("element [" + std::to_string(i % 35) + "]: "));
        }
        hwy::SetSupportedTargetsForTest(0);
      }
    }
  }
}

TEST_P(LoopTest, SaturationGivesTheNearestValue) {
  for (const DType dtype : {DType::kInt16, DType::kUInt64, DType::kInt64,
                            DType::kFloat32, DType::kFloat64}) {
    const DTypeInfo& from = GetDTypeInfo(dtype);
    Bytes probes = Probes(from);
    if (from.size == 2)
      probes.erase(probes.begin() + 1200, probes.end() - 1200);
    for (const DTypeInfo& to : NumericDTypes()) {
      if (to.kind == DTypeKind::kComplex || to.dtype == dtype ||
          to.dtype == DType::kFloat64)
        continue;
      Bytes got(probes.size() / from.size * to.size);
      Must(
          CastInto(Flat(probes, from), Flat(got, to), {CastPolicy::kSaturate}));
      const auto exact = [](DType of, const std::byte* element) {
        return std::visit(
            []<typename T>(T value) -> long double {
              if constexpr (std::is_arithmetic_v<T>) return value;
              return 0;
            },
            internal::LoadScalar(of, element));
      };
      for (size_t i = 0; i < got.size() / to.size; i += 3) {
        const long double value = exact(dtype, &probes[i * from.size]);
        const long double result = exact(to.dtype, &got[i * to.size]);
        if (to.kind != DTypeKind::kFloat) {
          const auto type = internal::IntegerType::Of(to.dtype);
          ASSERT_EQ(result, std::isnan(value) ? 0
                                              : std::clamp<long double>(
                                                    std::nearbyint(value),
                                                    type.min(), type.max()))
              << value << " as " << to.name;
        } else if (std::isfinite(value)) {
          const long double largest =
              to.size == 4
                  ? std::numeric_limits<float>::max()
                  : internal::SmallFloatToDouble(
                        to.dtype, internal::LayoutOf(to.dtype).largest());
          if (std::abs(value) < largest) continue;
          ASSERT_EQ(result, std::copysign(largest, value))
              << value << " as " << to.name;
        }
      }
    }
  }
}

TEST_P(LoopTest, StreamingChangesNoByte) {
  constexpr int64_t kCount = internal::Converter::kBlock - 3;
  const std::vector<float> halves(kCount, 0.5);
  const std::byte* const scales = std::as_bytes(std::span(halves)).data();
  const Bytes counting = [] {
    Bytes bytes(kCount);
    for (int64_t i = 0; i < kCount; ++i)
      bytes[i] = static_cast<std::byte>(i % 8);
    return bytes;
  }();
  using enum DType;
  for (const auto& [from, to] : {std::pair{kUInt8, kFloat32},
                                 {kFloat16, kFloat32},
                                 {kFloat8E5M2, kFloat32},
                                 {kFloat32, kFloat16},
                                 {kFloat32, kFloat8E4M3Fn},
                                 {kFloat64, kBFloat16}}) {
    const internal::Converter converter(from, to, CastPolicy::kSaturate,
                                        /*scaled=*/from == kUInt8);
    ASSERT_TRUE(converter.can_stream());
    const Tensor small = Must(
        Cast(Must(TensorView::FromBytes(counting, kUInt8, {kCount})), from));
    // Noise has NaNs and overflows, for which a block is written twice.
    const Bytes noise = Noise(small.view().size_bytes());
    for (const std::byte* in : {small.view().data(), noise.data()}) {
      alignas(internal::kCacheLine) std::array<std::byte, 4 * kCount> got = {};
      auto expected = got;
      converter.Convert(in, expected.data(), kCount, scales, scales);
      converter.Convert(in, got.data(), kCount, scales, scales, true);
      internal::kernels::FinishStreaming();
      EXPECT_TRUE(got == expected) << ToString(from) << " to " << ToString(to);
    }
  }
}

TEST_P(LoopTest, StreamingNarrowsIntegersAndFindsEachMisfit) {
  constexpr int kCount = 21;
  const internal::Converter converter(DType::kInt64, DType::kInt32);
  ASSERT_TRUE(converter.can_stream());
  std::array<int64_t, kCount> wide;
  std::iota(wide.begin(), wide.end(), -10);
  alignas(internal::kCacheLine) std::array<int32_t, kCount> narrow = {};
  const auto convert = [&] {
    const bool fit =
        converter.Convert(std::as_bytes(std::span(wide)).data(),
                          std::as_writable_bytes(std::span(narrow)).data(),
                          kCount, nullptr, nullptr, /*streaming=*/true);
    internal::kernels::FinishStreaming();
    return fit;
  };
  ASSERT_TRUE(convert());
  EXPECT_TRUE(std::ranges::equal(narrow, wide));
  for (int i = 0; i < kCount; ++i) {
    wide[i] = i % 2 == 0 ? int64_t{INT32_MAX} + 1 : int64_t{INT32_MIN} - 1;
    EXPECT_FALSE(convert()) << i;
    wide[i] = 0;
  }
}

TEST_P(LoopTest, ScaledBytesRoundTheProductAndTheSum) {
  Bytes pixels = Noise(301);
  std::vector<float> got(pixels.size());
  Must(CastInto(Flat(pixels, GetDTypeInfo(DType::kUInt8)),
                Must(MutableTensorView::Of(got, {301})),
                {.scale = {0.1F}, .offset = {-2.3F}}));
  for (size_t i = 0; i < got.size(); ++i) {
    const volatile float product = static_cast<float>(pixels[i]) * 0.1F;
    ASSERT_EQ(got[i], product - 2.3F) << i;
  }
}

TEST_P(LoopTest, ScaledBytesThatOverflowFollowThePolicy) {
  Bytes pixels(35);
  pixels[9] = std::byte{200};
  std::vector<float> got(pixels.size());
  const auto cast = [&](CastPolicy policy) {
    return CastInto(Flat(pixels, GetDTypeInfo(DType::kUInt8)),
                    Must(MutableTensorView::Of(got, {35})), {policy, {-1e37}});
  };
  EXPECT_ERROR(cast(CastPolicy::kRefuse), kInvalidArgument, "element [9]");
  Must(cast(CastPolicy::kSaturate));
  EXPECT_EQ(got[9], std::numeric_limits<float>::lowest());
  Must(cast(CastPolicy::kTensorFlow));
  EXPECT_EQ(got[9], -INFINITY);
}

TEST_P(LoopTest, SummariesAgreeWithTheReference) {
  for (const DTypeInfo& info : NumericDTypes()) {
    if (info.kind == DTypeKind::kComplex) continue;
    Bytes probes = Probes(info);
    const TensorView all = Flat(probes, info);
    // Stretches, so that some have no NaN or infinity.
    const int64_t length = all.num_elements() / 7 + 1;
    for (int64_t begin = 0; begin < all.num_elements(); begin += length) {
      const TensorView part = Must(
          all.Slice(0, begin, std::min(begin + length, all.num_elements())));
      std::vector<internal::Scalar> numbers;
      int64_t infinite = 0;
      internal::ForEachAddress(part, [&](const std::byte* element) {
        const internal::Scalar value =
            internal::LoadScalar(info.dtype, element);
        const auto* const real = std::get_if<double>(&value);
        infinite += real != nullptr && std::isinf(*real) ? 1 : 0;
        if (real == nullptr || !std::isnan(*real)) numbers.push_back(value);
        return true;
      });
      const auto less = [](const internal::Scalar& a,
                           const internal::Scalar& b) {
        return std::visit(
            [&]<typename T>(const T& value) {
              if constexpr (std::is_arithmetic_v<T>)
                return value < std::get<T>(b);
              return false;
            },
            a);
      };
      const Summary summary = Summarize(part);
      SCOPED_TRACE(info.name);
      EXPECT_EQ(summary.nan_count, part.num_elements() - std::ssize(numbers));
      EXPECT_EQ(summary.infinite_count, infinite);
      EXPECT_EQ(summary.min, internal::FormatScalar(
                                 std::ranges::min(numbers, less), info.dtype));
      EXPECT_EQ(summary.max, internal::FormatScalar(
                                 std::ranges::max(numbers, less), info.dtype));
    }
  }
}

TEST_P(LoopTest, ComparisonsAgreeWithTheReference) {
  for (const DType dtype :
       {DType::kFloat8E5M2, DType::kFloat32, DType::kFloat64}) {
    Bytes probes = Probes(GetDTypeInfo(dtype));
    const TensorView all = Flat(probes, GetDTypeInfo(dtype));
    const TensorView actual = Must(all.Slice(0, 6, all.num_elements()));
    const TensorView expected = Must(all.Slice(0, 0, all.num_elements() - 6));
    for (const Tolerance& tolerance :
         {Tolerance{},
          {.relative = 0.1, .absolute = 1e-9},
          {.relative = INFINITY, .nan_equals_nan = false}}) {
      // Complex numbers take the scalar path, and have the same distances.
      const std::string report = Must(
          FindDifference(Must(Cast(actual, DType::kComplex128)),
                         Must(Cast(expected, DType::kComplex128)), tolerance));
      EXPECT_THAT(
          Must(FindDifference(actual, expected, tolerance)),
          AllOf(::testing::StartsWith(report.substr(0, report.find('\n'))),
                ::testing::EndsWith(report.substr(report.find("...")))));
    }
  }
}

}  // namespace
}  // namespace tensorwire::testing
