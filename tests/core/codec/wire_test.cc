#include "tensorwire/wire.h"

#include "tensorwire/copy.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

std::string Wire(std::string_view text) {
  return FromText(text).SerializeAsString();
}

TEST(WireTest, WritesAndReadsTheBytesOfTensorFlow) {
  for (const char* name :
       {"float16", "bfloat16", "float32", "float64", "int8", "uint8", "int16",
        "uint16", "int32", "int64", "uint64", "complex64"}) {
    const std::string golden = Golden(std::string("tensors/") + name + ".pb");
    EXPECT_EQ(Must(Encode(Counting(Must(ParseDType(name))))), golden) << name;
    EXPECT_THAT(Decode(golden), TensorEq(Counting(Must(ParseDType(name)))));
  }
  EXPECT_EQ(
      Must(Encode(Literal<std::string_view>({3}, {"", "é", {"\xFF\0", 2}}))),
      Golden("tensors/string.pb"));
  EXPECT_EQ(Must(Encode(Literal<float>({}, {1.5}))),
            Golden("tensors/scalar.pb"));
  EXPECT_EQ(Must(Encode(Literal<float>({0, 3}, {}))),
            Golden("tensors/empty.pb"));
  const Tensor filled = Literal<int64_t>({2, 3}, {7, -8, -8, -8, -8, -8});
  EXPECT_THAT(Golden("tensors/filled.pb"), TensorEq(filled));
  EXPECT_EQ(Must(Encode(filled, {Encoding::kSmallest})),
            Golden("tensors/filled.pb"));
}

TEST(WireTest, EveryPathAgreesWithTheGeneratedMessage) {
  Generator random(3, {.max_dim = 7});
  for (int trial = 0; trial < 400; ++trial) {
    const Tensor values = random.NextTensor();
    const Tensor strided = random.Rearrange(values);
    const EncodeOptions options = {static_cast<Encoding>(trial % 4)};
    const std::string bytes = Must(Encode(strided, options));
    ASSERT_EQ(bytes, Must(Encode(values, options)));
    ASSERT_EQ(Must(EncodedSize(strided, options)), bytes.size());
    std::vector<char> exact(bytes.size());
    ASSERT_EQ(
        std::string(exact.data(), Must(EncodeTo(strided, exact, options))),
        bytes);
    std::string joined;
    for (const SharedBytes& segment : Must(EncodeSegments(values, options))) {
      joined += segment.bytes;
    }
    ASSERT_EQ(joined, bytes);

    v1::TensorProto message;
    ASSERT_TRUE(message.ParseFromString(bytes));
    ASSERT_EQ(message.SerializeAsString(), bytes);
    ASSERT_THAT(FromProto(message), TensorEq(values));
    ASSERT_THAT(Decode(bytes, {static_cast<Aliasing>(trial % 3)}),
                TensorEq(values));
    ASSERT_EQ(Must(PeekSpec(bytes)), values.spec());
    Buffer buffer = Must(Buffer::Zeros(values.dtype(), values.shape().dims()));
    const MutableTensorView destination = values.shape().rank() > 0
                                              ? Must(buffer.view().Reverse(0))
                                              : buffer.view();
    Must(DecodeInto(bytes, destination));
    ASSERT_THAT(destination, TensorEq(values));
    ASSERT_LE(Must(EncodedSize(values, {Encoding::kSmallest})), bytes.size());
  }
}

TEST(WireTest, GathersViewsLargerThanItsScratch) {
  Generator random(4);
  for (const DType dtype : {DType::kInt64, DType::kString, DType::kBool}) {
    const Tensor values = random.NextTensor({dtype, {2, 2100}});
    EXPECT_EQ(Must(Encode(random.Rearrange(values), {Encoding::kFields})),
              Must(Encode(values, {Encoding::kFields})));
  }
}

