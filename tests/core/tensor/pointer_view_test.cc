#include <array>
#include <cstdint>
#include <limits>

#include "tensorwire/view.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

constexpr std::array<float, 12> kTwelve = {0, 1, 2, 3, 4,  5,
                                           6, 7, 8, 9, 10, 11};

TEST(PointerViewTest, StridesOfATypedPointerCountElements) {
  // The lower right 2 x 2 block of a column-major 3 x 4 matrix.
  EXPECT_THAT(TensorView::Of(&kTwelve[7], {2, 2}, {1, 3}),
              TensorEq(Literal<float>({2, 2}, {7, 10, 8, 11})));
}

TEST(PointerViewTest, StridesOfAnUntypedPointerCountBytesAndMayBeNegative) {
  EXPECT_THAT(
      TensorView::FromPointer(&kTwelve[8], DType::kFloat32, {3, 2}, {-16, 4}),
      TensorEq(Literal<float>({3, 2}, {8, 9, 4, 5, 0, 1})));
}

TEST(PointerViewTest, AMutableViewWritesThroughThePointer) {
  std::array<int32_t, 4> memory = {};
  Must(DecodeInto(Must(Encode(Literal({2}, {7, 9}))),
                  Must(MutableTensorView::Of(memory.data(), {2}, {2}))));
  EXPECT_THAT(memory, ElementsAre(7, 0, 9, 0));
}

TEST(PointerViewTest, RefusesWhatCannotBeMemory) {
  const float* const null = nullptr;
  EXPECT_ERROR(TensorView::Of(null, {2}, {1}), kInvalidArgument, "is null");
  EXPECT_OK(TensorView::Of(null, {0}, {1}));
  EXPECT_ERROR(TensorView::Of(kTwelve.data(), {3, 4}, {1}), kInvalidArgument,
               "needs 2 strides");
  EXPECT_ERROR(TensorView::Of(kTwelve.data(), {3},
                              {std::numeric_limits<int64_t>::max() / 4}),
               kInvalidArgument, "overflow");
}

}  // namespace
}  // namespace tensorwire::testing
