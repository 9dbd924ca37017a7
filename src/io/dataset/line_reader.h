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
#include "core/tensor/tensor_builder.h"
#include "io/records/compression.h"
#include "io/records/reading.h"
#include "tensorwire/file.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

struct TextFile {
  std::string name;  // Starts each error, unless it is empty.
  std::function<absl::StatusOr<InputFile>()> open;  // May be called again.
};

// Lines that are not blank, copied so that any thread may read them. Each ends
// with a NUL, and the last is padded as plain_text.h needs.
class LineBlock {
 public:
  struct Place {
    std::string_view file;  // Borrowed from the LineReader.
    int64_t line;
  };

  int64_t size() const { return std::ssize(lines_); }
  std::string_view TextOf(int64_t line) const {
    const int64_t start = line == 0 ? 0 : lines_[line - 1].end + 1;
    return {text_.data() + start, text_.data() + lines_[line].end};
  }
  Place PlaceOf(int64_t line) const { return lines_[line].place; }
  std::string_view text() const {
    return {text_.data(), static_cast<size_t>(text_.size())};
  }
  // Why the input could not be read after these lines.
  const absl::Status& status() const { return status_; }
  Compression compression() const { return compression_; }

 private:
  friend class LineReader;
  struct Line {
    int64_t end;
    Place place;
  };

  GrowingBytes text_;
  std::vector<Line> lines_;
  absl::Status status_;
  Compression compression_ = Compression::kNone;
};

// The lines of several files in turn, compressed or not, as UTF-8.
class LineReader {
 public:
  LineReader(std::vector<TextFile> files, const Limits& limits,
             std::optional<int64_t> head, int threads = 1)
      : files_(std::move(files)),
        limits_(limits),
        lines_left_(head),
        threads_(threads) {}

  // Replaces the lines of `block` by about a batch of the next. False if no
  // more follow them. Throws std::bad_alloc.
  bool Fill(LineBlock& block);

 private:
  // The next line that is not blank, valid until the next call; empty at the
  // end.
  NextRecord Next();
  const std::string& file_name() const { return files_[opened_ - 1].name; }
  absl::Status Open(const TextFile& file);
  NextRecord ReadLine();

  std::vector<TextFile> files_;
  Limits limits_;
  std::optional<int64_t> lines_left_;
  int threads_;
  size_t opened_ = 0;
  InputFile input_{SharedBytes{}};
  std::shared_ptr<Inflater> inflater_;
  Compression compression_ = Compression::kNone;
  char line_end_ = '\n';
  int64_t line_number_ = 0;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_LINE_READER_H_
