#include <numeric>

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "proto/example/feature_rules.h"
#include "proto/composite/components.h"
#include "proto/example/columns.h"
#include "tensorwire/copy.h"
#include "tensorwire/example.h"

namespace tensorwire {
namespace internal {
namespace {

absl::StatusOr<Tensor> InPlainLayout(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() != dtype) return Cast(tensor, dtype);
  return tensor.view().is_contiguous() && tensor.view().is_aligned()
             ? tensor
             : Tensor::CopyOf(tensor);
}

absl::StatusOr<Tensor> AsFeatureValues(const Tensor& values) {
  const DTypeKind kind = GetDTypeInfo(values.dtype()).kind;
  if (values.dtype() == DType::kString)
    return InPlainLayout(values, DType::kString);
  if (kind == DTypeKind::kBytes || kind == DTypeKind::kComplex)
    return Invalid("an Example cannot hold ", values.dtype());
  return InPlainLayout(
      values, kind == DTypeKind::kFloat ? DType::kFloat32 : DType::kInt64);
}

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

absl::StatusOr<FlatColumn> FlattenColumn(std::string_view name,
                                         const Value& column) {
  if (!IsUtf8(name)) return Invalid("the name is not UTF-8");
  TW_ASSIGN_OR_RETURN(const RaggedParts parts, RowsOf(column));
  if (parts.row_splits.size() > 2)
    return Invalid("a feature list has two ragged dims, not ",
                   parts.row_splits.size());
  if (parts.row_splits.size() == 2 && name.starts_with(kListPrefix))
    name.remove_prefix(kListPrefix.size());
  TW_ASSIGN_OR_RETURN(Tensor values, AsFeatureValues(parts.values));
  FlatColumn flat = {std::string(name), std::move(values)};
  TW_ASSIGN_OR_RETURN(flat.item_size,
                      CountElements(parts.values.shape().dims().subspan(1)));
  for (const Tensor& splits : parts.row_splits) {
    TW_ASSIGN_OR_RETURN(flat.splits.emplace_back(),
                        InPlainLayout(splits, DType::kInt64));
  }
  return flat;
}

// A batch of one.
absl::StatusOr<Value> AsOnlyRow(const Value& value) {
  if (const auto* dense = std::get_if<Tensor>(&value)) {
    DimVector dims = ToVector(dense->shape().dims());
    dims.insert(dims.begin(), 1);
    TW_ASSIGN_OR_RETURN(TensorView row, dense->view().Broadcast(dims));
    return Tensor(std::move(row), dense->owner());
  }
  TW_ASSIGN_OR_RETURN(RaggedParts parts, std::get<Composite>(value).AsRagged());
  if (parts.row_splits.empty()) return AsOnlyRow(parts.values);
  const Tensor& steps = parts.row_splits[0];
  TW_ASSIGN_OR_RETURN(
      Tensor outer,
      MakeIndices(std::array<int64_t, 2>{0, steps.shape().dim(0) - 1}, {2},
                  steps.dtype()));
  parts.row_splits.insert(parts.row_splits.begin(), std::move(outer));
  return Composite::Ragged(std::move(parts.values),
                           std::move(parts.row_splits));
}

}  // namespace

absl::StatusOr<RaggedParts> RowsOf(const Value& column) {
  if (const auto* dense = std::get_if<Tensor>(&column))
    return RaggedParts{*dense, {}};
  const auto& composite = std::get<Composite>(column);
  const absl::StatusOr<SparseParts> sparse = composite.AsSparse();
  return sparse.ok() ? RowsOfSparse(*sparse) : composite.AsRagged();
}

absl::StatusOr<int64_t> CountRows(const Value& column) {
  if (const auto* composite = std::get_if<Composite>(&column)) {
    if (const auto sparse = composite->AsSparse();
        sparse.ok() && sparse->dense_shape.shape().dim(0) > 0) {
      return IndexAt(sparse->dense_shape, 0);
    }
    if (const auto ragged = composite->AsRagged(); ragged.ok()) {
      return ragged->row_splits.empty()
                 ? CountRows(ragged->values)
                 : ragged->row_splits[0].shape().dim(0) - 1;
    }
  } else if (const Shape& shape = std::get<Tensor>(column).shape();
             shape.rank() > 0) {
    return shape.dim(0);
  }
  return Invalid(SpecOf(column), " has no rows");
}

absl::StatusOr<int64_t> CountSharedRows(const NamedValues& columns) {
  std::optional<int64_t> shared;
  for (const auto& [name, column] : columns) {
    const absl::StatusOr<int64_t> rows = CountRows(column);
    if (!rows.ok()) return Annotate(rows.status(), Quote(name));
    if (*rows != shared.value_or(*rows)) {
      return Invalid(Quote(name), " has ", Counted(*rows, "row"), ", but ",
                     Quote(columns.begin()->first), " has ", *shared);
    }
    shared = *rows;
  }
  return shared.value_or(0);
}

absl::StatusOr<std::vector<FlatColumn>> FlattenColumns(
    const NamedValues& columns) {
  std::vector<FlatColumn> flat;
  for (const auto& [name, column] : columns) {
    absl::StatusOr<FlatColumn> one = FlattenColumn(name, column);
    if (!one.ok()) return Annotate(one.status(), Quote(name));
    flat.push_back(*std::move(one));
  }
  const auto place = [](const FlatColumn& column) {
    return std::pair(column.splits.size() == 2, std::string_view(column.key));
  };
  std::ranges::sort(flat, {}, place);
  if (const auto twice = std::ranges::adjacent_find(flat, {}, place);
      twice != flat.end()) {
    return Invalid("two columns are the feature list ", Quote(twice->key));
  }
  return flat;
}

}  // namespace internal

absl::StatusOr<Tensor> EncodeExamples(const NamedValues& columns) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Tensor> {
    TW_ASSIGN_OR_RETURN(const int64_t rows, internal::CountSharedRows(columns));
    TW_ASSIGN_OR_RETURN(const auto flat, internal::FlattenColumns(columns));
    return internal::EncodeRows(flat, 0, rows);
  });
}

absl::StatusOr<std::string> EncodeExample(const NamedValues& row) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<std::string> {
    NamedValues columns;
    for (const auto& [name, value] : row) {
      TW_ASSIGN_OR_RETURN(columns[name], Annotate(internal::AsOnlyRow(value),
                                                  internal::Quote(name)));
    }
    TW_ASSIGN_OR_RETURN(const auto flat, internal::FlattenColumns(columns));
    TW_ASSIGN_OR_RETURN(const Tensor records, internal::EncodeRows(flat, 0, 1));
    return std::string(*records.view().At<std::string_view>({0}));
  });
}

}  // namespace tensorwire
