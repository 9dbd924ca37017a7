#include "tensorwire/archive.h"

#include <csignal>
#include <numeric>
#include <set>

#include "io/file/binary_fields.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

NamedValues SmallValues() {
  return {{"counting", Counting(DType::kFloat32)},
          {"empty", Literal<float>({0, 3}, {})},
          {"rows", GoldenRagged()},
          {"words", Literal<std::string_view>({3}, {"", "é", {"\xFF\0", 2}})}};
}

absl::Status AddAndClose(ArchiveWriter& writer, const NamedValues& values) {
  for (const auto& [name, value] : values) {
    TW_RETURN_IF_ERROR(writer.Add(name, value));
  }
  return writer.Close({{"note", "golden"}});
}

std::string ArchiveOf(const NamedValues& values) {
  StringSink sink;
  ArchiveWriter writer(&sink);
  Must(AddAndClose(writer, values));
  return sink.bytes();
}

absl::StatusOr<ArchiveReader> OpenBytes(
    std::string file, const ArchiveReaderOptions& options = {}) {
  return ArchiveReader::Open(SharedBytes::FromString(std::move(file)), options);
}

TEST(ArchiveTest, MembersGiveWayToEntriesOfTheirName) {
  const Tensor other = Counting(DType::kFloat32);
  const std::vector<std::string> names = {"a/values", "a/values_",
                                          "a/values__"};
  for (size_t before = 0; before <= names.size(); ++before) {
    StringSink sink;
    ArchiveWriter writer(&sink);
    for (size_t i = 0; i <= names.size(); ++i) {
      if (i == before) Must(writer.Add("a", GoldenRagged()));
      if (i < names.size()) Must(writer.Add(names[i], other));
    }
    Must(writer.Close());
    const ArchiveReader archive = Must(OpenBytes(sink.bytes()));
    EXPECT_THAT(archive.Read("a"), TensorEq(GoldenRagged()));
    for (const std::string& name : names)
      EXPECT_THAT(archive.Read(name), TensorEq(other));
  }
}

TEST(ArchiveTest, Version1StillOpens) {
  const ArchiveReader archive =
      Must(ArchiveReader::Open(DataPath("formats/version_1.twa")));
  EXPECT_OK(archive.Verify());
  EXPECT_THAT(archive.names(), ElementsAre("counting", "flags", "empty", "rows",
                                           "words", "nested"));
  EXPECT_EQ(archive.metadata(), (Metadata{{"note", "golden"}}));
  for (const auto& [name, value] : SmallValues()) {
    EXPECT_THAT(archive.Read(name), TensorEq(value));
  }
  EXPECT_THAT(archive.Read("flags"),
              MatchesGolden(DataPath("tensors/bool.pb")));
  EXPECT_THAT(archive.Read("nested"), TensorEq(Golden("composites/nested.pb")));
  EXPECT_THAT(archive.Read("rows/row_splits_1"),
              TensorEq(Int64s({0, 2, 2, 3})));
  EXPECT_ERROR(archive.Read("nope"), kNotFound, "no entry 'nope'");
}

TEST(ArchiveTest, MembersAreThoseThatTheDescriptorLists) {
  for (const char* file :
       {"formats/version_1.twa", "formats/version_1_1.twa"}) {
    const ArchiveReader archive = Must(ArchiveReader::Open(DataPath(file)));
    for (const std::string& name : archive.names()) {
      const v1::EntryDescriptor descriptor = Must(archive.ReadDescriptor(name));
      EXPECT_THAT(archive.MembersOf(name),
                  ::testing::ElementsAreArray(descriptor.members()));
    }
    EXPECT_TRUE(archive.MembersOf("nope").empty());
  }
}

TEST(ArchiveTest, Version1Point1StillOpens) {
  const ArchiveReader archive =
      Must(ArchiveReader::Open(DataPath("formats/version_1_1.twa")));
  EXPECT_OK(archive.Verify());
  EXPECT_THAT(archive.names(), ElementsAre("id", "x"));
  EXPECT_EQ(archive.rows(), 4);
  const Column column = Must(archive.Read("x"));
  EXPECT_THAT(column, TensorEq(Composite::Ragged(Int64s({1, 2}),
                                                 {Int64s({0, 2, 2, 2, 2})})));
  EXPECT_THAT(Must(column.present),
              TensorEq(Literal({4}, {true, false, true, false})));
  EXPECT_THAT(Must(column.kindless),
              TensorEq(Literal({4}, {false, false, false, true})));
}

TEST(ArchiveTest, RefusesAMaskOfAnotherLength) {
  Column column = Int64s({1, 2});
  column.present = Literal({1}, {true});
  StringSink sink;
  EXPECT_ERROR(ArchiveWriter(&sink).Add("x", column), kInvalidArgument,
               "bool[2]");
}

