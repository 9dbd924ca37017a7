#include <cmath>

#include "google/protobuf/struct.pb.h"
#include "proto/message/reflection.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TEST(MessageTest, EveryFormatKeepsEveryDType) {
  Generator random(7, {.max_rank = 2});
  for (const DTypeInfo& info : AllDTypes()) {
    EXPECT_THAT(random.NextTensor({info.dtype, {2, 5}}), SurvivesRoundTrip());
  }
}

TEST(MessageTest, MergesOnRequestAndKeepsTheMessageOnFailure) {
  auto message = FromText("int_val: 1");
  Must(ParseMessage(R"({"intVal": [2]})", MessageFormat::kJson, &message,
                    {.merge = true}));
  EXPECT_ERROR(
      ParseMessage("int_val: 3\nint_vol: 4", MessageFormat::kText, &message),
      kInvalidArgument, "line 2");
  EXPECT_ERROR(
      ParseMessage(Hex("1203 120500"), MessageFormat::kBinary, &message),
      kInvalidArgument, "byte 2");
  EXPECT_THAT(message.int_val(), ElementsAre(1, 2));
}

TEST(MessageTest, ReadsDelimitedMessagesInTurn) {
  const std::string bytes = Must(SerializeMessage(FromText("int_val: 1"),
                                                  MessageFormat::kDelimited)) +
                            Hex("00 05");
  v1::TensorProto message;
  EXPECT_ERROR(ParseMessage(bytes, MessageFormat::kDelimited, &message),
               kInvalidArgument, "2 bytes follow");
  std::string_view stream = bytes;
  Must(ConsumeDelimited(&stream, &message));
  EXPECT_THAT(message.int_val(), ElementsAre(1));
  Must(ConsumeDelimited(&stream, &message));
  EXPECT_ERROR(ConsumeDelimited(&stream, &message), kInvalidArgument,
               "truncated");
}

TEST(MessageTest, ReadsTextAsEditorsSaveIt) {
  const std::string text = "string_val: 'é😀'\r\n";
  std::string utf16 = Hex("fffe");
  for (const char16_t unit : std::u16string(u"string_val: 'é😀'\r\n")) {
    utf16 += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
  }
  for (const std::string& saved : {text, Hex("efbbbf") + text, utf16}) {
    EXPECT_THAT(FromText(saved).string_val(), ElementsAre("é😀"));
  }
}

TEST(MessageTest, ReadsWideTextInEitherByteOrder) {
  for (const auto& [width, big] : {std::pair{2, true}, {4, true}, {4, false}}) {
    std::string saved;
    for (const char16_t unit : std::u16string(u"\uFEFFstring_val: '日本'")) {
      for (int i = 0; i < width; ++i)
        saved += static_cast<char>(unit >> 8 * (big ? width - 1 - i : i));
    }
    EXPECT_THAT(FromText(saved).string_val(), ElementsAre("日本"));
  }
}

TEST(MessageTest, JsonKeepsTheSignOfZeroAndTheLargestFloat) {
  v1::TensorProto message;
  Must(ParseMessage(R"({"floatVal": [-0, 3.4028235e38], "intVal": [-0]})",
                    MessageFormat::kJson, &message));
  EXPECT_TRUE(std::signbit(message.float_val(0)));
  EXPECT_EQ(message.float_val(1), std::numeric_limits<float>::max());
}

TEST(MessageTest, JsonListsHoldNeitherNullNorLists) {
  v1::TensorProto message;
  EXPECT_ERROR(ParseMessage("{\"floatVal\":\n[1, null]}", MessageFormat::kJson,
                            &message),
               kInvalidArgument, "line 2: a repeated field cannot hold null");
  EXPECT_ERROR(ParseMessage(R"({"floatVal": [[1], [2]]})", MessageFormat::kJson,
                            &message),
               kInvalidArgument, "cannot hold a list");
  Must(ParseMessage(
      R"({"floatVal": [NaN], "stringVal": ["null"], "intVal": null})",
      MessageFormat::kJson, &message));
  EXPECT_TRUE(std::isnan(message.float_val(0)));
}

TEST(MessageTest, JsonGivesEachFieldOnce) {
  v1::PredictRequest request;
  const auto parse = [&](const std::string& inputs) {
    return ParseMessage(R"({"inputs": {)" + inputs + "}}", MessageFormat::kJson,
                        &request);
  };
  EXPECT_ERROR(parse(R"("x": {"floatVal": [1], "float_val": [2]})"),
               kInvalidArgument, "'float_val' is given twice");
  EXPECT_ERROR(
      parse(R"("x": {"tensorShape": {"dim": [{"size": 1, "size": 2}]}})"),
      kInvalidArgument, "'size' is given twice");
  EXPECT_ERROR(parse(R"("x": {}, "x": {})"), kInvalidArgument,
               "'x' is given twice");
  EXPECT_ERROR(parse(R"("": {"float\u0056al": [1], float_val: [2]})"),
               kInvalidArgument, "'float_val' is given twice");
  v1::GetModelMetadataResponse response;
  EXPECT_ERROR(ParseMessage(R"({"metadata": {"a": {
      "@type": "type.googleapis.com/tensorwire.v1.TensorProto",
      "intVal": [1], "int_val": [2]}}})",
                            MessageFormat::kJson, &response),
               kInvalidArgument, "'int_val' is given twice");
  google::protobuf::Value anything;
  EXPECT_OK(ParseMessage(R"({"null_value": [[1], null], "nullValue": 2})",
                         MessageFormat::kJson, &anything));
  EXPECT_ERROR(
      ParseMessage("\n// A comment\n{}", MessageFormat::kJson, &request),
      kInvalidArgument, "line 2: expected a JSON object, not '/'");
  EXPECT_OK(parse(R"("a_b": {"intVal": [1]}, "aB": {"intVal": [1],
      "tensorShape": {"dim": [{"size": 1}, {"size": 1}]}})"));
}

