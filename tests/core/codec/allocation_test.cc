// A program of its own, because it replaces the global allocator.

#include <cstdlib>
#include <new>

#include "tensorwire/cast.h"
#include "tensorwire/oip.h"
#include "tensorwire/onnx.h"
#include "tensorwire/serving.h"
#include "tensorwire/wire.h"
#include "test_helpers.h"

namespace {
int64_t allocations = 0;
size_t allocated_bytes = 0;
}  // namespace

void* operator new(size_t size) {
  ++allocations;
  allocated_bytes += size;
  void* const memory = std::malloc(size + 1);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return operator new(size);
}
// Inlined, these look to GCC like free on the result of new.
[[gnu::noinline]] void operator delete(void* memory) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

namespace tensorwire::testing {
namespace {

TEST(AllocationTest, EncodingIntoABufferAllocatesNothingUpToRank8) {
  Generator random(5, {.max_rank = 8, .max_dim = 3});
  std::vector<char> out(1 << 20);
  for (int trial = 0; trial < 300; ++trial) {
    const Tensor values = random.NextTensor();
    const Tensor strided = random.Rearrange(values);
    Buffer decoded = Must(Buffer::Zeros(values.dtype(), values.shape().dims()));
    const int64_t before = allocations;
    const absl::StatusOr<size_t> size =
        EncodeTo(strided, out, {static_cast<Encoding>(trial % 4)});
    // Without aliasing, the buffer would allocate the characters of strings.
    const absl::Status status =
        DecodeInto({out.data(), size.value_or(0)}, decoded.view(),
                   {.aliasing = Aliasing::kAlways});
    ASSERT_EQ(allocations, before) << ToString(values.spec());
    ASSERT_TRUE(status.ok());
    ASSERT_THAT(decoded, TensorEq(values));
  }
  EXPECT_GT(allocations, 0);  // Or the counter itself is broken.
}

// A serialized copy would be a std::string. The memory of tensors is not
// counted.
TEST(AllocationTest, PayloadsAreNotSerializedToOrFromAGeneratedRequest) {
  constexpr size_t kPayload = 1 << 20;
  const Tensor rows =
      Must(Tensor::Adopt(std::vector<uint8_t>(kPayload), {1024, 1024}));
  const Tensor text =
      Must(Tensor::CopyOf(std::vector{std::string(kPayload, 'x')}, {}));
  for (const Tensor& tensor : {rows, Must(rows.Permute({1, 0})), text}) {
    v1::PredictRequest message;
    const size_t before = allocated_bytes;
    Must(ToProto({.inputs = {{"x", tensor}}}, &message));
    EXPECT_EQ((allocated_bytes - before) / kPayload, 1U);
    const PredictRequest back = Must(FromProto(message));
    EXPECT_EQ((allocated_bytes - before) / kPayload, 1U);
    EXPECT_THAT(back.inputs.at("x"), TensorEq(tensor));
  }
}

TEST(AllocationTest, CastingAllocatesNothing) {
  Buffer pixels = Must(Buffer::Zeros(DType::kUInt8, {100, 200, 3}));
  const TensorView planes = Must(pixels.view().Permute({2, 0, 1}));
  Buffer out = Must(Buffer::Zeros(DType::kFloat16, {3, 100, 200}));
  const CastOptions options = {.offset = {1, 2, 3}, .channel_axis = 0};
  std::vector<char> message(Must(EncodedSizeAs(planes, DType::kFloat32)));
  const int64_t before = allocations;
  Must(CastInto(planes, out.view(), options));
  Must(EncodeAsTo(planes, DType::kFloat32, message, options));
  Must(DecodeAsInto({message.data(), message.size()}, out.view()));
  const size_t size = Must(
      EncodeAsTo(planes, DType::kInt64, message, options, {Encoding::kFields}));
  Must(DecodeAsInto({message.data(), size}, out.view()));
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(Summarize(out.view()).max, "3");
}

TEST(AllocationTest, EncodingASmallRequestAllocatesNothing) {
  const PredictRequest request = {
      {"a_model_with_a_long_name", "serving_default", 7},
      {{"input_ids", Int64s({1, 2})}, {"attention_mask", Int64s({1, 1})}},
      {"logits"}};
  std::vector<char> out(1000);
  const int64_t before = allocations;
  const absl::StatusOr<size_t> size =
      EncodeTo(request, out, {.payload_alignment = 64});
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(Must(DecodeRequest({out.data(), Must(size)})).model_spec,
            request.model_spec);
}

TEST(AllocationTest, AnOnnxTensorGoesThroughBuffersWithoutAllocating) {
  const Tensor tensor = Counting(DType::kFloat32);
  Buffer decoded = Must(Buffer::Zeros(tensor.dtype(), tensor.shape().dims()));
  std::vector<char> out(1000);
  const int64_t before = allocations;
  const size_t size = Must(EncodeOnnxTo(tensor, out, {.name = "x"}));
  Must(DecodeOnnxInto({out.data(), size}, decoded.view()));
  EXPECT_EQ(allocations, before);
  EXPECT_THAT(decoded, TensorEq(tensor));
}

TEST(AllocationTest, EncodingASmallOipRequestAllocatesNothing) {
  const PredictRequest request = {
      {.name = "a_model_with_a_long_name", .version = 7},
      {{"image", Counting(DType::kFloat32)},
       {"threshold", Literal<float>({1}, {0.5})},
       {"top_k", Int64s({5})}},
      {"logits"}};
  std::vector<char> out(1000);
  const int64_t before = allocations;
  const size_t size = Must(EncodeOipTo(request, out));
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(std::string_view(out.data(), size), Must(EncodeOip(request)));
}

}  // namespace
}  // namespace tensorwire::testing
