#include "tensorwire/onnx.h"

#include <array>
#include <cstdlib>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "onnx_tensor.pb.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

constexpr std::array kOnnxDTypes = {
    DType::kFloat32,    DType::kUInt8,          DType::kInt8,
    DType::kUInt16,     DType::kInt16,          DType::kInt32,
    DType::kInt64,      DType::kString,         DType::kBool,
    DType::kFloat16,    DType::kFloat64,        DType::kUInt32,
    DType::kUInt64,     DType::kComplex64,      DType::kComplex128,
    DType::kBFloat16,   DType::kFloat8E4M3Fn,   DType::kFloat8E4M3Fnuz,
    DType::kFloat8E5M2, DType::kFloat8E5M2Fnuz, DType::kUInt4,
    DType::kInt4};

onnx::TensorProto OnnxText(std::string_view text) {
  return FromText<onnx::TensorProto>(text);
}

// The bytes and the generated message must get one verdict.
absl::StatusOr<Tensor> ReadOnnx(std::string_view text) {
  const onnx::TensorProto message = OnnxText(text);
  absl::StatusOr<Tensor> tensor = DecodeOnnx(message.SerializeAsString());
  EXPECT_EQ(FromProto(message).status(), tensor.status());
  if (tensor.ok()) {
    EXPECT_THAT(FromProto(message), TensorEq(*tensor));
  }
  return tensor;
}

TEST(OnnxTest, AnyLayoutSurvivesEveryEncodingAsLibprotobufWritesIt) {
  Generator random(29);
  for (const DType dtype : kOnnxDTypes) {
    for (int trial = 0; trial < 12; ++trial) {
      const Tensor tensor = random.Rearrange(random.NextTensor({dtype}));
      const OnnxOptions options = {static_cast<Encoding>(trial % 4), "x"};
      const std::string bytes = Must(EncodeOnnx(tensor, options));
      ASSERT_THAT(DecodeOnnx(bytes), TensorEq(tensor));
      ASSERT_TRUE(IsOnnxTensor(bytes));
      onnx::TensorProto message;
      Must(ToProto(tensor, &message, options));
      ASSERT_EQ(message.SerializeAsString(), bytes);
      ASSERT_THAT(FromProto(message), TensorEq(tensor));
    }
  }
}

TEST(OnnxTest, DecodesIntoAnyLayout) {
  Generator random(30);
  for (const DType dtype : kOnnxDTypes) {
    for (const Encoding encoding : {Encoding::kContent, Encoding::kFields}) {
      const Tensor tensor = random.NextTensor({dtype, {3, 5}});
      Buffer buffer = Must(Buffer::Zeros(dtype, {5, 3}));
      const MutableTensorView turned = Must(buffer.view().Permute({1, 0}));
      Must(DecodeOnnxInto(Must(EncodeOnnx(tensor, {encoding})), turned));
      ASSERT_THAT(TensorView(turned), TensorEq(tensor));
    }
  }
}

TEST(OnnxTest, NibblesArePackedAcrossTheBlocksOfAStridedView) {
  Generator random(31);
  const Tensor tensor = random.NextTensor({DType::kInt4, {331, 127}});
  EXPECT_EQ(Must(EncodeOnnx(random.Rearrange(tensor))),
            Must(EncodeOnnx(tensor)));
}

TEST(OnnxTest, TheFirstNibbleIsTheLowOne) {
  const Tensor tensor = Literal<int32_t>({3}, {1, -2, -8}, DType::kInt4);
  EXPECT_EQ(Must(EncodeOnnx(tensor)), Hex("0803 1016 4a02 e108"));
  for (const char* pairs : {"[225, 8]", "[-31, 8]"}) {
    EXPECT_THAT(
        ReadOnnx(std::string("dims: 3 data_type: 22 int32_data: ") + pairs),
        TensorEq(tensor));
  }
}

TEST(OnnxTest, AnEmptyTensorHasEmptyRawData) {
  EXPECT_EQ(Must(EncodeOnnx(Tensor())), Hex("0800 1001 4a00"));
}

TEST(OnnxTest, SmallestTakesTheShorterForm) {
  const OnnxOptions smallest = {Encoding::kSmallest};
  EXPECT_EQ(Must(EncodeOnnx(Int64s({1, 1}), smallest)),
            Hex("0802 1007 3a02 0101"));
  EXPECT_EQ(Must(EncodeOnnx(Int64s({-1}), smallest)),
            Must(EncodeOnnx(Int64s({-1}))));
}

TEST(OnnxTest, EveryWayToEncodeGivesTheSameBytes) {
  const Tensor tensor = Counting(DType::kFloat32);
  const std::string bytes = Must(EncodeOnnx(tensor));
  std::string out(Must(EncodedOnnxSize(tensor)), '?');
  EXPECT_EQ(Must(EncodeOnnxTo(tensor, out)), bytes.size());
  EXPECT_EQ(out, bytes);
  const Segments segments = Must(EncodeOnnxSegments(tensor));
  ASSERT_EQ(segments.size(), 2);
  EXPECT_EQ(std::string(segments[0].bytes).append(segments[1].bytes), bytes);
  EXPECT_EQ(segments[1].owner, tensor.owner());
}

