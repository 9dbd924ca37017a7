// Files that change while they are open, and arrays while they are written.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "tensorwire/archive.h"
#include "tensorwire/document.h"
#include "tensorwire/file.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

constexpr int64_t kLongerThanABuffer = 400'000;

Tensor BytesThatAreAll(uint8_t byte) {
  return Must(Tensor::Adopt(std::vector<uint8_t>(kLongerThanABuffer, byte),
                            {kLongerThanABuffer}));
}

void SaveAsOnlyEntry(const Tensor& tensor, const std::string& path) {
  Must(WriteDocument({.entries = {Entry::Of("a", tensor)}}, path,
                     {.output = {.sync = false}}));
}

void OverwriteTheMiddle(const std::string& path) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  file.seekp(kLongerThanABuffer / 2) << "new";
}

class ChangingDocumentTest : public ::testing::TestWithParam<std::string> {
 protected:
  ChangingDocumentTest() { SaveAsOnlyEntry(old_, path_); }

  // Either is right, as long as it is never anything else.
  void ExpectOldValueOrError(const Document& document) const {
    const absl::StatusOr<Value> value = document.OnlyValue();
    if (value.ok()) {
      EXPECT_THAT(value, TensorEq(old_));
    } else {
      EXPECT_ERROR(value, kFailedPrecondition, "changed while it was open");
    }
  }

  TemporaryFolder folder_;
  Tensor old_ = BytesThatAreAll(1);
  std::string path_ = folder_.Path("a." + GetParam());
  std::string data_path_ =
      GetParam() == "index" ? folder_.Path("a.data-00000-of-00001") : path_;
};

TEST_P(ChangingDocumentTest, AFileThatShrinksGivesNoGarbage) {
  const Document document = Must(ReadDocument(path_));
  std::filesystem::resize_file(data_path_, 0);
  ExpectOldValueOrError(document);
}

TEST_P(ChangingDocumentTest, ARewriteOfTheSameSizeGivesNoGarbage) {
  const Document document = Must(ReadDocument(path_));
  OverwriteTheMiddle(data_path_);
  ExpectOldValueOrError(document);
}

TEST_P(ChangingDocumentTest, ALoadedValueOutlivesItsFile) {
  const Value value = Must(Must(ReadDocument(path_)).OnlyValue());
  std::filesystem::resize_file(data_path_, 0);
  EXPECT_THAT(value, TensorEq(old_));
}

TEST_P(ChangingDocumentTest, AReplacedFileGivesTheOldValue) {
  const Document document = Must(ReadDocument(path_));
  SaveAsOnlyEntry(BytesThatAreAll(2), path_);
  EXPECT_THAT(document.OnlyValue(), TensorEq(old_));
}

INSTANTIATE_TEST_SUITE_P(Formats, ChangingDocumentTest,
                         ::testing::Values("npy", "npz", "twa", "safetensors",
                                           "hrry", "index", "pb", "tfrecord"));

class ChangingFileTest : public ::testing::Test {
 protected:
  ChangingFileTest() { std::ofstream(path_) << old_; }

  static absl::StatusOr<std::string> Drain(InputFile& input) {
    std::string all;
    while (true) {
      TW_ASSIGN_OR_RETURN(const std::string_view bytes, input.Peek(1));
      if (bytes.empty()) return all;
      all += bytes;
      input.Skip(bytes.size());
    }
  }

  TemporaryFolder folder_;
  std::string path_ = folder_.Path("file");
  std::string old_ = std::string(kLongerThanABuffer, 'o');
};

TEST_F(ChangingFileTest, AStreamIgnoresWhatIsAppended) {
  InputFile input = Must(InputFile::Open(path_));
  std::ofstream(path_, std::ios::app) << "more";
  EXPECT_TRUE(Must(Drain(input)) == old_);
}

TEST_F(ChangingFileTest, AStreamRefusesALongerRewrite) {
  InputFile input = Must(InputFile::Open(path_));
  std::ofstream(path_) << std::string(2 * kLongerThanABuffer, 'n');
  EXPECT_ERROR(Drain(input), kFailedPrecondition, "changed");
}

TEST_F(ChangingFileTest, AForkedChildDoesNotMoveItsParent) {
  InputFile input = Must(InputFile::Open(path_));
  const pid_t child = fork();
  if (child == 0) _exit(Drain(input).value_or("") == old_ ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(Must(Drain(input)) == old_);
}

TEST_F(ChangingFileTest, MoreFilesCanBeOpenThanThereAreDescriptors) {
  const auto open_many = [&] {
    const rlimit few = {64, 64};
    setrlimit(RLIMIT_NOFILE, &few);
    std::vector<InputFile> inputs;
    while (inputs.size() < 100) inputs.push_back(Must(InputFile::Open(path_)));
    _exit(Must(Drain(inputs.back())) == old_ ? 0 : 1);
  };
  EXPECT_EXIT(open_many(), ::testing::ExitedWithCode(0), "");
}

TEST_F(ChangingFileTest, NothingIsPublishedAfterAWatchedFileChanged) {
  const std::string output = folder_.Path("output");
  const auto copy_while_it_changes = [&] {
    WatchMappedFiles();
    const auto file = Must(OutputFile::Create(output));
    {
      const SharedBytes view =
          Must(Must(InputFile::Open(path_)).ReadAll(Aliasing::kAlways));
      OverwriteTheMiddle(path_);
      Must(file->Write(view.bytes));
    }
    _exit(absl::IsFailedPrecondition(file->Commit()) ? 0 : 1);
  };
  EXPECT_EXIT(copy_while_it_changes(), ::testing::ExitedWithCode(0), "");
  EXPECT_FALSE(std::filesystem::exists(output));
}

TEST_F(ChangingFileTest, AnArchiveReaderCopiesByDefault) {
  const std::string path = folder_.Path("a.twa");
  SaveAsOnlyEntry(BytesThatAreAll(1), path);
  const ArchiveReader archive = Must(ArchiveReader::Open(path));
  const Value before = Must(archive.Read("a"));
  std::filesystem::resize_file(path, 0);
  EXPECT_THAT(before, TensorEq(BytesThatAreAll(1)));
  EXPECT_ERROR(archive.Read("a"), kFailedPrecondition, "changed");
}

class ChangingArrayTest : public ::testing::TestWithParam<std::string> {};

TEST_P(ChangingArrayTest, TheChecksumFitsWhatWasWritten) {
  const TemporaryFolder folder;
  const std::string path = folder.Path("a." + GetParam());
  std::vector<uint8_t> array(kLongerThanABuffer);
  const auto change_array = [&](const OutputEvent&) {
    for (uint8_t& element : array) ++element;
    return absl::OkStatus();
  };
  const Tensor tensor =
      Tensor::Borrow(Must(TensorView::Of(array, {kLongerThanABuffer})));
  Must(WriteDocument({.entries = {Entry::Of("a", tensor)}}, path,
                     {.output = {.sync = false, .observer = change_array}}));
  EXPECT_OK(Must(ReadDocument(path)).OnlyValue());
}

INSTANTIATE_TEST_SUITE_P(Formats, ChangingArrayTest,
                         ::testing::Values("twa", "index", "npz", "tfrecord"));

}  // namespace
}  // namespace tensorwire::testing
