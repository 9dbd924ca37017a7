#include "io/formats/checkpoint/checkpoint.h"

#include <fstream>

#include "io/documents.h"
#include "io/file/binary_fields.h"
#include "io/formats/checkpoint/table.h"
#include "tensorwire/report.h"
#include "tensorwire/v1/training.pb.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

absl::StatusOr<Value> EntryAt(const std::string& path,
                              const std::string& name) {
  TW_ASSIGN_OR_RETURN(const Document document,
                      ReadDocument(path, {.name = name}));
  return document.OnlyValue();
}

// A copy of the goldens, to damage.
class CheckpointTest : public ::testing::Test {
 protected:
  CheckpointTest() {
    std::filesystem::copy(DataPath("training"), Path(""),
                          std::filesystem::copy_options::recursive);
  }

  std::string Path(const std::string& name) const { return folder_.Path(name); }
  void Put(const std::string& name, const std::string& bytes) const {
    std::ofstream(Path(name), std::ios::binary) << bytes;
  }

  template <typename Row = v1::BundleEntryProto>
  void EditRow(const std::string& index, const std::string& key,
               const std::function<void(Row&)>& edit) const {
    internal::IndexTable table =
        Must(internal::ReadIndexTable(ReadFile(Path(index)), {}));
    Row row;
    ASSERT_TRUE(row.ParseFromString(table.at(key)));
    edit(row);
    table[key] = row.SerializeAsString();
    StringSink sink;
    Must(internal::WriteIndexTable(table, sink));
    Put(index, sink.bytes());
  }

  TemporaryFolder folder_;
};

TEST_F(CheckpointTest, OpensByAnyOfItsNames) {
  for (const char* name :
       {"run/ckpt-1", "run/ckpt-1.index", "run/ckpt-1.data-00000-of-00001"}) {
    EXPECT_THAT(EntryAt(Path(name), "kernel"),
                TensorEq(Counting(DType::kFloat32)));
  }
  EXPECT_THAT(EntryAt(Path("run"), "step/.ATTRIBUTES/VARIABLE_VALUE"),
              TensorEq(Literal<int64_t>({}, {200})));
  EXPECT_THAT(EntryAt(Path("words"), "words"),
              TensorEq(Literal({3}, {"", "é", "cat"})));
}

TEST_F(CheckpointTest, StillReadsAfterItsFilesAreDeleted) {
  const Document document =
      Must(ReadDocument(Path("run/ckpt-1"), {.name = "kernel"}));
  std::filesystem::remove_all(Path("run"));
  EXPECT_THAT(document.OnlyValue(), TensorEq(Counting(DType::kFloat32)));
}

TEST_F(CheckpointTest, TheStateFileNeverLeadsOutsideItsFolder) {
  for (const char* path :
       {"/trainer/out/ckpt-1", "C:\\\\out\\\\ckpt-1", "../ckpt-1"}) {
    Put("run/checkpoint",
        std::string("\xEF\xBB\xBFmodel_checkpoint_path: \"") + path + "\"\r\n");
    EXPECT_THAT(EntryAt(Path("run"), "step"),
                TensorEq(Literal<int64_t>({}, {100})));
  }
  Put("run/checkpoint", "model_checkpoint_path: '../words'");
  EXPECT_ERROR(ReadDocument(Path("run")), kNotFound,
               "'words.index' is not in the folder");
}

TEST_F(CheckpointTest, TheStateFileOpensAsItsFolder) {
  Put("run/checkpoint", "model_checkpoint_path: 'ckpt-1'");
  EXPECT_THAT(EntryAt(Path("run/checkpoint"), "step"),
              TensorEq(Literal<int64_t>({}, {100})));
}

// The run has a second ckpt-1 in a subfolder.
class NestedCheckpointTest : public CheckpointTest {
 protected:
  void Nest(const std::string& subfolder, const std::string& named) const {
    std::filesystem::create_directory(Path("run/" + subfolder));
    Must(WriteDocument({.entries = {Entry::Of("step", Int64s({7}))}},
                       Path("run/" + subfolder + "/ckpt-1.index")));
    Put("run/checkpoint", "model_checkpoint_path: '" + named + "'");
  }
};

TEST_F(NestedCheckpointTest, AMovedRunOpensTheSubfolderThatWasNamed) {
  for (const char* named : {"/old/place/run/best/ckpt-1", "best/ckpt-1",
                            "/old/renamed/best/ckpt-1", "run/best/ckpt-1"}) {
    Nest("best", named);
    EXPECT_THAT(EntryAt(Path("run"), "step"), TensorEq(Int64s({7}))) << named;
  }
}

