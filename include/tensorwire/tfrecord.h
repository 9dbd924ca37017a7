#ifndef TENSORWIRE_TFRECORD_H_
#define TENSORWIRE_TFRECORD_H_

// TFRecord files, and TensorFlow Serving's warmup files. No object here is
// thread-safe.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/file.h"
#include "tensorwire/limits.h"
#include "tensorwire/serving.h"

namespace tensorwire {

namespace internal {
class Inflater;
class Deflater;
class RecordFeed;
}  // namespace internal

enum class Compression { kNone, kGzip, kZlib };

struct RecordReaderOptions {
  Limits limits = {};
  // Hears after each record how many bytes have been read.
  std::function<void(int64_t)> on_progress = nullptr;
  // If set, the reader goes on past damage to the next whole record, and this
  // hears of each loss. Damaged compression ends the stream. A file in which no
  // record is whole is still an error.
  std::function<void(const absl::Status&)> on_damage = nullptr;
  // If set, a file that stops inside a record, as one does that is still being
  // written, ends before that record, and this hears of it.
  std::function<void(std::string_view)> on_unfinished = nullptr;
};

// Streams records, in the memory of the largest one, and verifies every
// checksum.
class RecordReader {
 public:
  // Detects the compression.
  static absl::StatusOr<RecordReader> Open(
      InputFile input, const RecordReaderOptions& options = {});

  // The records of several files in turn, each opened when it is reached. An
  // error names its file.
  static RecordReader OfShards(std::vector<std::string> paths,
                               const RecordReaderOptions& options = {});
  explicit RecordReader(std::shared_ptr<internal::RecordFeed> feed)
      : input_(SharedBytes{}), feed_(std::move(feed)) {}

  // The next record, valid until the next call; empty at the end. Damage is a
  // kDataLoss that gives the record's number and byte offset (after
  // decompression), and every later call repeats it.
  absl::StatusOr<std::optional<std::string_view>> Next();

  Compression compression() const;  // Of the file that is being read.
  int64_t records_read() const { return records_read_; }
  // Of the last record, for errors: "record 7", or "train-03: record 7".
  std::string Where() const;

 private:
  RecordReader(InputFile input, RecordReaderOptions options)
      : input_(std::move(input)), options_(std::move(options)) {}
  absl::StatusOr<std::optional<std::string_view>> ReadRecord();
  absl::StatusOr<std::optional<std::string_view>> EndInsideRecord(
      const absl::Status& fault);
  absl::StatusOr<std::optional<std::string_view>> ReadPastDamage(
      const absl::Status& damage);

  InputFile input_;
  RecordReaderOptions options_;
  Compression compression_ = Compression::kNone;
  std::shared_ptr<internal::Inflater> inflater_;
  std::shared_ptr<internal::RecordFeed> feed_;  // In place of the input.
  int64_t records_read_ = 0;
  absl::Status status_;
};

// The files that a pattern such as "train-*" matches, in the order of their
// names. It fails for none. Any other path stands for itself.
absl::StatusOr<std::vector<std::string>> FindShards(const std::string& pattern);

struct RecordWriterOptions {
  Compression compression = Compression::kNone;
};

// Borrows its sink, and keeps its first error.
class RecordWriter {
 public:
  explicit RecordWriter(Sink* sink, const RecordWriterOptions& options = {});
  RecordWriter(RecordWriter&&) noexcept;
  RecordWriter& operator=(RecordWriter&&) noexcept;
  ~RecordWriter();

  absl::Status Write(std::string_view record);
  // One record, from the pieces that EncodeSegments gives.
  absl::Status Write(std::span<const SharedBytes> pieces);

  // Ends the compressed stream. Commit the file afterwards.
  absl::Status Close();

 private:
  Sink* sink_;
  std::unique_ptr<internal::Deflater> deflater_;
  absl::Status status_;
};

// Whether `path` has the name that Serving looks for in a model's assets.extra.
inline bool IsWarmupPath(std::string_view path) {
  return path.substr(path.rfind('/') + 1) == "tf_serving_warmup_requests";
}

// An uncompressed TFRecord of PredictionLogs, 1000 at most.
absl::Status WriteWarmup(std::span<const PredictRequest> requests, Sink* sink,
                         const EncodeOptions& options = {});

// Reports everything that would stop Serving from loading the model, one fault
// on each line.
absl::Status CheckWarmup(const Signatures& signatures, RecordReader* records,
                         const DecodeOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_TFRECORD_H_