TEST(OnnxTest, TheSegmentsOfNibblesOwnTheirBytes) {
  const Segments segments = Must(EncodeOnnxSegments(Counting(DType::kUInt4)));
  EXPECT_EQ(segments.back().bytes, Hex("10 32 54"));
  EXPECT_NE(segments.back().owner, nullptr);
}

TEST(OnnxTest, RefusesToWriteWhatOnnxCannotHold) {
  EXPECT_ERROR(EncodeOnnx(Counting(DType::kQInt8)), kInvalidArgument, "qint8");
  EXPECT_ERROR(EncodeOnnx(Tensor(), {.name = "\xff"}), kInvalidArgument,
               "UTF-8");
  const std::array<std::byte, 4> one = {};
  for (const DType dtype : {DType::kFloat32, DType::kInt4}) {
    const TensorView huge =
        Must(TensorView::FromBytes(one, dtype, {int64_t{1} << 40}, {0}));
    EXPECT_ERROR(EncodeOnnx(huge), kResourceExhausted, "2 GiB");
  }
}

TEST(OnnxTest, ReadsPackedDimsAndUnpackedValues) {
  EXPECT_THAT(DecodeOnnx(Hex("0a020102 1001 250000803f 2500000040")),
              TensorEq(Literal<float>({1, 2}, {1, 2})));
}

TEST(OnnxTest, ThereIsNoFillRule) {
  EXPECT_ERROR(ReadOnnx("dims: 3 data_type: 1 float_data: 1"), kInvalidArgument,
               "float_data has 1 value, but float32[3] needs 3");
  EXPECT_ERROR(ReadOnnx("data_type: 7"), kInvalidArgument,
               "neither raw_data nor int64_data");
}

TEST(OnnxTest, AHugeShapeIsRefusedBeforeMemoryIsTaken) {
  EXPECT_ERROR(ReadOnnx("dims: 1000000000000000 data_type: 2 raw_data: 'a'"),
               kInvalidArgument, "raw_data has 1 byte");
}

TEST(OnnxTest, AnErrorNamesTheFaultAndTheTensor) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"dims: 1 raw_data: 'a'", "no data_type"},
      {"dims: -1 data_type: 1", "negative"},
      {"dims: [4294967296, 4294967296] data_type: 1", "overflows"},
      {"data_type: 2 raw_data: 'ab'", "raw_data has 2 bytes"},
      {"dims: 0 data_type: 2 raw_data: 'a'", "raw_data has 1 byte"},
      {"dims: 2 data_type: 21 raw_data: 'ab'", "uint4[2] needs 1"},
      {"data_type: 7 int64_data: [1, 2]", "int64_data has 2 values"},
      {"data_type: 14 float_data: 1", "complex64[] needs 2"},
      {"data_type: 7 int32_data: 1", "belong in int64_data"},
      {"data_type: 8 raw_data: 'a'", "belong in string_data"},
      {"data_type: 2 raw_data: 'a' int32_data: 97", "both raw_data and"},
      {"data_type: 9 raw_data: '\\2'", "bool element 0"},
      {"data_type: 9 int32_data: 2", "int32_data[0] is 2"},
      {"data_type: 3 int32_data: 128", "int32_data[0] is 128"},
      {"data_type: 10 int32_data: 65536", "int32_data[0] is 65536"},
      {"data_type: 19 int32_data: 256", "int32_data[0] is 256"},
      {"data_type: 22 int32_data: 256", "int32_data[0] is 256"},
      {"data_type: 12 uint64_data: 4294967296", "is 4294967296"}};
  for (const auto& [text, cause] : faults) {
    const absl::Status status = ReadOnnx(text + " name: 'w'").status();
    EXPECT_ERROR(status, kInvalidArgument, cause);
    EXPECT_THAT(ErrorOf(status), ::testing::StartsWith("tensor 'w': "));
    EXPECT_THAT(RemediesOf(status), ::testing::IsEmpty());
  }
}

TEST(OnnxTest, WhatWeDoNotReadIsRefusedByName) {
  EXPECT_ERROR(ReadOnnx("data_type: 1 data_location: EXTERNAL external_data "
                        "{key: 'location' value: 'w.bin'}"),
               kUnimplemented, "external data in 'w.bin'");
  EXPECT_ERROR(ReadOnnx("data_type: 2 raw_data: 'a' segment {end: 1}"),
               kUnimplemented, "segment");
  EXPECT_ERROR(ReadOnnx("data_type: 23 raw_data: 'a'"), kUnimplemented,
               "FLOAT4E2M1");
  EXPECT_ERROR(ReadOnnx("data_type: 99"), kUnimplemented, "data_type 99");
}

