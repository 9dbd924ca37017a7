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

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "tensorwire/file.h"
#include "tensorwire/limits.h"
#include "tensorwire/serving.h"

namespace tensorwire {

namespace internal {
class Inflater;
class Deflater;
class RecordTypeFinder;
}  // namespace internal

enum class Compression { kNone, kGzip, kZlib };

struct RecordReaderOptions {
  Limits limits = {};
  // Called after each record or block with the number of bytes read so far.
  std::function<void(int64_t)> on_progress = nullptr;
  // If set, the reader skips damaged records, and calls this for each loss.
  // Damaged compression ends the stream, and a file without any intact record
  // is still an error. If unset, any damage is an error.
  std::function<void(const absl::Status&)> on_damage = nullptr;
  // If set, a file may stop inside a record, as it does while it is being
  // written. The stream then ends before that record, and this is called with a
  // warning. If unset, that counts as damage.
  std::function<void(std::string_view)> on_unfinished = nullptr;
  // The input's name, which starts each error message. It may be empty.
  std::string name = {};
  // The stream ends after this many records. If unset, all are read.
  std::optional<int64_t> head = {};
  // With more than 1, a compressed file is inflated ahead: see threads.h.
  int threads = 1;
  // Gives the memory that records are read into. If unset, the heap does.
  InputFile::Allocator allocate = nullptr;
};

// Records that follow each other in one file.
struct RecordBlock {
  std::vector<std::string_view> records;
  std::shared_ptr<const void> owner;  // Keeps them valid.
};

// Streams records, and verifies every checksum. It owns its input, and needs
// about as much memory as the largest record.
class RecordReader {
 public:
  // Detects the compression.
  static absl::StatusOr<RecordReader> Open(
      InputFile input, const RecordReaderOptions& options = {});

  // The records of several files in turn, each opened when it is reached. An
  // error names its file.
  static RecordReader OfShards(std::vector<std::string> paths,
                               const RecordReaderOptions& options = {});

  // The next record, valid until the next call; nullopt at the end. Damage is a
  // kDataLoss that gives the record's number and byte offset (after
  // decompression), and every later call repeats it.
  absl::StatusOr<std::optional<std::string_view>> Next();

  // The next record, and the complete ones that were read from the file with
  // it. The block is empty at the end. Errors are as for Next, and come after
  // the records before them.
  absl::StatusOr<RecordBlock> NextBlock();

  Compression compression() const {
    return compression_;
  }  // Of the file that is being read.
  const std::string& name() const { return options_.name; }  // Of that file.
  int64_t records_read() const { return records_read_; }
  // Where the last record ends in its file, after decompression.
  int64_t position() const { return input_.position(); }
  // Of the last record, for errors: "record 7", or "train-03: record 7".
  std::string Where() const;

 private:
  friend class internal::RecordTypeFinder;

  using Record = absl::StatusOr<std::optional<std::string_view>>;

  explicit RecordReader(RecordReaderOptions options)
      : options_(std::move(options)) {}

  // The first of the coming records for which `wanted` is true, among those
  // that start in the next MiB of the file that is open. Next still gives them
  // all. It is valid until the reader is used.
  absl::StatusOr<std::optional<std::string_view>> FindAhead(
      absl::FunctionRef<bool(std::string_view)> wanted);
  absl::Status Start(InputFile input);
  absl::Status StartNextShard();
  Record ReadRecord();
  Record GoOnAfter(Record end_or_fault);
  Record EndInsideRecord(const absl::Status& fault);
  Record ReadPastDamage(const absl::Status& damage);
  int64_t records_in_file() const { return records_read_ - records_before_; }
  std::string Named(std::string_view text) const;

  RecordReaderOptions options_;            // Its name is that of the open file.
  std::vector<std::string> later_shards_;  // The next one is last.
  InputFile input_{SharedBytes{}};
  Compression compression_ = Compression::kNone;
  std::shared_ptr<internal::Inflater> inflater_;
  int64_t records_read_ = 0;
  int64_t records_before_ = 0;  // In earlier shards, as are these bytes.
  int64_t bytes_before_ = 0;
  absl::Status status_;
};

// The files that a pattern such as "train-*" matches, in the order of their
// names. It fails if there are none, and with kDataLoss if it would have
// matched a missing shard of a set such as "train-00000-of-00004". Any other
// path is returned as it is.
//
// "train@4.gz" stands for "train-00000-of-00004.gz" and the next three. A
// folder stands for its TFRecord files, and fails if they are of several
// splits.
absl::StatusOr<std::vector<std::string>> FindShards(const std::string& pattern);

// Refuses an output that the pattern of its own input matches, as a second run
// would then read every record twice; and one that is another shard of its
// input.
absl::Status CheckOutsidePattern(const std::string& output,
                                 const std::string& pattern);

struct RecordWriterOptions {
  Compression compression = Compression::kNone;
  // How many threads may compress: see threads.h.
  int threads = 1;
};

// Writes TFRecord to a sink, which must outlive it. After an error, every call
// returns that error.
class RecordWriter {
 public:
  explicit RecordWriter(Sink* sink, const RecordWriterOptions& options = {});
  RecordWriter(RecordWriter&&) noexcept;
  RecordWriter& operator=(RecordWriter&&) noexcept;
  ~RecordWriter();

  absl::Status Write(std::string_view record);
  // One record, from the pieces that EncodeSegments gives. Its checksum is
  // right even if another thread changes them meanwhile.
  absl::Status Write(std::span<const SharedBytes> pieces);

  // Ends the compressed stream. Commit the file afterwards.
  absl::Status Close();

 private:
  Sink& output();
  void StartRecord(uint64_t size);

  Sink* sink_;
  std::unique_ptr<internal::Deflater> deflater_;
  std::string block_;  // The part of a record that is about to be written.
  absl::Status status_;
};

// Whether `path` has the name that Serving looks for in a model's assets.extra.
inline bool IsWarmupPath(std::string_view path) {
  return path.substr(path.rfind('/') + 1) == "tf_serving_warmup_requests";
}

// Writes a warmup file: an uncompressed TFRecord of at most 1000
// PredictionLogs.
absl::Status WriteWarmup(std::span<const PredictRequest> requests, Sink* sink,
                         const EncodeOptions& options = {});

// Reports everything that would stop Serving from loading the model, one fault
// on each line.
absl::Status CheckWarmup(const Signatures& signatures, RecordReader* records,
                         const DecodeOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_TFRECORD_H_
