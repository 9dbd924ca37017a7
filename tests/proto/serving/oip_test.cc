#include "tensorwire/oip.h"

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

const std::map<std::string, DType>& OipNumberTypes() {
  using enum DType;
  static const auto* const types = new std::map<std::string, DType>{
      {"BF16", kBFloat16}, {"FP16", kFloat16},  {"FP32", kFloat32},
      {"FP64", kFloat64},  {"INT8", kInt8},     {"INT16", kInt16},
      {"INT32", kInt32},   {"INT64", kInt64},   {"UINT8", kUInt8},
      {"UINT16", kUInt16}, {"UINT32", kUInt32}, {"UINT64", kUInt64}};
  return *types;
}

// The request that Triton's client wrote to oip/request.pb.
PredictRequest TritonsRequest() {
  PredictRequest request = {
      .model_spec = {.name = "m", .version = 3},
      .output_filter = {"FP32"},
      .oip = {"r1",
              {{"count", -2}, {"flag", true}, {"ratio", 0.5}, {"text", "é"}}}};
  for (const auto& [name, dtype] : OipNumberTypes())
    request.inputs[name] = Counting(dtype);
  request.inputs["BOOL"] =
      Literal<bool>({2, 3}, {false, true, true, true, true, true});
  request.inputs["BYTES"] = Must(Tensor::CopyOf(
      std::vector<std::string>{"0", "1", "2", "3", "4", "5"}, {2, 3}));
  return request;
}

absl::StatusOr<PredictRequest> DecodeInferText(const std::string& text) {
  return DecodeOipRequest(
      FromText<v1::ModelInferRequest>(text).SerializeAsString());
}

// A request whose only input is 'x'.
absl::StatusOr<PredictRequest> DecodeInferInput(const std::string& fields,
                                                const std::string& rest = "") {
  return DecodeInferText("inputs { name: 'x' " + fields + " } " + rest);
}

TEST(OipTest, WritesTheBytesOfTritonsClient) {
  EXPECT_EQ(Must(EncodeOip(TritonsRequest())), Golden("oip/request.pb"));
}

TEST(OipTest, ReadsTheBytesOfTritonsClient) {
  const PredictRequest expected = TritonsRequest();
  const PredictRequest read = Must(DecodeOipRequest(Golden("oip/request.pb")));
  EXPECT_EQ(Must(Encode(read)), Must(Encode(expected)));
  EXPECT_EQ(read.oip, expected.oip);
}

TEST(OipTest, TypedContentsGoBothWays) {
  PredictRequest request = {{"m"}, TritonsRequest().inputs};
  EXPECT_ERROR(EncodeOip(request, OipContents::kTyped), kInvalidArgument,
               "input 'BF16': BF16 has raw contents only");
  request.inputs.erase("BF16");
  request.inputs.erase("FP16");
  const std::string golden = Golden("oip/typed_request.pb");
  EXPECT_EQ(Must(EncodeOip(request, OipContents::kTyped)), golden);
  EXPECT_EQ(Must(Encode(Must(DecodeOipRequest(golden)))),
            Must(Encode(request)));
}

TEST(OipTest, AResponseHasItsOwnFieldForRawContents) {
  const PredictRequest request = TritonsRequest();
  const PredictResponse response = {.model_spec = request.model_spec,
                                    .outputs = request.inputs,
                                    .oip = request.oip};
  const std::string golden = Golden("oip/response.pb");
  EXPECT_EQ(Must(EncodeOip(response)), golden);
  EXPECT_EQ(Must(Encode(Must(DecodeOipResponse(golden)))),
            Must(Encode(response)));
}

TEST(OipTest, AnyLayoutEqualsTheGeneratedMessageInAnyPieces) {
  using enum DType;
  const std::vector dtypes = {kBool,   kInt8,   kUInt16,  kInt32,  kUInt32,
                              kUInt64, kString, kFloat32, kFloat64};
  Generator random(29);
  for (int trial = 0; trial < 100; ++trial) {
    PredictRequest request = {{.name = "m"}, {}, {"y", ""}};
    for (const char* name : {"a", "b", ""}) {
      request.inputs[name] = random.Rearrange(random.NextTensor(
          {dtypes[random.NextInteger(0, std::ssize(dtypes) - 1)],
           PartialShape::UnknownRank()}));
    }
    request.oip = {.parameters = {{"", {}}},
                   .input_parameters = {{"b", {{"big", ~uint64_t{0}}}}},
                   .output_parameters = {{"y", {{"classification", trial}}}}};
    const auto contents = static_cast<OipContents>(trial % 2);
    std::string bytes(Must(EncodedOipSize(request, contents)), '\0');
    ASSERT_EQ(Must(EncodeOipTo(request, bytes, contents)), bytes.size());
    v1::ModelInferRequest message;
    Must(ParseMessage(bytes, MessageFormat::kBinary, &message));
    ASSERT_EQ(Must(SerializeMessage(message, MessageFormat::kBinary)), bytes);

    Segments pieces;
    for (size_t at = 0; at < bytes.size(); at += pieces.back().bytes.size()) {
      pieces.push_back(SharedBytes::FromString(
          bytes.substr(at, random.NextInteger(0, 3 + trial))));
    }
    const PredictRequest decoded =
        Must(DecodeOipRequest(pieces, {static_cast<Aliasing>(trial % 3)}));
    pieces.clear();
    ASSERT_EQ(Must(Encode(decoded)), Must(Encode(request)));
    ASSERT_EQ(decoded.oip, request.oip);
  }
}