TEST(MessageTest, ATensorCanBeWrittenIntoTheMessageThatItAliases) {
  const Tensor values = Int64s({-1, 2, 3, 4});
  v1::TensorProto message;
  Must(ToProto(values, &message));
  const Tensor alias =
      Must(FromProto(message, {.aliasing = Aliasing::kAlways}));
  Must(ToProto(alias, &message));
  EXPECT_THAT(message, TensorEq(values));
}

TEST(MessageTest, ADenseSpecHasAMessageOfItsOwn) {
  const TensorSpec spec = {DType::kBool, {kUnknownDim, 2}, "mask"};
  EXPECT_EQ(Must(FromProto(ToProto(spec))), spec);
  EXPECT_ERROR(FromProto(v1::TensorSpecProto()), kInvalidArgument,
               "DT_INVALID");
}

TEST(MessageTest, UnknownFieldsAndNumbersSurviveOrAreReported) {
  const std::string future = Hex("084d 1200 f80101");
  v1::TensorDescription description;
  Must(ParseMessage(future, MessageFormat::kBinary, &description));
  EXPECT_EQ(Must(SerializeMessage(description, MessageFormat::kBinary)),
            future);
  EXPECT_ERROR(FromProto(description), kInvalidArgument,
               "unknown dtype number 77");
  EXPECT_ERROR(SerializeMessage(description, MessageFormat::kJson),
               kInvalidArgument, "field 31 of TensorDescription");
  EXPECT_THAT(Must(SerializeMessage(description, MessageFormat::kText,
                                    {.drop_unknown_fields = true})),
              AllOf(HasSubstr("dtype: 77"), Not(HasSubstr("31"))));
}

TEST(MessageTest, RefusesDeepNestingInEveryFormat) {
  v1::TypeSpecProto deep;
  deep.set_type_spec_class(v1::TypeSpecProto::REGISTERED_TYPE_SPEC);
  v1::StructuredValue* value = deep.mutable_type_state();
  for (int i = 0; i < 40; ++i) {
    value = value->mutable_tuple_value()->add_values();
  }
  v1::TypeSpecProto parsed;
  for (const MessageFormat format :
       {MessageFormat::kBinary, MessageFormat::kText}) {
    const std::string bytes = Must(SerializeMessage(deep, format));
    EXPECT_THAT(ParseMessage(bytes, format, &parsed), IsOverLimit("max_depth"));
    EXPECT_OK(
        ParseMessage(bytes, format, &parsed, {.limits = {.max_depth = 90}}));
  }
  EXPECT_THAT(
      ParseMessage(std::string(100000, '['), MessageFormat::kJson, &parsed),
      IsOverLimit("max_depth"));
  EXPECT_THAT(FromProto(deep), IsOverLimit("max_depth"));
}

TEST(MessageTest, FindsTypesByAnyOfTheirNames) {
  EXPECT_EQ(Must(internal::NewMessage("tensorflow.serving.PredictRequest"))
                ->GetDescriptor(),
            v1::PredictRequest::descriptor());
  EXPECT_ERROR(internal::NewMessage("Tensor"), kInvalidArgument,
               "such as TensorProto");
}

TEST(DescriptionTest, IsReproducibleAndLeadsBack) {
  const Tensor tensor = Counting(DType::kFloat32);
  const v1::TensorDescription description =
      Describe(Must(tensor.view().Slice(1, 0, 2)));
  EXPECT_EQ(description.allocation_description().SerializeAsString(),
            FromText<v1::AllocationDescription>(
                "requested_bytes: 16 allocated_bytes: 20 allocator_name: "
                "'tensorwire'")
                .SerializeAsString());
  EXPECT_EQ(Describe(tensor, {.include_address = true})
                .allocation_description()
                .ptr(),
            reinterpret_cast<uintptr_t>(tensor.view().data()));
  EXPECT_THAT(ZerosLike(description),
              TensorEq(Literal<float>({2, 2}, {0, 0, 0, 0})));
  EXPECT_ERROR(ZerosLike(description, {.max_fill_bytes = 15}),
               kResourceExhausted, "limit");
}

}  // namespace
}  // namespace tensorwire::testing
