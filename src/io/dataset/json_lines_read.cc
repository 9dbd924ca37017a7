#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/string_building.h"
#include "io/dataset/feature_reader.h"
#include "io/dataset/json_lines.h"
#include "io/json/cursor.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {
namespace {

class JsonLinesReader final : public BatchReader {
 public:
  JsonLinesReader(std::vector<TextFile> files, JsonLinesOptions options)
      : files_(std::move(files)),
        options_(std::move(options)),
        survey_(WithFilter(options_.survey)),
        cursor_(options_.survey.limits),
        lines_(files_, options_.survey.limits, options_.head) {}

  RecordSizes sizes() const override { return sizes_; }

  std::string PlaceOf(int64_t row) const override {
    const auto& [file, line] = places_[row];
    return Cat(file, file.empty() ? "" : ": ", "line ", line);
  }

 private:
  FeatureSurvey::Options WithFilter(FeatureSurvey::Options options) {
    options.wants = [this](const FeatureKey& key) {
      return options_.filter.Keeps(key);
    };
    return options;
  }

  // Gives the next line to `reader.Add`. Returns its size, or 0 at the end.
  template <typename Reader>
  absl::StatusOr<int64_t> AddLine(LineReader& lines, Reader& reader) {
    TW_ASSIGN_OR_RETURN(const auto line, lines.Next());
    if (!line) return 0;
    const std::string_view text =
        ToStd(absl::StripLeadingAsciiWhitespace(ToAbsl(*line)));
    cursor_.Start(*line, lines.line_number());
    absl::Status status = text.starts_with('{')
                              ? reader.Add(cursor_)
                              : Invalid(
                                    "each line must be one object of features, "
                                    "but this starts with ",
                                    Quote(text.substr(0, 20)));
    if (status.ok()) status = cursor_.ExpectEnd();
    // The cursor's own errors have their line.
    if (!status.ok() && cursor_.status().ok())
      status = Annotate(status, Cat("line ", lines.line_number()));
    if (!status.ok()) return Annotate(status, lines.file_name());
    if (options_.on_progress)
      options_.on_progress(bytes_read_ += std::ssize(*line) + 1);
    return std::ssize(*line);
  }

  absl::StatusOr<std::optional<Census>> SurveyAhead() override {
    if (reader_) return census_;
    LineReader lines(files_, options_.survey.limits, options_.head);
    for (int64_t size = 1; size > 0;) {
      TW_ASSIGN_OR_RETURN(size, AddLine(lines, survey_));
    }
    const std::string& name = files_.front().name;
    TW_RETURN_IF_ERROR(Annotate(options_.filter.CheckKeptAny(), name));
    TW_ASSIGN_OR_RETURN(census_, Annotate(survey_.Finish(), name));
    bytes_read_ = 0;
    reader_ = std::make_unique<FeatureReader>(survey_);
    return census_;
  }

  NextTable ReadBatch() override {
    if (!reader_) TW_RETURN_IF_ERROR(SurveyAhead().status());
    places_.clear();
    for (int64_t bytes = 0;
         !IsBatchFull(reader_->rows(), reader_->column_count(), bytes);) {
      TW_ASSIGN_OR_RETURN(const int64_t size, AddLine(lines_, *reader_));
      if (size == 0) break;
      sizes_.Add(size);
      places_.emplace_back(lines_.file_name(), lines_.line_number());
      bytes += size;
    }
    sizes_.compression = lines_.compression();
    if (reader_->rows() == 0) return std::nullopt;
    return reader_->TakeTable();
  }

  std::vector<TextFile> files_;
  JsonLinesOptions options_;
  FeatureSurvey survey_;
  Census census_;
  std::unique_ptr<FeatureReader> reader_;  // Null before the survey.
  JsonCursor cursor_;
  LineReader lines_;
  RecordSizes sizes_;
  std::vector<std::pair<std::string_view, int64_t>> places_;  // By row.
  int64_t bytes_read_ = 0;
};

}  // namespace

std::unique_ptr<BatchReader> ReadJsonLines(std::vector<TextFile> files,
                                           JsonLinesOptions options) {
  return std::make_unique<JsonLinesReader>(std::move(files),
                                           std::move(options));
}

}  // namespace tensorwire::internal
