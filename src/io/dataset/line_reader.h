#ifndef TENSORWIRE_IO_DATASET_LINE_READER_H_
#define TENSORWIRE_IO_DATASET_LINE_READER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "io/records/compression.h"
#include "io/records/reading.h"
#include "tensorwire/file.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

struct TextFile {
  std::string name;  // Starts each error, unless it is empty.
  std::function<absl::StatusOr<InputFile>()> open;  // May be called again.
};

// The lines of several files in turn, compressed or not, as UTF-8.
class LineReader {
 public:
  LineReader(std::vector<TextFile> files, const Limits& limits,
             std::optional<int64_t> head)
      : files_(std::move(files)), limits_(limits), lines_left_(head) {}

  // The next line that is not blank, valid until the next call; empty at the
  // end.
  NextRecord Next();
  // Of the last line.
  const std::string& file_name() const { return files_[opened_ - 1].name; }
  int64_t line_number() const { return line_number_; }
  Compression compression() const { return compression_; }

 private:
  absl::Status Open(const TextFile& file);
  NextRecord ReadLine();

  std::vector<TextFile> files_;
  Limits limits_;
  std::optional<int64_t> lines_left_;
  size_t opened_ = 0;
  InputFile input_{SharedBytes{}};
  std::shared_ptr<Inflater> inflater_;
  Compression compression_ = Compression::kNone;
  char line_end_ = '\n';
  int64_t line_number_ = 0;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_LINE_READER_H_
