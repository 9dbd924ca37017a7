#include "tensorwire/rest.h"

#include "io/documents.h"
#include "io/rest/body.h"
#include "tensorwire/testing/message_matchers.h"
#include "tensorwire/v1/example.pb.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

absl::StatusOr<NamedTensors> InputsOfBody(const std::string& model,
                                          std::string_view json) {
  TW_ASSIGN_OR_RETURN(RestRequest body,
                      ReadRestRequest(json, LoadSignatures(model)));
  return std::move(body.request.inputs);
}

TEST(RestTest, ReadsEachFormOfOneInput) {
  for (const char* json :
       {R"({"instances": [[0, 1, 2], [3, 4.0, 5e0]]})",
        R"({"instances": [{"x": [0, 1, 2]}, {"x": [3, 4, 5]}], "id": [{}]})",
        "\xEF\xBB\xBF{\"inputs\":\r\n[[0, 1, 2], [3, 4, 5]]}",
        R"({"inputs": {"x": [[0, 1, 2], [3, 4, 5]], "gain": 1, "id": 7}})"}) {
    EXPECT_THAT(Must(InputsOfBody("with_default", json)).at("x"),
                TensorEq(Counting(DType::kFloat32)))
        << json;
  }
}

TEST(RestTest, TheSignatureMayBeNamedLast) {
  Signatures signatures = LoadSignatures("with_default");
  signatures["half"].inputs = {{"x", TensorSpec{DType::kFloat16}, {"x"}}};
  const RestRequest body = Must(ReadRestRequest(
      R"({"inputs": [0.5], "signature_name": "half"})", signatures));
  EXPECT_THAT(body.request.inputs.at("x"),
              TensorEq(Literal<float>({1}, {0.5}, DType::kFloat16)));
  EXPECT_EQ(body.form, RestForm::kColumns);
  EXPECT_ERROR(
      ReadRestRequest(R"({"inputs": [[1, 2, 3]], "signature_name": "no"})",
                      signatures),
      kNotFound, "'no'");
}

TEST(RestTest, ARaggedInputComesAsRowsOrAsItsKeys) {
  for (
      const char* json :
      {R"({"instances": [{"image": [], "words": ["a", {"b64": "Yg=="}]}, {"words": [], "image": []}]})",
       R"({"inputs": {"image": [], "words": [["a", "b"], []]}})",
       R"({"inputs": {"image": [], "words": ["a", "b"], "words_1": [0, 2, 2]}})"}) {
    const NamedTensors inputs = Must(InputsOfBody("image_and_text", json));
    EXPECT_THAT(inputs.at("words"), TensorEq(Literal({2}, {"a", "b"})));
    EXPECT_THAT(inputs.at("words_1"), TensorEq(Int64s({0, 2, 2})));
  }
}

TEST(RestTest, ErrorsNameTheInputTheRowAndTheValue) {
  for (const auto& [json, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {R"({"instances": [[1, 2, 3], [4, "x", 6]]})",
            "input 'x': element [1, 1]: float32 cannot hold 'x'"},
           {R"({"instances": [[1, 2, 3], [4]]})",
            "input 'x': the list at [1] has length 1"},
           {R"({"instances": [{"x": [1, 2, 3]}, {}]})",
            "input 'x' is missing in row 1"},
           {R"({"inputs": {"x": [[1, 2, 3]], "x": []}})", "twice"},
           {R"({"inputs": {"x": [[1, 2, 3]], "gian": 2}})",
            "unknown input 'gian'"},
           {R"({"inputs": [[1, 2]]})", "must be float32[?, 3]"},
           {R"({"inputs": [[1, 2, 3]], "instances": []})", "both"},
           {R"({"instances": []})", "empty"},
           {R"({"instances": [[1, 2, 3])", "not valid JSON"},
           {"[]", "object"}}) {
    EXPECT_ERROR(InputsOfBody("with_default", json), kInvalidArgument, cause);
  }
}

TEST(RestTest, RequestsComeBackAsTheyWere) {
  const Signature signature = DefaultSignature("structured");
  Generator random(4);
  for (int trial = 0; trial < 20; ++trial) {
    const PredictRequest request = {
        {}, Must(BindInputs(signature, random.NextInputs(signature)))};
    const PredictRequest back = {
        {},
        Must(InputsOfBody("structured",
                          Must(ToRestJson(request, RestForm::kColumns))))};
    ASSERT_THAT(back, RequestEq(request));
  }
}

