// Takes each native type through a class that was generated from TensorFlow's
// schemas, inside a message on an arena. It leaves the messages in TEST_TMPDIR,
// for TensorFlow to read.

#include <fstream>
#include <string>
#include <vector>

#include "envelope.pb.h"
#include "google/protobuf/arena.h"
#include "gtest/gtest.h"
#include "tensorwire/example.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/serving.h"
#include "tensorwire/testing/generators.h"
#include "tensorwire/testing/matchers.h"
#include "tensorwire/testing/message_matchers.h"
#include "tensorwire/testing/status_matchers.h"

namespace {

namespace tw = tensorwire;
using ::testing::HasSubstr;
using tw::testing::ExampleEq;
using tw::testing::Literal;
using tw::testing::ResponseEq;
using tw::testing::StatusIs;
using tw::testing::TensorEq;

class OwnClassesTest : public ::testing::Test {
 protected:
  static void Save(const std::string& name,
                   const google::protobuf::Message& message) {
    std::ofstream file(::testing::TempDir() + name, std::ios::binary);
    EXPECT_TRUE(message.SerializeToOstream(&file));
  }

  // Writes `value` to `message`, saves that, and reads it back.
  template <typename Native, typename Message>
  static auto RoundTrip(const std::string& name, const Native& value,
                        Message* message) {
    TW_EXPECT_OK(tw::ToProto(value, message));
    Save(name, *message);
    return tw::FromProto(*message).value();
  }

  tw::Signature MakeSignature() const {
    tw::v1::SignatureDef definition;
    TW_EXPECT_OK(tw::ToProto(dense_, &(*definition.mutable_inputs())["x"],
                             {.tensor_names = {"x:0"}}));
    TW_EXPECT_OK(tw::ToProto(ragged_, &(*definition.mutable_outputs())["y"],
                             {.tensor_names = {"values:0", "splits:0"}}));
    return tw::FromProto(definition).value();
  }

  google::protobuf::Arena arena_;
  user::Envelope& envelope_ =
      *static_cast<user::Envelope*>(user::Envelope().New(&arena_));

