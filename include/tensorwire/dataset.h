#ifndef TENSORWIRE_DATASET_H_
#define TENSORWIRE_DATASET_H_

// Files of Examples, read in batches or by row number.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/content.h"
#include "tensorwire/example.h"
#include "tensorwire/table.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire {

// Describes an array that each record stores as the bytes of a string feature.
struct StoredArray {
  enum class Form {
    kTensor,  // A TensorProto, as from tf.io.serialize_tensor.
    kRaw,     // Little-endian elements, as for tf.io.decode_raw.
  };

  Form form = Form::kTensor;
  // The dtype and shape of one record's array. Only the first dim may be
  // unknown, and the column is then ragged.
  TensorSpec spec = {};
};
using StoredArrays = std::map<std::string, StoredArray>;

// Replaces each of those columns, a string[N], by its arrays. Thread-safe.
absl::StatusOr<Table> UnpackArrays(Table table, const StoredArrays& arrays,
                                   const Limits& limits = {});

// One of `count` parts.
struct Share {
  int64_t index = 0;
  int64_t count = 1;
};

struct ExampleReaderOptions {
  // The features to read. If unset, all the files are read first to infer them,
  // so that every batch has the same columns and shapes. That is not possible
  // for a pipe.
  std::optional<ExampleSpec> spec = {};
  int64_t batch_size = 1024;
  // Its callbacks run inside Open and Next, on the caller's thread.
  RecordReaderOptions records = {};
  // Features to unpack as arrays. `spec` must list each of them as a scalar
  // string.
  StoredArrays arrays = {};

  // If positive, the files come in a random order, and each row is drawn from
  // a buffer of this many. If 0, rows keep their order.
  int64_t shuffle = 0;
  // These two fix that order, on every platform. All ranks need the same.
  uint64_t seed = 0;
  uint64_t epoch = 0;
  // This rank's contiguous part of the rows. Every row belongs to one rank, and
  // the parts differ in length by at most 1.
  Share shard = {};
  // If set, there is no short batch, and all ranks have equally many batches.
  bool drop_remainder = false;
  // Resumes at this batch of the rank. Earlier ones are not parsed.
  int64_t first_batch = 0;
  // For processes that take turns with one rank's batches: this one gives the
  // batch first_batch + index, and then every count-th.
  Share worker = {};
  // The result of CountRecords. If it is empty and there are several ranks, the
  // reader first reads all the files to count their records.
  std::vector<int64_t> record_counts = {};
  // With more than 1, threads read and parse ahead, by one batch each and no
  // further than 32 MiB. The batches are the same. A pipe is not read ahead.
  int threads = 1;
  // Opens the file at this position in `paths`, which are then only names. It
  // may run on any of the threads, but on one at a time. If unset, the paths
  // are opened.
  std::function<absl::StatusOr<InputFile>(size_t)> open = nullptr;
};

// How many records each file has. This reads all the files. Thread-safe.
absl::StatusOr<std::vector<int64_t>> CountRecords(
    const std::vector<std::string>& paths,
    const ExampleReaderOptions& options = {});

// How many batches the rank has in an epoch, if all files have `rows` together.
// The options must be ones that ExampleReader takes.
int64_t CountBatchesOfRank(int64_t rows, const ExampleReaderOptions& options);

// Reads one epoch, and holds only a batch and the shuffle buffer in memory. Not
// thread-safe; the batches own their memory.
class ExampleReader {
 public:
  // TFRecord files, compressed or not. FindShards expands a pattern.
  static absl::StatusOr<ExampleReader> Open(
      const std::vector<std::string>& paths,
      const ExampleReaderOptions& options = {});

  ExampleReader(ExampleReader&&) noexcept;
  ExampleReader& operator=(ExampleReader&&) noexcept;
  ~ExampleReader();

  // The next batch, or nullopt at the end. Only the last batch can be short. An
  // error names the file, the record and the feature, and every later call
  // repeats it.
  absl::StatusOr<std::optional<Table>> Next();

  const ExampleSpec& spec() const;
  // Pass this as `first_batch` to resume from here with another reader.
  int64_t position() const;

 private:
  class State;
  explicit ExampleReader(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Random access to the rows of uncompressed files. It keeps the files open, and
// 8 bytes for each row. Cheap to copy, thread-safe, and usable after a fork.
class ExampleDataset {
 public:
  // Finds the records by their lengths, and writes nothing. Of the options it
  // uses `spec`, `arrays`, and the limits and progress of `records`.
  static absl::StatusOr<ExampleDataset> Open(
      const std::vector<std::string>& paths,
      const ExampleReaderOptions& options = {});

  int64_t size() const;
  const ExampleSpec& spec() const;

  // A batch of these rows, in this order. kOutOfRange if there is no such row.
  absl::StatusOr<Table> Read(std::span<const int64_t> rows) const;

 private:
  struct Index;
  explicit ExampleDataset(std::shared_ptr<const Index> index)
      : index_(std::move(index)) {}

  std::shared_ptr<const Index> index_;
};

// A stream of any bytes, for WriteDocument to write as TFRecord. `next` returns
// nullopt at the end, and its result must stay valid until its next call.
absl::StatusOr<Records> RecordsOfBytes(
    std::function<absl::StatusOr<std::optional<std::string_view>>()> next);

}  // namespace tensorwire

#endif  // TENSORWIRE_DATASET_H_
