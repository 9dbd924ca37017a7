#include "cli/support.h"

#include <unistd.h>

#include <array>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tensorwire/chunk.h"

namespace tensorwire::cli {

std::string Quoted(std::string_view name) {
  return "'" + Printable(name) + "'";
}

absl::StatusOr<std::pair<std::string, std::string>> SplitAssignment(
    const std::string& text, const std::string& form) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    return absl::InvalidArgumentError(Quoted(text) + " must have the form " +
                                      form);
  }
  return std::pair(text.substr(0, equals), text.substr(equals + 1));
}

std::string Count(int64_t count, const std::string& singular,
                  const std::string& plural) {
  const std::string many = plural.empty() ? singular + "s" : plural;
  return std::to_string(count) + " " + (count == 1 ? singular : many);
}

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1024) return Count(bytes, "byte");
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return absl::StrFormat("%.1f %s", size, kUnits[unit]);
}

std::string Indent(const std::string& lines, const std::string& prefix) {
  return prefix + absl::StrReplaceAll(lines, {{"\n", "\n" + prefix}});
}

Verdict SayNo(const std::string& path, const absl::Status& reason) {
  std::cout << Printable(path) << ": FAILED\n"
            << Indent(std::string(reason.message())) << "\n";
  return Verdict::kNo;
}

absl::StatusOr<Value> ReadValue(const std::string& path,
                                const ReadOptions& options,
                                const std::string& name) {
  TW_ASSIGN_OR_RETURN(const Document document, ReadDocument(path, options));
  if (document.entries.size() == 1) return document.OnlyValue();
  for (const Entry& entry : document.entries) {
    if (!name.empty() && entry.name == name) return entry.load();
  }
  if (!name.empty() && !document.entries.empty()) {
    return absl::NotFoundError(Printable(path) +
                               " has several entries, and none is called " +
                               Quoted(name));
  }
  return Annotate(document.OnlyValue(), Printable(path));
}

void ChunkCensus::Add(std::string_view record) {
  const auto placement = PeekPlacement(record).value_or(std::nullopt);
  if (!placement) return;
  ++count;
  if (placement->last && placement->index < INT64_MAX) {
    expected = placement->index + 1;
  }
  if (placement->full_shape) whole.shape = *placement->full_shape;
  if (whole.dtype == DType::kInvalid) {
    whole.dtype = PeekSpec(record).value_or(TensorSpec()).dtype;
  }
}

absl::Status ChunkCensus::CheckCount() const {
  if (count == expected.value_or(0)) return absl::OkStatus();
  return absl::DataLossError(
      expected ? "the stream has " + Count(count, "chunk") + " of " +
                     std::to_string(*expected)
               : "the stream is truncated: its last chunk is missing");
}

absl::StatusOr<Signatures> ReadSignatures(const Arguments& arguments) {
  TW_ASSIGN_OR_RETURN(const Model model,
                      Model::Load(arguments.input, {arguments.read.limits}));
  TW_ASSIGN_OR_RETURN(
      const MetaGraph* graph,
      Annotate(model.Select(arguments.read.tags), Printable(arguments.input)));
  return graph->signatures;
}

absl::Status ForEachRecord(
    RecordReader& records,
    absl::FunctionRef<absl::Status(int64_t, std::string_view)> visit) {
  Progress progress("read");
  for (int64_t bytes = 0;;) {
    TW_ASSIGN_OR_RETURN(const auto record, records.Next());
    if (!record) return absl::OkStatus();
    const int64_t number = records.records_read() - 1;
    if (const absl::Status status = visit(number, *record); !status.ok()) {
      return Annotate(status, "record " + std::to_string(number));
    }
    bytes += std::ssize(*record);
    progress.Update(bytes);
  }
}

Progress::Progress(std::string verb)
    : verb_(std::move(verb)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (shown_) std::cerr << "\r\x1B[K" << std::flush;
}

void Progress::Update(int64_t bytes) {
  if (!on_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < std::chrono::milliseconds(shown_ ? 100 : 500)) return;
  last_ = now;
  shown_ = true;
  std::cerr << "\r\x1B[K" << FormatBytes(bytes) << " " << verb_ << std::flush;
}

decltype(OutputOptions::observer) Progress::Observer() {
  return [this](const OutputEvent& event) {
    Update(event.bytes_written);
    return absl::OkStatus();
  };
}

absl::StatusOr<Verdict> Save(const Document& document, const std::string& path,
                             WriteOptions options) {
  Progress progress("written");
  options.output.observer = progress.Observer();
  options.on_omission = [](std::string_view what) {
    std::cerr << "note: " << what << "\n";
  };
  TW_RETURN_IF_ERROR(WriteDocument(document, path, options));
  return Verdict::kYes;
}

}  // namespace tensorwire::cli
