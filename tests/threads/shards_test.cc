// Reading and writing files gives the same on any number of threads.

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tensorwire/dataset.h"
#include "tensorwire/document.h"
#include "tensorwire/events.h"
#include "tensorwire/v1/training.pb.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

using Transcript = std::vector<std::string>;

std::string FileOfRecords(const std::vector<std::string>& records,
                          const RecordWriterOptions& options = {}) {
  StringSink sink;
  RecordWriter writer(&sink, options);
  for (const std::string& record : records) Must(writer.Write(record));
  Must(writer.Close());
  return sink.bytes();
}

// Each has an id, and random letters of a length that varies around `size`.
std::vector<std::string> RandomExamples(int64_t first, int count, size_t size) {
  std::mt19937 random(first);
  std::vector<std::string> records;
  for (int64_t id = first; id < first + count; ++id) {
    std::string text(size / 2 + random() % size, '\0');
    for (char& letter : text) letter = static_cast<char>('a' + random() % 26);
    records.push_back(Must(
        EncodeExample({{"id", Int64s({id})},
                       {"text", Literal<std::string_view>({1}, {text})}})));
  }
  return records;
}

// The rows of each batch, and at last the status.
template <typename Next>
void Transcribe(Next next, Transcript& transcript) {
  absl::StatusOr<std::optional<Table>> batch = next();
  for (; batch.ok() && batch->has_value(); batch = next()) {
    const Tensor records = Must(EncodeExamples(**batch));
    std::string& rows = transcript.emplace_back();
    for (const std::string_view row : Must(records.As<std::string_view>()))
      rows += row;
  }
  transcript.push_back(batch.status().ToString());
}

class ShardThreadsTest : public ::testing::Test {
 protected:
  void AddFile(const std::string& name, const std::string& bytes) {
    const std::filesystem::path path = paths_.emplace_back(folder_.Path(name));
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
  }

