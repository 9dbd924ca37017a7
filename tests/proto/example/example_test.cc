#include "tensorwire/example.h"

#include "proto/message/reflection.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/testing/message_matchers.h"
#include "tensorwire/v1/example.pb.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// `features` is text such as: key: "x" value { int64_list { value: 1 } }
std::string RecordWith(std::initializer_list<std::string> features) {
  std::string text;
  for (const std::string& feature : features)
    text += "feature { " + feature + " }";
  return internal::Deterministic(
      FromText<v1::Example>("features { " + text + " }"));
}
std::string IntFeature(const std::string& key, const std::string& list) {
  return "key: '" + key + "' value { int64_list { value: [" + list + "] } }";
}

absl::StatusOr<NamedValues> ParseAll(const std::vector<std::string>& records,
                                     const ExampleOptions& options = {}) {
  return ParseExamples(
      std::vector<std::string_view>(records.begin(), records.end()), options);
}
absl::StatusOr<Value> ColumnX(const std::vector<std::string>& records,
                              const FeatureSpec& spec) {
  TW_ASSIGN_OR_RETURN(const NamedValues columns,
                      ParseAll(records, {ExampleSpec{{{"x", spec}}}}));
  return columns.at("x");
}

ExampleSpec EveryKindOfFeature() {
  return {.features = {{"box", FeatureSpec::Fixed(DType::kFloat32, {2, 2})},
                       {"ids", FeatureSpec::Ragged(DType::kInt64)},
                       {"words", FeatureSpec::Variable(DType::kString)}},
          .feature_lists = {{"frames", FeatureSpec::Ragged(DType::kFloat32)}}};
}

TEST(ExampleTest, InfersTheShapeOfEachColumn) {
  const NamedValues columns = Must(ParseAll(
      {RecordWith({IntFeature("one", "1"), IntFeature("two", "1, -2"),
                   IntFeature("rare", "7")}),
       RecordWith({IntFeature("one", "2"), IntFeature("two", "3, 4")})}));
  EXPECT_THAT(columns.at("one"), TensorEq(Int64s({1, 2})));
  EXPECT_THAT(columns.at("two"),
              TensorEq(Literal<int64_t>({2, 2}, {1, -2, 3, 4})));
  EXPECT_THAT(columns.at("rare"),
              TensorEq(Composite::Ragged(Int64s({7}), {Int64s({0, 1, 1})})));
}

TEST(ExampleTest, ARecordReadsAlikeWhetherOrNotItsKeysArePredicted) {
  const std::string first = RecordWith(
      {IntFeature("", "300"), IntFeature("ids", "1, -1, 70000"),
       "key: 'a_long_name_of_a_float' value { float_list { value: [1, 2] } }",
       "key: 'text' value { bytes_list { value: 'ab' } }"});
  for (size_t bit = 0; bit < 8 * first.size(); ++bit) {
    std::string changed = first;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
    // Alone, no key is predicted. After `first`, all are.
    const auto alone = ParseAll({changed, first});
    const auto predicted = ParseAll({first, changed});
    ASSERT_EQ(predicted.ok(), alone.ok()) << bit;
    if (!alone.ok()) continue;
    const auto rows_of = [](const NamedValues& columns) {
      return Must(
          EncodeExamples(Must(Table::Make({columns.begin(), columns.end()}))));
    };
    const Tensor predicted_rows = rows_of(*predicted);
    const Tensor rows_alone = rows_of(*alone);
    EXPECT_EQ(Must(predicted_rows.As<std::string_view>())[1],
              Must(rows_alone.As<std::string_view>())[0])
        << bit;
  }
}

TEST(ExampleTest, AnAbsentFeatureTakesTheDefaultButAnEmptyOneDoesNot) {
  const FeatureSpec fixed =
      FeatureSpec::Fixed(DType::kInt64, {}, Literal<int64_t>({}, {-1}));
  EXPECT_THAT(ColumnX({"", RecordWith({"key: 'x' value {}"}),
                       RecordWith({IntFeature("x", "5")})},
                      fixed),
              TensorEq(Int64s({-1, -1, 5})));
  EXPECT_ERROR(ColumnX({"", RecordWith({IntFeature("x", "")})}, fixed),
               kInvalidArgument, "record 1: feature 'x'");
  EXPECT_ERROR(ColumnX({""}, FeatureSpec::Fixed(DType::kInt64)),
               kInvalidArgument, "feature 'x'");
  EXPECT_ERROR(ColumnX({RecordWith({IntFeature("x", "")})},
                       FeatureSpec::Ragged(DType::kFloat32)),
               kInvalidArgument, "is int64, but must be float32");
}

