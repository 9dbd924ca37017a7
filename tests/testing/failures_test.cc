#include <cstdint>
#include <string>
#include <vector>

#include "gtest/gtest-spi.h"
#include "tensorwire/example.h"
#include "tensorwire/testing/message_matchers.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// The text of the failures that `check` gives.
template <typename Check>
std::string FailuresOf(Check check) {
  ::testing::TestPartResultArray results;
  {
    const ::testing::ScopedFakeTestPartResultReporter reporter(&results);
    check();
  }
  std::string text;
  for (int i = 0; i < results.size(); ++i) {
    text += results.GetTestPartResult(i).message();
  }
  return text;
}

TEST(FailuresTest, AnErrorDoesNotPassNot) {
  const absl::StatusOr<Tensor> error = absl::NotFoundError("gone");
  EXPECT_THAT(
      FailuresOf([&] { EXPECT_THAT(error, Not(TensorEq(Int64s({1})))); }),
      HasSubstr("gone"));
}

TEST(FailuresTest, AnExpectedErrorDoesNotPassNot) {
  EXPECT_THAT(
      FailuresOf([] { EXPECT_THAT(Int64s({1}), Not(TensorEq(Hex("0f")))); }),
      HasSubstr("the expected value is unreadable: malformed"));
}

TEST(FailuresTest, AFailedCallDoesNotPassNot) {
  const absl::StatusOr<PredictResponse> error = absl::UnavailableError("down");
  EXPECT_THAT(FailuresOf([&] {
                EXPECT_THAT(error, Not(ResponseEq(PredictResponse())));
              }),
              HasSubstr("down"));
}

TEST(FailuresTest, AMissingGoldenDoesNotPassNot) {
  const TemporaryFolder folder;
  EXPECT_THAT(FailuresOf([&] {
                EXPECT_THAT(Int64s({1}),
                            Not(MatchesGolden(folder.Path("a.pb"))));
              }),
              HasSubstr("TENSORWIRE_UPDATE_GOLDENS=1"));
  EXPECT_EQ(folder.CountFiles(), 0);
}

TEST(FailuresTest, AMessageOfAnotherTypeIsNoExample) {
  const auto info = FromText<v1::TensorInfo>("dtype: DT_FLOAT");
  EXPECT_THAT(
      FailuresOf([&] { EXPECT_THAT(info, ExampleEq(info)); }),
      HasSubstr("TensorInfo is another type than tensorwire.v1.Example"));
}

TEST(FailuresTest, TheBytesOfAnotherTypeAreNoExample) {
  EXPECT_THAT(
      FailuresOf([] { EXPECT_THAT(Hex("1801"), ExampleEq(Hex("1802"))); }),
      HasSubstr("not an Example"));
}

TEST(FailuresTest, ARequestIsNoResponse) {
  EXPECT_THAT(FailuresOf([] {
                EXPECT_THAT(PredictRequest(), ResponseEq(PredictResponse()));
              }),
              HasSubstr("PredictRequest is another type"));
}

TEST(FailuresTest, ALargeSubjectIsCutShort) {
  const Tensor zeros =
      Must(Tensor::Adopt(std::vector<int64_t>(20'000), {20'000}));
  const std::string bytes = Must(Encode(zeros));
  v1::PredictResponse many_lines;
  Must(ToProto({.outputs = {{"y", zeros}}}, &many_lines, {Encoding::kFields}));
  const auto is_short = [](const char* cause) {
    return AllOf(HasSubstr(cause), ::testing::SizeIs(::testing::Lt(1500)));
  };
  EXPECT_THAT(FailuresOf([&] { EXPECT_THAT(bytes, TensorEq(Int64s({1}))); }),
              is_short("but shapes differ"));
  EXPECT_THAT(FailuresOf([&] { EXPECT_THAT(bytes, Not(TensorEq(zeros))); }),
              is_short("not (equals int64[20000]"));
  EXPECT_THAT(FailuresOf([&] {
                EXPECT_THAT(many_lines, ResponseEq(PredictResponse()));
              }),
              is_short("'y' is not expected"));
}

}  // namespace
}  // namespace tensorwire::testing
