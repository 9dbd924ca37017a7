#include "tensorwire/dlpack.h"

#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

template <typename Managed>
void ExpectDLPackRoundTrip(const DLPackOptions& options) {
  const Tensor owner = Counting(DType::kBFloat16);
  const TensorView view = Must(Must(owner.view().Permute({1, 0})).Reverse(0));
  Managed* const exported =
      Must(ToDLPack<Managed>(Tensor(view, owner.owner()), options));
  EXPECT_THAT(std::span(exported->dl_tensor.strides, 2), ElementsAre(-1, 3));
  EXPECT_EQ(exported->dl_tensor.dtype.code, kDLBfloat);
  {
    const Tensor imported = Must(FromDLPack(exported));
    EXPECT_EQ(imported.view().data(), view.data());
    EXPECT_THAT(imported, TensorEq(view));
    EXPECT_EQ(owner.owner().use_count(), 2);
  }
  EXPECT_EQ(owner.owner().use_count(), 1);
}

TEST(DLPackTest, SharesMemoryAndReleasesItOnce) {
  ExpectDLPackRoundTrip<DLManagedTensor>({.consumer_only_reads = true});
#ifdef DLPACK_FLAG_BITMASK_READ_ONLY
  ExpectDLPackRoundTrip<DLManagedTensorVersioned>({});
#endif
}

TEST(DLPackTest, ReadsCompactTensorsAndRefusesWhatItCannotHold) {
  std::array<int32_t, 7> values = {9, 0, 1, 2, 3, 4, 5};
  std::array<int64_t, 2> dims = {2, 3};
  DLTensor tensor = {values.data(), {kDLCPU, 0}, 2, {kDLInt, 32, 1},
                     dims.data(),   nullptr,     4};
  EXPECT_THAT(ViewOfDLPack(tensor), TensorEq(Counting(DType::kInt32)));
  tensor.dtype.lanes = 4;
  EXPECT_ERROR(ViewOfDLPack(tensor), kInvalidArgument, "4 lanes");
  tensor.device.device_type = kDLCUDA;
  EXPECT_ERROR(ViewOfDLPack(tensor), kInvalidArgument, "not on the CPU");
  EXPECT_ERROR(ToDLPack(Literal<std::string_view>({}, {""})), kInvalidArgument,
               "no string");
}

TEST(DLPackTest, CopiesStridesThatAreNoWholeElements) {
  const std::array<int32_t, 3> values = {1, 2, 3};
  const auto odd = Must(TensorView::FromBytes(std::as_bytes(std::span(values)),
                                              DType::kInt32, {2}, {5}));
  EXPECT_THAT(FromDLPack(Must(ToDLPack(Tensor::Borrow(odd),
                                       {.consumer_only_reads = true}))),
              TensorEq(odd));
}

TEST(DLPackTest, AConsumerThatWritesDoesNotChangeTheTensor) {
  const Tensor tensor = Counting(DType::kInt32);
  DLManagedTensor* const exported = Must(ToDLPack(tensor));
  *static_cast<int32_t*>(exported->dl_tensor.data) = 99;
  exported->deleter(exported);
  EXPECT_THAT(tensor, TensorEq(Counting(DType::kInt32)));
}

TEST(DLPackTest, ABufferIsHandedOverWithoutACopy) {
  Buffer buffer = Must(Buffer::Zeros(DType::kFloat32, {4}));
  const void* const memory = buffer.view().data();
  DLManagedTensor* const exported = Must(ToDLPack(std::move(buffer)));
  EXPECT_EQ(exported->dl_tensor.data, memory);
  exported->deleter(exported);
}

#ifdef DLPACK_FLAG_BITMASK_READ_ONLY
TEST(DLPackTest, SharedMemoryIsFlaggedReadOnly) {
  auto* const exported =
      Must(ToDLPack<DLManagedTensorVersioned>(Counting(DType::kInt32)));
  EXPECT_EQ(exported->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
  exported->deleter(exported);
}
#endif

TEST(DLPackTest, TakesAllMemoryThatTheCpuCanRead) {
  int32_t value = 7;
  for (const DLDeviceType device : {kDLCUDAHost, kDLROCMHost, kDLCUDAManaged}) {
    EXPECT_THAT(
        ViewOfDLPack(
            {&value, {device, 0}, 0, {kDLInt, 32, 1}, nullptr, nullptr, 0}),
        TensorEq(Literal({}, {7})));
  }
}

TEST(DLPackTest, CopiesWhatIsTooLooselyAlignedForTensorFlow) {
  const Tensor whole = Counting(DType::kInt32);
  const Tensor row(Must(whole.view().Slice(0, 1, 2)), whole.owner());
  const Tensor copied =
      Must(FromDLPack(Must(ToDLPack(row, {.consumer_only_reads = true}))));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(copied.view().data()) % 64, 0U);
  EXPECT_THAT(copied, TensorEq(row));
  const Tensor shared = Must(FromDLPack(
      Must(ToDLPack(row, {.alignment = 1, .consumer_only_reads = true}))));
  EXPECT_EQ(shared.view().data(), row.view().data());
}

}  // namespace
}  // namespace tensorwire::testing
