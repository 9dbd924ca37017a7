#ifndef TENSORWIRE_PROTO_EXAMPLE_ROW_INDEX_H_
#define TENSORWIRE_PROTO_EXAMPLE_ROW_INDEX_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "core/tensor/tensor_builder.h"
#include "tensorwire/table.h"

namespace tensorwire::internal {

template <typename T>
std::span<const T> ItemsOf(const GrowingBytes& bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

// Says which of a column's flat values belong to which row, in memory that
// grows only with the rows that are present. Throws std::bad_alloc.
class RowIndex {
 public:
  // Rows come in order. `length` counts values, or the steps of a feature list.
  void AddRow(int64_t row, int64_t length) {
    rows_.AppendItem(Row{row, length});
  }
  void AddKindlessRow(int64_t row) { kindless_.AppendItem(row); }
  // `end` counts all the column's values so far.
  void AddStep(int64_t end, bool is_kindless) {
    if (is_kindless) kindless_.AppendItem(step_count());
    step_ends_.AppendItem(end);
  }

  bool empty() const { return rows_.size() == 0 && kindless_.size() == 0; }
  int64_t present_count() const { return rows_.size() / int64_t{sizeof(Row)}; }
  GrowingBytes& row_bytes() { return rows_; }

  // With lengths divided by `item_size`.
  absl::StatusOr<Tensor> RowSplits(int64_t row_count,
                                   int64_t item_size = 1) const;

  enum class Form {
    kInferred,  // Dense if every row has as many values, and otherwise ragged.
    kRagged,
    kSparse,
  };
  absl::StatusOr<Column> MakeColumn(Tensor flat_values, int64_t row_count,
                                    bool is_list, Form form) const;

 private:
  struct Row {
    int64_t number;
    int64_t length;
  };

  int64_t step_count() const { return step_ends_.size() / 8; }
  // 0 unless all `row_count` rows have one length.
  int64_t UniformLength(int64_t row_count) const;

  GrowingBytes rows_;
  GrowingBytes step_ends_;
  GrowingBytes kindless_;  // The numbers of rows, or of steps.
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_ROW_INDEX_H_