TEST(RestTest, RepliesAreAsServingWritesThem) {
  const Tensor y = Literal<float>({1, 3}, {1, NAN, -INFINITY});
  const std::string rows =
      Must(ToRestJson(PredictResponse{{}, {{"y", y}}}, RestForm::kRows));
  EXPECT_EQ(rows, R"({"predictions": [[1.0, NaN, -Infinity]]})");
  EXPECT_THAT(
      Must(ReadRestReply(rows, DefaultSignature("with_default"))).at("y"),
      TensorEq(y));
  const PredictResponse two = {
      {}, {{"a_bytes", Literal({1}, {"b"})}, {"n", Int64s({1, 2})}}};
  const std::string columns = Must(ToRestJson(two, RestForm::kColumns));
  EXPECT_EQ(columns,
            R"({"outputs": {"a_bytes": [{"b64": "Yg=="}], "n": [1, 2]}})");
  EXPECT_THAT(ValueIn(columns, {.name = "n"}), TensorEq(Int64s({1, 2})));
  EXPECT_ERROR(ToRestJson(two, RestForm::kRows), kInvalidArgument, "columns");
  const absl::Status error = absl::NotFoundError("no \"m\"");
  EXPECT_ERROR(ReadRestReply(ToRestJson(error), {}), kUnknown, "no \"m\"");
  EXPECT_EQ(HttpStatusOf(error), 404);
  EXPECT_ERROR(
      ReadRestReply(R"({"error": {"code": 403, "message": "no key"}})", {}),
      kUnknown, "says: no key");
  EXPECT_EQ(HttpStatusOf(ReadRestReply(rows, {}, {.max_depth = 1}).status()),
            413);
}

TEST(RestTest, AReplyMayHaveRawBytesInItsStrings) {
  const std::string reply =
      "{\"predictions\": [\"\xff\\u0000\\\"\xd8\\\\\", \"\xc3\xa9\\u00e9\"]}";
  const std::string_view raw("\xff\0\"\xd8\\", 5);
  const Tensor expected =
      Literal<std::string_view>({2}, {raw, "\xc3\xa9\xc3\xa9"});
  const Signature signature = Must(FromProto(FromText<v1::SignatureDef>(
      "outputs { key: 'y' value { name: 'y:0' dtype: DT_STRING "
      "tensor_shape { dim { size: -1 } } } }")));
  EXPECT_THAT(Must(ReadRestReply(reply, signature)).at("y"),
              TensorEq(expected));
  EXPECT_THAT(ValueIn(reply), TensorEq(expected));
}

TEST(RestTest, LabelsAndErrorsMayHaveRawBytes) {
  EXPECT_THAT(Must(ReadRestReply("{\"results\": [[[\"\xff\", 1.0]]]}", {}))
                  .at("classes"),
              TensorEq(Literal({1, 1}, {"\xff"})));
  EXPECT_ERROR(ReadRestReply("{\"error\": \"no key \xff\"}", {}), kUnknown,
               "says: no key");
}

TEST(RestTest, RawBytesDoNotExcuseMalformedJson) {
  for (const char* reply :
       {"{\"results\": [[[\"\xff\\x\", 1.0]]]}", "{\"results\": [[[\"\xff\\",
        "{\"\xff\": 1, \"results\": [1.0]}", "{\"results\": [\xff]}"})
    EXPECT_ERROR(ReadRestReply(reply, {}), kInvalidArgument, "not valid JSON");
}

TEST(RestTest, AFaultInASavedRequestNamesAnInput) {
  EXPECT_ERROR(internal::ReadUntypedRest(R"({"instances": [{"a": null}]})", {}),
               kInvalidArgument, "input 'a'");
}

TEST(RestTest, AnEmptyListIsAFeatureOfNoKindAndTakesTheDefault) {
  const Signatures signatures = LoadSignatures("classifier");
  const std::string body = R"({"examples": [{"box": [1.0, 2.0], "label": []}, )"
                           R"({"box": [1.0, 2.0], "label": 3}]})";
  const ExampleRequest request = Must(ReadRestExamples(body, signatures));
  const std::string first(
      Must(request.input.examples.view().At<std::string_view>({0})));
  v1::Example example;
  ASSERT_TRUE(example.ParseFromString(first));
  EXPECT_EQ(example.features().feature().at("label").kind_case(),
            v1::Feature::KIND_NOT_SET);
  EXPECT_OK(CheckExamples(signatures, request));
  EXPECT_EQ(Must(ToRestJson(request)), body);
}

TEST(RestTest, ClassifyAndRegress) {
  const Signatures signatures = LoadSignatures("classifier");
  const ExampleRequest request = Must(ReadRestExamples(
      R"({"examples": [{"box": [1, 2]}], "context": {"label": 3}})",
      signatures));
  EXPECT_OK(CheckExamples(signatures, request));
  EXPECT_EQ(Must(ToRestJson(request)),
            R"({"context": {"label": 3}, "examples": [{"box": [1.0, 2.0]}]})");
  EXPECT_ERROR(
      ReadRestExamples(R"({"examples": [{}, {"label": 0.5}]})", signatures),
      kInvalidArgument, "Example 1: feature 'label'");

  const NamedTensors classes = {{"classes", Literal({1, 2}, {"a", "b"})},
                                {"scores", Literal<float>({1, 2}, {0.25, 1})}};
  const std::string reply = ToRestJson(Must(ToClassificationResult(classes)));
  EXPECT_EQ(reply, R"({"results": [[["a", 0.25], ["b", 1.0]]]})");
  EXPECT_THAT((PredictResponse{{}, Must(ReadRestReply(reply, {}))}),
              ResponseEq(PredictResponse{{}, classes}));
  const Tensor values = Literal<float>({2}, {0.5, 2});
  EXPECT_THAT(
      Must(ReadRestReply(
               ToRestJson(Must(ToRegressionResult({{"outputs", values}}))), {}))
          .at("outputs"),
      TensorEq(values));
}

}  // namespace
}  // namespace tensorwire::testing
