#ifndef TENSORWIRE_PROTO_EXAMPLE_COLUMNS_H_
#define TENSORWIRE_PROTO_EXAMPLE_COLUMNS_H_

// Between the flat columns of core/example and dense, ragged or sparse values.

#include <vector>

#include "proto/example/gatherer.h"
#include "proto/example/row_encoder.h"
#include "tensorwire/composite.h"

namespace tensorwire::internal {

struct ColumnShape {
  int64_t rows;
  bool is_list;
  const FeatureSpec* spec = nullptr;  // Null to go by the rows' lengths.
};

absl::StatusOr<Value> FinishColumn(
    RawColumn& column, const ColumnShape& shape, FillBudget& budget,
    const std::shared_ptr<const void>& owner_of_records = nullptr);
absl::StatusOr<NamedValues> FinishColumns(
    ColumnGatherer& gatherer,
    std::shared_ptr<const void> owner_of_records = nullptr);

// A dense, ragged or sparse column as ragged; a dense one has no splits.
absl::StatusOr<RaggedParts> RowsOf(const Value& column);

// The rows of a dense, ragged or sparse column.
absl::StatusOr<int64_t> CountRows(const Value& column);
// Fails unless all columns have as many.
absl::StatusOr<int64_t> CountSharedRows(const NamedValues& columns);

// For EncodeRows.
absl::StatusOr<std::vector<FlatColumn>> FlattenColumns(
    const NamedValues& columns);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_COLUMNS_H_