TEST(ExampleTest, PadsOrSparsifiesRowsOfAnyLength) {
  const std::vector records = {RecordWith({IntFeature("x", "1, 2")}),
                               RecordWith({IntFeature("x", "3")})};
  EXPECT_THAT(ColumnX(records, FeatureSpec::Fixed(DType::kInt64, {kUnknownDim},
                                                  Literal<int64_t>({}, {9}))),
              TensorEq(Literal<int64_t>({2, 2}, {1, 2, 3, 9})));
  EXPECT_THAT(
      ColumnX(records, FeatureSpec::Variable(DType::kInt64)),
      TensorEq(Composite::Sparse(Literal<int64_t>({3, 2}, {0, 0, 0, 1, 1, 0}),
                                 Int64s({1, 2, 3}), {2, 2})));
}

TEST(ExampleTest, ReadsEveryLayoutAsLibprotobufDoes) {
  const std::string plain = RecordWith({IntFeature("x", "1, 2")});
  for (const std::string& other : {
           Hex("0a0d 0a0b 0a0178 1206 1a04 0801 0802"),      // Unpacked.
           Hex("0a0f 0a0d 0a0178 1208 1a06 0a0101 0a0102"),  // Two packed runs.
           Hex("0a0d 0a0b 1206 1a04 0a020102 0a0178"),       // The value first.
           RecordWith({IntFeature("x", "9")}) + plain +
               Hex("7801"),  // Joined, and an unknown field.
       }) {
    EXPECT_THAT(other, ExampleEq(plain));
  }
  EXPECT_THAT(plain, Not(ExampleEq(RecordWith({IntFeature("x", "1, 3")}))));
  EXPECT_THAT(plain, Not(ExampleEq(RecordWith({IntFeature("y", "1, 2")}))));
}

TEST(ExampleTest, NamesTheRecordAtFault) {
  const std::string good = RecordWith({IntFeature("x", "1")});
  EXPECT_ERROR(ParseAll({good, good.substr(0, good.size() - 1)}),
               kInvalidArgument, "record 1");
  EXPECT_ERROR(
      ParseAll({good, RecordWith({"key: 'x' value { float_list {} }"})}),
      kInvalidArgument, "record 1: feature 'x' is float32, but was int64");
}

TEST(ExampleTest, DefaultsCountAsFill) {
  const Tensor zeros =
      Must(Must(Buffer::Zeros(DType::kFloat32, {1000})).Freeze());
  EXPECT_THAT(
      ParseAll(std::vector<std::string>(100),
               {.spec = ExampleSpec{{{"x", FeatureSpec::Fixed(DType::kFloat32,
                                                              {1000}, zeros)}}},
                .limits = {.max_fill_bytes = 10000}}),
      IsOverLimit("max_fill_bytes"));
}

TEST(ExampleTest, StringsCanAliasTheRecords) {
  const std::vector records = {
      RecordWith({"key: 's' value { bytes_list { value: 'abc' } }"})};
  const Value column =
      Must(ParseAll(records, {.aliasing = Aliasing::kAlways})).at("s");
  EXPECT_EQ(
      Must(std::get<Tensor>(column).view().At<std::string_view>({0})).data(),
      &records[0][records[0].find("abc")]);
}

TEST(ExampleTest, WritesColumnsAsDeterministicProtobufDoes) {
  const ExampleSpec spec = EveryKindOfFeature();
  Generator random(3);
  for (int trial = 0; trial < 20; ++trial) {
    const NamedValues columns =
        Must(ParseExamples(random.NextExamples(spec, trial), {spec}));
    const Tensor records = Must(EncodeExamples(columns));
    for (const std::string_view record :
         Must(records.view().As<std::string_view>())) {
      v1::SequenceExample message;
      ASSERT_TRUE(message.ParseFromString(std::string(record)));
      ASSERT_EQ(record, internal::Deterministic(message));
    }
    for (const auto& [name, column] : Must(ParseExamples(records, {spec}))) {
      ASSERT_THAT(column, TensorEq(columns.at(name))) << name;
    }
  }
  EXPECT_ERROR(EncodeExamples({{"a", Int64s({1})}, {"b", Int64s({1, 2})}}),
               kInvalidArgument, "'b'");
}

