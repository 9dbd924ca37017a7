#include "absl/strings/ascii.h"
#include "core/base/unicode.h"
#include "io/formats/examples/dataset.h"
#include "io/formats/examples/json_lines.h"
#include "io/json/feature_reader.h"
#include "io/records/compression.h"
#include "io/records/feed.h"

namespace tensorwire::internal {
namespace {

struct LinesFile {
  std::string label;  // Empty unless it is one of several.
  SharedBytes text;
  char line_end = text.bytes.find('\n') == std::string_view::npos ? '\r' : '\n';
};

absl::StatusOr<SharedBytes> ReadLinesText(Source& source,
                                          const Limits& limits) {
  TW_ASSIGN_OR_RETURN(SharedBytes bytes, source.ReadAll());
  if (DetectCompression(bytes.bytes) != Compression::kNone) {
    Inflater inflater(InputFile(std::move(bytes)), limits);
    TW_ASSIGN_OR_RETURN(bytes, InputFile([&](std::span<char> out) {
                                 return inflater.Read(out);
                               }).ReadAll());
  }
  std::string converted;
  TW_ASSIGN_OR_RETURN(bytes.bytes, DecodeSavedText(bytes.bytes, converted));
  return converted.empty() ? bytes
                           : SharedBytes::FromString(std::move(converted));
}

class LinesFeed final : public RecordFeed {
 public:
  LinesFeed(std::vector<LinesFile> files, const ReadOptions& options)
      : files_(std::move(files)),
        on_progress_(options.on_progress),
        features_(options.features ? &*options.features : nullptr,
                  options.limits,
                  [name = options.name,
                   match = options.match](const std::string& key) {
                    return name.value_or(key) == key &&
                           (match.empty() || MatchesPattern(key, match));
                  }),
        cursor_(options.limits) {}

  // Reads every line once, to settle the dtypes.
  absl::Status Survey() {
    while (StartNextLine()) {
      absl::Status status = line_text_.starts_with('{')
                                ? features_.Survey(cursor_)
                                : Invalid(
                                      "each line must be one object of "
                                      "features, but this starts with ",
                                      Quote(line_text_.substr(0, 20)));
      if (status.ok()) status = cursor_.ExpectEnd();
      if (!status.ok()) return Locate(status);
    }
    file_ = position_ = line_ = bytes_ = 0;
    return absl::OkStatus();
  }

  NextRecord Next() override {
    if (!StartNextLine()) return std::nullopt;
    absl::StatusOr<std::string> record =
        CatchOutOfMemory([&] { return features_.Read(cursor_); });
    if (!record.ok()) return Locate(record.status());
    return record_ = *std::move(record);
  }
  std::string Where() const override {
    return Cat(files_[std::min(file_, files_.size() - 1)].label, "line ",
               line_);
  }
  Compression compression() const override { return Compression::kNone; }

 private:
  // The cursor's own errors have their line.
  absl::Status Locate(const absl::Status& error) const {
    return cursor_.status().ok()
               ? Annotate(error, Where())
               : absl::Status(error.code(),
                              Cat(files_[file_].label, error.message()));
  }

  bool StartNextLine() {
    while (file_ < files_.size()) {
      const std::string_view text = files_[file_].text.bytes;
      if (position_ >= text.size()) {
        position_ = line_ = 0;
        ++file_;
        continue;
      }
      const std::string_view line = text.substr(
          position_, text.find(files_[file_].line_end, position_) - position_);
      position_ += line.size() + 1;
      ++line_;
      if (on_progress_)
        on_progress_(static_cast<int64_t>(bytes_ += line.size() + 1));
      line_text_ = ToStd(absl::StripAsciiWhitespace(ToAbsl(line)));
      if (line_text_.empty()) continue;
      cursor_.Start(line, static_cast<int64_t>(line_));
      return true;
    }
    return false;
  }

  std::vector<LinesFile> files_;
  std::function<void(int64_t)> on_progress_;
  FeatureReader features_;
  JsonCursor cursor_;
  size_t file_ = 0;
  size_t position_ = 0;
  size_t line_ = 0;
  size_t bytes_ = 0;
  std::string_view line_text_;
  std::string record_;
};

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

}  // namespace

absl::StatusOr<Document> ReadJsonLines(Source& source,
                                       const ReadOptions& options) {
  std::vector<LinesFile> files;
  for (const std::string& path : source.shards()) {
    TW_ASSIGN_OR_RETURN(Source shard, Source::Open(path));
    TW_ASSIGN_OR_RETURN(
        SharedBytes text,
        Annotate(ReadLinesText(shard, options.limits), Printable(path)));
    files.push_back({Printable(path) + ": ", std::move(text)});
  }
  if (files.empty()) {
    TW_ASSIGN_OR_RETURN(SharedBytes text,
                        ReadLinesText(source, options.limits));
    files.push_back({"", std::move(text)});
  }
  const auto feed = std::make_shared<LinesFeed>(std::move(files), options);
  TW_RETURN_IF_ERROR(feed->Survey());
  Document stream = {.records = std::make_shared<RecordReader>(feed)};
  TabulateExamples(stream, options);
  return stream;
}

extern const Format kJsonLinesFormat = {
    .name = "jsonl",
    .extensions = {".jsonl", ".ndjson", ".json"},
    .summary = "JSON Lines: an Example on each line",
    .holds = Holds::kRecords,
    .resembles = StartsLikeJsonLines,
    .head_size = 1 << 20,
    .read = ReadJsonLines,
    .write = WriteJsonLines};

}  // namespace tensorwire::internal
