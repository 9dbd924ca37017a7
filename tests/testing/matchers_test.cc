#include <cmath>

#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

template <typename Subject, typename Matcher>
std::string Explanation(const Subject& subject, const Matcher& matcher) {
  std::ostringstream text;
  return matcher.MatchAndExplain(subject, &text) ? "matches" : text.str();
}

TEST(MatchersTest, CompareByValueAcrossRepresentations) {
  const auto filled =
      FromText("dtype: DT_INT32 tensor_shape { dim { size: 2 } } int_val: 7");
  const Tensor sevens = Literal({2}, {7, 7});
  EXPECT_THAT(filled, TensorEq(Encode(sevens)));
  EXPECT_THAT(Value(sevens), TensorEq(filled));
  EXPECT_THAT(Golden("composites/ragged_rows.pb"), TensorEq(GoldenRagged()));
  EXPECT_THAT(filled, Not(TensorEq(Literal({2}, {7, 8}))));
  EXPECT_EQ(Explanation(filled, TensorEq(Int64s({7, 7}))),
            "but dtypes differ: int32[2] vs int64[2]");
  EXPECT_THAT(Explanation(filled, TensorEq(GoldenRagged())),
              HasSubstr("types differ"));
}

TEST(MatchersTest, AFailureCountsShowsAndMeasures) {
  EXPECT_EQ(
      Explanation(Literal<float>({2, 2}, {1, 2.5, 3, 8}),
                  TensorEq(Literal<float>({2, 2}, {1, 2, 3, 4}))),
      "but 2 of 4 elements differ (50%)\n  [0, 1]: 2.5 vs 2\n  [1, 1]: 8 vs 4\n"
      "  largest absolute error 4, largest relative error 1");
  EXPECT_THAT(::testing::DescribeMatcher<Tensor>(Not(TensorEq(Int64s({1})))),
              "not (equals int64[1] {1})");
  EXPECT_EQ(::testing::PrintToString(Int64s({1, 2})), "int64[2] {1, 2}");
  EXPECT_EQ(::testing::PrintToString(Int64s({1, 2}).shape()), "[2]");
  EXPECT_EQ(::testing::PrintToString(DType::kInt8), "int8");
  EXPECT_THAT(::testing::PrintToString(GoldenSparse()),
              HasSubstr("values: float32[2] {1.5, -2}"));
}

TEST(MatchersTest, TolerancesAndTheNanPolicy) {
  const auto near = [](float actual, float expected,
                       const Tolerance& tolerance) {
    return Explanation(Literal({}, {actual}),
                       TensorNear(Literal({}, {expected}), tolerance)) ==
           "matches";
  };
  EXPECT_TRUE(near(101, 100, {.relative = 0.01}));
  EXPECT_FALSE(near(102, 100, {.relative = 0.01}));
  EXPECT_TRUE(near(0.5, 0, {.absolute = 0.5}));
  constexpr float kTiny = std::numeric_limits<float>::denorm_min();
  EXPECT_TRUE(near(-kTiny, kTiny, {.ulps = 2}));
  EXPECT_FALSE(near(-kTiny, kTiny, {.ulps = 1}));
  EXPECT_TRUE(near(NAN, -NAN, {}));
  EXPECT_FALSE(near(NAN, NAN, {.nan_equals_nan = false}));
  EXPECT_FALSE(near(1, INFINITY, {.relative = 2}));
  EXPECT_TRUE(near(-0.0F, 0, {}));
  EXPECT_THAT(Int64s({INT64_MAX}), Not(TensorEq(Int64s({INT64_MAX - 1}))));
  const Composite moved =
      Must(Composite::Sparse(Literal<int64_t>({2, 2}, {0, 2, 2, 0}),
                             GoldenSparse().components()[1], {3, 4}));
  EXPECT_THAT(Explanation(moved, TensorNear(GoldenSparse(), {.absolute = 5})),
              HasSubstr("indices: 1 of 4"));
}

TEST(MatchersTest, ShapesAndSpecs) {
  EXPECT_THAT(Counting(DType::kInt8), HasDTypeAndShape(DType::kInt8, {2, 3}));
  EXPECT_EQ(
      Explanation(Counting(DType::kInt8), HasDTypeAndShape(DType::kInt8, {6})),
      "but it is int8[2, 3]");
  EXPECT_THAT(GoldenRagged(), FitsSpec(Must(TypeSpec::Make(RaggedSpec{
                                  .dtype = DType::kInt32, .ragged_rank = 2}))));
  EXPECT_THAT(GoldenRagged(), Not(FitsSpec(Must(TypeSpec::Make(
                                  RaggedSpec{DType::kInt32, {3, 2, -1}, 2})))));
  EXPECT_THAT(GoldenRagged(), Not(FitsSpec(TensorSpec{DType::kInt32})));
  const Tensor two = Literal<uint8_t>({}, {2});
  EXPECT_THAT(two.view().Reinterpret(DType::kBool), Not(SurvivesRoundTrip()));
}

TEST(MatchersTest, AnyMessageCanMakeTheRoundTrip) {
  EXPECT_THAT(ToTensorInfo(GoldenRagged().spec()), SurvivesRoundTrip());
  EXPECT_THAT(FromText<v1::StructuredValue>("float64_value: nan"),
              SurvivesRoundTrip());
  v1::TensorDescription newer;
  ASSERT_TRUE(newer.ParseFromString(Hex("0801 f80101")));
  EXPECT_THAT(Explanation(newer, SurvivesRoundTrip()),
              HasSubstr("through text: field 31 of TensorDescription"));
}

TEST(MatchersTest, ResultsAndMessagesPrintBriefly) {
  using ::testing::PrintToString;
  EXPECT_EQ(PrintToString(Decode(Must(Encode(Literal({1}, {"a"}))))),
            "string[1] {'a'}");
  EXPECT_THAT(PrintToString(Decode(Hex("0f"))), HasSubstr("malformed"));
  v1::TensorProto large;
  Must(
      ToProto(Must(Buffer::Zeros(DType::kFloat32, {200, 200})).view(), &large));
  EXPECT_THAT(PrintToString(large),
              AllOf(HasSubstr("size: 200"), ::testing::SizeIs(503)));
}

TEST(GeneratorTest, IsSeededAndFitsItsSpec) {
  const TensorSpec spec = {DType::kFloat64, {kUnknownDim, 50}};
  EXPECT_THAT(Generator(1).NextTensor(spec),
              AllOf(TensorEq(Generator(1).NextTensor(spec)), FitsSpec(spec),
                    Not(TensorEq(Generator(2).NextTensor(spec)))));
  Generator random(12);
  int strided = 0;
  for (int trial = 0; trial < 20; ++trial) {
    const Tensor values = random.NextTensor(spec);
    const Tensor awkward = random.Rearrange(values);
    EXPECT_THAT(awkward, TensorEq(values));
    strided += awkward.view().is_contiguous() ? 0 : 1;
    for (const TypeSpec& type :
         {Must(TypeSpec::Make(
              RaggedSpec{DType::kString, {-1, 2, -1, 3}, 2, DType::kInt32})),
          Must(TypeSpec::Make(RowPartitionSpec{4})),
          Must(TypeSpec::Make(IndexedSlicesSpec()))}) {
      EXPECT_THAT(random.NextValue(type), FitsSpec(type));
    }
  }
  EXPECT_GT(strided, 10);
  EXPECT_THROW(Literal({3}, {1, 2}), std::invalid_argument);
}

}  // namespace
}  // namespace tensorwire::testing