TEST(OipTest, RawContentsAreNotCopied) {
  const Tensor x = Counting(DType::kFloat32);
  const Segments segments =
      Must(EncodeOipSegments(PredictRequest{{"m"}, {{"x", x}}}));
  EXPECT_EQ(segments.back().owner, x.owner());
  const SharedBytes flat = SharedBytes::FromString(
      std::string(segments[0].bytes) + std::string(segments[1].bytes));
  const PredictRequest read =
      Must(DecodeOipRequest({&flat, 1}, {Aliasing::kAlways}));
  EXPECT_EQ(read.inputs.at("x").owner(), flat.owner);
}

TEST(OipTest, UnpackedAndRepeatedFieldsMergeAsInProtobuf) {
  // Two unpacked dims, and two `contents` with an unpacked and a packed value.
  const PredictRequest read = Must(DecodeOipRequest(
      Hex("2a17 0a0178 1205494e543332 1801 1802 2a021007 2a03120108")));
  EXPECT_THAT(read.inputs.at("x"), TensorEq(Literal<int32_t>({1, 2}, {7, 8})));
}

TEST(OipTest, AVersionThatIsNoNumberIsALabel) {
  for (const std::string text : {"blue", "01", "99999999999999999999"}) {
    EXPECT_EQ(Must(DecodeInferText("model_version: '" + text + "'")).model_spec,
              ModelSpec{.version_label = text});
  }
  EXPECT_EQ(Must(DecodeInferText("model_version: '0'")).model_spec.version, 0);
}

TEST(OipTest, RefusesWhatTheProtocolCannotSay) {
  EXPECT_ERROR(
      EncodeOip(PredictResponse{{}, {{"z", Counting(DType::kComplex64)}}}),
      kInvalidArgument, "output 'z': the Open Inference Protocol has no");
  EXPECT_ERROR(EncodeOip(PredictRequest{{"m", "other"}}), kInvalidArgument,
               "signature 'other'");
  EXPECT_ERROR(
      EncodeOip(PredictRequest{.oip = {.parameters = {{"p", "\xFF"}}}}),
      kInvalidArgument, "parameter 'p' is not UTF-8");
}

TEST(OipTest, RawContentsMustFitTheirTensors) {
  const auto raw = [](const std::string& fields, const std::string& bytes) {
    return DecodeInferInput(fields, "raw_input_contents: '" + bytes + "'");
  };
  EXPECT_ERROR(raw("datatype: 'FP32' shape: 2", "abcd"), kInvalidArgument,
               "input 'x': raw_input_contents has 4 bytes, but float32[2]");
  EXPECT_ERROR(raw("datatype: 'FP32' shape: 2", ""), kInvalidArgument,
               "has 0 bytes");
  EXPECT_ERROR(raw("datatype: 'BOOL'", "\\2"), kInvalidArgument,
               "expected 0 or 1");
  EXPECT_ERROR(raw("datatype: 'INT8' contents { int_contents: 1 }", "a"),
               kInvalidArgument, "both raw_input_contents and int_contents");
  EXPECT_ERROR(
      DecodeInferInput("datatype: 'INT8'", "raw_input_contents: ['a', 'b']"),
      kInvalidArgument, "raw_input_contents has 2 buffers");
}

TEST(OipTest, RawStringsMustAddUp) {
  const auto two = [](const std::string& bytes) {
    return DecodeInferInput("datatype: 'BYTES' shape: 2",
                            "raw_input_contents: '" + bytes + "'");
  };
  EXPECT_ERROR(two(R"(\0\0\0\0\377\377\377\377x)"), kInvalidArgument,
               "ends inside string 1");
  EXPECT_ERROR(two(R"(\2\0\0\0xy\0\0)"), kInvalidArgument,
               "ends inside string 1");
  EXPECT_ERROR(two(R"(\0\0\0\0\0\0\0\0x)"), kInvalidArgument,
               "1 byte after its 2 strings");
}

TEST(OipTest, TypedContentsHaveNoFillRule) {
  EXPECT_ERROR(
      DecodeInferInput("datatype: 'FP32' shape: 2 contents {fp32_contents: 1}"),
      kInvalidArgument, "input 'x': fp32_contents has 1 value, but float32[2]");
}

