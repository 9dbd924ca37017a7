#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/parallel.h"
#include "core/base/string_building.h"
#include "io/dataset/feature_reader.h"
#include "io/dataset/json_lines.h"
#include "io/dataset/plain_lines.h"
#include "io/json/cursor.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {
namespace {

// One pass over the files. This thread reads the blocks, and any scans them.
class LinePass {
 public:
  // Borrows `options`.
  LinePass(const std::vector<TextFile>& files, const JsonLinesOptions& options)
      : options_(options),
        reader_(files, options.survey.limits, options.head, options.threads),
        tasks_(options.threads) {}

  // Makes sure that block() has a line left. False at the end.
  absl::StatusOr<bool> HasLines() {
    while (next_line_ == block().size()) {
      TW_RETURN_IF_ERROR(block().status());
      ReadAhead();
      if (tasks_.empty()) return false;
      current_ = tasks_.Pop();
      bytes_ahead_ -= std::ssize(block().text());
      next_line_ = 0;
    }
    return true;
  }

  const LineBlock& block() const { return current_.lines; }
  int64_t next_line() const { return next_line_; }
  const RecordSizes& sizes() const { return sizes_; }

  // The batch that starts at next_line(), if that is plain.
  std::optional<PlainBatch> TakePlainBatch() {
    if (current_.batches.empty()) return std::nullopt;
    std::optional<PlainBatch> batch = std::move(current_.batches.front());
    current_.batches.pop_front();
    return batch;
  }
  // Leaves the rest of the block to be read line by line.
  void DropPlainBatches() { current_.batches.clear(); }

  void Advance(int64_t lines) {
    for (; lines > 0; --lines)
      sizes_.Add(std::ssize(block().TextOf(next_line_++)));
    sizes_.compression = block().compression();
    if (options_.on_progress) options_.on_progress(sizes_.bytes + sizes_.count);
  }

 private:
  struct Scanned {
    LineBlock lines;
    std::deque<PlainBatch> batches;
  };

  void ReadAhead() {
    // Memory must not grow with the number of threads.
    constexpr int64_t kMostBytesAhead = 8 << 20;
    LineBlock spare = std::exchange(current_, {}).lines;
    next_line_ = 0;
    while (!has_read_all_ && !tasks_.full() && bytes_ahead_ < kMostBytesAhead) {
      LineBlock lines = std::exchange(spare, {});
      has_read_all_ = !reader_.Fill(lines);
      bytes_ahead_ += std::ssize(lines.text());
      tasks_.Push([this, lines = std::move(lines)]() mutable {
        std::deque<PlainBatch> batches =
            ScanPlainLines(lines, options_.filter, options_.survey.limits);
        return Scanned{std::move(lines), std::move(batches)};
      });
    }
  }

  const JsonLinesOptions& options_;
  LineReader reader_;
  bool has_read_all_ = false;
  int64_t bytes_ahead_ = 0;
  Scanned current_;
  int64_t next_line_ = 0;
  RecordSizes sizes_;
  OrderedTasks<Scanned> tasks_;
};

// The first pass surveys the types, and the second makes batches. For whole
// columns the first keeps its values, which usually saves the second.
class JsonLinesReader final : public BatchReader {
 public:
  JsonLinesReader(std::vector<TextFile> files, JsonLinesOptions options)
      : files_(std::move(files)),
        options_(std::move(options)),
        filter_(options_.filter),
        survey_(WithFilter(options_.survey)),
        cursor_(options_.survey.limits) {}

  RecordSizes sizes() const override {
    return pass_ ? pass_->sizes() : RecordSizes();
  }

  std::string PlaceOf(int64_t row) const override {
    if (!pass_ || row < 0 || first_line_ + row >= pass_->next_line()) return {};
    const LineBlock::Place place = pass_->block().PlaceOf(first_line_ + row);
    return Cat(place.file, place.file.empty() ? "" : ": ", "line ", place.line);
  }

  absl::StatusOr<std::unique_ptr<TableSpool>> SpoolAll() override {
    if (reader_) return BatchReader::SpoolAll();
    auto spool = std::make_unique<TableSpool>();
    TW_RETURN_IF_ERROR(SurveyAll(spool));
    if (spool == nullptr ||
        !std::ranges::all_of(survey_.features(), [](const auto& feature) {
          return IsPlainlyTyped(feature, feature);
        })) {
      spool = nullptr;
      StartPass();
      return BatchReader::SpoolAll();
    }
    spool->SetCensus(census_);
    return spool;
  }

 private:
  FeatureSurvey::Options WithFilter(FeatureSurvey::Options options) {
    options.wants = [this](const FeatureKey& key) {
      return filter_.Keeps(key);
    };
    return options;
  }

  void StartPass() { pass_.emplace(files_, options_); }

