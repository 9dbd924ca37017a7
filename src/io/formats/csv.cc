// A table of scalars as CSV. It is only written.

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/base/raw_bytes.h"
#include "core/base/unicode.h"
#include "io/document/format.h"
#include "io/document/record_source.h"
#include "io/json/number_text.h"
#include "io/records/compression.h"

namespace tensorwire::internal {
namespace {

absl::Status CheckFitsCells(const FeatureKey& key,
                            const FeatureCensus& feature) {
  const auto refuse = [&](const std::string& what) {
    return Advise(Invalid(Quote(key.name), " has ", what,
                          ", but a cell of CSV holds one number or string; "
                          "use .jsonl, or leave the column out"),
                  Remedy::Kind::kMatch);
  };
  if (key.is_list) return refuse("lists of lists");
  if (feature.length.empty()) return absl::OkStatus();
  if (feature.length.most > 1)
    return refuse(Cat("up to ", feature.length.most, " values in a row"));
  if (feature.length.least == 0) return refuse("an empty list");
  const DTypeKind kind = GetDTypeInfo(feature.dtype).kind;
  if (kind == DTypeKind::kComplex ||
      (kind == DTypeKind::kBytes && feature.dtype != DType::kString)) {
    return refuse(Cat(feature.dtype, " values"));
  }
  return absl::OkStatus();
}

// Whether a spreadsheet would run it. A signed number is only a number.
bool IsFormula(std::string_view text) {
  if (text.find_first_of("=+-@\t\r") != 0) return false;
  double number = 0;
  return text.find_first_not_of("+-.0123456789eE") != std::string_view::npos ||
         !absl::SimpleAtod(ToAbsl(text), &number);
}

class CsvWriter {
 public:
  CsvWriter(Sink& sink, const WriteOptions& options)
      : sink_(sink), on_note_(options.on_omission) {}

  absl::Status Write(BatchReader& batches) {
    TW_ASSIGN_OR_RETURN(const Census census, batches.Survey());
    for (const FeatureKey& key : batches.KeysInOrder(census)) {
      TW_RETURN_IF_ERROR(CheckFitsCells(key, census.features.at(key)));
      if (!positions_.empty()) text_ += ',';
      positions_.emplace(key, positions_.size());
      TW_RETURN_IF_ERROR(PutText(key.name, key.name));
    }
    if (positions_.empty()) {
      if (census.rows == 0) return absl::OkStatus();
      return Invalid("CSV cannot hold rows without features");
    }
    text_ += '\n';
    TW_RETURN_IF_ERROR(ForEachBatch(
        batches, [&](const Table& batch) { return PutBatch(batch); }));
    return sink_.Write(text_);
  }

 private:
  absl::Status PutBatch(const Table& batch) {
    constexpr size_t kBytesAtOnce = 64 << 10;
    TW_ASSIGN_OR_RETURN(const auto flat, FlattenTable(batch));
    std::vector<const FlatColumn*> columns(positions_.size());
    for (const FlatColumn& column : flat) {
      const auto position = positions_.find(column.key);
      if (position == positions_.end()) return InputChanged();
      columns[position->second] = &column;
    }
    for (int64_t row = 0; row < batch.rows(); ++row, ++rows_) {
      const size_t start = text_.size();
      for (const FlatColumn* column : columns) {
        if (column != nullptr && column->Has(row))
          TW_RETURN_IF_ERROR(PutCell(*column, row));
        text_ += ',';
      }
      // Readers skip a blank line.
      if (text_.size() == start + 1) text_.insert(start, "\"\"");
      text_.back() = '\n';
      if (text_.size() < kBytesAtOnce) continue;
      TW_RETURN_IF_ERROR(sink_.Write(text_));
      text_.clear();
    }
    return absl::OkStatus();
  }

  absl::Status PutCell(const FlatColumn& column, int64_t row) {
    const int64_t first = column.FirstValue(row);
    if (column.FirstValue(row + 1) != first + 1) return InputChanged();
    const DType dtype = column.values.dtype();
    if (dtype == DType::kString) {
      return PutText(Load<std::string_view>(column.ValueAt(first)),
                     column.key.name);
    }
    std::array<char, kMaxNumberText> number;
    const char* const end =
        ChooseNumberPrinter(dtype)({dtype, /*bare_words=*/true},
                                   column.ValueAt(first), 0, 1, number.data());
    text_.append(number.data(), end - number.data() - 2);  // Without ", ".
    return absl::OkStatus();
  }

  absl::Status PutText(std::string_view cell, const std::string& column) {
    if (!IsUtf8(cell)) {
      return Advise(Invalid(Quote(column), ": row ", rows_,
                            " is not UTF-8, and CSV holds only text; use "
                            ".jsonl, or leave the column out"),
                    Remedy::Kind::kMatch);
    }
    // Quotes tell an empty string from a missing one.
    const bool is_quoted =
        cell.empty() || cell.find_first_of(",\"\r\n") != std::string_view::npos;
    if (is_quoted) text_ += '"';
    if (IsFormula(cell)) {
      text_ += '\'';
      if (noted_.insert(column).second && on_note_) {
        on_note_(Quote(column) +
                 ": put an apostrophe before text that a spreadsheet would run "
                 "as a formula");
      }
    }
    if (is_quoted) {
      text_ += absl::StrReplaceAll(ToAbsl(cell), {{"\"", "\"\""}});
      text_ += '"';
    } else {
      text_ += cell;
    }
    return absl::OkStatus();
  }

  Sink& sink_;
  OnNote on_note_;
  std::map<FeatureKey, size_t> positions_;
  std::set<std::string> noted_;
  std::string text_;
  int64_t rows_ = 0;
};

absl::Status PutCsv(const Document& document, Sink& sink,
                    const WriteOptions& options) {
  if (const Records* records = document.records();
      records != nullptr && records->is_table()) {
    return CsvWriter(sink, options).Write(*records->source().batches());
  }
  TW_ASSIGN_OR_RETURN(const Values columns,
                      AsEntries(document, options.limits));
  if (columns.entries.empty() && !columns.named)
    return columns.OnlyValue().status();
  TW_ASSIGN_OR_RETURN(Table table, LoadTable(columns));
  return CsvWriter(sink, options).Write(*OneBatch(std::move(table)));
}

absl::Status WriteCsvFile(const Document& document, Sink& sink,
                          const WriteOptions& options) {
  if (options.compression.value_or(Compression::kNone) == Compression::kNone)
    return PutCsv(document, sink, options);
  Deflater deflater(sink, *options.compression, options.threads);
  TW_RETURN_IF_ERROR(PutCsv(document, deflater, options));
  return deflater.Finish();
}

}  // namespace

extern const Format kCsvFormat = {.name = "csv",
                                  .extensions = {".csv"},
                                  .summary = "a table of scalars",
                                  .holds = Holds::kRecords,
                                  .write = WriteCsvFile,
                                  .is_table = true};

}  // namespace tensorwire::internal