TEST(OipTest, TypedValuesMustBeOfTheDatatype) {
  EXPECT_ERROR(DecodeInferInput("datatype: 'UINT8' contents {int_contents: 1}"),
               kInvalidArgument, "belong in uint_contents");
  EXPECT_ERROR(
      DecodeInferInput("datatype: 'INT8' contents { int_contents: 128 }"),
      kInvalidArgument, "int_contents[0] is 128");
  EXPECT_ERROR(DecodeInferInput("datatype: 'FP16'"), kInvalidArgument,
               "float16[] needs its values in raw_input_contents");
  EXPECT_ERROR(DecodeInferInput("datatype: 'FP8'"), kInvalidArgument,
               "input 'x': the datatype is 'FP8'");
}

TEST(OipTest, AShapeAloneTakesNoMemory) {
  const std::string huge = " shape: [1000000, 1000000]";
  EXPECT_ERROR(DecodeInferInput("datatype: 'INT64'" + huge), kInvalidArgument,
               "in neither raw_input_contents nor int64_contents");
  EXPECT_ERROR(
      DecodeInferInput("datatype: 'BYTES'" + huge, "raw_input_contents: 'ab'"),
      kInvalidArgument, "too few for 1000000000000 strings");
  EXPECT_ERROR(DecodeInferInput("datatype: 'INT64' shape: -1"),
               kInvalidArgument, "input 'x'");
}

TEST(OipTest, ANameIsUsedOnce) {
  const std::string input = "inputs { name: 'x' datatype: 'FP32' shape: 0 }";
  EXPECT_ERROR(DecodeInferText(input + input), kInvalidArgument,
               "input 'x': the name is used twice");
}

TEST(OipTest, AnInputInSharedMemoryIsRefusedAsThat) {
  v1::ModelInferRequest message;
  auto& input = *message.add_inputs();
  input.set_name("x");
  input.set_datatype("FP32");
  (*input.mutable_parameters())["shared_memory_region"].set_string_param("r");
  EXPECT_ERROR(DecodeOipRequest(message.SerializeAsString()), kUnimplemented,
               "input 'x': shared memory");
}

TEST(OipTest, ManyTinyFieldsAreOverAServersLimit) {
  for (const char* field : {"2a00", "3200", "3a00", "2200"}) {
    std::string bytes;
    for (int i = 0; i < 5000; ++i) bytes += Hex(field);
    EXPECT_THAT(DecodeOipRequest(bytes), IsOverLimit("max_index_bytes"));
  }
}

TEST(OipTest, AGeneratedMessageGoesBothWays) {
  v1::ModelInferRequest message;
  Must(ToProto(TritonsRequest(), &message));
  EXPECT_EQ(message.raw_input_contents_size(), 14);
  EXPECT_EQ(Must(EncodeOip(Must(FromProto(message)))),
            Golden("oip/request.pb"));
}

TEST(OipTest, MetadataHasASignaturesFlatKeys) {
  v1::ModelMetadataResponse metadata;
  Must(ToProto(LoadSignatures("image_and_text"), &metadata,
               {.name = "m", .version = 2}));
  EXPECT_THAT(metadata.versions(), ElementsAre("2"));
  EXPECT_EQ(metadata.inputs(0).datatype(), "UINT8");
  EXPECT_THAT(metadata.inputs(0).shape(), ElementsAre(-1, -1, -1, 3));
  const Signatures read = Must(FromProto(metadata));
  std::vector<std::string> keys;
  for (const Parameter& input : read.at("serving_default").inputs)
    keys.push_back(input.name);
  EXPECT_THAT(keys, ElementsAre("image", "words", "words_1"));
}

TEST(OipTest, AnUnknownRankSurvivesMetadata) {
  const Signature signature = Must(FromProto(FromText<v1::SignatureDef>(
      "inputs { key: 'x' value { dtype: DT_FLOAT } }")));
  v1::ModelMetadataResponse metadata;
  Must(ToProto(Signatures{{"serving_default", signature}}, &metadata));
  EXPECT_THAT(metadata.inputs(0).shape(), ElementsAre(-1));
  EXPECT_OK(CheckRequest(Must(FromProto(metadata)),
                         {{"m"}, {{"x", Counting(DType::kFloat32)}}}));
}

TEST(OipTest, FaultyMetadataNamesTheTensor) {
  v1::ModelMetadataResponse metadata;
  EXPECT_ERROR(ToProto(LoadSignatures("v1"), &metadata), kInvalidArgument,
               "input 'ragged'");
  EXPECT_ERROR(FromProto(FromText<v1::ModelMetadataResponse>(
                   "outputs { name: 'y' datatype: 'FLOAT' }")),
               kInvalidArgument, "output 'y': the datatype is 'FLOAT'");
}

}  // namespace
}  // namespace tensorwire::testing
