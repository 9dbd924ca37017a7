#include <string>

#include "io/documents.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// Several blocks, as they are written. The last line widens a column, and adds
// one.
std::string LinesOfSeveralBlocks() {
  std::string lines;
  for (int row = 0; row < 3000; ++row) {
    const std::string number = std::to_string(row);
    lines += R"({"id": )" + number;
    if (row % 3 > 0) lines += R"(, "list": [)" + number + ".5, 0.1]";
    lines += R"(, "text": ")" + std::string(row, 'x') + "\\n\"}\n";
  }
  return lines +
         R"({"id": -1, "list": [1700000001.5], "text": "", "z": [[1]]})" + "\n";
}

absl::StatusOr<std::string> ConvertLines(const std::string& lines,
                                         const std::string& format,
                                         int threads) {
  return WriteBytes(
      Must(ReadBytes(lines, {.format = "jsonl", .threads = threads})),
      {.format = format, .threads = threads});
}

TEST(JsonLinesThreadsTest, AnyNumberOfThreadsGivesTheSameBytes) {
  const std::string lines = LinesOfSeveralBlocks();
  const std::string columns = Must(ConvertLines(lines, "twa", 1));
  for (const int threads : {1, 2, 8}) {
    EXPECT_TRUE(Must(ConvertLines(lines, "jsonl", threads)) == lines);
    EXPECT_TRUE(Must(ConvertLines(lines, "twa", threads)) == columns);
  }
}

TEST(JsonLinesThreadsTest, TheFirstFaultIsTheOneReported) {
  const std::string good = LinesOfSeveralBlocks();
  const std::string lines = good + "\n{\"id\": \"a\"}\n" + good + "{\n";
  for (const int threads : {1, 2, 8}) {
    EXPECT_ERROR(ConvertLines(lines, "twa", threads), kInvalidArgument,
                 "line 3003: feature 'id': a string among numbers");
  }
}

TEST(JsonLinesThreadsTest, AReaderMayBeDroppedHalfWay) {
  const Document document = Must(
      ReadBytes(LinesOfSeveralBlocks(), {.format = "jsonl", .threads = 8}));
  EXPECT_LT(Must(document.records()->NextBatch())->rows(), 3000);
}

}  // namespace
}  // namespace tensorwire::testing
