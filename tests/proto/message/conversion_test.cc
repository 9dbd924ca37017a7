// ToProto and FromProto by the table of conversions. tests/interop does the
// same with classes that it generates from TensorFlow's schemas.

#include <memory>
#include <string>
#include <vector>

#include "google/protobuf/arena.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/dynamic_message.h"
#include "tensorwire/example.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/serving.h"
#include "tensorwire/testing/message_matchers.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

template <typename Native, typename Message>
concept GoesInto = requires(const Native& value, Message* message) {
  ToProto(value, message);
};
template <typename Message>
concept IsDescribedInto = requires(const TensorView& view, Message* message) {
  Describe(view, message);
};

static_assert(GoesInto<TensorSpec, v1::TensorInfo>);
static_assert(!GoesInto<TensorSpec, v1::SignatureDef>);
static_assert(!GoesInto<TensorSpec, v1::AllocationDescription>);
static_assert(!GoesInto<PredictRequest, v1::PredictResponse>);
static_assert(IsDescribedInto<v1::TensorDescription>);
static_assert(!IsDescribedInto<v1::TensorInfo>);

TEST(ConversionTest, ReplacesWhatTheMessageHeld) {
  auto info = FromText<v1::TensorInfo>("name: 'old:0' dtype: DT_INT8");
  Must(ToProto(GoldenRagged().spec(), &info));
  EXPECT_EQ(info.DebugString(),
            Must(ToTensorInfo(GoldenRagged().spec())).DebugString());
}

TEST(ConversionTest, AFailureLeavesTheMessageUnchanged) {
  auto spec = FromText<v1::TensorSpecProto>("name: 'old'");
  EXPECT_ERROR(ToProto(TensorSpec{DType::kInt8, {1}, "\xff"}, &spec),
               kInvalidArgument, "UTF-8");
  EXPECT_EQ(spec.name(), "old");
  auto request = FromText<v1::PredictRequest>("output_filter: 'old'");
  EXPECT_ERROR(ToProto({.inputs = {{"\xff", Int64s({1})}}}, &request),
               kInvalidArgument, "UTF-8");
  EXPECT_THAT(request.output_filter(), ElementsAre("old"));
}

TEST(ConversionTest, ARequestKeepsItsOtherFieldsAndAnyLayout) {
  Generator random(7);
  google::protobuf::Arena arena;
  auto* const message =
      static_cast<v1::PredictRequest*>(v1::PredictRequest().New(&arena));
  for (int trial = 0; trial < 60; ++trial) {
    const PredictRequest request = {
        {.name = "m", .version = 3},
        {{"a", random.Rearrange(random.NextTensor())},
         {"b", random.NextTensor()}},
        {"y"},
        Hex("32 02 6964")};
    Must(ToProto(request, message, {static_cast<Encoding>(trial % 4)}));
    EXPECT_EQ(message->client_id(), "id");
    ASSERT_THAT(*message, RequestEq(request));
    ASSERT_THAT(FromProto(*message), RequestEq(request));
  }
}

TEST(ConversionTest, ATensorMayPointIntoTheMessageThatItReplaces) {
  v1::PredictResponse message;
  Must(ToProto({.outputs = {{"y", Counting(DType::kInt8)}}}, &message));
  const Tensor alias = Must(
      FromProto(message.outputs().at("y"), {.aliasing = Aliasing::kAlways}));
  Must(ToProto({.outputs = {{"z", alias}}}, &message));
  EXPECT_THAT(
      message,
      ResponseEq(PredictResponse{.outputs = {{"z", Counting(DType::kInt8)}}}));
}

TEST(ConversionTest, TheTensorsOfARequestShareOneFillBudget) {
  const auto filled =
      FromText("dtype: DT_INT8 tensor_shape { dim { size: 600 } }");
  v1::PredictRequest message;
  (*message.mutable_inputs())["a"] = filled;
  EXPECT_OK(FromProto(message, {.limits = {.max_fill_bytes = 1000}}));
  (*message.mutable_inputs())["b"] = filled;
  EXPECT_THAT(FromProto(message, {.limits = {.max_fill_bytes = 1000}}),
              IsOverLimit("max_fill_bytes"));
}

TEST(ConversionTest, AFeatureIsAVectorAndAFeatureListIsRagged) {
  const NamedValues row = {
      {"id", Int64s({7})},
      {"none", Int64s({})},
      {"words", Literal({2}, {"a", "b"})},
      {"steps", Must(Composite::RaggedFromRows(
                    std::vector<std::vector<float>>{{1, 2}, {}}))}};
  v1::SequenceExample message;
  Must(ToProto(row, &message));
  const NamedValues back = Must(FromProto(message));
  ASSERT_EQ(back.size(), row.size());
  for (const auto& [name, value] : row) {
    EXPECT_THAT(back.at(name), TensorEq(value)) << name;
  }
  v1::Example example;
  EXPECT_ERROR(ToProto(row, &example), kInvalidArgument, "SequenceExample");
}

TEST(ConversionTest, AFeatureOfNoKindIsMissingNotEmpty) {
  EXPECT_THAT(Must(FromProto(FromText<v1::Example>(
                  "features { feature { key: 'a' value {} } }"))),
              ::testing::IsEmpty());
}

TEST(ConversionTest, ConvertMessageRefusesAnotherType) {
  v1::TensorInfo info;
  EXPECT_ERROR(ConvertMessage(v1::TensorSpecProto(), &info), kInvalidArgument,
               "another type");
}

TEST(ConversionTest, AMessageThatOnlySharesANameIsRefused) {
  for (const char* field : {"name: 'label' number: 1 type: TYPE_STRING",
                            "name: 'features' number: 1 type: TYPE_STRING",
                            "name: 'label' number: 9 type: TYPE_STRING"}) {
    google::protobuf::DescriptorPool pool;
    const auto* const file =
        pool.BuildFile(FromText<google::protobuf::FileDescriptorProto>(
            "name: 'a.proto' message_type { name: 'Example' field { " +
            std::string(field) + " label: LABEL_OPTIONAL } }"));
    ASSERT_NE(file, nullptr);
    google::protobuf::DynamicMessageFactory factory;
    v1::Example ours;
    EXPECT_ERROR(
        ConvertMessage(*factory.GetPrototype(file->message_type(0)), &ours),
        kInvalidArgument, "another type");
  }
}

}  // namespace
}  // namespace tensorwire::testing
