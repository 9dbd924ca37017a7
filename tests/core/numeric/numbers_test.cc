#include <cmath>
#include <limits>

#include "core/numeric/small_float.h"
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

TEST(SummaryTest, TheFirstZeroStandsForBoth) {
  EXPECT_EQ(Summarize(Literal<float>({3}, {1, 0.0F, -0.0F})).min, "0");
  EXPECT_EQ(Summarize(Literal<float>({3}, {-1, -0.0F, 0.0F})).max, "-0");
}

TEST(CompareTest, TheLayoutDoesNotChangeAReportOrASummary) {
  Generator random(3, {.max_rank = 4, .max_dim = 14});
  for (int trial = 0; trial < 100; ++trial) {
    const Tensor a = random.NextTensor();
    const Tensor b = random.NextTensor(a.view().spec());
    ASSERT_EQ(FindDifference(random.Rearrange(a), random.Rearrange(b), {0.5}),
              FindDifference(a, b, {0.5}));
    ASSERT_EQ(FindDifference(random.Rearrange(a), random.Rearrange(a)),
              std::nullopt);
    ASSERT_EQ(Summarize(random.Rearrange(a)).max, Summarize(a).max);
  }
}

TEST(CompareTest, ANanIsNotHiddenBehindOtherDifferences) {
  EXPECT_THAT(Must(FindDifference(Literal<float>({7}, {1, 1, 1, 1, 1, 1, NAN}),
                                  Literal<float>({7}, {0, 0, 0, 0, 0, 0, 0}))),
              HasSubstr("1 of them by a NaN, first at [6]"));
}

}  // namespace
}  // namespace tensorwire::testing
