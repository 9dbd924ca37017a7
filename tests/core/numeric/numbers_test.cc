#include <cmath>
#include <limits>

#include "core/numeric/small_float.h"
#include "tensorwire/copy.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TEST(SmallFloatTest, EveryValueSurvivesAndEveryTieGoesToEven) {
  for (const DTypeInfo& info : AllDTypes()) {
    if (info.kind != DTypeKind::kFloat || info.size > 2) continue;
    for (uint32_t bits = 0; bits < 1U << 8 * info.size; ++bits) {
      const double value = internal::SmallFloatToDouble(info.dtype, bits);
      if (std::isnan(value)) continue;
      ASSERT_EQ(internal::SmallFloatFromDouble(info.dtype, value), bits)
          << info.name;
      const double next = internal::SmallFloatToDouble(info.dtype, bits + 1);
      if (!std::isfinite(next) || std::abs(next) <= std::abs(value)) continue;
      const double tie = (value + next) / 2;
      ASSERT_EQ(internal::SmallFloatFromDouble(info.dtype, tie),
                bits + bits % 2)
          << info.name;
      ASSERT_EQ(
          internal::SmallFloatFromDouble(info.dtype, std::nextafter(tie, next)),
          bits + 1);
    }
  }
}

TEST(CastTest, RoundsFloatsAndRefusesWhatDoesNotFit) {
  EXPECT_THAT(Must(Cast(Literal<double>({2}, {1, 65519}), DType::kFloat16))
                  .view()
                  .Reinterpret(DType::kUInt16),
              TensorEq(Literal<uint16_t>({2}, {0x3C00, 0x7BFF})));
  // Through a double, this would round twice and land on 2^60.
  EXPECT_THAT(Cast(Int64s({(int64_t{1} << 60) + (int64_t{1} << 36) + 1}),
                   DType::kFloat32),
              TensorEq(Literal<float>({1}, {0x1.000002p60F})));
  EXPECT_ERROR(Cast(Literal<double>({1}, {65520}), DType::kFloat16),
               kInvalidArgument, "float16 cannot hold 65520");
  EXPECT_ERROR(Cast(Int64s({1, 128}), DType::kInt8), kInvalidArgument,
               "element [1]: int8 cannot hold 128");
  EXPECT_ERROR(Cast(Int64s({-1}), DType::kUInt64), kInvalidArgument,
               "cannot hold -1");
  EXPECT_ERROR(Cast(Literal<float>({}, {1.5}), DType::kInt32), kInvalidArgument,
               "cannot hold 1.5");
  EXPECT_ERROR(
      Cast(Literal<std::complex<float>>({}, {{1, -2}}), DType::kFloat32),
      kInvalidArgument, "1-2j");
  EXPECT_ERROR(Cast(Int64s({1}), DType::kString), kInvalidArgument,
               "cannot cast");
}

TEST(SummaryTest, LeavesNanOutOfTheRange) {
  const Summary summary = Summarize(Literal<float>({3}, {NAN, -0.1F, 7}));
  EXPECT_EQ(summary.min + " " + summary.max, "-0.1 7");
  EXPECT_EQ(summary.nan_count, 1);
  EXPECT_EQ(Summarize(Int64s({INT64_MAX, INT64_MAX - 1})).min,
            "9223372036854775806");
  EXPECT_EQ(Summarize(Literal<std::complex<float>>({1}, {{1, NAN}})).nan_count,
            1);
  EXPECT_EQ(Summarize(Literal<std::string_view>({2}, {"ab", "c"})).bytes, 3);
}

TEST(SummaryTest, CountsInfinities) {
  EXPECT_EQ(Summarize(Literal<float>({4}, {INFINITY, 1, -INFINITY, NAN}))
                .infinite_count,
            2);
}

TEST(CompareTest, ANanIsNotHiddenBehindOtherDifferences) {
  EXPECT_THAT(Must(FindDifference(Literal<float>({7}, {1, 1, 1, 1, 1, 1, NAN}),
                                  Literal<float>({7}, {0, 0, 0, 0, 0, 0, 0}))),
              HasSubstr("1 of them by a NaN, first at [6]"));
}

}  // namespace
}  // namespace tensorwire::testing