TEST(ExampleTest, WritesLoneValuesOfEveryLengthAsProtobufDoes) {
  std::vector<int64_t> numbers;
  std::vector<std::string> texts;
  for (int bits = 0; bits < 64; ++bits) {
    numbers.push_back(static_cast<int64_t>(uint64_t{1} << bits));
    texts.emplace_back(3 * bits, 't');
  }
  // With the long key, a number's size changes that of its entry's length.
  const std::string long_key(113, 'k');
  const Tensor column = Must(Tensor::CopyOf(numbers, {64}));
  const Tensor records =
      Must(EncodeExamples({{"a", column},
                           {long_key, column},
                           {"text", Must(Tensor::CopyOf(texts, {64}))}}));
  for (size_t row = 0; row < numbers.size(); ++row) {
    v1::Example expected;
    auto& features = *expected.mutable_features()->mutable_feature();
    features["a"].mutable_int64_list()->add_value(numbers[row]);
    features[long_key].mutable_int64_list()->add_value(numbers[row]);
    features["text"].mutable_bytes_list()->add_value(texts[row]);
    ASSERT_EQ(Must(records.As<std::string_view>())[row],
              internal::Deterministic(expected));
  }
}

TEST(ExampleCallTest, RequestsHaveTheBytesOfTheGeneratedClass) {
  const std::vector records = {RecordWith({IntFeature("x", "1")}),
                               RecordWith({IntFeature("y", "2")})};
  const ExampleRequest request = {
      {.name = "m", .version = 3},
      {Must(Tensor::CopyOf(records, {2})), RecordWith({IntFeature("x", "7")})}};
  const std::string bytes = Must(EncodeExampleRequest(request));
  v1::ClassificationRequest message;
  ASSERT_TRUE(message.ParseFromString(bytes));
  EXPECT_EQ(internal::Deterministic(message), bytes);
  const ExampleRequest back = Must(DecodeExampleRequest(bytes));
  EXPECT_EQ(back.model_spec, request.model_spec);
  EXPECT_THAT(Must(ParseExamples(Must(MergeContext(back.input)))).at("x"),
              TensorEq(Int64s({1, 7})));

  const MultiInferenceRequest several =
      Must(DecodeMultiInferenceRequest(Must(EncodeMultiInferenceRequest(
          {{{request.model_spec, "a"}, {{}, "b"}}, request.input}))));
  EXPECT_EQ(several.tasks.at(1).method_name, "b");
  EXPECT_THAT(several.input.examples, TensorEq(request.input.examples));
}

TEST(ExampleCallTest, ResultsHoldAModelsOutputs) {
  const Tensor scores = Literal<float>({1, 2}, {0.25, 0.75});
  const auto classes = Must(ToClassificationResult(
      {{"scores", scores}, {"classes", Literal({1, 2}, {"a", "b"})}}));
  EXPECT_EQ(classes.classifications(0).classes(1).label(), "b");
  EXPECT_THAT(Must(FromProto(classes)).at("scores"), TensorEq(scores));
  EXPECT_EQ(
      Must(ToRegressionResult({{"outputs", Literal<float>({2, 1}, {1, 2})}}))
          .regressions(1)
          .value(),
      2);
  EXPECT_ERROR(ToRegressionResult({{"outputs", scores}}), kInvalidArgument,
               "outputs");
}

TEST(ExampleCallTest, AModelShowsWhatItParsesAndRequestsAreHeldToIt) {
  const Signatures signatures = LoadSignatures("classifier");
  const ExampleSpec spec =
      Must(signatures.at("serving_default").inputs.at(0).examples);
  EXPECT_EQ(ToString(spec.features.at("box")), "float32[2]");
  EXPECT_EQ(ToString(spec.features.at("label")), "int64[], default {-1}");
  EXPECT_EQ(ToString(spec.features.at("ids")), "ragged int64");
  EXPECT_EQ(ToString(spec.features.at("words")), "sparse string");
  EXPECT_OK(CheckExamples(
      signatures, ExampleRequest{{}, {Generator(1).NextExamples(spec, 9)}}));
  EXPECT_ERROR(
      CheckExamples(signatures,
                    PredictRequest{{}, {{"inputs", Literal({1}, {""})}}}),
      kInvalidArgument, "Example 0: feature 'box'");
}

}  // namespace
}  // namespace tensorwire::testing
