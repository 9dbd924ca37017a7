#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "tensorwire/record_appender.h"
#include "tensorwire/tfrecord.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

class AppenderTest : public ::testing::Test {
 protected:
  void Append(std::string_view record) const {
    Must(Must(RecordAppender::Open(path_, {.sync = false}))->Write(record));
  }
  std::vector<std::string> Records() const {
    RecordReader reader =
        Must(RecordReader::Open(Must(InputFile::Open(path_))));
    std::vector<std::string> records;
    while (const auto record = Must(reader.Next()))
      records.emplace_back(*record);
    return records;
  }

  TemporaryFolder folder_;
  std::string path_ = folder_.Path("log");
};

TEST_F(AppenderTest, FlushedRecordsSurviveAKill) {
  const auto write_and_die = [&] {
    const auto log = Must(RecordAppender::Open(path_));
    Must(log->Write("kept"));
    Must(log->Flush());
    Must(log->Write("lost"));
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(write_and_die(), ::testing::KilledBySignal(SIGKILL), "");
  Append("next");
  EXPECT_THAT(Records(), ElementsAre("kept", "next"));
}

TEST_F(AppenderTest, GoesOnFromTheLastWholeRecord) {
  Append("first");
  const std::string one = ReadFile(path_);
  for (size_t size = 0; size < one.size(); ++size) {
    for (const std::string& tail :
         {one.substr(0, size), std::string(3 * size, '\0'),
          one.substr(0, size) + std::string(40, '\0')}) {
      std::ofstream(path_, std::ios::binary) << one + tail;
      Append("next");
      ASSERT_THAT(Records(), ElementsAre("first", "next"));
    }
  }
}

TEST_F(AppenderTest, StartsAgainInALogThatWasCutInItsFirstRecord) {
  Append("first");
  const std::string one = ReadFile(path_);
  for (size_t size = 1; size < one.size(); ++size) {
    std::ofstream(path_, std::ios::binary) << one.substr(0, size);
    Append("next");
    ASSERT_THAT(Records(), ElementsAre("next"));
  }
}

TEST_F(AppenderTest, KeepsTheRecordsAfterOneThatLostBytes) {
  Append("first");
  Append(std::string(1000, 'x'));
  Append("last");
  const std::string damaged = ReadFile(path_).erase(100, 500);
  std::ofstream(path_, std::ios::binary) << damaged;
  EXPECT_ERROR(RecordAppender::Open(path_), kDataLoss, "record 1");
  EXPECT_EQ(ReadFile(path_), damaged);
}

TEST_F(AppenderTest, StartsAgainInAFileOfZeros) {
  std::ofstream(path_, std::ios::binary) << std::string(4096, '\0');
  Append("next");
  EXPECT_THAT(Records(), ElementsAre("next"));
}

TEST_F(AppenderTest, NoFlushSucceedsWithoutTheRecordsBeforeIt) {
  const auto overfill = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit room = {10, 1000};
    setrlimit(RLIMIT_FSIZE, &room);
    const auto log = Must(RecordAppender::Open(path_));
    Must(log->Write("waits"));
    const bool failed = !log->Flush().ok();
    const bool failed_again = !log->Flush().ok();
    room.rlim_cur = room.rlim_max;
    setrlimit(RLIMIT_FSIZE, &room);
    _exit(failed && failed_again && log->Flush().ok() ? 0 : 1);
  };
  EXPECT_EXIT(overfill(), ::testing::ExitedWithCode(0), "");
  EXPECT_THAT(Records(), ElementsAre("waits"));
}

TEST_F(AppenderTest, LeavesAloneWhatItCannotAppendTo) {
  Append("first");
  {
    const auto holder = Must(RecordAppender::Open(path_));
    EXPECT_ERROR(RecordAppender::Open(path_), kFailedPrecondition, "another");
  }
  std::string damaged = ReadFile(path_) + ReadFile(path_);
  damaged[14] ^= 1;
  for (const std::string& bytes :
       {damaged, std::string("notes\n"), Golden("records/gzip.tfrecord")}) {
    std::ofstream(path_, std::ios::binary) << bytes;
    EXPECT_FALSE(RecordAppender::Open(path_).ok());
    EXPECT_EQ(ReadFile(path_), bytes);
  }
}

TEST_F(AppenderTest, AFullDiskLeavesWholeRecords) {
  const auto overfill = [&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit small = {1000, 1000};
    setrlimit(RLIMIT_FSIZE, &small);
    const auto log = Must(RecordAppender::Open(path_));
    const bool failed = !log->Write(std::string(100000, 'x')).ok();
    _exit(failed && log->Write("small").ok() && log->Flush().ok() ? 0 : 1);
  };
  EXPECT_EXIT(overfill(), ::testing::ExitedWithCode(0), "");
  EXPECT_THAT(Records(), ElementsAre("small"));
}

}  // namespace
}  // namespace tensorwire::testing
