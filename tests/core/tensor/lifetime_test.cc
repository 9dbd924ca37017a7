// Spellings that would dangle. The sanitizer build is what would notice.

#include "tensorwire/serving.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TEST(LifetimeTest, AnAliasOfATemporaryTakesItOver) {
  const Tensor counting = Counting(DType::kInt64);
  const DecodeOptions alias = {Aliasing::kAlways};
  const auto message = [&] {
    v1::TensorProto proto;
    Must(ToProto(counting, &proto));
    return proto;
  };
  for (const Tensor& kept :
       {Must(Decode(Must(Encode(counting)), alias)),
        Must(FromProto(message(), alias)),
        Must(DecodeRequest(Must(Encode(PredictRequest{{}, {{"x", counting}}})),
                           alias))
            .inputs.at("x"),
        Must(DecodeResponse(
                 Must(Encode(PredictResponse{{}, {{"y", counting}}})), alias))
            .outputs.at("y")}) {
    EXPECT_NE(kept.owner(), nullptr);
    EXPECT_THAT(kept, TensorEq(counting));
  }
}

TEST(LifetimeTest, OnlyTheViewOfATemporaryKeepsItsMemory) {
  std::weak_ptr<const void> memory;
  const auto temporary = [&] {
    Tensor tensor = Counting(DType::kInt32);
    memory = tensor.owner();
    return tensor;
  };
  TensorView view = temporary().view();
  EXPECT_FALSE(memory.expired());
  view = temporary();
  EXPECT_THAT(view, TensorEq(Counting(DType::kInt32)));
  const Tensor row = Tensor::Borrow(Must(temporary().view().Slice(0, 1, 2)));
  EXPECT_THAT(row, TensorEq(Literal({1, 3}, {3, 4, 5})));
  EXPECT_EQ(row.owner(), memory.lock());
  {
    const Tensor named = temporary();
    view = named.view();
  }
  EXPECT_TRUE(memory.expired());
}

TEST(LifetimeTest, ABufferCopiesTheStringsThatItIsGiven) {
  Buffer buffer = Must(Buffer::Zeros(DType::kString, {2}));
  Must(buffer.SetString(1, std::string(40, 'x')));
  EXPECT_ERROR(buffer.SetString(2, ""), kOutOfRange, "no element 2");
  const std::vector<std::string> expected = {"", std::string(40, 'x')};
  EXPECT_THAT(std::move(buffer).Freeze(),
              TensorEq(Tensor::CopyOf(expected, {2})));
}

}  // namespace
}  // namespace tensorwire::testing
