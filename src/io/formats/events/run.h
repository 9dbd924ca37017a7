#ifndef TENSORWIRE_IO_FORMATS_EVENTS_RUN_H_
#define TENSORWIRE_IO_FORMATS_EVENTS_RUN_H_

// One run of a log, less what its restarts void. Numbers are kept in memory.
// Of other values, such as images, only their place in the file is.

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/numeric/scalar.h"
#include "io/records/reading.h"
#include "tensorwire/document.h"

namespace tensorwire::internal {

inline constexpr std::string_view kTopRun = ".";

struct RunFiles {
  std::string name;
  std::vector<std::string> paths;  // Oldest first. None for a pipe.
};

struct Log {
  std::vector<RunFiles> runs;  // At least one, in the order of their names.
  std::shared_ptr<RecordReader> records;  // Of all the files, or of the pipe.
  ReadOptions options;
  std::string label;
};

struct Point {
  DType dtype() const { return static_cast<DType>(dtype_number); }
  const std::byte* number() const {
    return reinterpret_cast<const std::byte*>(&payload);
  }

  int64_t step;
  double wall_time;
  uint64_t payload;   // The number, or else an index into Series::stored.
  uint32_t restarts;  // Of the run, before this point.
  uint8_t dtype_number;
  bool is_number;
};

// A Summary.Value that is not one real number.
struct StoredValue {
  size_t file = 0;  // An index into Run::paths.
  int64_t offset = 0;
  size_t size = 0;
  uint32_t crc = 0;
  std::string bytes = {};  // Only from a pipe or a compressed file.
  // With RunReader::Options::finds_ranges: elements, as in Point::payload.
  std::optional<uint64_t> least = {};
  std::optional<uint64_t> most = {};
  bool has_nan = false;
};

struct Series {
  std::string tag;
  bool is_kept = false;  // If not, it has only its tag.
  absl::Status fault = {};
  TensorSpec first_spec = {};
  bool varies = false;  // Whether a later value has another spec.
  // These two spare most series a pass over their points.
  bool is_uniform = true;  // All are numbers of the dtype of `first_spec`.
  bool may_go_back = false;
  std::deque<Point> points = {};
  std::vector<StoredValue> stored = {};
};

struct Run {
  std::string name;
  std::vector<std::string> paths = {};  // Absolute.
  std::vector<Series> series = {};      // In the order of their tags.
  std::map<std::string, Tensor> hparams = {};
  absl::Status fault = {};  // The first. The rest is what could be read.
  int64_t voided = 0;       // How many values its restarts dropped.
  std::vector<std::string> tags_going_back = {};  // In their steps.
  bool has_other_hparams = false;                 // That were logged later.
};

// For a file that may still be being written.
RecordReaderOptions GrowingFileOptions(const ReadOptions& options);

// "RUN/NAME", or at the top "NAME".
std::string NameInRun(std::string_view run, std::string_view name);

// Whether a pattern fits "NAME" or "RUN/NAME".
bool MatchesInRun(std::string_view run, const std::string& name,
                  const std::vector<std::string>& patterns);

// Reads the runs of a log, one on each thread. It borrows the log.
class RunReader {
 public:
  struct Options {
    // For a summary: values that are not numbers cannot be loaded later.
    bool finds_ranges = false;
    bool only_numbers = false;  // Nor can they with this.
  };

  RunReader(const Log& log, Options options) : log_(log), options_(options) {}

  // Gives `use` each of `runs` in turn, until it fails. They keep the tags that
  // ReadOptions::name and ReadOptions::match may ask for.
  absl::Status Read(std::span<const RunFiles> runs,
                    absl::FunctionRef<absl::Status(Run)> use);
  // Of all the runs so far: what restarts voided, and what is odd.
  void GiveNotes() const;
  const RecordSizes& sizes() const { return sizes_; }

 private:
  class Pass;

  int ThreadsFor(std::span<const RunFiles> runs) const;

  const Log& log_;
  Options options_;
  RecordSizes sizes_;
  std::atomic<int64_t> bytes_read_ = 0;
  int64_t voided_ = 0;
  std::vector<std::string> restarted_runs_;
  std::vector<std::string> tags_going_back_;
  std::vector<std::string> runs_with_other_hparams_;
};

// The dtype that holds the values of both, or kInvalid.
DType CommonDType(DType a, DType b);

// Stores one element as a CommonDType of its own. It refuses to round.
absl::Status WidenElement(DType from, const std::byte* element, DType to,
                          std::byte* out);

double RealOf(const Scalar& number);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_EVENTS_RUN_H_
