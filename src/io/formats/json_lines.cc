// JSON Lines as a file format.

#include "io/dataset/json_lines.h"

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "io/document/format.h"
#include "io/document/message_type.h"
#include "io/document/record_source.h"
#include "io/records/compression.h"
#include "proto/message/reflection.h"
#include "tensorwire/example.h"

namespace tensorwire::internal {
namespace {

// An object that ends with its line, and then another. No other JSON is read
// compressed.
bool StartsLikeJsonLines(std::string_view head) {
  if (DetectCompression(head) != Compression::kNone) {
    std::array<char, 16> start = {};
    const absl::StatusOr<size_t> size =
        Inflater(InputFile(SharedBytes{head, nullptr}), {}).Read(start);
    return LeadingText({start.data(), size.value_or(0)}).starts_with('{');
  }
  if (!LeadingText(head.substr(0, kHeadSize)).starts_with('{')) return false;
  const std::string text = LeadingText(head);
  const size_t end = text.find('\n');
  return text.starts_with('{') && end != std::string::npos &&
         absl::StripTrailingAsciiWhitespace(text.substr(0, end)).back() ==
             '}' &&
         LeadingText(text.substr(end)).starts_with('{');
}

// Each may be read twice, so a pipe is kept.
absl::StatusOr<std::vector<TextFile>> TextFilesOf(Source& source) {
  const auto file_at = [](const std::string& path, const std::string& name) {
    return TextFile{name, [path] { return InputFile::Open(path); }};
  };
  std::vector<TextFile> files;
  for (const std::string& path : source.shards())
    files.push_back(file_at(path, Printable(path)));
  if (!files.empty()) return files;
  if (source.can_reopen())
    return std::vector{file_at(source.path(), source.label())};
  TW_ASSIGN_OR_RETURN(const SharedBytes bytes, source.ReadAll());
  return std::vector{
      TextFile{source.label(), [bytes] { return InputFile(bytes); }}};
}

absl::StatusOr<Document> ReadLinesFile(Source& source,
                                       const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(std::vector<TextFile> files, TextFilesOf(source));
  JsonLinesOptions lines = {
      .survey = {.spec = options.features, .limits = options.limits},
      .filter = {options.name, options.match},
      .on_progress = options.on_progress,
      .head = options.head,
      .threads = options.threads};
  // A number that is about to be cast must be rounded only once.
  if (options.dtype)
    lines.survey.float_dtype =
        options.dtype == DType::kFloat32 ? DType::kFloat32 : DType::kFloat64;
  return Records(std::make_unique<TableStream>(
      ReadJsonLines(std::move(files), std::move(lines)), options,
      source.label()));
}

absl::Status PutLines(const Document& document, const WriteOptions& options,
                      const JsonLinesOutput& output) {
  if (const Records* records = document.records()) {
    const RecordSource& stream = records->source();
    if (stream.batches() != nullptr)
      return PutJsonLines(*stream.batches(), output);
    // Records that do not show their type may still be Examples.
    if (!stream.has_columns())
      return PutJsonLines(
          *ParseExampleBatches(stream.stored(), {.limits = options.limits}),
          output);
  }
  if (const Message* message = document.message();
      message != nullptr && IsExample(*message)) {
    const std::string record = Deterministic(*message->parsed);
    TW_ASSIGN_OR_RETURN(Table row,
                        ParseExamples(std::array{std::string_view(record)},
                                      {.limits = options.limits}));
    return PutJsonLines(*OneBatch(std::move(row)), output);
  }
  TW_ASSIGN_OR_RETURN(const Values columns,
                      AsEntries(document, options.limits));
  if (columns.entries.empty() && !columns.named)
    return columns.OnlyValue().status();
  TW_ASSIGN_OR_RETURN(const Table table, LoadTable(columns));
  return PutJsonLines(table, output);
}

absl::StatusOr<std::string_view> PeekWholeLine(InputFile& input) {
  for (size_t wanted = 1;;) {
    TW_ASSIGN_OR_RETURN(const std::string_view text, input.Peek(wanted));
    const size_t end = text.find('\n');
    if (end != std::string_view::npos) return text.substr(0, end + 1);
    if (text.size() < wanted) return text;
    wanted = 2 * text.size();
  }
}

absl::Status WriteLinesFile(const Document& document, Sink& sink,
                            const WriteOptions& options) {
  std::optional<Deflater> deflater;
  if (options.compression.value_or(Compression::kNone) != Compression::kNone)
    deflater.emplace(sink, *options.compression, options.threads);
  const auto write = [&](std::string_view text) {
    return deflater ? deflater->Write(text) : sink.Write(text);
  };
  TW_RETURN_IF_ERROR(
      PutLines(document, options, {write, options.limits, options.threads}));
  return deflater ? deflater->Finish() : absl::OkStatus();
}

}  // namespace

extern const Format kJsonLinesFormat = {
    .name = "jsonl",
    .extensions = {".jsonl", ".ndjson", ".json"},
    .summary = "JSON Lines: an Example on each line",
    .holds = Holds::kRecords,
    .resembles = StartsLikeJsonLines,
    .head_size = 1 << 20,
    .read = ReadLinesFile,
    .write = WriteLinesFile,
    .peek_record = PeekWholeLine,
    .is_table = true,
    .keeps_row_count = true};

}  // namespace tensorwire::internal
