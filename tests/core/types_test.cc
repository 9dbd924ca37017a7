#include <cmath>
#include <limits>

#include "absl/hash/hash.h"
#include "core/small_float.h"
#include "core/unicode.h"
#include "support.h"
#include "tensorwire/copy.h"

namespace tensorwire::testing {
namespace {

TEST(DTypeTest, EveryRowParsesByBothNames) {
  EXPECT_EQ(AllDTypes().size(), 30);
  for (const DTypeInfo& info : AllDTypes()) {
    EXPECT_EQ(Must(ParseDType(info.name)), info.dtype);
    EXPECT_EQ(Must(ParseDType(info.tensorflow_name)), info.dtype);
    EXPECT_EQ(v1::DataType_Name(static_cast<v1::DataType>(info.dtype)),
              info.tensorflow_name);
  }
  EXPECT_ERROR(ParseDType("float"), "expected one of float32");
}

TEST(DTypeTest, NumbersOfMetadataAreNoValues) {
  EXPECT_ERROR(DTypeFromNumber(0), "DT_INVALID");
  EXPECT_ERROR(DTypeFromNumber(101), "float32_ref");
  EXPECT_ERROR(DTypeFromNumber(257), "unknown dtype number 257");
  EXPECT_EQ(ToString(static_cast<DType>(33)), "dtype(33)");
}

TEST(ShapeTest, MultipliesFromLeftToRight) {
  constexpr int64_t kHuge = int64_t{1} << 62;
  EXPECT_EQ(Must(Shape::Make({0, kHuge, kHuge})).num_elements(), 0);
  EXPECT_ERROR(Shape::Make({kHuge, 2, 0}), "overflows");
  EXPECT_ERROR(Shape::Make({2, -1}), "negative");
  EXPECT_OK(Shape::Make(std::vector<int64_t>(254, 1)));
  EXPECT_ERROR(Shape::Make(std::vector<int64_t>(255, 1)), "254");
}

TEST(TensorSpecTest, MergesComparesHashesAndPrints) {
  const TensorSpec rows = {DType::kFloat32, {kUnknownDim, 3}, "x"};
  const TensorSpec merged =
      Must(rows.Merge({DType::kFloat32, {2, kUnknownDim}}));
  EXPECT_EQ(merged, (TensorSpec{DType::kFloat32, {2, 3}, "x"}));
  EXPECT_EQ(Must(TensorSpec{DType::kFloat32}.Merge(rows)), rows);
  EXPECT_ERROR(rows.Merge({DType::kFloat32, {3}}),
               "float32[?, 3] and float32[3]");
  EXPECT_FALSE(rows.IsCompatibleWith({DType::kInt32, {2, 3}}));
  EXPECT_NE(absl::Hash<TensorSpec>()(rows), absl::Hash<TensorSpec>()(merged));
  EXPECT_EQ(ToString(PartialShape::UnknownRank()), "[...]");
  EXPECT_EQ(ToString(TensorSpec{DType::kBool}), "bool[...]");
  EXPECT_EQ(ToString(TensorSpec{DType::kBool, {}}), "bool[]");
  EXPECT_EQ(ToString(PartialShape(Shape())), "[]");
  EXPECT_ERROR(rows.shape.ToShape(), "not fully known");
}

TEST(ViewTest, ChecksItsBounds) {
  const std::array<std::byte, 24> memory = {};
  EXPECT_ERROR(TensorView::FromBytes(memory, DType::kFloat32, {7}),
               "24 bytes, but float32[7] needs 28 (7 elements, not 6)");
  EXPECT_OK(
      TensorView::FromBytes(memory, DType::kFloat32, {2, 3}, {-12, 4}, 12));
  EXPECT_ERROR(
      TensorView::FromBytes(memory, DType::kFloat32, {2, 3}, {-12, 4}, 8),
      "outside");
  EXPECT_ERROR(TensorView::FromBytes(memory, DType::kFloat32, {2, 3}, {13, 4}),
               "outside");
  EXPECT_ERROR(TensorView::FromBytes(memory, DType::kFloat32, {3}, {INT64_MAX}),
               "outside");
  EXPECT_ERROR(TensorView::FromBytes(memory, DType::kFloat32, {3}, {4, 4}),
               "strides");
  EXPECT_ERROR(TensorView::FromBytes(memory, DType::kInvalid, {3}),
               "DT_INVALID");
}

TEST(ViewTest, DerivesOtherViews) {
  const Tensor tensor = Counting(DType::kInt32);
  const TensorView& view = tensor;
  EXPECT_THAT(view.Permute({1, 0}),
              TensorEq(Literal({3, 2}, {0, 3, 1, 4, 2, 5})));
  EXPECT_THAT(view.Reverse(1), TensorEq(Literal({2, 3}, {2, 1, 0, 5, 4, 3})));
  EXPECT_THAT(view.Slice(1, 0, 3, 2), TensorEq(Literal({2, 2}, {0, 2, 3, 5})));
  EXPECT_THAT(Must(view.Slice(1, 2, 3)).Broadcast({1, 2, 2}),
              TensorEq(Literal({1, 2, 2}, {2, 2, 5, 5})));
  EXPECT_THAT(Must(Must(view.Reverse(0)).Reverse(1)).Reshape({3, 1, 2}),
              TensorEq(Literal({3, 1, 2}, {5, 4, 3, 2, 1, 0})));
  EXPECT_ERROR(Must(view.Permute({1, 0})).Reshape({6}), "CopyOf");
  EXPECT_ERROR(view.Reshape({4}), "counts differ");
  EXPECT_ERROR(view.Permute({0, 0}), "permutation");
  EXPECT_ERROR(view.Slice(0, 1, 3), "cannot take");
  EXPECT_ERROR(view.Reverse(2), "no axis 2");
  EXPECT_ERROR(view.Broadcast({2, 6}), "broadcast");
  EXPECT_ERROR(view.Reinterpret(DType::kInt64), "reinterpret");
}

TEST(ViewTest, TypedAccessChecksDTypeLayoutAndAlignment) {
  Buffer buffer = Must(Buffer::Zeros(DType::kUInt8, {9}));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.view().data()) % 64, 0);
  Must(buffer.view().As<uint8_t>())[5] = 7;
  const TensorView odd = Must(
      TensorView::FromBytes({buffer.view().data() + 1, 8}, DType::kInt32, {2}));
  EXPECT_ERROR(odd.As<int32_t>(), "aligned");
  EXPECT_ERROR(odd.As<float>(), "cannot read int32[2] as float32");
  EXPECT_ERROR(Must(odd.Reverse(0)).As<int32_t>(), "contiguous");
  EXPECT_EQ(Must(odd.At<int32_t>({1})), 7);
  EXPECT_ERROR(odd.At<int32_t>({2}), "outside");
}

