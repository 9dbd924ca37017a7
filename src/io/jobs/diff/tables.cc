#include "io/jobs/diff/tables.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "core/base/errors.h"
#include "proto/example/columns.h"
#include "proto/example/feature_rules.h"
#include "proto/example/flat_column.h"
#include "tensorwire/compare.h"

namespace tensorwire::internal {
namespace {

std::string MissingText(bool in_actual, const CompareOptions& options) {
  return Cat("missing in ",
             in_actual ? options.actual_name : options.expected_name,
             ", but present in ",
             in_actual ? options.expected_name : options.actual_name);
}

// One column from some row on. Without a column, every row is missing.
struct ColumnRows {
  bool Has(int64_t row) const {
    return column != nullptr && column->Has(start + row);
  }
  int64_t FirstList(int64_t row) const {
    return column->FirstList(start + row);
  }
  int64_t Length(int64_t list) const {
    return column->FirstValue(list + 1) - column->FirstValue(list);
  }
  absl::StatusOr<Tensor> Elements(int64_t row, int64_t end) const {
    return column->ValuesBetween(column->FirstValue(FirstList(row)),
                                 column->FirstValue(FirstList(end)));
  }

  const FlatColumn* column;
  int64_t start;
};

// Whether a row is present in both, with lists of the same lengths, or in
// neither.
bool HaveSameLayout(const ColumnRows& a, const ColumnRows& b, int64_t row) {
  if (!a.Has(row) || !b.Has(row)) return a.Has(row) == b.Has(row);
  const int64_t lists = a.FirstList(row + 1) - a.FirstList(row);
  if (lists != b.FirstList(row + 1) - b.FirstList(row)) return false;
  for (int64_t i = 0; i < lists; ++i) {
    const int64_t first = a.FirstList(row) + i;
    const int64_t second = b.FirstList(row) + i;
    if (a.Length(first) != b.Length(second) ||
        a.column->IsKindless(first) != b.column->IsKindless(second))
      return false;
  }
  return true;
}

// The rows of a table that have not been compared yet.
class RowCursor {
 public:
  explicit RowCursor(BatchReader& batches) : batches_(batches) {}

  // How many the current batch has. 0 at the end.
  absl::StatusOr<int64_t> CountReady() {
    while (used_ == rows_) {
      columns_ = std::vector<FlatColumn>();  // Frees the last batch first.
      TW_ASSIGN_OR_RETURN(const std::optional<Table> batch, batches_.Next());
      if (!batch) return 0;
      TW_ASSIGN_OR_RETURN(columns_, FlattenTable(*batch));
      rows_ = batch->rows();
      used_ = 0;
    }
    return rows_ - used_;
  }

  const std::vector<FlatColumn>& columns() const { return columns_; }
  ColumnRows RowsFor(const FeatureKey& key) const {
    const auto found =
        std::ranges::lower_bound(columns_, key, {}, &FlatColumn::key);
    return {found != columns_.end() && found->key == key ? &*found : nullptr,
            used_};
  }
  void Skip(int64_t rows) { used_ += rows; }

 private:
  BatchReader& batches_;
  std::vector<FlatColumn> columns_;
  int64_t rows_ = 0;
  int64_t used_ = 0;
};

class TableDiffer {
 public:
  explicit TableDiffer(const CompareOptions& options) : options_(options) {}

  absl::Status Add(const RowCursor& a, const RowCursor& b, int64_t rows) {
    for (const FlatColumn& column : a.columns())
      TW_RETURN_IF_ERROR(AddFeature(column.key, a.RowsFor(column.key),
                                    b.RowsFor(column.key), rows));
    for (const FlatColumn& column : b.columns()) {
      if (const ColumnRows first = a.RowsFor(column.key);
          first.column == nullptr)
        TW_RETURN_IF_ERROR(
            AddFeature(column.key, first, b.RowsFor(column.key), rows));
    }
    rows_ += rows;
    return absl::OkStatus();
  }

  int64_t rows() const { return rows_; }

  void Report(absl::FunctionRef<void(const Difference&)> report) const {
    for (const auto& [key, feature] : features_) {
      if (feature.differing == 0) continue;
      const std::string name =
          Quote(ColumnName(key, key.is_list && features_.contains({key.name})));
      if (feature.in_actual != feature.in_expected) {
        report({name, Cat("only in ",
                          feature.in_actual ? options_.actual_name
                                            : options_.expected_name,
                          "; missing in ",
                          feature.in_actual ? options_.expected_name
                                            : options_.actual_name)});
      } else {
        report({name, Cat("differs in ", feature.differing, " of ",
                          Counted(rows_, "record"), feature.first_rows)});
      }
    }
  }