  // Short and long records, in files of several blocks.
  void AddShards() {
    AddFile("0",
            FileOfRecords(RandomExamples(0, 900, 900), {Compression::kGzip}));
    AddFile("1", "");
    AddFile("2", FileOfRecords(RandomExamples(1000, 30, 90'000)));
    AddFile("3", FileOfRecords(RandomExamples(2000, 200, 3000),
                               {Compression::kZlib}));
  }

  // With the warnings among the batches, where they came.
  Transcript Read(ExampleReaderOptions options, int threads) const {
    Transcript transcript;
    options.threads = threads;
    if (options.records.on_damage) {
      options.records.on_damage = [&](const absl::Status& loss) {
        transcript.push_back(loss.ToString());
      };
    }
    absl::StatusOr<ExampleReader> reader = ExampleReader::Open(paths_, options);
    if (!reader.ok()) return {reader.status().ToString()};
    Transcribe([&] { return reader->Next(); }, transcript);
    return transcript;
  }

  // Returns that of one thread.
  Transcript ExpectSameOnAllCounts(const ExampleReaderOptions& options) const {
    const Transcript expected = Read(options, 1);
    EXPECT_TRUE(Read(options, 2) == expected);
    EXPECT_TRUE(Read(options, 8) == expected);
    return expected;
  }

  void AddDamagedShards() {
    std::string damaged = FileOfRecords(RandomExamples(0, 500, 900));
    damaged[300'000] ^= 1;
    AddFile("damaged", damaged);
    AddFile("cut",
            FileOfRecords(RandomExamples(500, 500, 900), {Compression::kGzip})
                .substr(0, 200'000));
  }

  const ExampleSpec spec_ = {{{"id", FeatureSpec::Fixed(DType::kInt64)},
                              {"text", FeatureSpec::Fixed(DType::kString)}}};
  TemporaryFolder folder_;
  std::vector<std::string> paths_;
};

TEST_F(ShardThreadsTest, BatchesAreTheSame) {
  AddShards();
  const Transcript batches = ExpectSameOnAllCounts({.batch_size = 10});
  EXPECT_EQ(batches.size(), 113 + 1);
  EXPECT_EQ(batches.back(), "OK");
}

TEST_F(ShardThreadsTest, ShuffledBatchesOfARankAreTheSame) {
  AddShards();
  EXPECT_EQ(ExpectSameOnAllCounts({.spec = spec_,
                                   .batch_size = 64,
                                   .shuffle = 100,
                                   .seed = 3,
                                   .shard = {1, 2}})
                .size(),
            9 + 1);
}

TEST_F(ShardThreadsTest, DamageComesAfterTheSameBatches) {
  AddDamagedShards();
  EXPECT_THAT(ExpectSameOnAllCounts({spec_, 7}).back(), HasSubstr("checksum"));
}

TEST_F(ShardThreadsTest, WarningsComeWithTheSameBatches) {
  AddDamagedShards();
  const Transcript batches = ExpectSameOnAllCounts(
      {spec_, 7, {.on_damage = [](const absl::Status&) {}}});
  EXPECT_THAT(batches, ::testing::Contains(HasSubstr("skipped")).Times(2));
}

TEST_F(ShardThreadsTest, InferringBlamesTheSameRecord) {
  AddFile("0", FileOfRecords(RandomExamples(0, 3, 9)));
  AddFile("1",
          FileOfRecords({"", Must(EncodeExample({{"text", Int64s({1})}}))}));
  EXPECT_THAT(ExpectSameOnAllCounts({}), ElementsAre(HasSubstr("1: record 1")));
}

TEST_F(ShardThreadsTest, ProgressRunsOnTheCallersThreadAndMayThrow) {
  AddShards();
  const auto stop = [caller = std::this_thread::get_id()](int64_t bytes) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    if (bytes > 1'000'000) throw std::range_error("interrupted");
  };
  EXPECT_THROW(Read({spec_, 10, {.on_progress = stop}}, 8), std::range_error);
  EXPECT_THROW(Read({{}, 10, {.on_progress = stop}}, 8), std::range_error);
}

TEST_F(ShardThreadsTest, AForkedChildGoesOnWithItsCopyOfAReader) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "TSan does not let such a child start threads";
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "TSan does not let such a child start threads";
#endif
#endif
  AddShards();
  Transcript expected = Read({spec_, 10}, 1);
  expected.erase(expected.begin());
  ExampleReader reader = Must(ExampleReader::Open(
      paths_, {.spec = spec_, .batch_size = 10, .threads = 8}));
  Must(reader.Next());
  const pid_t child = fork();
  Transcript rest;
  Transcribe([&] { return reader.Next(); }, rest);
  if (child == 0) _exit(rest == expected ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(rest == expected);
}

TEST_F(ShardThreadsTest, CompressedBytesAreTheSame) {
  std::vector<std::string> records = RandomExamples(0, 30, 50'000);
  for (std::string& record : RandomExamples(0, 20'000, 4))
    records.push_back(std::move(record));
  for (const Compression wrapper : {Compression::kGzip, Compression::kZlib}) {
    const std::string expected = FileOfRecords(records, {wrapper, 1});
    EXPECT_TRUE(FileOfRecords(records, {wrapper, 2}) == expected);
    EXPECT_TRUE(FileOfRecords(records, {wrapper, 8}) == expected);
  }
}

TEST_F(ShardThreadsTest, AStreamThatIsInflatedAheadIsTheSame) {
  const std::vector<std::string> records = RandomExamples(0, 900, 900);
  AddFile("0", FileOfRecords(records, {Compression::kGzip}));
  RecordReader reader = RecordReader::OfShards(paths_, {.threads = 2});
  std::vector<std::string> read;
  while (const auto record = Must(reader.Next())) read.emplace_back(*record);
  EXPECT_TRUE(read == records);
}

TEST_F(ShardThreadsTest, ScalarsAndNotesOfRunsAreTheSame) {
  for (int run = 0; run < 5; ++run) {
    std::vector<std::string> events;
    v1::Event event;
    v1::Summary::Value& value = *event.mutable_summary()->add_value();
    // The first run is the longest, and so ends last.
    for (int step = 0; step < (run == 0 ? 20'000 : 50); ++step) {
      event.set_step(step);
      value.set_tag(step % 2 == 0 ? "loss" : "gain");
      value.set_simple_value(static_cast<float>(step + run));
      events.push_back(event.SerializeAsString());
    }
    AddFile("logs/" + std::to_string(run) + "/events.out.tfevents.1",
            FileOfRecords(events) + "cut");
  }
  const auto read = [&](int threads) {
    Transcript transcript;
    const Scalars scalars = Must(ReadScalars(Must(ReadDocument(
        folder_.Path("logs"),
        {.on_note =
             [&](std::string_view note) { transcript.emplace_back(note); },
         .threads = threads}))));
    const Records rows = scalars.read();
    Transcribe([&] { return rows.NextBatch(); }, transcript);
    return transcript;
  };
  const Transcript expected = read(1);
  EXPECT_EQ(expected.size(), 5 + 1 + 1);
  EXPECT_TRUE(read(2) == expected);
  EXPECT_TRUE(read(8) == expected);
}

}  // namespace
}  // namespace tensorwire::testing
