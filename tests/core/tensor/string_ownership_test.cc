// Strings that are written to a view must outlive their source.

#include <string>
#include <string_view>
#include <vector>

#include "tensorwire/cast.h"
#include "tensorwire/copy.h"
#include "tensorwire/wire.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

Tensor LongWords() {
  return Must(Tensor::CopyOf(
      std::vector{std::string(40, 'a'), std::string("b"), std::string(50, 'c')},
      {3}));
}

TEST(StringOwnershipTest, DecodedStringsOutliveTheirMessage) {
  Buffer plain = Must(Buffer::Zeros(DType::kString, {3}));
  Buffer cast = Must(Buffer::Zeros(DType::kString, {3}));
  std::string message = Must(Encode(LongWords()));
  Must(DecodeInto(message, plain.view()));
  Must(DecodeAsInto(message, cast.view()));
  std::ranges::fill(message, '?');
  EXPECT_THAT(plain, TensorEq(LongWords()));
  EXPECT_THAT(cast, TensorEq(LongWords()));
}

TEST(StringOwnershipTest, CopiedStringsOutliveTheirSource) {
  std::string word(40, 'a');
  const std::vector<std::string_view> source = {word};
  const TensorView words = Must(TensorView::Of(source, {1}));
  Buffer buffer = Must(Buffer::Zeros(DType::kString, {3}));
  Must(Copy(words, Must(buffer.view().Slice(0, 0, 1))));
  Must(CastInto(words, Must(buffer.view().Slice(0, 2, 3))));
  std::ranges::fill(word, '?');
  EXPECT_THAT(Must(buffer.view().As<std::string_view>()),
              ElementsAre(std::string(40, 'a'), "", std::string(40, 'a')));
}

TEST(StringOwnershipTest, ABufferCanBeCopiedOntoItself) {
  Buffer buffer = Must(Buffer::Zeros(DType::kString, {3}));
  Must(Copy(Must(LongWords().view().Reverse(0)), buffer.view()));
  Must(Copy(Must(buffer.view().Reverse(0)), buffer.view()));
  EXPECT_THAT(buffer, TensorEq(LongWords()));
}

TEST(StringOwnershipTest, AWriteToOneElementKeepsTheOthersOfAWholeCopy) {
  Buffer buffer = Must(Buffer::Zeros(DType::kString, {3}));
  Must(Copy(LongWords(), buffer.view()));
  Must(Copy(Must(buffer.view().Slice(0, 2, 3)),
            Must(buffer.view().Slice(0, 1, 2))));
  EXPECT_THAT(Must(buffer.view().As<std::string_view>()),
              ElementsAre(std::string(40, 'a'), std::string(50, 'c'),
                          std::string(50, 'c')));
}

TEST(StringOwnershipTest, AWholeCopyCanReadTheStringsThatItReplaces) {
  Buffer buffer = Must(Buffer::Zeros(DType::kString, {2}));
  Must(buffer.SetString(1, std::string(40, 'a')));
  Must(Copy(Must(Must(buffer.view().Slice(0, 1, 2)).Broadcast({2})),
            buffer.view()));
  EXPECT_THAT(Must(buffer.view().As<std::string_view>()),
              ElementsAre(std::string(40, 'a'), std::string(40, 'a')));
}

TEST(StringOwnershipTest, OtherMemoryTakesStringsOnlyAsAliases) {
  const Tensor words = LongWords();
  const std::string message = Must(Encode(words));
  std::vector<std::string_view> memory(3);
  const MutableTensorView out = Must(MutableTensorView::Of(memory, {3}));
  for (const absl::Status& status :
       {Copy(words, out), CastInto(words, out), DecodeInto(message, out),
        DecodeAsInto(message, out)}) {
    EXPECT_ERROR(status, kInvalidArgument, "cannot own the characters");
  }
  EXPECT_THAT(memory, ElementsAre("", "", ""));

  Must(Copy(words, out, Aliasing::kAlways));
  EXPECT_EQ(memory[0].data(), Must(words.As<std::string_view>())[0].data());
  const char* const in_message = message.data() + message.find("aaa");
  Must(DecodeInto(message, out, {.aliasing = Aliasing::kAlways}));
  EXPECT_EQ(memory[0].data(), in_message);
  memory[0] = "";
  Must(DecodeAsInto(message, out, {}, {.aliasing = Aliasing::kAlways}));
  EXPECT_EQ(memory[0].data(), in_message);
}

TEST(StringOwnershipTest, RepeatsOfALongStringCountAgainstTheFillLimit) {
  v1::TensorProto proto =
      FromText("dtype: DT_STRING tensor_shape { dim { size: 1000 } }");
  proto.add_string_val(std::string(1000, 'x'));
  Buffer buffer = Must(Buffer::Zeros(DType::kString, {1000}));
  EXPECT_THAT(DecodeInto(proto.SerializeAsString(), buffer.view(),
                         {.limits = {.max_fill_bytes = 100'000}}),
              IsOverLimit("max_fill_bytes"));
}

static_assert(
    std::is_same_v<decltype(MutableTensorView().As<std::string_view>()),
                   absl::StatusOr<std::span<const std::string_view>>>,
    "a temporary string must not be assignable to an element");

}  // namespace
}  // namespace tensorwire::testing
