#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "io/documents.h"
#include "tensorwire/arrow.h"
#include "tensorwire/dataset.h"
#include "tensorwire/testing/message_matchers.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

using Ids = std::vector<int64_t>;

// Shards whose rows have the ids 0, 1, 2 and so on.
class TrainingTest : public ::testing::Test {
 protected:
  void WriteShards(const Ids& sizes,
                   const std::string& extension = ".tfrecord") {
    paths_.clear();
    int64_t first = 0;
    for (const int64_t size : sizes) {
      Ids ids(size);
      std::iota(ids.begin(), ids.end(), first);
      first += size;
      paths_.push_back(folder_.Path(std::to_string(paths_.size()) + extension));
      Must(WriteDocument(
          {.entries = {Entry::Of("id", Must(Tensor::CopyOf(ids, {size})))},
           .named = true},
          paths_.back(), {.output = {.sync = false}}));
    }
  }

  static Ids IdsOf(const Table& batch) {
    const auto ids = Must(std::get<Tensor>(batch.at("id")).As<int64_t>());
    return {ids.begin(), ids.end()};
  }

  std::vector<Ids> Epoch(const ExampleReaderOptions& options) const {
    ExampleReader reader = Must(ExampleReader::Open(paths_, options));
    std::vector<Ids> batches;
    while (const auto batch = Must(reader.Next()))
      batches.push_back(IdsOf(*batch));
    return batches;
  }

  // Calls `check` with options for random shards, and with their row count.
  template <typename Check>
  void ForRandomDatasets(Check check) {
    std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
    const auto below = [&](int bound) {
      return static_cast<int64_t>(random() % bound);
    };
    for (int trial = 0; trial < 40; ++trial) {
      SCOPED_TRACE(trial);
      Ids sizes(1 + below(4));
      for (int64_t& size : sizes) size = below(4) == 0 ? 0 : below(30);
      WriteShards(sizes, below(2) == 0 ? ".gz" : ".tfrecord");
      const int64_t ranks = 1 + below(6);
      check(ExampleReaderOptions{.batch_size = 1 + below(5),
                                 .shuffle = below(3) * below(30),
                                 .seed = random(),
                                 .epoch = random(),
                                 .shard = {below(static_cast<int>(ranks)),
                                           ranks}},
            std::reduce(sizes.begin(), sizes.end()));
    }
  }

  const TemporaryFolder folder_;
  std::vector<std::string> paths_;
};

TEST_F(TrainingTest, EveryRowGoesToOneRank) {
  ForRandomDatasets([&](ExampleReaderOptions options, int64_t rows) {
    Ids seen;
    for (int64_t rank = 0; rank < options.shard.count; ++rank) {
      options.shard.index = rank;
      const std::vector<Ids> batches = Epoch(options);
      EXPECT_EQ(std::ssize(batches), CountBatchesOfRank(rows, options));
      for (const Ids& batch : batches)
        seen.insert(seen.end(), batch.begin(), batch.end());
    }
    if (options.shuffle > 0) std::ranges::sort(seen);
    Ids all(rows);
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(seen, all);
  });
}

TEST_F(TrainingTest, RanksHaveEquallyManyFullBatches) {
  ForRandomDatasets([&](ExampleReaderOptions options, int64_t rows) {
    options.drop_remainder = true;
    const std::vector<Ids> batches = Epoch(options);
    EXPECT_EQ(std::ssize(batches),
              rows / (options.shard.count * options.batch_size));
    for (const Ids& batch : batches)
      EXPECT_EQ(std::ssize(batch), options.batch_size);
  });
}

TEST_F(TrainingTest, ThreadsKeepTheOrder) {
  ForRandomDatasets([&](ExampleReaderOptions options, int64_t /*rows*/) {
    const std::vector<Ids> expected = Epoch(options);
    options.threads = 3;
    EXPECT_EQ(Epoch(options), expected);
  });
}

TEST_F(TrainingTest, WorkersThatResumeTakeTurnsWithTheRest) {
  ForRandomDatasets([&](ExampleReaderOptions options, int64_t rows) {
    const std::vector<Ids> all = Epoch(options);
    options.first_batch = rows % (std::ssize(all) + 1);
    for (const Share worker : {Share{0, 1}, Share{0, 2}, Share{2, 3}}) {
      options.worker = worker;
      std::vector<Ids> expected;
      for (size_t i = options.first_batch + worker.index; i < all.size();
           i += worker.count)
        expected.push_back(all[i]);
      EXPECT_EQ(Epoch(options), expected);
    }
  });
}

TEST_F(TrainingTest, EachSeedAndEpochHasItsOwnOrder) {
  WriteShards({20, 20});
  const std::vector<Ids> first = Epoch({.shuffle = 10, .epoch = 1});
  EXPECT_EQ(Epoch({.shuffle = 10, .epoch = 1}), first);
  EXPECT_NE(Epoch({.shuffle = 10, .epoch = 2}), first);
  EXPECT_NE(Epoch({.shuffle = 10, .seed = 1}), first);
}

TEST_F(TrainingTest, ResumingDoesNotParseEarlierBatches) {
  WriteShards({1, 2});
  std::optional<std::string_view> junk = "\xff";
  Must(WriteDocument(
      Must(RecordsOfBytes([&] { return std::exchange(junk, std::nullopt); })),
      paths_[0]));
  ExampleReaderOptions options = {
      ExampleSpec{{{"id", FeatureSpec::Fixed(DType::kInt64)}}}, 1};
  options.threads = 2;
  EXPECT_ERROR(Must(ExampleReader::Open(paths_, options)).Next(),
               kInvalidArgument, "0.tfrecord: record 0");
  options.first_batch = 1;
  EXPECT_EQ(Epoch(options), (std::vector<Ids>{{1}, {2}}));
}

TEST_F(TrainingTest, AFileThatChangedSinceItWasCountedIsAnError) {
  WriteShards({4});
  ExampleReader reader = Must(ExampleReader::Open(paths_, {.shard = {1, 2}}));
  WriteShards({3});
  EXPECT_ERROR(reader.Next(), kAborted, "changed");
}

TEST_F(TrainingTest, RowsAreReadByNumber) {
  WriteShards({2, 0, 3});
  const ExampleDataset data = Must(ExampleDataset::Open(paths_));
  EXPECT_EQ(data.size(), 5);
  EXPECT_EQ(IdsOf(Must(data.Read(Ids{4, 1, 2, 4}))), (Ids{4, 1, 2, 4}));
  EXPECT_ERROR(data.Read(Ids{5}), kOutOfRange, "no row 5 among 5");
}

TEST_F(TrainingTest, CompressedFilesHaveNoRandomAccess) {
  WriteShards({2}, ".gz");
  EXPECT_ERROR(ExampleDataset::Open(paths_), kInvalidArgument, "uncompressed");
}

TEST(ArrowTest, ATableComesBackWithItsMissingRows) {
  const std::string lines =
      "{\"a\": [1], \"b\": [\"x\", \"y\"], \"c\": [[0.5], []]}\n{}\n{\"a\": "
      "[3], \"b\": []}\n";
  Document table = Must(ReadBytes(lines, {.format = "jsonl"}));
  ArrowArrayStream stream;
  Must(ExportArrow(std::get<Records>(std::move(table.content)), &stream));
  EXPECT_EQ(Must(WriteBytes(Must(ImportArrow(&stream)), {.format = "jsonl"})),
            lines);
}

}  // namespace
}  // namespace tensorwire::testing