TEST(TensorTest, ACopyOwnsItsStrings) {
  std::string text(100, 'a');
  const std::vector<std::string_view> views = {
      text, std::string_view(text).substr(95)};
  const Tensor copy = Must(Tensor::CopyOf(Must(TensorView::Of(views, {2}))));
  text.assign(100, 'b');
  EXPECT_THAT(Must(copy.view().As<std::string_view>()),
              ElementsAre(std::string(100, 'a'), "aaaaa"));
  EXPECT_ERROR(Buffer::Zeros(DType::kFloat32, {int64_t{1} << 50}),
               "out of memory");
}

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
               "float16 cannot hold 65520");
  EXPECT_ERROR(Cast(Int64s({1, 128}), DType::kInt8),
               "element [1]: int8 cannot hold 128");
  EXPECT_ERROR(Cast(Int64s({-1}), DType::kUInt64), "cannot hold -1");
  EXPECT_ERROR(Cast(Literal<float>({}, {1.5}), DType::kInt32),
               "cannot hold 1.5");
  EXPECT_ERROR(
      Cast(Literal<std::complex<float>>({}, {{1, -2}}), DType::kFloat32),
      "1-2j");
  EXPECT_ERROR(Cast(Int64s({1}), DType::kString), "cannot cast");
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

TEST(TextTest, PrintableEscapesWhatCouldSteerATerminal) {
  EXPECT_EQ(Printable("é\x1B[2J\n\xFF" + Hex("c29b e280ae")),
            R"(é\x1b[2J\x0a\xff\xc2\x9b\xe2\x80\xae)");
  for (const char* overlong_or_surrogate :
       {"c080", "eda080", "f4908080", "e282"}) {
    EXPECT_FALSE(internal::IsUtf8(Hex(overlong_or_surrogate)));
  }
}

TEST(TensorTest, CopiesOrdinaryContainers) {
  const Tensor words = Must(Tensor::CopyOf(
      std::vector<std::string>{"a", std::string(40, 'b')}, {2, 1}));
  EXPECT_EQ(Must(words.view().At<std::string_view>({1, 0})),
            std::string(40, 'b'));
  const Tensor mask =
      Must(Tensor::CopyOf(std::vector{true, false}, words.shape()));
  EXPECT_EQ(ToString(mask), "bool[2, 1] {true, false}");
  EXPECT_ERROR(Tensor::CopyOf(std::array{1, 2}, {3}), "3 elements, not 2");
}

}  // namespace
}  // namespace tensorwire::testing
