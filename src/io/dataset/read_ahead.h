#ifndef TENSORWIRE_IO_DATASET_READ_AHEAD_H_
#define TENSORWIRE_IO_DATASET_READ_AHEAD_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "core/tensor/tensor_builder.h"
#include "io/dataset/batch_reader.h"
#include "io/dataset/sampler.h"

namespace tensorwire::internal {

// Parses the records that `fill` gives to its argument, unless it returns
// false. Thread-safe.
NextTable ParseBatch(
    const std::vector<std::string>& paths, const ExampleReaderOptions& options,
    absl::FunctionRef<absl::StatusOr<bool>(Sampler::Use)> fill);

// One thread reads the records of each batch, and the others parse them. If
// threads took turns to read, each one's heap would keep a part of the shuffle
// buffer's size. It borrows its arguments.
class ReadAhead {
 public:
  ReadAhead(const std::vector<std::string>& paths,
            const ExampleReaderOptions& options);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  // In the sampler's order. It runs the callbacks that reading the batch would
  // have. Do not call it after the end or an error.
  NextTable Next();

 private:
  using Notices = std::vector<std::function<void()>>;
  struct Unparsed {
    absl::StatusOr<bool> is_batch;
    GrowingBytes bytes;
    std::vector<std::pair<size_t, RecordPlace>> records;  // With their sizes.
    Notices notices;
  };
  struct Parsed {
    NextTable batch;
    int64_t bytes = 0;
    Notices notices = {};
  };

  ExampleReaderOptions WithDeferredCallbacks();
  void Repeat(bool (ReadAhead::*step)());
  // These return whether to go on.
  bool ReadOne();
  bool ParseOne();

  const std::vector<std::string>& paths_;
  const ExampleReaderOptions& options_;
  std::atomic<int64_t> progress_ = 0;
  std::atomic<bool> is_stopping_ = false;

  // For the thread that reads.
  Notices notices_;
  Sampler sampler_;

  std::mutex mutex_;  // Guards what follows.
  std::condition_variable changed_;
  bool is_out_of_memory_ = false;
  int64_t read_ = 0;
  int64_t given_ = 0;
  int64_t bytes_ahead_ = 0;
  std::map<int64_t, Unparsed> unparsed_;
  std::map<int64_t, Parsed> parsed_;

  std::vector<std::thread> threads_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_READ_AHEAD_H_
