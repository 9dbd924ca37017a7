#ifndef TENSORWIRE_PROTO_EXAMPLE_GATHERER_H_
#define TENSORWIRE_PROTO_EXAMPLE_GATHERER_H_

// Examples to columns. A column is gathered in its wire form, so that all its
// varints are decoded in one long run.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "proto/example/scanner.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/tensor_builder.h"

namespace tensorwire::internal {

struct RawColumn {
  struct Row {
    int64_t number;
    int64_t length;  // In values, or in steps of a feature list.
  };

  // These use the column up.
  absl::StatusOr<Tensor> TakeValues(
      Dims dims, std::shared_ptr<const void> owner_of_records);
  // With lengths divided by `item_size`.
  absl::StatusOr<Tensor> TakeRowSplits(int64_t row_count,
                                       int64_t item_size = 1);
  absl::StatusOr<Tensor> TakeStepSplits();

  // The length of every one of `row_count` rows, if they have one length.
  std::optional<int64_t> UniformLength(int64_t row_count) const;

  DType dtype = DType::kInvalid;
  bool borrows = false;  // Whether `payload` holds string_views of payloads.
  int64_t count = 0;     // Of values.
  GrowingBytes payload = {};
  GrowingBytes rows =
      {};  // A Row for each record that has it, unless its length is fixed.
  GrowingBytes step_ends = {};  // The count after each step, as int64.
};

class ColumnGatherer {
 public:
  struct Options {
    // Borrowed, and checked by CheckExampleSpec. Null takes every feature.
    const ExampleSpec* spec = nullptr;
    bool borrow_strings = false;
    int64_t expected_rows = 0;
    Limits limits = {};
    // Without a spec: the columns of other names stay empty.
    std::optional<std::string> only = {};
  };

  explicit ColumnGatherer(const Options& options);

  // After a failure the columns are of no use. Throws std::bad_alloc.
  absl::Status Add(std::string_view record);

  int64_t rows() const { return rows_; }
  // These three go by id. A spec is null if none was given.
  const std::deque<FeatureKey>& keys() const { return scanner_.keys(); }
  RawColumn& column(size_t id) { return columns_[id].raw; }
  const FeatureSpec* spec(size_t id) const { return columns_[id].spec; }
  // What borrowed strings need besides the records.
  const std::vector<std::shared_ptr<const std::string>>& owners() const {
    return owners_;
  }
  FillBudget& budget() { return budget_; }

 private:
  struct Column {
    RawColumn raw = {};
    int64_t fixed_count = -1;  // Of a record's values, if there is only one.
    int64_t item_size = 1;     // A record or step holds whole items.
    int64_t last_row = -1;
    bool ignored = false;
    const FeatureSpec* spec = nullptr;
    std::optional<std::string_view> default_payload = {};
  };

  void AddDiscoveredColumns();
  void AddColumn(const FeatureSpec& spec, bool is_list);
  absl::Status AddUnusual(int id, const FeatureValues& values);
  absl::Status AddList(const ExampleScanner::Found& list);
  absl::Status AdoptKind(int id, DType dtype);
  absl::Status FillAbsent();
  void ReserveForAllRows();

  Options options_;
  ExampleScanner scanner_;
  FillBudget budget_;
  std::vector<Column> columns_;
  std::vector<int> demanding_;  // The columns that notice an absence.
  std::vector<std::shared_ptr<const std::string>> owners_;
  int64_t rows_ = 0;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_GATHERER_H_