 private:
  struct Feature {
    bool in_actual = false;
    bool in_expected = false;
    int64_t differing = 0;
    std::string first_rows;
  };

  absl::StatusOr<bool> HaveSameElements(const ColumnRows& a,
                                        const ColumnRows& b, int64_t row,
                                        int64_t end) const {
    TW_ASSIGN_OR_RETURN(const Tensor first, a.Elements(row, end));
    TW_ASSIGN_OR_RETURN(const Tensor second, b.Elements(row, end));
    return !FindDifference(first, second, options_.tolerance);
  }

  // Lists of no kind have a dtype that means nothing.
  static bool HasKind(const ColumnRows& rows, int64_t row) {
    for (int64_t list = rows.FirstList(row); list < rows.FirstList(row + 1);
         ++list) {
      if (!rows.column->IsKindless(list)) return true;
    }
    return false;
  }

  absl::StatusOr<std::string> DescribeRow(const ColumnRows& a,
                                          const ColumnRows& b,
                                          int64_t row) const {
    if (!a.Has(row) || !b.Has(row)) return MissingText(!a.Has(row), options_);
    TW_ASSIGN_OR_RETURN(const Value first, a.column->Row(a.start + row));
    TW_ASSIGN_OR_RETURN(const Value second, b.column->Row(b.start + row));
    return absl::StrReplaceAll(
        FindDifference(first, second, options_.tolerance)
            .value_or(
                "a step has no kind in one, and is an empty list in the other"),
        {{"\n", "\n  "}});
  }

  absl::Status AddFeature(const FeatureKey& key, const ColumnRows& a,
                          const ColumnRows& b, int64_t rows) {
    constexpr int64_t kRowsShown = 3;
    Feature& feature = features_[key];
    bool same_layout = true;
    for (int64_t row = 0; row < rows; ++row) {
      feature.in_actual |= a.Has(row);
      feature.in_expected |= b.Has(row);
      same_layout = same_layout && HaveSameLayout(a, b, row);
    }
    if (same_layout) {
      if (a.column == nullptr || b.column == nullptr) return absl::OkStatus();
      TW_ASSIGN_OR_RETURN(const bool same, HaveSameElements(a, b, 0, rows));
      if (same) return absl::OkStatus();
    }
    for (int64_t row = 0; row < rows; ++row) {
      bool same = HaveSameLayout(a, b, row);
      if (same && a.Has(row) && HasKind(a, row)) {
        TW_ASSIGN_OR_RETURN(same, HaveSameElements(a, b, row, row + 1));
      }
      if (same || ++feature.differing > kRowsShown) continue;
      TW_ASSIGN_OR_RETURN(const std::string text, DescribeRow(a, b, row));
      feature.first_rows += Cat("\n  record ", rows_ + row, ": ", text);
    }
    return absl::OkStatus();
  }

  const CompareOptions& options_;
  std::map<FeatureKey, Feature> features_;
  int64_t rows_ = 0;
};

}  // namespace

absl::Status CompareTables(BatchReader& actual, BatchReader& expected,
                           absl::FunctionRef<void(const Difference&)> report,
                           const CompareOptions& options) {
  RowCursor a(actual);
  RowCursor b(expected);
  TableDiffer differ(options);
  while (true) {
    TW_ASSIGN_OR_RETURN(const int64_t first, a.CountReady());
    TW_ASSIGN_OR_RETURN(const int64_t second, b.CountReady());
    const int64_t rows = std::min(first, second);
    if (rows == 0) {
      differ.Report(report);
      if (first != second) {
        report({Cat("record ", differ.rows(), " and after"),
                "only in " +
                    (first > 0 ? options.actual_name : options.expected_name)});
      }
      return absl::OkStatus();
    }
    TW_RETURN_IF_ERROR(differ.Add(a, b, rows));
    a.Skip(rows);
    b.Skip(rows);
  }
}

absl::StatusOr<std::optional<std::string>> FindMissingRow(
    const Column& actual, const Column& expected,
    const CompareOptions& options) {
  if (!actual.present && !expected.present) return std::nullopt;
  TW_ASSIGN_OR_RETURN(const int64_t rows, CountRows(actual));
  FlatColumn first;
  FlatColumn second;
  TW_ASSIGN_OR_RETURN(first.present,
                      PlainMask("present", actual.present, rows));
  TW_ASSIGN_OR_RETURN(second.present,
                      PlainMask("present", expected.present, rows));
  for (int64_t row = 0; row < rows; ++row) {
    if (first.Has(row) != second.Has(row))
      return Cat("row ", row, " is ", MissingText(second.Has(row), options));
  }
  return std::nullopt;
}

}  // namespace tensorwire::internal
