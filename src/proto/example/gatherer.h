#ifndef TENSORWIRE_PROTO_EXAMPLE_GATHERER_H_
#define TENSORWIRE_PROTO_EXAMPLE_GATHERER_H_

// Examples to columns. A column is gathered in its wire form, so that all its
// varints are decoded in one long run.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor/fill_budget.h"
#include "core/tensor/tensor_builder.h"
#include "proto/example/row_index.h"
#include "proto/example/scanner.h"

namespace tensorwire::internal {

struct RawColumn {
  // Uses the payload up.
  absl::StatusOr<Tensor> TakeValues(
      Dims dims, std::shared_ptr<const void> owner_of_records);

  DType dtype = DType::kInvalid;
  bool borrows = false;  // Whether `payload` holds string_views of payloads.
  int64_t count = 0;     // Of values.
  GrowingBytes payload = {};
  RowIndex index = {};  // Empty if the spec fixes the length of each row.
};

class ColumnGatherer {
 public:
  struct Options {
    // Borrowed, and checked by CheckExampleSpec. Null takes every feature.
    const ExampleSpec* spec = nullptr;
    bool borrow_strings = false;
    int64_t expected_rows = 0;
    Limits limits = {};
    // Without a spec: which features to gather. If unset, all of them.
    std::function<bool(const FeatureKey&)> wants = nullptr;
    // With a spec: a column also borrows if its strings are long, and much of
    // the first record. Keeping the records then costs less than a copy.
    bool borrow_large_strings = false;
  };

  explicit ColumnGatherer(const Options& options);

  // After a failure the columns are of no use. Throws std::bad_alloc.
  absl::Status Add(std::string_view record);

  int64_t rows() const { return rows_; }
  // Whether the records must outlive the table.
  bool borrows() const { return borrows_; }
  // How many columns TakeTable would give.
  int64_t column_count() const { return std::ssize(used_); }
  const ExampleScanner& scanner() const { return scanner_; }

  // The rows since the last call. Without a spec, the table has the columns
  // that those rows have, and a feature's kind must still stay the same.
  absl::StatusOr<Table> TakeTable(
      std::shared_ptr<const void> owner_of_records = nullptr);

 private:
  struct Slot {
    RawColumn raw = {};
    int64_t fixed_count = -1;  // Of a record's values, if there is only one.
    int64_t item_size = 1;     // A record or step holds whole items.
    int64_t last_row = -1;
    bool ignored = false;
    const FeatureSpec* spec = nullptr;
    std::optional<std::string_view> default_payload = {};
  };

  const std::deque<FeatureKey>& keys() const { return scanner_.keys(); }
  void AddDiscoveredColumns();
  RawColumn& Use(int id);
  void AddColumn(const FeatureSpec& spec, bool is_list);
  absl::Status AddUnusual(int id, const FeatureValues& values);
  absl::Status AddList(const ExampleScanner::Found& list);
  absl::Status AdoptKind(int id, DType dtype);
  absl::Status FillAbsent();
  void BorrowLargeStrings(int64_t record_size);
  void ReserveForAllRows();
  absl::StatusOr<Column> TakeColumn(int id,
                                    const std::shared_ptr<const void>& owner);

  Options options_;
  ExampleScanner scanner_;
  FillBudget budget_;
  std::vector<Slot> columns_;
  std::vector<int> used_;       // The columns of the next table.
  std::vector<int> demanding_;  // The columns that notice an absence.
  std::vector<std::shared_ptr<const std::string>> owners_;
  int64_t rows_ = 0;
  bool borrows_ = options_.borrow_strings;
};

// Asks for the start of a record that will soon be parsed.
inline void PrefetchRecord(std::string_view record) {
  constexpr size_t kLine = 64;
  for (size_t at = 0; at < record.size() && at < 16 * kLine; at += kLine)
    __builtin_prefetch(&record[at]);
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_GATHERER_H_
