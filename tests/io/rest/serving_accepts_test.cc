#include "tensorwire/rest.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// Our own reader must take the body.
absl::Status ServingOnInputs(const Signatures& signatures,
                             std::string_view json) {
  Must(ReadRestRequest(json, signatures));
  return CheckServingAccepts(json, signatures);
}

absl::Status ServingOnExample(const std::string& example) {
  const std::string json =
      R"({"examples": [{"box": [1.0, 2.0]}, )" + example + "]}";
  Must(ReadRestExamples(json, LoadSignatures("classifier")));
  return CheckServingAccepts(json, LoadSignatures("classifier"));
}

Signatures WithOneInput(const std::string& dtype,
                        const std::string& shape = "unknown_rank: true") {
  return {{"serving_default",
           Must(FromProto(FromText<v1::SignatureDef>(
               "inputs { key: 'x' value { name: 'x:0' dtype: " + dtype +
               " tensor_shape { " + shape + " } } }")))}};
}

TEST(ServingAcceptsTest, TakesPlainBodies) {
  EXPECT_OK(ServingOnInputs(
      LoadSignatures("with_default"),
      R"({"inputs": {"x": [[1, NaN, 3.5]], "gain": 1, "id": 7}})"));
  EXPECT_OK(
      ServingOnInputs(WithOneInput("DT_INT32"), R"({"instances": [1, -0]})"));
  EXPECT_OK(ServingOnInputs(WithOneInput("DT_STRING"),
                            R"({"instances": [{"b64": "Yg=="}, "a"]})"));
  EXPECT_OK(ServingOnExample(
      R"({"label": true, "words": ["a", {"b64": "Yg=="}], "ids": []})"));
}

TEST(ServingAcceptsTest, LosesTheDimsAfterAnEmptyList) {
  EXPECT_ERROR(ServingOnInputs(LoadSignatures("with_default"),
                               R"({"inputs": {"x": [], "gain": 1}})"),
               kInvalidArgument, "input 'x'");
}

TEST(ServingAcceptsTest, TakesAnEmptyLastDim) {
  const Signatures matrix =
      WithOneInput("DT_INT32", "dim {size: -1} dim {size: -1}");
  EXPECT_OK(ServingOnInputs(matrix, R"({"inputs": [[], []]})"));
  EXPECT_OK(ServingOnInputs(matrix, R"({"instances": [[], []]})"));
}

TEST(ServingAcceptsTest, NeedsAnInputThatHasADefault) {
  EXPECT_ERROR(ServingOnInputs(LoadSignatures("with_default"),
                               R"({"instances": [{"x": [1, 2, 3]}]})"),
               kInvalidArgument, "input 'gain'");
}

TEST(ServingAcceptsTest, NeedsTheRowSplitsOfARaggedInput) {
  EXPECT_ERROR(
      ServingOnInputs(LoadSignatures("image_and_text"),
                      R"({"inputs": {"image": [], "words": [["a"], []]}})"),
      kInvalidArgument, "input 'words_1'");
}

TEST(ServingAcceptsTest, RefusesElementsThatOnlyWeConvert) {
  for (const auto& [dtype, value, cause] :
       std::vector<std::array<std::string, 3>>{
           {"DT_INT64", "2.0", "decimal point"},
           {"DT_FLOAT", "\"NaN\"", "quotes"},
           {"DT_HALF", "0.5", "dtype"},
           {"DT_UINT16", "1", "dtype"}}) {
    EXPECT_ERROR(
        ServingOnInputs(WithOneInput(dtype), R"({"inputs": [)" + value + "]}"),
        kInvalidArgument, cause);
  }
}

TEST(ServingAcceptsTest, RefusesRowsWithAndWithoutNames) {
  EXPECT_ERROR(ServingOnInputs(WithOneInput("DT_INT32"),
                               R"({"instances": [1, {"x": 2}]})"),
               kInvalidArgument, "names");
}

TEST(ServingAcceptsTest, RefusesAnIntegerOrNullForAFloatFeature) {
  EXPECT_ERROR(ServingOnExample(R"({"box": [1, 2]})"), kInvalidArgument,
               "feature 'box'");
  EXPECT_ERROR(ServingOnExample(R"({"other": [1, 2.5]})"), kInvalidArgument,
               "feature 'other'");
  EXPECT_ERROR(ServingOnExample(R"({"label": null})"), kInvalidArgument,
               "null");
}

TEST(ServingAcceptsTest, RefusesTheKindsThatJsonLinesSpellOut) {
  for (const char* example :
       {R"({"ids": {}})", R"({"ids": {"int64_list": []}})"})
    EXPECT_ERROR(ServingOnExample(example), kInvalidArgument, "any object");
}

}  // namespace
}  // namespace tensorwire::testing
