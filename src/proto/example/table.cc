#include "tensorwire/table.h"

#include <numeric>
#include <vector>

#include "core/base/errors.h"
#include "proto/composite/components.h"
#include "proto/example/columns.h"

namespace tensorwire {
namespace internal {
namespace {

// A feature is a list, so it has no place for a gap.
absl::StatusOr<RaggedParts> RowsOfSparse(const SparseParts& sparse) {
  if (sparse.dense_shape.shape().dim(0) != 2)
    return Invalid("a sparse column must have rank 2");
  std::vector<int64_t> splits(IndexAt(sparse.dense_shape, 0) + 1, 0);
  for (int64_t i = 0, last_row = 0; i < sparse.values.shape().dim(0); ++i) {
    const int64_t row = IndexAt(sparse.indices, 2 * i);
    if (row < std::exchange(last_row, row) ||
        IndexAt(sparse.indices, 2 * i + 1) != splits[row + 1]++) {
      return Invalid("indices[", i,
                     "] is out of row-major order, or leaves a gap in its row");
    }
  }
  std::partial_sum(splits.begin(), splits.end(), splits.begin());
  TW_ASSIGN_OR_RETURN(Tensor row_splits,
                      MakeIndices(splits, {std::ssize(splits)}));
  return RaggedParts{sparse.values, {std::move(row_splits)}};
}

bool IsSparseValue(const Composite& composite) {
  return composite.spec().proto().type_spec_class() ==
         v1::TypeSpecProto::SPARSE_TENSOR_SPEC;
}

template <typename Named>
absl::StatusOr<int64_t> CountRowsOfAll(const Named& columns,
                                       std::optional<int64_t> shared) {
  const bool is_given = shared.has_value();
  for (const auto& [name, column] : columns) {
    const absl::StatusOr<int64_t> rows = CountRows(column);
    if (!rows.ok()) return Annotate(rows.status(), Quote(name));
    if (*rows != shared.value_or(*rows)) {
      return Invalid(Quote(name), " has ", Counted(*rows, "row"), ", but ",
                     is_given ? "the table" : Quote(columns.begin()->first),
                     " has ", *shared);
    }
    shared = *rows;
  }
  return shared.value_or(0);
}

}  // namespace

absl::StatusOr<RaggedParts> RowsOf(const Value& column) {
  if (const auto* dense = std::get_if<Tensor>(&column))
    return RaggedParts{*dense, {}};
  const auto& composite = std::get<Composite>(column);
  return IsSparseValue(composite) ? RowsOfSparse(*composite.AsSparse())
                                  : composite.AsRagged();
}

absl::StatusOr<int64_t> CountRows(const Value& column) {
  const auto* const composite = std::get_if<Composite>(&column);
  if (composite == nullptr) {
    const Shape& shape = std::get<Tensor>(column).shape();
    if (shape.rank() > 0) return shape.dim(0);
  } else if (IsSparseValue(*composite)) {
    const Tensor dims = composite->AsSparse()->dense_shape;
    if (dims.shape().dim(0) > 0) return IndexAt(dims, 0);
  } else if (const auto ragged = composite->AsRagged(); ragged.ok()) {
    return ragged->row_splits.empty()
               ? CountRows(ragged->values)
               : ragged->row_splits[0].shape().dim(0) - 1;
  }
  return Invalid(SpecOf(column), " has no rows");
}

absl::StatusOr<int64_t> CountSharedRows(const NamedValues& columns) {
  return CountRowsOfAll(columns, std::nullopt);
}

}  // namespace internal

absl::StatusOr<Table> Table::Make(Columns columns,
                                  std::optional<int64_t> rows) {
  if (rows.value_or(0) < 0)
    return internal::Invalid("a table cannot have ", *rows, " rows");
  Table table;
  TW_ASSIGN_OR_RETURN(table.rows_, internal::CountRowsOfAll(columns, rows));
  table.columns_ = std::move(columns);
  return table;
}

}  // namespace tensorwire
