// Between records of Examples and batches of a table.

#ifndef TENSORWIRE_IO_DATASET_EXAMPLE_RECORDS_H_
#define TENSORWIRE_IO_DATASET_EXAMPLE_RECORDS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "io/dataset/batch_reader.h"
#include "io/dataset/name_filter.h"
#include "io/records/reading.h"
#include "proto/example/row_encoder.h"
#include "tensorwire/limits.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire::internal {

using OnNote = std::function<void(std::string_view)>;

struct ExampleBatchOptions {
  FeatureFilter filter = {};
  Limits limits = {};
  // Gives the same records once more. Unset for a pipe.
  std::function<RecordReader()> reopen = nullptr;
  OnNote on_note = nullptr;
};

std::unique_ptr<BatchReader> ParseExampleBatches(
    std::shared_ptr<RecordReader> records, ExampleBatchOptions options);

// Gives a record for each row. It borrows `batches`.
class ExampleEncoder {
 public:
  ExampleEncoder(BatchReader& batches, const Limits& limits, OnNote on_note)
      : batches_(batches), limits_(limits), on_note_(std::move(on_note)) {}

  // As RecordReader's.
  NextRecord Next();
  std::string Where(const std::string& label) const;

 private:
  absl::Status StartBatch(const Table& batch);

  BatchReader& batches_;
  Limits limits_;
  OnNote on_note_;
  std::set<FeatureKey> rounded_;
  std::optional<RowEncoder> encoder_;
  int64_t batch_rows_ = 0;
  int64_t rows_encoded_ = 0;  // Of the batch.
  int64_t rows_at_once_ = 1;
  Tensor records_;
  std::span<const std::string_view> waiting_;
  int64_t records_given_ = 0;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_EXAMPLE_RECORDS_H_
