#include <cmath>
#include <limits>

#include "absl/hash/hash.h"
#include "tensorwire/copy.h"
#include "test_helpers.h"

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
  EXPECT_ERROR(ParseDType("float"), kInvalidArgument,
               "expected one of float32");
}

TEST(DTypeTest, NumbersOfMetadataAreNoValues) {
  EXPECT_ERROR(DTypeFromNumber(0), kInvalidArgument, "DT_INVALID");
  EXPECT_ERROR(DTypeFromNumber(101), kInvalidArgument, "float32_ref");
  EXPECT_ERROR(DTypeFromNumber(257), kInvalidArgument,
               "unknown dtype number 257");
  EXPECT_EQ(ToString(static_cast<DType>(33)), "dtype(33)");
}

TEST(ShapeTest, MultipliesFromLeftToRight) {
  constexpr int64_t kHuge = int64_t{1} << 62;
  EXPECT_EQ(Must(Shape::Make({0, kHuge, kHuge})).num_elements(), 0);
  EXPECT_ERROR(Shape::Make({kHuge, 2, 0}), kInvalidArgument, "overflows");
  EXPECT_ERROR(Shape::Make({2, -1}), kInvalidArgument, "negative");
  EXPECT_OK(Shape::Make(std::vector<int64_t>(254, 1)));
  EXPECT_ERROR(Shape::Make(std::vector<int64_t>(255, 1)), kInvalidArgument,
               "254");
}

TEST(TensorSpecTest, MergesComparesHashesAndPrints) {
  const TensorSpec rows = {DType::kFloat32, {kUnknownDim, 3}, "x"};
  const TensorSpec merged =
      Must(rows.Merge({DType::kFloat32, {2, kUnknownDim}}));
  EXPECT_EQ(merged, (TensorSpec{DType::kFloat32, {2, 3}, "x"}));
  EXPECT_EQ(Must(TensorSpec{DType::kFloat32}.Merge(rows)), rows);
  EXPECT_ERROR(rows.Merge({DType::kFloat32, {3}}), kInvalidArgument,
               "float32[?, 3] and float32[3]");
  EXPECT_FALSE(rows.IsCompatibleWith({DType::kInt32, {2, 3}}));
  EXPECT_NE(absl::Hash<TensorSpec>()(rows), absl::Hash<TensorSpec>()(merged));
  EXPECT_EQ(ToString(PartialShape::UnknownRank()), "[...]");
  EXPECT_EQ(ToString(TensorSpec{DType::kBool}), "bool[...]");
  EXPECT_EQ(ToString(TensorSpec{DType::kBool, {}}), "bool[]");
  EXPECT_EQ(ToString(PartialShape(Shape())), "[]");
  EXPECT_ERROR(rows.shape.ToShape(), kInvalidArgument, "not fully known");
}

TEST(ViewTest, ChecksItsBounds) {
  const std::array<std::byte, 24> memory = {};
  EXPECT_ERROR(TensorView::FromBytes(memory, DType::kFloat32, {7}),
               kInvalidArgument,
               "24 bytes, but float32[7] needs 28 (7 elements, not 6)");
  EXPECT_OK(
      TensorView::FromBytes(memory, DType::kFloat32, {2, 3}, {-12, 4}, 12));
  EXPECT_ERROR(
      TensorView::FromBytes(memory, DType::kFloat32, {2, 3}, {-12, 4}, 8),
      kInvalidArgument, "outside");
  EXPECT_ERROR(TensorView::FromBytes(memory, DType::kFloat32, {2, 3}, {13, 4}),
               kInvalidArgument, "outside");
  EXPECT_ERROR(TensorView::FromBytes(memory, DType::kFloat32, {3}, {INT64_MAX}),
               kInvalidArgument, "outside");
  EXPECT_ERROR(TensorView::FromBytes(memory, DType::kFloat32, {3}, {4, 4}),
               kInvalidArgument, "strides");
  EXPECT_ERROR(TensorView::FromBytes(memory, DType::kInvalid, {3}),
               kInvalidArgument, "DT_INVALID");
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
  EXPECT_ERROR(Must(view.Permute({1, 0})).Reshape({6}), kInvalidArgument,
               "CopyOf");
  EXPECT_ERROR(view.Reshape({4}), kInvalidArgument, "counts differ");
  EXPECT_ERROR(view.Permute({0, 0}), kInvalidArgument, "permutation");
  EXPECT_ERROR(view.Slice(0, 1, 3), kInvalidArgument, "cannot take");
  EXPECT_ERROR(view.Reverse(2), kInvalidArgument, "no axis 2");
  EXPECT_ERROR(view.Broadcast({2, 6}), kInvalidArgument, "broadcast");
  EXPECT_ERROR(view.Reinterpret(DType::kInt64), kInvalidArgument,
               "reinterpret");
}

TEST(ViewTest, TypedAccessChecksDTypeLayoutAndAlignment) {
  Buffer buffer = Must(Buffer::Zeros(DType::kUInt8, {9}));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.view().data()) % 64, 0);
  Must(buffer.view().As<uint8_t>())[5] = 7;
  const TensorView odd = Must(
      TensorView::FromBytes({buffer.view().data() + 1, 8}, DType::kInt32, {2}));
  EXPECT_ERROR(odd.As<int32_t>(), kInvalidArgument, "aligned");
  EXPECT_ERROR(odd.As<float>(), kInvalidArgument,
               "cannot read int32[2] as float32");
  EXPECT_ERROR(Must(odd.Reverse(0)).As<int32_t>(), kInvalidArgument,
               "contiguous");
  EXPECT_EQ(Must(odd.At<int32_t>({1})), 7);
  EXPECT_ERROR(odd.At<int32_t>({2}), kInvalidArgument, "outside");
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
               kResourceExhausted, "out of memory");
}

TEST(TensorTest, CopiesOrdinaryContainers) {
  const Tensor words = Must(Tensor::CopyOf(
      std::vector<std::string>{"a", std::string(40, 'b')}, {2, 1}));
  EXPECT_EQ(Must(words.view().At<std::string_view>({1, 0})),
            std::string(40, 'b'));
  const Tensor mask =
      Must(Tensor::CopyOf(std::vector{true, false}, words.shape()));
  EXPECT_EQ(ToString(mask), "bool[2, 1] {true, false}");
  EXPECT_ERROR(Tensor::CopyOf(std::array{1, 2}, {3}), kInvalidArgument,
               "3 elements, not 2");
}

}  // namespace
}  // namespace tensorwire::testing