TEST_F(NestedCheckpointTest, TheRunsOwnNameIsNotTakenForASubfolder) {
  Nest("run", "/old/run/ckpt-1");
  EXPECT_THAT(EntryAt(Path("run"), "step"),
              TensorEq(Literal<int64_t>({}, {100})));
}

TEST_F(NestedCheckpointTest, ANamesakeDoesNotStandInForADeletedCheckpoint) {
  Nest("best", std::filesystem::canonical(Path("run")) / "best/ckpt-1");
  std::filesystem::remove_all(Path("run/best"));
  EXPECT_ERROR(ReadDocument(Path("run")), kNotFound, "best/ckpt-1.index");
}

TEST_F(NestedCheckpointTest, ARunListsEveryCheckpoint) {
  Nest("best", "/old/run/best/ckpt-1");
  Put("run/ckpt-10.data-00000-of-00001", "");
  EXPECT_THAT(internal::CheckpointsOfRun(Path("run")),
              ElementsAre(Path("run/ckpt-1.index"), Path("run/ckpt-2.index"),
                          Path("run/ckpt-10.data-00000-of-00001"),
                          Path("run/best/ckpt-1.index")));
}

TEST_F(CheckpointTest, WritingOverLinksLeavesTheirTargetsWhole) {
  for (const std::string ending : {".index", ".data-00000-of-00001"})
    std::filesystem::create_symlink("run/ckpt-1" + ending,
                                    Path("best" + ending));
  Must(WriteDocument({.entries = {Entry::Of("kernel", Int64s({7}))}},
                     Path("best.index")));
  EXPECT_THAT(EntryAt(Path("best"), "kernel"), TensorEq(Int64s({7})));
  EXPECT_THAT(EntryAt(Path("run/ckpt-1"), "kernel"),
              TensorEq(Counting(DType::kFloat32)));
}

TEST_F(CheckpointTest, DamageToOneEntryLeavesTheOthers) {
  const std::string key = "kernel/.ATTRIBUTES/VARIABLE_VALUE";
  EditRow<>("run/ckpt-1.index", key, {[](auto& row) { row.set_crc32c(1); }});
  EXPECT_ERROR(EntryAt(Path("run/ckpt-1"), "kernel"), kDataLoss,
               "entry 'kernel': ckpt-1.data-00000-of-00001: the checksum");
  EditRow<>("run/ckpt-1.index", key,
            {[](auto& row) { row.set_offset(INT64_MAX); }});
  EXPECT_ERROR(EntryAt(Path("run/ckpt-1"), "kernel"), kDataLoss, "outside");
  EXPECT_OK(EntryAt(Path("run/ckpt-1"), "bias"));
  std::filesystem::remove(Path("run/ckpt-1.data-00000-of-00001"));
  EXPECT_ERROR(EntryAt(Path("run/ckpt-1"), "bias"), kDataLoss,
               "ckpt-1.data-00000-of-00001");
}

TEST_F(CheckpointTest, EveryFlippedBitOfTheIndexIsHarmlessOrRefused) {
  const std::string index = ReadFile(Path("words.index"));
  const internal::IndexTable sound = Must(internal::ReadIndexTable(index, {}));
  for (size_t bit = 0; bit < 8 * index.size(); ++bit) {
    std::string flipped = index;
    flipped[bit / 8] ^= static_cast<char>(1 << bit % 8);
    ASSERT_EQ(internal::ReadIndexTable(flipped, {}).value_or(sound), sound)
        << bit;
  }
}

TEST_F(CheckpointTest, ADamagedIndexIsNotTakenForFormatV1) {
  std::string index = ReadFile(Path("words.index"));
  index[20] ^= 1;
  Put("words.index", index);
  EXPECT_ERROR(ReadDocument(Path("words")), kDataLoss, "checksum of a block");
}

// A table that has only its block of handles, with a sound checksum.
std::string TableOfHandles(std::string block, char compression) {
  std::string footer = {0, 0, 0, static_cast<char>(block.size())};
  footer.resize(40);
  block += compression;
  internal::AppendNumber(internal::MaskCrc(internal::Crc32c(block)), block);
  return block + footer + Hex("57fb808b247547db");
}

