#include <string>
#include <utility>
#include <vector>

#include "io/documents.h"
#include "tensorwire/dataset.h"
#include "tensorwire/testing/message_matchers.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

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
