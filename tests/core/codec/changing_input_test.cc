// Elements that change between measuring and writing, as they do when another
// thread updates an array.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/codec/message_plan.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// Plans `view`, calls `change`, and writes in each of the ways that a plan can.
void ExpectAbortedAfter(const TensorView& view, Encoding encoding,
                        const std::function<void()>& change) {
  internal::MessagePlan plan;
  Must(plan.AddTensor(view, {encoding}));
  change();
  const std::string guard(1 << 16, '#');
  std::string out = std::string(plan.size(), '\0') + guard;
  EXPECT_ERROR(plan.WriteTo(out), kAborted, "changed");
  EXPECT_TRUE(out.ends_with(guard));
  EXPECT_ERROR(plan.ToBytes(), kAborted, "changed");
  if (view.dtype() != DType::kBool) {  // Segments would only borrow those.
    EXPECT_ERROR(plan.ToSegments(), kAborted, "changed");
  }
}

TEST(ChangingInputTest, VarintsThatGrowOrShrinkAreAnError) {
  for (const Encoding encoding : {Encoding::kFields, Encoding::kSmallest}) {
    for (const int64_t later : {int64_t{-1}, int64_t{1} << 20, int64_t{0}}) {
      for (const int64_t step : {1, 2}) {
        std::vector<int64_t> numbers(5000, 200);
        numbers[4998] = 201;  // Or kSmallest would write only one.
        const TensorView all = Must(TensorView::Of(numbers, {5000}));
        ExpectAbortedAfter(Must(all.Slice(0, 0, 5000, step)), encoding,
                           [&] { std::ranges::fill(numbers, later); });
      }
    }
  }
}

TEST(ChangingInputTest, StringsThatGrowOrShrinkAreAnError) {
  const std::string longer(300, 'x');
  for (const Encoding encoding : {Encoding::kFields, Encoding::kContent}) {
    for (const std::string_view later : {std::string_view(longer), {}}) {
      std::vector<std::string_view> words(100, "word");
      ExpectAbortedAfter(Must(TensorView::Of(words, {100})), encoding,
                         [&] { std::ranges::fill(words, later); });
    }
  }
}

TEST(ChangingInputTest, AStringThatNoLongerFitsIsNotLeftOut) {
  // Without the middle string, the other two fill the payload exactly.
  const std::string longer(300, 'x');
  std::vector<std::string_view> words = {"a", "b", "c"};
  ExpectAbortedAfter(Must(TensorView::Of(words, {3})), Encoding::kFields, [&] {
    words[1] = longer;
    words[2] = "cccc";
  });
}

TEST(ChangingInputTest, ABoolThatBecomesInvalidIsAnError) {
  std::vector<uint8_t> bytes(100, 1);
  const TensorView bools =
      Must(Must(TensorView::Of(bytes, {100})).Reinterpret(DType::kBool));
  ExpectAbortedAfter(bools, Encoding::kContent, [&] { bytes[50] = 2; });
}

TEST(ChangingInputTest, NewValuesOfTheSameSizeGiveAWellFormedMessage) {
  std::vector<int32_t> numbers = {1, 300, 2};
  const TensorView view = Must(TensorView::Of(numbers, {3}));
  internal::MessagePlan plan;
  Must(plan.AddTensor(view, {Encoding::kFields}));
  std::swap(numbers[0], numbers[1]);
  EXPECT_THAT(plan.ToBytes(), TensorEq(Literal({3}, {300, 1, 2})));
}

}  // namespace
}  // namespace tensorwire::testing