  const tw::TensorSpec dense_ = {tw::DType::kFloat16, {tw::kUnknownDim, 3}};
  const tw::TensorSpec named_ = {dense_.dtype, dense_.shape, "x:0"};
  const tw::TypeSpec ragged_ =
      tw::TypeSpec::Make(
          tw::RaggedSpec{tw::DType::kInt32, {2, tw::kUnknownDim}})
          .value();
  const tw::Tensor columns_ =
      Literal<float>({2, 3}, {1, 2, 3, 4, 5, 6}).Permute({1, 0}).value();
  const tw::NamedValues features_ = {{"id", Literal<int64_t>({1}, {-7})},
                                     {"words", Literal({2}, {"a", "cat"})}};
  const tw::ExampleInput input_ = {
      tw::Tensor::CopyOf(std::vector{tw::EncodeExample(features_).value()}, {1})
          .value()};
  const tw::PredictResponse classified_ = {
      {.name = "m"},
      {{"classes", Literal({1, 2}, {"no", "yes"})},
       {"scores", Literal<float>({1, 2}, {0.25, 0.75})}}};
  const tw::PredictResponse regressed_ = {
      {.name = "m"}, {{"outputs", Literal<float>({2}, {0.5, 2})}}};
};

TEST_F(OwnClassesTest, TensorShapeProto) {
  EXPECT_EQ(RoundTrip("shape", dense_.shape, envelope_.mutable_shape()),
            dense_.shape);
}

TEST_F(OwnClassesTest, TensorDescription) {
  TW_ASSERT_OK(tw::Describe(columns_, envelope_.mutable_description()));
  Save("description", envelope_.description());
  EXPECT_EQ(tw::FromProto(envelope_.description()).value(), columns_.spec());
  EXPECT_THAT(tw::ZerosLike(envelope_.description()),
              TensorEq(Literal<float>({3, 2}, {0, 0, 0, 0, 0, 0})));
}

TEST_F(OwnClassesTest, TensorSpecProto) {
  EXPECT_EQ(RoundTrip("tensor_spec", named_, envelope_.mutable_tensor_spec()),
            named_);
}

TEST_F(OwnClassesTest, TypeSpecProto) {
  EXPECT_EQ(RoundTrip("type_spec", ragged_, envelope_.mutable_type_spec()),
            ragged_);
}

TEST_F(OwnClassesTest, StructuredValue) {
  EXPECT_EQ(RoundTrip("structured_value", ragged_,
                      envelope_.mutable_structured_value()),
            tw::ValueSpec(ragged_));
}

TEST_F(OwnClassesTest, TensorInfo) {
  const tw::TypeSpec sparse =
      tw::TypeSpec::Make(tw::SparseSpec{tw::DType::kFloat32, {4, 5}}).value();
  tensorflow::TensorInfo* const info = envelope_.mutable_info();
  EXPECT_EQ(RoundTrip("dense_info", dense_, info), tw::ValueSpec(dense_));
  EXPECT_EQ(RoundTrip("sparse_info", sparse, info), tw::ValueSpec(sparse));
  EXPECT_EQ(RoundTrip("ragged_info", ragged_, info), tw::ValueSpec(ragged_));
}

TEST_F(OwnClassesTest, CompositeTensor) {
  EXPECT_EQ(RoundTrip("composite_tensor", ragged_,
                      envelope_.mutable_info()->mutable_composite_tensor()),
            ragged_);
}

TEST_F(OwnClassesTest, SignatureDef) {
  const tw::Signature back =
      RoundTrip("signature", MakeSignature(), envelope_.mutable_signature());
  EXPECT_EQ(back.inputs.at(0).spec, tw::ValueSpec(named_));
  EXPECT_EQ(back.outputs.at(0).spec, tw::ValueSpec(ragged_));
}

TEST_F(OwnClassesTest, ModelMetadata) {
  const tw::Signatures signatures = {{"f", MakeSignature()}};
  TW_ASSERT_OK(
      tw::ToProto(signatures, envelope_.mutable_metadata(), {.name = "m"}));
  EXPECT_EQ(tw::FromProto(envelope_.metadata().model_spec()).value().name, "m");
  EXPECT_EQ(tw::FromProto(envelope_.metadata()).value().at("f").inputs[0].spec,
            tw::ValueSpec(named_));
  EXPECT_EQ(RoundTrip("signatures", signatures, envelope_.mutable_signatures())
                .at("f")
                .outputs[0]
                .spec,
            tw::ValueSpec(ragged_));
}

TEST_F(OwnClassesTest, Example) {
  const tw::NamedValues back =
      RoundTrip("example", features_, envelope_.mutable_example());
  EXPECT_THAT(back.at("id"), TensorEq(features_.at("id")));
  EXPECT_THAT(back.at("words"), TensorEq(features_.at("words")));
  EXPECT_THAT(envelope_.example(), ExampleEq(tw::EncodeExample(features_)));
}

TEST_F(OwnClassesTest, SequenceExample) {
  const std::vector<std::vector<float>> steps = {{1, 2}, {}, {3}};
  tw::NamedValues row = features_;
  TW_ASSERT_OK_AND_ASSIGN(row["steps"], tw::Composite::RaggedFromRows(steps));
  EXPECT_THAT(
      RoundTrip("sequence_example", row, envelope_.mutable_sequence_example())
          .at("steps"),
      TensorEq(row.at("steps")));
}

TEST_F(OwnClassesTest, PredictRequest) {
  const tw::PredictRequest request = {
      {.name = "m", .version = 2},
      {{"x", columns_}, {"words", Literal({2}, {"a", "cat"})}},
      {"y"}};
  EXPECT_THAT(RoundTrip("predict_request", request,
                        envelope_.mutable_predict_request()),
              tw::testing::RequestEq(request));
  EXPECT_THAT(envelope_, tw::testing::SurvivesRoundTrip());
}

TEST_F(OwnClassesTest, PredictResponse) {
  EXPECT_THAT(RoundTrip("predict_response", classified_,
                        envelope_.mutable_predict_response()),
              ResponseEq(classified_));
}

TEST_F(OwnClassesTest, RequestsOfExamples) {
  const tw::ExampleRequest request = {{.name = "m"}, input_};
  for (const tw::ExampleRequest& back :
       {RoundTrip("classification_request", request,
                  envelope_.mutable_classification_request()),
        RoundTrip("regression_request", request,
                  envelope_.mutable_regression_request())}) {
    EXPECT_EQ(back.model_spec, request.model_spec);
    EXPECT_THAT(back.input.examples.view().At<std::string_view>({0}),
                ExampleEq(tw::EncodeExample(features_)));
  }
}

TEST_F(OwnClassesTest, ResponsesToExamples) {
  EXPECT_THAT(RoundTrip("classification_response", classified_,
                        envelope_.mutable_classification_response()),
              ResponseEq(classified_));
  EXPECT_THAT(RoundTrip("regression_response", regressed_,
                        envelope_.mutable_regression_response()),
              ResponseEq(regressed_));
}

TEST_F(OwnClassesTest, MultiInference) {
  const tw::MultiInferenceRequest request = {
      {{{.name = "m"}, "tensorflow/serving/regress"}}, input_};
  EXPECT_EQ(RoundTrip("multi_inference_request", request,
                      envelope_.mutable_multi_inference_request())
                .tasks.at(0)
                .method_name,
            "tensorflow/serving/regress");
  EXPECT_THAT(
      RoundTrip("multi_inference_response",
                std::vector{classified_, regressed_},
                envelope_.mutable_multi_inference_response()),
      ::testing::ElementsAre(ResponseEq(classified_), ResponseEq(regressed_)));
}

TEST_F(OwnClassesTest, AClassThatOnlySharesANameIsAnError) {
  user::TensorInfo unrelated;
  const auto refused =
      StatusIs(absl::StatusCode::kInvalidArgument, HasSubstr("another type"));
  EXPECT_THAT(tw::ToProto(dense_, &unrelated), refused);
  EXPECT_THAT(tw::FromProto(unrelated).status(), refused);
}

}  // namespace