TEST(CheckpointIndexTest, SizesAreCheckedBeforeTheyAreAllocated) {
  const std::string huge =
      Hex("00000a 00 ffffffffffffffff03 00000000 01000000");
  EXPECT_ERROR(internal::ReadIndexTable(TableOfHandles(huge, 0), {}), kDataLoss,
               "a block lies outside the file");
  // The same 21 bytes as a literal of Snappy's.
  EXPECT_ERROR(
      internal::ReadIndexTable(TableOfHandles(Hex("15 50") + huge, 1), {}),
      kDataLoss, "a block lies outside the file");
  EXPECT_ERROR(
      internal::ReadIndexTable(TableOfHandles(Hex("ffffffff0f"), 1), {}),
      kDataLoss, "cannot be decompressed");
  // A key and a value whose sizes add up to 2^32.
  EXPECT_ERROR(
      internal::ReadIndexTable(
          TableOfHandles(Hex("00 ffffffff0f 01 00000000 01000000"), 0), {}),
      kDataLoss, "a row lies outside its block");
}

TEST_F(CheckpointTest, SlicesMustCoverTheirVariableOnce) {
  const Value whole = Must(EntryAt(Path("sliced"), "columns"));
  EXPECT_EQ(Must(std::get<Tensor>(whole).view().At<int16_t>({199, 1})), 598);
  EXPECT_THAT(EntryAt(Path("sliced"), "rows"), TensorEq(whole));
  EditRow<>("sliced.index", "rows",
            {[](auto& row) { row.mutable_slices()->RemoveLast(); }});
  EXPECT_ERROR(EntryAt(Path("sliced"), "rows"), kDataLoss, "gap at [134, 0]");
  EditRow<>("sliced.index", "rows",
            {[](auto& row) { *row.add_slices() = row.slices(0); }});
  EXPECT_ERROR(EntryAt(Path("sliced"), "rows"), kDataLoss, "overlap");
}

TEST_F(CheckpointTest, ReadsBigEndianData) {
  Must(WriteDocument(
      {.entries = {Entry::Of("x", Literal<uint16_t>({1}, {0x0102}))}},
      Path("big.index")));
  EditRow<v1::BundleHeaderProto>("big.index", "", [](auto& header) {
    header.set_endianness(v1::BundleHeaderProto::BIG);
  });
  EXPECT_THAT(EntryAt(Path("big"), "x"),
              TensorEq(Literal<uint16_t>({1}, {0x0201})));
}

TEST_F(CheckpointTest, KeepsAnyTensorInAnyLayout) {
  Generator random(5);
  Values document = {.named = true};
  for (int i = 0; i < 60; ++i)
    document.entries.push_back(
        Entry::Of(std::to_string(i), random.Rearrange(random.NextTensor())));
  Must(WriteDocument(document, Path("any.INDEX")));
  for (const Entry& entry : document.entries)
    ASSERT_THAT(EntryAt(Path("any"), entry.name), TensorEq(entry.load()));
}

TEST_F(CheckpointTest, AFailureAtAnyStepLeavesTheOldOneWhole) {
  const Values next = {.entries = {Entry::Of("kernel", Int64s({7}))}};
  const int64_t files =
      std::distance(std::filesystem::directory_iterator(Path("run")), {});
  absl::Status status = absl::CancelledError("");
  for (int failing = 0; !status.ok(); ++failing) {
    int step = 0;
    const auto observer = [&](const OutputEvent&) {
      // What a kill at this moment would leave.
      EXPECT_THAT(EntryAt(Path("run/ckpt-1"), "kernel"),
                  TensorEq(Counting(DType::kFloat32)));
      return step++ == failing ? absl::CancelledError("") : absl::OkStatus();
    };
    status = WriteDocument(next, Path("run/ckpt-1.index"),
                           {.output = {.observer = observer}});
    ASSERT_EQ(
        std::distance(std::filesystem::directory_iterator(Path("run")), {}),
        files);
  }
  EXPECT_THAT(EntryAt(Path("run/ckpt-1.data-00000-of-00001"), "kernel"),
              TensorEq(Int64s({7})));
}

TEST_F(CheckpointTest, NewNansAndTheLargestErrorsComeFirst) {
  std::vector<std::string> lines;
  Must(CompareDocuments(Must(ReadDocument(Path("run/ckpt-1"))),
                        Must(ReadDocument(Path("run/ckpt-2"))),
                        [&](const Difference& one) {
                          lines.push_back(one.where + one.description);
                        }));
  EXPECT_THAT(lines, ElementsAre(HasSubstr("'kernel'1 new NaN"),
                                 HasSubstr("'step'"), HasSubstr("'bias'")));
}

}  // namespace
}  // namespace tensorwire::testing
