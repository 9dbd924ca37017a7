#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/framework/tensor.pb.h"
#include "tensorflow/core/framework/tensor_description.pb.h"
#include "tensorwire/copy.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// This process holds TensorFlow's messages and ours side by side.

TEST(TensorFlowLinkTest, EveryDTypeGoesBothWaysInEveryEncoding) {
  Generator random(18);
  for (const DTypeInfo& info : AllDTypes()) {
    if (info.dtype == DType::kVariant || info.dtype == DType::kResource) {
      continue;
    }
    for (int trial = 0; trial < 40; ++trial) {
      const Tensor ours = random.Rearrange(random.NextTensor({info.dtype}));
      const EncodeOptions options = {static_cast<Encoding>(trial % 4),
                                     trial % 3 == 0 ? 64 : 1};
      tensorflow::TensorProto message;
      Must(ToProto(ours, &message, options));
      tensorflow::Tensor theirs;
      ASSERT_TRUE(theirs.FromProto(message)) << info.name;

      theirs.AsProtoTensorContent(&message);
      ASSERT_EQ(message.SerializeAsString(),
                Must(Encode(ours, {Encoding::kContent})))
          << info.name;
      ASSERT_THAT(FromProto(message), TensorEq(ours));
      theirs.AsProtoField(&message);
      ASSERT_EQ(message.SerializeAsString(),
                Must(Encode(ours, {Encoding::kFields})))
          << info.name;
      ASSERT_THAT(message, TensorEq(ours));
    }
  }
}

TEST(TensorFlowLinkTest, AViewBorrowsTheMemoryOfATensor) {
  tensorflow::Tensor theirs(tensorflow::DT_INT32, {2, 3});
  Must(Copy(Counting(DType::kInt32),
            Must(MutableTensorView::Of(
                std::span(theirs.flat<int32_t>().data(), 6), {2, 3}))));
  EXPECT_EQ(theirs.matrix<int32_t>()(1, 2), 5);
}

TEST(TensorFlowLinkTest, ResourcesAreFilledWithEmptyHandlesNotRepeated) {
  tensorflow::TensorProto message;
  Must(
      ParseMessage("dtype: DT_RESOURCE tensor_shape { dim { size: 3 } } "
                   "resource_handle_val { name: 'a' }",
                   MessageFormat::kText, &message));
  const Tensor ours = Must(FromProto(message));
  tensorflow::Tensor theirs;
  ASSERT_TRUE(theirs.FromProto(message));
  theirs.AsProtoTensorContent(&message);
  EXPECT_EQ(message.SerializeAsString(), Must(Encode(ours)));
}

TEST(TensorFlowLinkTest, DescriptionsRequestTheSameBytes) {
  for (const DType dtype : {DType::kFloat16, DType::kInt4, DType::kString}) {
    tensorflow::TensorDescription theirs;
    tensorflow::Tensor(static_cast<tensorflow::DataType>(dtype), {2, 3})
        .FillDescription(&theirs);
    const Buffer ours = Must(Buffer::Zeros(dtype, {2, 3}));
    EXPECT_EQ(Describe(ours.view()).allocation_description().requested_bytes(),
              theirs.allocation_description().requested_bytes());
  }
}

}  // namespace
}  // namespace tensorwire::testing