TEST(ArchiveTest, RandomValuesComeBackAlignedAndOutliveTheReader) {
  Generator random(13);
  NamedValues values;
  for (int i = 0; i < 60; ++i) {
    values.emplace(std::to_string(i),
                   i % 3 == 0 ? Value(random.NextComposite())
                              : random.Rearrange(random.NextTensor()));
  }
  const TemporaryFolder folder;
  ArchiveWriter writer = Must(ArchiveWriter::Create(folder.Path("a.twa")));
  Must(AddAndClose(writer, values));
  for (const auto& [name, value] : values) {
    const Value read =
        Must(Must(ArchiveReader::Open(folder.Path("a.twa"))).Read(name));
    ASSERT_THAT(read, TensorEq(value));
    ASSERT_EQ(reinterpret_cast<uintptr_t>(Flatten(read)[0].view().data()) % 64,
              0);
  }
}

TEST(ArchiveTest, APayloadOfSeveralBlocksHasTheChecksumOfItsBytes) {
  std::vector<int32_t> numbers(600'001);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Tensor large = Must(Tensor::CopyOf(numbers, {std::ssize(numbers)}));
  EXPECT_THAT(
      Must(Must(OpenBytes(ArchiveOf({{"large", large}}))).Read("large")),
      TensorEq(large));
}

TEST(ArchiveTest, NoCutAndNoFlippedBitGivesAWrongValue) {
  const NamedValues values = SmallValues();
  const std::string file = ArchiveOf(values);
  for (size_t at = 0; at < file.size(); ++at) {
    ASSERT_FALSE(OpenBytes(file.substr(0, at)).ok()) << at;
    std::string flipped = file;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
    const absl::StatusOr<ArchiveReader> archive = OpenBytes(flipped);
    if (!archive.ok()) continue;
    ASSERT_FALSE(archive->Verify().ok()) << at;
    int refused = 0;
    for (const auto& [name, value] : values) {
      const absl::StatusOr<Value> read = archive->Read(name);
      refused += read.ok() ? 0 : 1;
      ASSERT_TRUE(!read.ok() || !FindDifference(*read, value)) << at;
    }
    ASSERT_EQ(refused, 1) << at;
  }
}

TEST(ArchiveTest, ChecksumsCanBeSkippedAndVersionsAreNamed) {
  std::string file = ArchiveOf({{"x", Literal<uint8_t>({}, {1})}});
  file[64] = 2;
  EXPECT_ERROR(Must(OpenBytes(file)).Read("x"), kDataLoss,
               "entry 'x': the checksum");
  EXPECT_THAT(Must(OpenBytes(file, {.verify_checksums = false})).Read("x"),
              TensorEq(Literal<uint8_t>({}, {2})));
  EXPECT_THAT(OpenBytes(file, {.limits = {.max_index_bytes = 5}}),
              IsOverLimit("max_index_bytes"));
  file[8] = 2;
  EXPECT_ERROR(OpenBytes(file), kUnimplemented, "major version 2");
}

// Opens an archive whose index was changed, under checksums that hold.
std::string ErrorWithIndex(
    const std::function<void(v1::ArchiveIndex&)>& change) {
  std::string file = ArchiveOf(SmallValues());
  const auto offset = internal::Load<uint64_t>(&file[file.size() - 32]);
  v1::ArchiveIndex index;
  Must(ParseMessage(file.substr(offset, file.size() - 32 - offset),
                    MessageFormat::kBinary, &index));
  change(index);
  const std::string bytes = index.SerializeAsString();
  std::string trailer;
  internal::AppendNumber(offset, trailer);
  internal::AppendNumber<uint64_t>(bytes.size(), trailer);
  internal::AppendNumber(internal::Crc32c(bytes), trailer);
  internal::AppendNumber(internal::Crc32c(file.substr(0, 64) + trailer),
                         trailer);
  return ErrorOf(
      OpenBytes(file.substr(0, offset) + bytes + trailer + file.substr(0, 8)));
}

TEST(ArchiveTest, TheIndexIsValidatedOnOpen) {
  using Index = v1::ArchiveIndex;
  EXPECT_EQ(ErrorWithIndex([](Index&) {}), "OK");
  EXPECT_THAT(ErrorWithIndex(
                  [](Index& i) { i.mutable_entries(1)->set_name("counting"); }),
              HasSubstr("used twice"));
  EXPECT_THAT(ErrorWithIndex([](Index& i) {
                i.mutable_entries(1)->mutable_buffers(0)->set_offset(64);
              }),
              HasSubstr("overlaps"));
  EXPECT_THAT(ErrorWithIndex([](Index& i) {
                i.mutable_entries(0)->mutable_buffers(0)->set_size(UINT64_MAX);
              }),
              HasSubstr("out of bounds"));
  EXPECT_THAT(ErrorWithIndex([](Index& i) {
                i.mutable_entries(0)->mutable_buffers(0)->set_size(20);
              }),
              HasSubstr("size of float32[2, 3]"));
  EXPECT_THAT(ErrorWithIndex(
                  [](Index& i) { i.mutable_entries()->DeleteSubrange(5, 2); }),
              HasSubstr("missing its member 'rows/row_splits_1'"));
  EXPECT_THAT(ErrorWithIndex([](Index& i) {
                i.mutable_entries(2)
                    ->mutable_entry_descriptor()
                    ->mutable_members()
                    ->RemoveLast();
              }),
              HasSubstr("lists 2 members"));
  EXPECT_THAT(
      ErrorWithIndex([](Index& i) { i.mutable_entries()->RemoveLast(); }),
      HasSubstr("the payloads end at"));
}

TEST(ArchiveTest, AHeadNeedsAllItsMembers) {
  std::vector<CompositeWrite> entries = FlattenComposite("x", GoldenSparse());
  ASSERT_EQ(entries.size(), 4);
  EXPECT_TRUE(entries[0].buffers.empty());
  EXPECT_THAT(entries[0].descriptor.members(),
              ElementsAre("x/indices", "x/values", "x/dense_shape"));
  const auto write = [&](std::initializer_list<size_t> order) {
    StringSink sink;
    ArchiveWriter writer(&sink);
    for (const size_t i : order) writer.Write(entries[i]).IgnoreError();
    return writer.Close();
  };
  EXPECT_OK(write({0, 1, 2, 3}));
  EXPECT_ERROR(write({0, 1, 2}), kInvalidArgument,
               "missing its member 'x/dense_shape'");
  EXPECT_ERROR(write({0, 2, 1, 3}), kInvalidArgument,
               "missing its member 'x/indices'");
  EXPECT_ERROR(write({1, 1}), kInvalidArgument, "used twice");
  entries[3].buffers = {Int64s({1, 1})};
  EXPECT_ERROR(write({0, 1, 2, 3}), kInvalidArgument, "dense_shape is [1, 1]");
  entries[1].buffers = {Int64s({})};
  EXPECT_ERROR(write({1}), kInvalidArgument, "described as int64[2, 2]");
}

TEST(ArchiveTest, EachFailedWriteSyncOrRenameLeavesTheOldFile) {
  const TemporaryFolder folder;
  const std::string path = folder.Path("a.twa");
  std::ofstream(path) << "old";
  NamedValues values = SmallValues();
  values.emplace("large",
                 Must(Must(Buffer::Zeros(DType::kUInt8, {600000})).Freeze()));
  std::set<OutputEvent::Kind> failed;
  for (int fail_at = 0;; ++fail_at) {
    int calls = 0;
    const auto observer = [&](const OutputEvent& event) {
      if (calls++ != fail_at) return absl::OkStatus();
      failed.insert(event.kind);
      return absl::ResourceExhaustedError("no space");
    };
    absl::Status status;
    {
      ArchiveWriter writer =
          Must(ArchiveWriter::Create(path, {.observer = observer}));
      status = AddAndClose(writer, values);
      EXPECT_FALSE(writer.Close().ok());
    }
    ASSERT_EQ(folder.CountFiles(), 1);
    if (status.ok()) break;
    ASSERT_EQ(ReadFile(path), "old") << fail_at;
  }
  EXPECT_EQ(failed.size(), 3);
  EXPECT_OK(Must(ArchiveReader::Open(path)).Verify());
}

TEST(ArchiveDeathTest, AKillLeavesTheOldFile) {
  const TemporaryFolder folder;
  std::ofstream(folder.Path("a.twa")) << "old";
  const auto write_and_die = [&] {
    ArchiveWriter writer = Must(ArchiveWriter::Create(folder.Path("a.twa")));
    Must(writer.Add(
        "large", Must(Must(Buffer::Zeros(DType::kUInt8, {600000})).Freeze())));
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(write_and_die(), ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(ReadFile(folder.Path("a.twa")), "old");
}

TEST(ArchiveTest, CannotBeCommittedBeforeClose) {
  const TemporaryFolder folder;
  const auto file = Must(OutputFile::Create(folder.Path("a.twa")));
  ArchiveWriter writer(file.get());
  EXPECT_ERROR(file->Commit(), kFailedPrecondition, "Close before Commit");
  Must(writer.Close());
  EXPECT_OK(file->Commit());
}

}  // namespace
}  // namespace tensorwire::testing
