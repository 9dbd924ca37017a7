// Which type a message is read as when the caller names none.

#include <string>
#include <vector>

#include "io/documents.h"
#include "tensorwire/proto.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

std::string AsOnlyRecord(const std::string& message) {
  StringSink sink;
  Must(RecordWriter(&sink).Write(message));
  return sink.bytes();
}

std::string ADescriptionThatIsAlsoATensor() {
  return Describe(Literal<float>({1, 4}, {1, 2, 3, 4})).SerializeAsString();
}

TEST(MessageTypeTest, SomeonesOwnMessageIsNotAZero) {
  // Each has a 1 in field 1, and then: a number in field 3; "hi" in field 2; a
  // number in field 2; a float in field 5 beside a field 30.
  for (const char* hex :
       {"0801 1809", "0801 1202 6869", "0801 1005", "0801 2d0000803f f00101"}) {
    for (const bool lenient : {false, true}) {
      const auto read = ReadBytes(Hex(hex), {.lenient = lenient});
      EXPECT_ERROR(read, kInvalidArgument, "does not know") << hex;
      EXPECT_TRUE(RemediesOf(read.status()).empty()) << hex;
    }
  }
}

TEST(MessageTypeTest, AGivenTypeIsBelieved) {
  EXPECT_THAT(ValueIn(Hex("0801 1809"), {.type = "TensorProto"}),
              TensorEq(Literal<float>({}, {0})));
}

TEST(MessageTypeTest, AZeroScalarThatHasItsShapeIsNotInDoubt) {
  const Document zero = Must(ReadBytes(Hex("0801 1200")));
  EXPECT_OK(zero.doubt);
  EXPECT_THAT(zero.OnlyValue(), TensorEq(Literal<float>({}, {0})));
}

TEST(MessageTypeTest, ADTypeAloneIsInDoubtAsAFile) {
  EXPECT_ERROR(Must(ReadBytes(Hex("0801"))).doubt, kInvalidArgument,
               "neither a shape nor values");
}

TEST(MessageTypeTest, ADTypeAloneIsRefusedAsARecord) {
  EXPECT_ERROR(ValueIn(AsOnlyRecord(Hex("0801"))), kInvalidArgument,
               "neither a shape nor values");
}

TEST(MessageTypeTest, TheCallerHearsOfADoubtAboutAFileOrItsRecords) {
  const std::string message = ADescriptionThatIsAlsoATensor();
  for (const std::string& file : {message, AsOnlyRecord(message)}) {
    absl::Status heard;
    Must(ReadBytes(
        file, {.on_doubt = [&](const absl::Status& doubt) { heard = doubt; }}));
    EXPECT_THAT(heard, Suggests(Remedy::Kind::kSetType, {"TensorDescription"}));
  }
}

TEST(MessageTypeTest, AFaultInTextIsToldOfTheTypeThatHasItsFields) {
  for (
      const char* text :
      {R"({"inputs": {"x": {"dtype": "DT_BOOL"}}, "modelSpec": {}, "typo": 1})",
       "inputs { key: 'x' value { dtype: DT_BOOL } } typo: 1"}) {
    const auto read = ReadBytes(text);
    EXPECT_ERROR(read, kInvalidArgument, "PredictRequest") << text;
    EXPECT_ERROR(read, kInvalidArgument, "typo") << text;
  }
}

TEST(MessageTypeTest, AnEmptyFileIsCalledEmpty) {
  for (const char* name : {"a.pb", "a.pbtxt", "a.json"})
    EXPECT_ERROR(ReadBytes("", {}, name), kInvalidArgument, "it is empty");
}

}  // namespace
}  // namespace tensorwire::testing
