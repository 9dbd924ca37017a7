
#include <cmath>
#include <string>

#include "io/documents.h"
#include "tensorwire/testing/message_matchers.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

absl::StatusOr<Value> ColumnOfLines(const std::string& lines) {
  return ValueIn(lines, {.format = "jsonl", .name = "x"});
}
std::string LinesAgain(const std::string& lines) {
  return Must(WriteBytes(Must(ReadBytes(lines, {.format = "jsonl"})),
                         {.format = "jsonl"}));
}

TEST(JsonLinesTest, OneFloatMakesTheColumnFloat) {
  EXPECT_THAT(ColumnOfLines("{\"x\": 1}\n{\"x\": true}"),
              TensorEq(Int64s({1, 1})));
  EXPECT_THAT(ColumnOfLines("\xEF\xBB\xBF{\"x\": 1}\r\n\r\n{\"x\": 2.5}\r\n"),
              TensorEq(Literal<float>({2}, {1, 2.5})));
  EXPECT_THAT(ColumnOfLines("{\"x\": 1}\r{\"x\": 2}\r"),
              TensorEq(Int64s({1, 2})));
  EXPECT_THAT(ColumnOfLines("{\"x\": null}\n{\"x\": [4]}"),
              TensorEq(Composite::Ragged(Int64s({4}), {Int64s({0, 0, 1})})));
}

TEST(JsonLinesTest, ComesBackAsItWas) {
  const std::string lines =
      "{\"a\": NaN, \"b\": [\"é\", {\"b64\": \"/w==\"}], \"steps\": [[1], [2, "
      "3]]}\n"
      "{\"a\": 1.0, \"steps\": []}\n";
  EXPECT_EQ(LinesAgain(lines), lines);
}

TEST(JsonLinesTest, NamesTheLineAndTheFeature) {
  EXPECT_ERROR(ColumnOfLines("{\"x\": 1}\n\n{\"x\": \"a\"}"), kInvalidArgument,
               "line 3: feature 'x'");
  EXPECT_ERROR(ColumnOfLines("{\"x\": 1}\n{\"x\": 1"), kInvalidArgument,
               "line 2");
  EXPECT_ERROR(ColumnOfLines("[\n{\"x\": 1}\n]"), kInvalidArgument,
               "line 1: each line must be one object");
  EXPECT_ERROR(ColumnOfLines("{\"x\": {\"y\": 1}}"), kInvalidArgument, "'x'");
}

TEST(JsonLinesTest, FloatsAreFloat32IfThatPrintsThemBack) {
  EXPECT_THAT(ColumnOfLines(R"({"x": [0.1, 16777216]})"),
              TensorEq(Literal<float>({1, 2}, {0.1F, 16777216})));
}

TEST(JsonLinesTest, FloatsThatFloat32WouldChangeAreFloat64) {
  EXPECT_THAT(ColumnOfLines(R"({"x": [0.1, 1700000001.5]})"),
              TensorEq(Literal<double>({1, 2}, {0.1, 1700000001.5})));
}

TEST(JsonLinesTest, ARoundTimestampIsNotMoved) {
  EXPECT_THAT(ColumnOfLines(R"({"x": 1700000100.0})"),
              TensorEq(Literal<double>({1}, {1700000100})));
}

TEST(JsonLinesTest, ANanAmongIdsDoesNotRoundThem) {
  EXPECT_THAT(ColumnOfLines("{\"x\": 16777217}\n{\"x\": NaN}"),
              TensorEq(Literal<double>({2}, {16777217, NAN})));
}

TEST(JsonLinesTest, RefusesAnIdThatNoFloatHoldsAmongFloats) {
  EXPECT_ERROR(ColumnOfLines("{\"x\": 9007199254740993}\n{\"x\": 0.5}"),
               kInvalidArgument, "9007199254740993");
}

TEST(JsonLinesTest, OneRowKeepsItsExactNumbers) {
  EXPECT_THAT(ValueIn("{\"x\": 1.5}\n{\"x\": 1700000001.5}",
                      {.format = "jsonl", .index = 1, .name = "x"}),
              TensorEq(Literal<double>({1}, {1700000001.5})));
}

TEST(JsonLinesTest, EmptyListsKeepTheirKind) {
  const std::string lines =
      "{\"a\": {\"int64_list\": []}, \"b\": [1]}\n{\"b\": {}}\n";
  EXPECT_EQ(LinesAgain(lines), lines);
}

TEST(JsonLinesTest, EscapesWhatJsonMustAndNoMore) {
  const std::string lines = R"({"a\"b": ")" + std::string(1020, 'x') +
                            R"(\u0000\u001f\b\f\n\r\t\"\\/é😀"})" + "\n";
  EXPECT_EQ(LinesAgain(lines), lines);
}

TEST(JsonLinesTest, RowsOfVeryDifferentSizesKeepTheirOrder) {
  std::string lines = R"({"x": ")" + std::string(5 << 20, 'x') + "\"}\n";
  for (int row = 0; row < 30; ++row)
    lines += R"({"x": ")" + std::to_string(row) + "\"}\n";
  EXPECT_TRUE(LinesAgain(lines) == lines);
}

TEST(JsonLinesTest, OneTableIsWrittenAsItsBatchWouldBe) {
  const Table table = Must(Table::Make(
      {{"a", Literal<int8_t>({2, 1}, {1, 2})},
       {"b", Must(Composite::Ragged(Int64s({4}), {Int64s({0, 0, 1})}))}}));
  EXPECT_EQ(Must(WriteBytes(Records::OfTable(table), {.format = "jsonl"})),
            "{\"a\": 1, \"b\": []}\n{\"a\": 2, \"b\": [4]}\n");
}

}  // namespace
}  // namespace tensorwire::testing
