#ifndef TENSORWIRE_IO_DATASET_READ_AHEAD_H_
#define TENSORWIRE_IO_DATASET_READ_AHEAD_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/base/parallel.h"
#include "io/dataset/batch_reader.h"
#include "io/dataset/sampler.h"
#include "io/records/notices.h"

namespace tensorwire::internal {

// Parses the records that `fill` gives to its argument, unless it returns
// false. Thread-safe.
NextTable ParseBatch(
    const std::vector<std::string>& paths, const ExampleReaderOptions& options,
    absl::FunctionRef<absl::StatusOr<bool>(Sampler::Use)> fill);

// The caller's thread chooses the records of each batch, and all threads read
// and parse them. It borrows its arguments. Throws std::bad_alloc.
class ReadAhead {
 public:
  ReadAhead(const std::vector<std::string>& paths,
            const ExampleReaderOptions& options);

  // In the sampler's order. It runs the callbacks that reading the batch would
  // have. Do not call it after the end or an error.
  NextTable Next();

 private:
  struct Parsed {
    NextTable batch;
    int64_t bytes;  // Of its records.
    Notices notices;
  };

  ExampleReaderOptions WithNoticesHeld();
  void StartBatch();

  const std::vector<std::string>& paths_;
  const ExampleReaderOptions& options_;
  const std::shared_ptr<Workers> workers_;
  Notices notices_;
  Sampler sampler_;
  bool has_sampled_all_ = false;
  int64_t bytes_ahead_ = 0;
  // Not for batches such as images: waiting ones would only leave the cache.
  bool parses_ahead_ = true;
  OrderedTasks<Parsed> batches_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_READ_AHEAD_H_
