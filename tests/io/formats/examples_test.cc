#include <fstream>

#include "io/documents.h"
#include "tensorwire/dataset.h"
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

TEST(ExampleReaderTest, BatchesRunAcrossShardsAndShareTheirColumns) {
  const TemporaryFolder folder;
  for (const auto& [name, lines] :
       {std::pair("a.gz", "{\"x\": 1}\n{\"x\": 2}\n{\"x\": 3}"),
        {"b.tfrecord", ""},
        {"c.tfrecord", "{\"x\": 4, \"y\": 5}"}}) {
    Must(WriteDocument(Must(ReadBytes(lines, {.format = "jsonl"})),
                       folder.Path(name)));
  }
  const std::vector<std::string> shards = Must(FindShards(folder.Path("*")));
  ExampleReader reader = Must(ExampleReader::Open(shards, {.batch_size = 2}));
  EXPECT_THAT(Must(Must(reader.Next())).at("y"),
              TensorEq(Composite::Ragged(Int64s({}), {Int64s({0, 0, 0})})));
  EXPECT_THAT(Must(Must(reader.Next())).at("x"), TensorEq(Int64s({3, 4})));
  EXPECT_FALSE(Must(reader.Next()));

  reader = Must(ExampleReader::Open(
      shards, {ExampleSpec{{{"y", FeatureSpec::Ragged(DType::kString)}}}}));
  EXPECT_ERROR(reader.Next(), kInvalidArgument,
               "c.tfrecord: record 0: feature 'y'");
  EXPECT_ERROR(FindShards(folder.Path("none-*")), kNotFound, "none-*");
}

}  // namespace
}  // namespace tensorwire::testing
