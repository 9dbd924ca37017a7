#ifndef TENSORWIRE_CLI_SUPPORT_H_
#define TENSORWIRE_CLI_SUPPORT_H_

// What several commands share.

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "cli/commands.h"

namespace tensorwire::cli {

std::string Quoted(std::string_view name);

// Splits a word of the given `form`, such as "NAME=FILE", at its first "=".
absl::StatusOr<std::pair<std::string, std::string>> SplitAssignment(
    const std::string& text, const std::string& form = "NAME=FILE");

// "1 record", "2 records".
std::string Count(int64_t count, const std::string& singular,
                  const std::string& plural = "");

// "512 bytes", "1.5 MiB".
std::string FormatBytes(int64_t bytes);

std::string Indent(const std::string& lines, const std::string& prefix = "  ");

// Prints why the answer is no.
Verdict SayNo(const std::string& path, const absl::Status& reason);

// The file's only value, or else its entry called `name`.
absl::StatusOr<Value> ReadValue(const std::string& path,
                                const ReadOptions& options,
                                const std::string& name = "");

// Makes every entry load as `dtype`, if there is one.
absl::Status ApplyDType(std::optional<DType> dtype, Document& document);

// What the placements in a TFRecord say of a chunk stream.
struct ChunkCensus {
  void Add(std::string_view record);
  // Says how the chunks fall short. The places are checked by join.
  absl::Status CheckCount() const;

  TensorSpec whole;
  int64_t count = 0;
  std::optional<int64_t> expected;  // Known from the last chunk.
};

// Reads a model, and selects the MetaGraph that `--tags` asks for.
absl::StatusOr<Signatures> ReadSignatures(const Arguments& arguments);

// Calls `visit` with each record's number and bytes.
absl::Status ForEachRecord(
    RecordReader& records,
    absl::FunctionRef<absl::Status(int64_t, std::string_view)> visit);

// One line on standard error, if that is a terminal and the work takes long.
class Progress {
 public:
  explicit Progress(std::string verb);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void Update(int64_t bytes);
  // For OutputOptions::observer. It must not outlive this object.
  decltype(OutputOptions::observer) Observer();

 private:
  std::string verb_;
  bool on_terminal_;
  bool shown_ = false;
  std::chrono::steady_clock::time_point last_ =
      std::chrono::steady_clock::now();
};

// WriteDocument with progress.
absl::StatusOr<Verdict> Save(const Document& document, const std::string& path,
                             WriteOptions options);

}  // namespace tensorwire::cli

#endif  // TENSORWIRE_CLI_SUPPORT_H_
