// Which records make each batch of an epoch.

#ifndef TENSORWIRE_IO_DATASET_SAMPLER_H_
#define TENSORWIRE_IO_DATASET_SAMPLER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "io/records/reading.h"
#include "io/records/shard_blocks.h"
#include "tensorwire/dataset.h"

namespace tensorwire::internal {

struct RecordPlace {
  // "train-03: record 7".
  std::string In(const std::vector<std::string>& paths) const;

  size_t file = 0;
  int64_t record = 0;
};

struct SampledRecord {
  std::string_view bytes;
  RecordPlace place;
  const std::shared_ptr<const void>& owner;  // Keeps the bytes valid.
};

absl::StatusOr<RecordReader> OpenShard(const std::vector<std::string>& paths,
                                       size_t file,
                                       const ExampleReaderOptions& options,
                                       RecordReaderOptions reading);

// The rows of a rank are one run of the files, as the epoch orders them. So a
// rank reads only its own part, however many files there are. Throws
// std::bad_alloc.
class Sampler {
 public:
  using Use = absl::FunctionRef<absl::Status(const SampledRecord&)>;

  // With several ranks, the options must have the record counts. `workers`, if
  // there are any, read ahead.
  Sampler(std::vector<std::string> paths, ExampleReaderOptions options,
          std::shared_ptr<Workers> workers = nullptr);

  // As that of ShardBlocks.
  void SetLead(int64_t bytes) { blocks_->SetLead(bytes); }

  // Calls `use` with each record of this worker's next batch. If it returns
  // false there is no such batch, whatever `use` was given.
  absl::StatusOr<bool> NextBatch(Use use);

 private:
  // SplitMix64, as the standard's distributions differ between libraries.
  struct Random {
    uint64_t Next();
    size_t Below(size_t bound) { return Next() % bound; }
    Random For(uint64_t key) { return {Next() ^ key}; }

    uint64_t state;
  };
  struct Held {
    std::string_view bytes;
    RecordPlace place;
    std::shared_ptr<const void> owner;
  };

  void ChooseFiles();
  // Makes `block_.records[next_]` the rank's next record. False at its end.
  absl::StatusOr<bool> FindNextOfRank();
  SampledRecord TakeNextOfRank();
  absl::Status FillBuffer();
  absl::StatusOr<int64_t> TakeBatch(Use use);

  std::vector<std::string> paths_;
  ExampleReaderOptions options_;
  Random random_;
  std::vector<size_t> files_;  // Of this rank, in the epoch's order.
  size_t files_done_ = 0;
  std::optional<ShardBlocks> blocks_;
  RecordBlock block_;
  size_t next_ = 0;             // In that block.
  int64_t records_before_ = 0;  // Of its file.
  int64_t rows_to_skip_ = 0;
  std::optional<int64_t> rows_left_;  // Unset if the rank has all rows.
  std::optional<int64_t> batch_count_;
  int64_t batch_ = 0;
  int64_t wanted_batch_ = 0;
  std::vector<Held> buffer_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_SAMPLER_H_