  // Gives the next line to `reader.Add`.
  template <typename Reader>
  absl::Status AddLine(Reader& reader) {
    const std::string_view line = pass_->block().TextOf(pass_->next_line());
    const LineBlock::Place place = pass_->block().PlaceOf(pass_->next_line());
    const std::string_view text =
        ToStd(absl::StripLeadingAsciiWhitespace(ToAbsl(line)));
    cursor_.Start(line, place.line);
    absl::Status status = text.starts_with('{')
                              ? reader.Add(cursor_)
                              : Invalid(
                                    "each line must be one object of features, "
                                    "but this starts with ",
                                    Quote(text.substr(0, 20)));
    if (status.ok()) status = cursor_.ExpectEnd();
    // The cursor's own errors have their line.
    if (!status.ok() && cursor_.status().ok())
      status = Annotate(status, Cat("line ", place.line));
    if (!status.ok()) return Annotate(status, place.file);
    pass_->Advance(1);
    return absl::OkStatus();
  }

  // `dtype_of` may give kInvalid, which leaves a column as it was read.
  template <typename DTypeOfColumn>
  static absl::StatusOr<Table> TableOf(PlainBatch batch,
                                       DTypeOfColumn dtype_of) {
    Table::Columns table;
    for (PlainColumn& column : batch.columns) {
      if (!column.has_rows()) continue;
      Column& taken = table[column.seen().name];
      const DType dtype = dtype_of(column);
      TW_ASSIGN_OR_RETURN(taken, std::move(column).Take(batch.rows, dtype));
    }
    return Table::Make(std::move(table), batch.rows);
  }

  bool Merge(const PlainBatch& batch) {
    std::vector<const FeatureSurvey::Feature*> seen;
    seen.reserve(batch.columns.size());
    for (const PlainColumn& column : batch.columns)
      seen.push_back(&column.seen());
    return survey_.Merge(batch.rows, seen);
  }

  // Keeps the values in `spool`, or else makes it null.
  absl::Status SurveyAll(std::unique_ptr<TableSpool>& spool) {
    for (StartPass();;) {
      TW_ASSIGN_OR_RETURN(const bool has_lines, pass_->HasLines());
      if (!has_lines) break;
      std::optional<PlainBatch> batch = pass_->TakePlainBatch();
      if (!batch || !Merge(*batch)) {
        pass_->DropPlainBatches();
        spool = nullptr;
        TW_RETURN_IF_ERROR(AddLine(survey_));
        continue;
      }
      pass_->Advance(batch->rows);
      if (spool == nullptr) continue;
      TW_ASSIGN_OR_RETURN(const Table table,
                          TableOf(*std::move(batch), [](const PlainColumn&) {
                            return DType::kInvalid;
                          }));
      // The second pass meets the same error, unless the survey finds another.
      if (!spool->AddUncounted(table).ok()) spool = nullptr;
    }
    const std::string& name = files_.front().name;
    TW_RETURN_IF_ERROR(Annotate(filter_.CheckKeptAny(), name));
    TW_ASSIGN_OR_RETURN(census_, Annotate(survey_.Finish(), name));
    reader_ = std::make_unique<FeatureReader>(survey_);
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<Census>> SurveyAhead() override {
    if (reader_) return census_;
    std::unique_ptr<TableSpool> none;
    TW_RETURN_IF_ERROR(SurveyAll(none));
    StartPass();
    return census_;
  }

  bool FitsSurvey(const PlainBatch& batch) const {
    return std::ranges::all_of(batch.columns, [&](const PlainColumn& column) {
      const auto* const whole = survey_.Find(column.seen().name);
      return whole != nullptr && IsPlainlyTyped(column.seen(), *whole);
    });
  }

  NextTable ReadBatch() override {
    if (!reader_) TW_RETURN_IF_ERROR(SurveyAhead().status());
    TW_ASSIGN_OR_RETURN(const bool has_lines, pass_->HasLines());
    if (!has_lines) return std::nullopt;
    first_line_ = pass_->next_line();
    if (std::optional<PlainBatch> batch = pass_->TakePlainBatch();
        batch && FitsSurvey(*batch)) {
      pass_->Advance(batch->rows);
      return TableOf(*std::move(batch), [&](const PlainColumn& column) {
        return survey_.Find(column.seen().name)->census.dtype;
      });
    }
    pass_->DropPlainBatches();
    const int64_t bytes_before = pass_->sizes().bytes;
    while (pass_->next_line() < pass_->block().size() &&
           !IsBatchFull(reader_->rows(), reader_->column_count(),
                        pass_->sizes().bytes - bytes_before))
      TW_RETURN_IF_ERROR(AddLine(*reader_));
    return reader_->TakeTable();
  }

  const std::vector<TextFile> files_;
  const JsonLinesOptions options_;
  FeatureFilter filter_;  // It remembers the keys that it was asked about.
  FeatureSurvey survey_;
  Census census_;
  std::unique_ptr<FeatureReader> reader_;  // Null before the survey.
  JsonCursor cursor_;
  std::optional<LinePass> pass_;
  int64_t first_line_ = 0;  // Of the last batch, in its block.
};

}  // namespace

std::unique_ptr<BatchReader> ReadJsonLines(std::vector<TextFile> files,
                                           JsonLinesOptions options) {
  return std::make_unique<JsonLinesReader>(std::move(files),
                                           std::move(options));
}

}  // namespace tensorwire::internal
