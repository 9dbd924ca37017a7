#ifndef TENSORWIRE_DATASET_H_
#define TENSORWIRE_DATASET_H_

// Files of Examples, read in batches.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/example.h"
#include "tensorwire/table.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire {

struct ExampleReaderOptions {
  // Without one, the files are first read through to infer it, so that every
  // batch has the same columns and shapes. A pipe cannot be.
  std::optional<ExampleSpec> spec = {};
  int64_t batch_size = 1024;
  RecordReaderOptions records = {};
};

// Takes the memory of one batch. Not thread-safe; the batches own their memory.
class ExampleReader {
 public:
  // TFRecord files, compressed or not. FindShards expands a pattern.
  static absl::StatusOr<ExampleReader> Open(
      const std::vector<std::string>& paths,
      const ExampleReaderOptions& options = {});

  // The next batch, of which only the last is short; empty at the end. An error
  // names the file, the record and the feature, and every later call repeats
  // it.
  absl::StatusOr<std::optional<Table>> Next();

  const ExampleSpec& spec() const { return *options_.spec; }

 private:
  ExampleReader(RecordReader records, ExampleReaderOptions options)
      : records_(std::move(records)), options_(std::move(options)) {}
  absl::StatusOr<std::optional<Table>> ReadBatch();

  RecordReader records_;
  ExampleReaderOptions options_;
  absl::Status status_;
};

}  // namespace tensorwire

#endif  // TENSORWIRE_DATASET_H_