TEST(WireTest, ReadsEveryLegalSpelling) {
  const Tensor floats = Literal<float>({2}, {1, 2});
  for (
      const char* bytes : {
          "2a080000803f00000040 1204120208020801",           // Any order.
          "0801 120412020802 2d0000803f 2d00000040",         // Unpacked.
          "0801 120412020802 2a040000803f 2a00 2d00000040",  // Mixed, with an
                                                             // empty run.
          "0803 0801 1200 120412020802 2201ff 22080000803f00000040",  // The
                                                                      // last
                                                                      // wins.
          "888000 8100 120412020802 a306 0801 a406 2a080000803f00000040",  // Overlong;
                                                                           // a
                                                                           // group.
      }) {
    EXPECT_THAT(Decode(Hex(bytes)), TensorEq(floats)) << bytes;
  }
  EXPECT_THAT(Decode(Hex("0808 4d0000803f 4a0400000040")),
              TensorEq(Literal<std::complex<float>>({}, {{1, 2}})));
  EXPECT_THAT(Decode(Hex("0803 38ffffffff0f")), TensorEq(Literal({}, {-1})));
  EXPECT_THAT(Decode(Hex("080a 588002")), TensorEq(Literal({}, {true})));
  EXPECT_THAT(Decode(Hex("0807 120412020802 2205 0102616263")),
              TensorEq(Literal<std::string_view>({2}, {"a", "bc"})));
  EXPECT_THAT(Decode(Hex("0801")), TensorEq(Literal<float>({}, {0})));
}

TEST(WireTest, RefusesBadInputByItsCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {Hex("0801 12081202080212020803 2216") + std::string(22, 0),
       "tensor_content has 22 bytes, but float32[2, 3] needs 24"},
      {Hex("0801 2205 00"), "byte 2: the field is truncated"},
      {Hex("0801 00"), "0 is not a valid field number"},
      {Hex("0801 0f"), "wire type"},
      {Hex("0801 a306"), "group"},
      {Hex("0801 a306 ac06"), "group"},
      {Hex("08 ffffffffffffffffffff01"), "too long"},
      {Hex("0801 2a03 000000"), "float_val"},
      {Hex("0801 1205 1203 1201ff"), "UTF-8"},
      {Hex("080a 220102"), "expected 0 or 1"},
      {Hex("0807 2202 0261"), "add up to 2"},
      {Hex("0815 2202 010f"), "variant element 0"},
      {Hex("0814 7203 0a01ff"), "UTF-8"},
      {Wire("dtype: DT_FLOAT tensor_shape { dim { size: -1 } }"), "negative"},
      {Wire("dtype: DT_FLOAT tensor_shape { dim { size: 4611686018427387904 } "
            "}"),
       "byte size"},
  };
  for (const auto& [bytes, cause] : cases)
    EXPECT_ERROR(Decode(bytes), kInvalidArgument, cause);
  const std::vector<std::pair<std::string, std::string>> too_large = {
      {Wire("dtype: DT_FLOAT tensor_shape { dim { size: 25000000000 } } "
            "float_val: 1"),
       "max_fill_bytes"},
      {Wire("dtype: DT_STRING tensor_shape { dim { size: 300000 } } "
            "string_val: '" +
            std::string(1000, 'x') + "'"),
       "max_fill_bytes"},
      {std::string(65, '\x7B') + std::string(65, '\x7C'), "max_depth"},
  };
  for (const auto& [bytes, limit] : too_large) {
    EXPECT_THAT(Decode(bytes), IsOverLimit(limit));
  }
  EXPECT_THAT(
      Decode(Golden("tensors/int64.pb"), {.limits = {.max_message_bytes = 10}}),
      IsOverLimit("max_message_bytes"));
}

TEST(WireTest, RefusesSilentMisreadsUnlessLenient) {
  const std::vector<std::tuple<std::string, std::string, Tensor>> cases = {
      {Wire("dtype: DT_INT32 int_val: [1, 2]"), "has 2 values",
       Literal({}, {1})},
      {Wire("dtype: DT_INT8 int_val: 300"), "int_val[0] is 300",
       Literal<int8_t>({}, {44})},
      {Wire("dtype: DT_INT64 int_val: 1"), "belong in int64_val",
       Literal<int64_t>({}, {0})},
      {Wire("dtype: DT_INT32 tensor_shape { unknown_rank: true }"),
       "unknown_rank", Literal({}, {0})},
      {Wire("dtype: DT_COMPLEX64 scomplex_val: 1"), "imaginary",
       Literal<std::complex<float>>({}, {0})},
      {Wire("dtype: DT_UINT8 tensor_content: 'a' int_val: 1"),
       "different values", Literal<uint8_t>({}, {97})},
      {Wire("dtype: DT_UINT8 tensor_shape { dim {} } tensor_content: 'a'"),
       "needs 0", Literal<uint8_t>({0}, {})},
      {Hex("0801 2820"), "float_val has the wrong wire type",
       Literal<float>({}, {0})},
      {Hex("0801 1202 1005"), "a dim has the wrong wire type",
       Literal<float>({}, {0})},
  };
  for (const auto& [bytes, cause, misread] : cases) {
    v1::TensorProto message;
    ASSERT_TRUE(message.ParseFromString(bytes));
    EXPECT_ERROR(Decode(bytes), kInvalidArgument, cause);
    EXPECT_THAT(Decode(bytes), Suggests(Remedy::Kind::kLenient));
    EXPECT_EQ(ErrorOf(FromProto(message)), ErrorOf(Decode(bytes)));
    EXPECT_THAT(Decode(bytes, {.lenient = true}), TensorEq(misread));
    EXPECT_THAT(FromProto(message, {.lenient = true}), TensorEq(misread));
  }
  EXPECT_OK(Decode(Wire("dtype: DT_UINT8 tensor_content: 'a' int_val: 97")));
}

