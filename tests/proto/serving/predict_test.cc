#include "tensorwire/serving.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TEST(ServingTest, RequestsEqualTheGeneratedMessageInAnyPieces) {
  Generator random(11);
  for (int trial = 0; trial < 100; ++trial) {
    PredictRequest request = {{"m", "s", trial % 3}, {}, {"y"}};
    for (const char* name : {"a", "b", ""}) {
      request.inputs[name] = random.Rearrange(random.NextTensor());
    }
    const EncodeOptions options = {static_cast<Encoding>(trial % 4)};
    std::string bytes(Must(EncodedSize(request, options)), '\0');
    ASSERT_EQ(Must(EncodeTo(request, bytes, options)), bytes.size());
    v1::PredictRequest message;
    Must(ParseMessage(bytes, MessageFormat::kBinary, &message));
    ASSERT_EQ(Must(SerializeMessage(message, MessageFormat::kBinary)), bytes);
    ASSERT_THAT(message.inputs().at("b"), TensorEq(request.inputs["b"]));

    Segments pieces;
    for (size_t at = 0; at < bytes.size(); at += pieces.back().bytes.size()) {
      pieces.push_back(SharedBytes::FromString(
          bytes.substr(at, random.NextInteger(0, 3 + trial))));
    }
    const PredictRequest decoded =
        Must(DecodeRequest(pieces, {static_cast<Aliasing>(trial % 3)}));
    pieces.clear();
    ASSERT_EQ(decoded.model_spec, request.model_spec);
    ASSERT_EQ(Must(Encode(decoded, options)), bytes);
  }
}

TEST(ServingTest, ResponsesHaveTheirOwnFieldNumbers) {
  const PredictResponse response = {{.name = "m", .version_label = "v"},
                                    {{"y", Literal({}, {7})}}};
  const std::string bytes =
      Hex("0a0c 0a0179 1207 08031200 3a0107  1206 0a016d 220176");
  EXPECT_EQ(Must(Encode(response, {Encoding::kFields})), bytes);
  const PredictResponse decoded = Must(DecodeResponse(bytes));
  EXPECT_EQ(decoded.model_spec, response.model_spec);
  EXPECT_THAT(decoded.outputs.at("y"), TensorEq(Literal({}, {7})));
}

TEST(ServingTest, SegmentsShareThePayloadsAndAlignmentCountsFromTheStart) {
  const PredictRequest request = {
      {"model"},
      {{"a", Counting(DType::kUInt8)}, {"bb", Counting(DType::kFloat64)}}};
  const Segments segments =
      Must(EncodeSegments(request, {.payload_alignment = 64}));
  ASSERT_EQ(segments.size(), 4);
  EXPECT_EQ(segments[3].owner, request.inputs.at("bb").owner());
  EXPECT_EQ(segments[0].bytes.size() % 64, 0);
  EXPECT_EQ((segments[1].bytes.size() + segments[2].bytes.size()) % 64, 0);
  EXPECT_THAT(Must(DecodeRequest(segments)).inputs.at("bb"),
              TensorEq(Counting(DType::kFloat64)));
}

TEST(ServingTest, NamesTheTensorAtFaultAndSharesOneFillLimit) {
  const std::string filled =
      "value { dtype: DT_UINT8 tensor_shape { dim { size: 1000 } } }";
  const std::string two = Must(SerializeMessage(
      FromText<v1::PredictRequest>("inputs { key: 'a' " + filled +
                                   "} inputs { key: 'b' " + filled + "}"),
      MessageFormat::kBinary));
  EXPECT_ERROR(DecodeRequest(two, {.limits = {.max_fill_bytes = 1500}}),
               kResourceExhausted, "tensor 'b'");
  EXPECT_ERROR(DecodeRequest(two.substr(1)), kInvalidArgument, "malformed");
  const std::string wrapping = Hex("f5ffffffffffffffff01");
  EXPECT_ERROR(DecodeRequest(Segments{{"\x12", nullptr}, {wrapping, nullptr}}),
               kInvalidArgument, "malformed");
  // The two parts of this value only parse when they are joined.
  EXPECT_ERROR(DecodeRequest(Hex("1206 120108 120103")), kInvalidArgument,
               "truncated");
  EXPECT_THAT(Must(DecodeRequest(Hex("1208 12020803 12023807"))).inputs.at(""),
              TensorEq(Literal({}, {7})));
  EXPECT_ERROR(Encode(PredictRequest{{"\xFF"}}), kInvalidArgument, "UTF-8");
  EXPECT_ERROR(Encode(PredictRequest{{"m", "", 1, "label"}}), kInvalidArgument,
               "not both");
}

TEST(ServingTest, AProxyPassesOnTheFieldsThatItDoesNotModel) {
  const auto message = FromText<v1::PredictRequest>(
      "model_spec { name: 'm' } client_id: 'me' request_options { "
      "max_cache_length: 3 }");
  const std::string bytes = message.SerializeAsString() + Hex("a006 01");
  EXPECT_EQ(Must(Encode(Must(DecodeRequest(bytes)))), bytes);
  EXPECT_ERROR(Encode(PredictRequest{.other_fields = Hex("3205")}),
               kInvalidArgument, "other_fields");
}

TEST(ServingTest, ALogIsNeitherARequestNorAResponse) {
  const std::string log = FromText<v1::PredictionLog>(
                              "predict_log { request { inputs { key: 'x' value "
                              "{ dtype: DT_FLOAT } } } }")
                              .SerializeAsString();
  const auto is_a_log = Suggests(Remedy::Kind::kSetType, {"PredictionLog"});
  EXPECT_THAT(DecodeRequest(log), is_a_log);
  EXPECT_THAT(DecodeResponse(log), is_a_log);
}

}  // namespace
}  // namespace tensorwire::testing