TEST(OnnxTest, ExternalDataThatWasLoadedIsRead) {
  EXPECT_THAT(ReadOnnx("data_type: 2 raw_data: 'a' data_location: DEFAULT "
                       "external_data {key: 'location' value: 'w.bin'}"),
              TensorEq(Literal<uint8_t>({}, {97})));
}

TEST(OnnxTest, TheSpecOfExternalDataCanBeRead) {
  const auto message =
      OnnxText("dims: 2 data_type: 1 name: 'w' data_location: EXTERNAL");
  EXPECT_EQ(Must(PeekOnnxSpec(message.SerializeAsString())),
            (TensorSpec{DType::kFloat32, {2}, "w"}));
}

TEST(OnnxTest, AMessageOverTheLimitIsRefused) {
  EXPECT_THAT(DecodeOnnx(Must(EncodeOnnx(Int64s({1}))),
                         {.limits = {.max_message_bytes = 8}}),
              IsOverLimit("max_message_bytes"));
}

TEST(OnnxTest, ADestinationOfAnotherShapeIsRefused) {
  Buffer buffer = Must(Buffer::Zeros(DType::kInt64, {2}));
  EXPECT_ERROR(DecodeOnnxInto(Must(EncodeOnnx(Int64s({1}), {.name = "w"})),
                              buffer.view()),
               kInvalidArgument, "tensor 'w': the message holds int64[1]");
}

TEST(OnnxTest, AResultAliasesOnlyOnRequest) {
  const auto message = OnnxText("dims: 2 data_type: 2 raw_data: 'ab'");
  const void* const raw = message.raw_data().data();
  EXPECT_NE(Must(FromProto(message)).view().data(), raw);
  EXPECT_EQ(Must(FromProto(message, {Aliasing::kAlways})).view().data(), raw);
}

TEST(OnnxTest, AResultKeepsATemporaryMessageAlive) {
  const Tensor tensor = Must(FromProto(
      OnnxText("data_type: 8 string_data: 'cat'"), {Aliasing::kAlways}));
  EXPECT_THAT(tensor, TensorEq(Literal({}, {"cat"})));
}

TEST(OnnxTest, ToProtoReplacesAValueThatItAliasesAndKeepsTheName) {
  auto message =
      OnnxText("dims: [2, 2] data_type: 1 float_data: [1, 2, 3, 4] name: 'w'");
  const Tensor aliased = Must(FromProto(message, {Aliasing::kAlways}));
  Must(ToProto(Must(aliased.Permute({1, 0})), &message));
  EXPECT_THAT(FromProto(message),
              TensorEq(Literal<float>({2, 2}, {1, 3, 2, 4})));
  EXPECT_EQ(message.name(), "w");
}

TEST(OnnxTest, IsRecognizedByItsFirstBytes) {
  Generator random(32);
  for (const DType dtype : kOnnxDTypes) {
    for (const Encoding encoding : {Encoding::kContent, Encoding::kFields}) {
      const Tensor tensor = random.NextTensor({dtype, {40}});
      EXPECT_TRUE(
          IsOnnxTensor(Must(EncodeOnnx(tensor, {encoding})).substr(0, 9)));
      EXPECT_FALSE(IsOnnxTensor(Must(Encode(tensor, {encoding}))));
    }
  }
}

TEST(OnnxTest, OtherMessagesWithANumberInField2AreNotRecognized) {
  // A TensorInfo, an Event without its time, and a ModelVersionStatus.
  for (const char* bytes : {"0a03783a30 1001 1a04 12020803",
                            "1006 2a07 0a05 0a03616263", "0801 101e"}) {
    EXPECT_FALSE(IsOnnxTensor(Hex(bytes))) << bytes;
  }
}

TEST(OnnxTest, MatchersTakeTheMessageAndItsBytes) {
  const auto message = OnnxText("dims: 2 data_type: 7 int64_data: [1, 2]");
  EXPECT_THAT(message, TensorEq(Int64s({1, 2})));
  EXPECT_THAT(message, Not(TensorEq(Int64s({1, 3}))));
  EXPECT_THAT(Encode(Int64s({1, 2})), TensorEq(message.SerializeAsString()));
  EXPECT_THAT(message, SurvivesRoundTrip());
}

TEST(OnnxTest, AnUpdatedGoldenStaysAnOnnxTensorWithItsName) {
  const TemporaryFolder folder;
  const std::string path = folder.Path("output_0.pb");
  std::ofstream(path) << Must(EncodeOnnx(Int64s({1}), {.name = "y"}));
  EXPECT_THAT(Int64s({1}), MatchesGolden(path));
  setenv("TENSORWIRE_UPDATE_GOLDENS", "1", 1);
  EXPECT_THAT(Int64s({2}), MatchesGolden(path));
  unsetenv("TENSORWIRE_UPDATE_GOLDENS");
  EXPECT_EQ(ReadFile(path), Must(EncodeOnnx(Int64s({2}), {.name = "y"})));
}

}  // namespace
}  // namespace tensorwire::testing