TEST(WireTest, AliasesOnlyAsAsked) {
  for (const int alignment : {1, 2, 4, 8, 64}) {
    const SharedBytes message = SharedBytes::FromString(Must(
        Encode(Counting(DType::kInt64), {.payload_alignment = alignment})));
    const std::string_view payload =
        message.bytes.substr(message.bytes.size() - 48);
    EXPECT_EQ((message.bytes.size() - 48) % alignment, 0);
    const auto aliases = [&](Aliasing aliasing) {
      const Tensor tensor = Must(Decode(message, {aliasing}));
      EXPECT_THAT(tensor, TensorEq(Counting(DType::kInt64)));
      return static_cast<const void*>(tensor.view().data()) == payload.data() &&
             tensor.owner() == message.owner;
    };
    EXPECT_FALSE(aliases(Aliasing::kNever));
    EXPECT_TRUE(aliases(Aliasing::kAlways));
    EXPECT_EQ(aliases(Aliasing::kWhenAligned),
              reinterpret_cast<uintptr_t>(payload.data()) % 8 == 0);
  }
  EXPECT_ERROR(Encode(Counting(DType::kInt8), {.payload_alignment = 3}),
               kInvalidArgument, "power of two");
}

TEST(WireTest, SegmentsBorrowThePayload) {
  const Tensor tensor = Counting(DType::kFloat32);
  const Segments segments = Must(EncodeSegments(tensor));
  ASSERT_EQ(segments.size(), 2);
  EXPECT_EQ(static_cast<const void*>(segments[1].bytes.data()),
            tensor.view().data());
}

TEST(WireTest, RefusesBadBuffersAndOversizedTensors) {
  const Tensor one = Literal<float>({}, {1});
  EXPECT_ERROR(Encode(Must(one.view().Broadcast({1 << 29}))),
               kResourceExhausted, "2 GiB");
  EXPECT_ERROR(
      Encode(Must(Literal<uint8_t>({1}, {2}).view().Reinterpret(DType::kBool))),
      kInvalidArgument, "expected 0 or 1");
  std::vector<char> out(9, 'x');
  EXPECT_ERROR(EncodeTo(one, out), kOutOfRange,
               "needs 10 bytes, but the buffer has 9");
  EXPECT_EQ(out, std::vector<char>(9, 'x'));
  const auto inside = Must(MutableTensorView::FromBytes(
      std::as_writable_bytes(std::span(out).first(1)), DType::kUInt8, {}));
  EXPECT_ERROR(EncodeTo(inside, out), kInvalidArgument, "overlaps");
  EXPECT_ERROR(DecodeInto(Must(Encode(one)), inside), kInvalidArgument,
               "holds float32[], but the destination is uint8[]");
}

TEST(EncodeTest, TheSegmentsOfATensorKeepItAlive) {
  const Segments segments = Must(EncodeSegments(Counting(DType::kFloat32)));
  ASSERT_NE(segments.at(1).owner, nullptr);
  EXPECT_EQ(std::string(segments[0].bytes) + std::string(segments[1].bytes),
            Golden("tensors/float32.pb"));
}

TEST(WireTest, AdvisesLenientOnlyWhereThatWorks) {
  // A dtype of the wrong wire type is no dtype at all.
  EXPECT_TRUE(RemediesOf(Decode(Hex("0a0101")).status()).empty());
  EXPECT_ERROR(
      Decode(Wire("dtype: DT_STRING tensor_content: '\\377\\330\\377'")),
      kInvalidArgument, "string_val");
}

}  // namespace
}  // namespace tensorwire::testing
