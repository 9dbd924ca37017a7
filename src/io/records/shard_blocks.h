#ifndef TENSORWIRE_IO_RECORDS_SHARD_BLOCKS_H_
#define TENSORWIRE_IO_RECORDS_SHARD_BLOCKS_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/parallel.h"
#include "io/records/notices.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire::internal {

// The records of several files in turn, which threads read, inflate and verify
// ahead. One stream inflates on only one thread, so the others start on later
// compressed files, up to 32 MiB in all. Throws std::bad_alloc.
class ShardBlocks {
 public:
  // Called with each number in turn, on the thread that calls Next.
  using Open = std::function<absl::StatusOr<RecordReader>(
      size_t number, const RecordReaderOptions&)>;

  // Without `workers`, nothing is read before Next asks for it.
  ShardBlocks(size_t count, Open open, RecordReaderOptions options,
              std::shared_ptr<Workers> workers);
  ShardBlocks(const ShardBlocks&) = delete;
  ShardBlocks& operator=(const ShardBlocks&) = delete;
  ~ShardBlocks();

  // A block without records ends each file. Do not call it after the last of
  // those, or after an error. It runs the callbacks of the options.
  absl::StatusOr<RecordBlock> Next();

  // Asks that this many of the coming bytes be ready.
  void SetLead(int64_t bytes);

 private:
  struct Ready {
    absl::StatusOr<RecordBlock> block;
    int64_t bytes = 0;
    Notices notices = {};
  };
  struct File {
    Ready ReadBlock();

    // For whoever reads.
    Notices notices;
    std::optional<RecordReader> reader;
    // Guarded by `mutex_`.
    bool is_compressed = false;
    bool has_ended = false;
    Workers::Ticket job;  // Null unless it is being read.
    std::deque<Ready> ready;
    int64_t ready_bytes = 0;
  };

  void OpenMore();
  void StartJobs();  // With the lock held.
  void ReadSome(File& file);
  Ready TakeReady();

  const size_t count_;
  const Open open_;
  RecordReaderOptions options_;
  const std::shared_ptr<Workers> workers_;
  size_t opened_ = 0;
  int64_t bytes_given_ = 0;

  std::mutex mutex_;  // Guards what follows. Only the caller changes `files_`.
  std::deque<std::unique_ptr<File>> files_;
  int64_t lead_ = 0;
  bool is_stopping_ = false;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_RECORDS_SHARD_BLOCKS_H_
