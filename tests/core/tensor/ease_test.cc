#include <sstream>

#include "test_helpers.h"

struct UsersHalf {
  uint16_t bits;
};
template <>
inline constexpr tensorwire::DType tensorwire::kCustomDType<UsersHalf> =
    tensorwire::DType::kFloat16;

namespace tensorwire::testing {
namespace {

TEST(EaseTest, PartsOfATensorKeepItsMemory) {
  std::vector<int32_t> numbers = {0, 1, 2, 3, 4, 5};
  const int32_t* const data = numbers.data();
  const Tensor row =
      Must(Must(Must(Tensor::Adopt(std::move(numbers), {6})).Reshape({2, -1}))
               .Slice(-2, 1, 2));
  EXPECT_EQ(Must(row.As<int32_t>()).data(), data + 3);
  EXPECT_THAT(row.Permute({-1, 0}),
              TensorEq(Literal<int32_t>({3, 1}, {3, 4, 5})));
  EXPECT_THAT(row.view().Reverse(-1),
              TensorEq(Literal<int32_t>({1, 3}, {5, 4, 3})));
  EXPECT_ERROR(row.Reshape({2, -1}), kInvalidArgument, "[2, -1]");
  EXPECT_ERROR(row.Reshape({0, -1}), kInvalidArgument, "[0, -1]");
  EXPECT_ERROR(row.Slice(-3, 0, 0), kInvalidArgument, "-3");
  EXPECT_ERROR(row.Permute({1, -1}), kInvalidArgument, "permutation");
}

TEST(EaseTest, TakesTheUsersOwnHalfType) {
  const Tensor one = Must(Tensor::CopyOf(std::vector<UsersHalf>{{0x3C00}}, {}));
  std::ostringstream out;
  out << one << " " << one.dtype() << " " << one.shape();
  EXPECT_EQ(out.str(), "float16[] {1} float16 []");
  EXPECT_EQ(Must(one.As<UsersHalf>())[0].bits, 0x3C00);
}

TEST(EaseTest, DecodesSegmentsThatAreCutAnywhere) {
  const std::string bytes = Golden("tensors/float32.pb");
  for (size_t cut = 0; cut <= bytes.size(); ++cut) {
    const Segments pieces = {SharedBytes::FromString(bytes.substr(0, cut)),
                             SharedBytes::FromString(bytes.substr(cut))};
    ASSERT_THAT(Decode(pieces), TensorEq(Counting(DType::kFloat32)));
  }
}

}  // namespace
}  // namespace tensorwire::testing
