// A copy of a dataset holds what its source held.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/documents.h"
#include "tensorwire/report.h"
#include "tensorwire/testing/message_matchers.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr const char* kGaps = "{\"x\": [1, 2]}\n{}\n{\"x\": []}\n";

Document Dataset(const std::string& lines, ReadOptions options = {}) {
  options.format = "jsonl";
  return Must(ReadBytes(lines, options));
}

std::string LinesAfter(const std::string& lines,
                       const std::vector<std::string>& formats) {
  Document document = Dataset(lines);
  for (const std::string& format : formats)
    document = Must(ReadBytes(Must(WriteBytes(document, {.format = format})),
                              {.format = format}));
  return Must(WriteBytes(document, {.format = "jsonl"}));
}

std::vector<std::string> DifferencesOf(const Document& a, const Document& b) {
  std::vector<std::string> lines;
  Must(CompareDocuments(
      a, b, [&](const Difference& one) { lines.push_back(ToString(one)); }));
  return lines;
}

Document BatchesOf(std::vector<Value> columns) {
  return Records::OfBatches(
      [columns = std::move(columns),
       next = size_t{0}]() mutable -> absl::StatusOr<std::optional<Table>> {
        if (next == columns.size()) return std::nullopt;
        return Table::Make({{"x", columns[next++]}});
      });
}

TEST(CopyTest, AMissingFeatureStaysMissing) {
  EXPECT_EQ(LinesAfter(kGaps, {"tfrecord", "twa", "tfrecord"}), kGaps);
}

TEST(CopyTest, OneFeatureStaysADataset) {
  const std::string lines = "{\"x\": 1}\n{\"x\": 2}\n";
  EXPECT_EQ(LinesAfter(lines, {"npz", "tfrecord"}), lines);
}

TEST(CopyTest, FeaturesThatAreCalledByNumbersStayFeatures) {
  const std::string lines = "{\"0\": 1, \"1\": 2}\n";
  EXPECT_EQ(LinesAfter(lines, {"twa", "tfrecord"}), lines);
}

TEST(CopyTest, RowsWithoutFeaturesStayRows) {
  EXPECT_EQ(LinesAfter("{}\n{}\n", {"tfrecord", "twa", "tfrecord"}),
            "{}\n{}\n");
  EXPECT_ERROR(WriteBytes(Dataset("{}\n{}\n"), {.format = "npz"}),
               kInvalidArgument, "2 rows");
}

TEST(CopyTest, AFormatWithoutMissingRowsRefusesThem) {
  for (const char* format : {"hurray", "values", "rest-rows"})
    EXPECT_ERROR(WriteBytes(Dataset(kGaps), {.format = format}),
                 kInvalidArgument, "missing rows");
}

TEST(CopyTest, AColumnThatIsChosenByNameShowsAMissingRowAsEmpty) {
  EXPECT_EQ(
      Must(WriteBytes(Dataset(kGaps, {.name = "x"}), {.format = "values"})),
      "[[1, 2], [], []]\n");
}

TEST(CopyTest, AnExampleRoundsAFractionWithANote) {
  std::string notes;
  Must(WriteBytes(
      Dataset(R"({"x": 0.123456789012})"),
      {.format = "tfrecord",
       .on_omission = [&](std::string_view note) { notes += note; }}));
  EXPECT_THAT(notes, HasSubstr("'x' is rounded"));
}

TEST(CopyTest, AnExampleRefusesToMoveANumberByOne) {
  EXPECT_ERROR(
      WriteBytes(Dataset(R"({"x": 1700000001.5})"), {.format = "tfrecord"}),
      kInvalidArgument, "1700000001.5");
}

TEST(CopyTest, AFloatCastLeavesIntegersAmongSeveralColumns) {
  const Document cast = Must(CastEntries(
      Dataset(R"({"id": 16777217, "x": 1700000001.5})"), DType::kFloat32));
  const Table batch = Must(Must(cast.records()->NextBatch()));
  EXPECT_THAT(batch.at("id"), TensorEq(Int64s({16777217})));
  EXPECT_THAT(batch.at("x"), TensorEq(Literal<float>({1}, {1.7e9F})));
}

TEST(CopyTest, GivenBatchesKeepTheKindOfAColumn) {
  EXPECT_ERROR(WriteBytes(BatchesOf({Int64s({1}), Literal<float>({1}, {1.5})}),
                          {.format = "tfrecord"}),
               kInvalidArgument, "'x'");
}

TEST(TableDiffTest, AMissingFeatureIsNotAnEmptyList) {
  const std::string filled = "{\"x\": [1, 2]}\n{\"x\": []}\n{\"x\": []}\n";
  EXPECT_THAT(DifferencesOf(Dataset(kGaps), Dataset(filled)),
              ElementsAre(HasSubstr("record 1: missing in the first")));
  EXPECT_THAT(DifferencesOf(Must(AsEntries(Dataset(kGaps))), Dataset(filled)),
              ElementsAre(HasSubstr("row 1 is missing in the first")));
}

TEST(TableDiffTest, WhereBatchesEndMakesNoDifference) {
  EXPECT_THAT(DifferencesOf(BatchesOf({Int64s({1}), Int64s({2, 3, 4})}),
                            BatchesOf({Int64s({1, 2, 3}), Int64s({4})})),
              IsEmpty());
}

TEST(TableDiffTest, NamesTheRecordThatDiffers) {
  EXPECT_THAT(DifferencesOf(BatchesOf({Int64s({1}), Int64s({2, 3})}),
                            BatchesOf({Int64s({1, 2}), Int64s({9, 4})})),
              ElementsAre(HasSubstr("differs in 1 of 3 records\n  record 2"),
                          "record 3 and after: only in the second"));
}

}  // namespace

}  // namespace tensorwire::testing
