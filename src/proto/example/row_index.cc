#include "proto/example/row_index.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "core/tensor/layout.h"

namespace tensorwire::internal {
namespace {

template <typename Positions>
absl::StatusOr<Tensor> MaskOf(int64_t size, const Positions& set_positions) {
  TW_ASSIGN_OR_RETURN(Buffer buffer, Buffer::Zeros(DType::kBool, {size}));
  const std::span<bool> mask = *buffer.view().As<bool>();
  for (const int64_t position : set_positions) mask[position] = true;
  return std::move(buffer).Freeze();
}

// The sparse value with an entry for each of a ragged one's.
absl::StatusOr<Composite> SparseOfRows(Tensor values,
                                       std::span<const Tensor> splits) {
  const int64_t rank = std::ssize(splits) + 1;
  TW_ASSIGN_OR_RETURN(
      Buffer indices,
      Buffer::Uninitialized(DType::kInt64, {values.shape().dim(0), rank}));
  int64_t* out = indices.view().As<int64_t>()->data();
  const std::span<const int64_t> outer = *splits.front().view().As<int64_t>();
  const std::span<const int64_t> inner = *splits.back().view().As<int64_t>();
  DimVector dims(rank, 0);
  dims[0] = std::ssize(outer) - 1;
  for (int64_t row = 0; row < dims[0]; ++row) {
    const int64_t length = outer[row + 1] - outer[row];
    dims[1] = std::max(dims[1], length);
    for (int64_t item = 0; item < length; ++item) {
      const int64_t count =
          rank == 2 ? 1
                    : inner[outer[row] + item + 1] - inner[outer[row] + item];
      dims.back() = std::max(dims.back(), count);
      for (int64_t i = 0; i < count; ++i) {
        *out++ = row;
        *out++ = item;
        if (rank == 3) *out++ = i;
      }
    }
  }
  TW_ASSIGN_OR_RETURN(Tensor positions, std::move(indices).Freeze());
  return Composite::Sparse(std::move(positions), std::move(values), dims);
}

// A sparse value does not say how many steps each row has, so its mask is
// bool[rows, steps], with as many steps as the longest row.
absl::StatusOr<Tensor> PaddedStepMask(Tensor mask, const Tensor& row_splits) {
  TW_ASSIGN_OR_RETURN(const Composite by_row,
                      Composite::Ragged(std::move(mask), {row_splits}));
  return by_row.ToDense();
}

}  // namespace

absl::StatusOr<Tensor> RowIndex::RowSplits(int64_t row_count,
                                           int64_t item_size) const {
  TW_ASSIGN_OR_RETURN(Buffer buffer,
                      Buffer::Zeros(DType::kInt64, {row_count + 1}));
  const std::span<int64_t> splits = *buffer.view().As<int64_t>();
  for (const Row& row : ItemsOf<Row>(rows_))
    splits[row.number + 1] =
        item_size == 1 ? row.length : row.length / item_size;
  std::partial_sum(splits.begin(), splits.end(), splits.begin());
  return std::move(buffer).Freeze();
}

int64_t RowIndex::UniformLength(int64_t row_count) const {
  const std::span<const Row> rows = ItemsOf<Row>(rows_);
  return !rows.empty() && std::ranges::count(rows, rows[0].length,
                                             &Row::length) == row_count
             ? rows[0].length
             : 0;
}

absl::StatusOr<Column> RowIndex::MakeColumn(Tensor flat_values,
                                            int64_t row_count, bool is_list,
                                            Form form) const {
  if (form == Form::kInferred && !is_list) {
    const int64_t length = UniformLength(row_count);
    if (length == 1) return flat_values;
    if (length > 1) return flat_values.Reshape({row_count, length});
  }
  std::vector<Tensor> splits(is_list ? 2 : 1);
  TW_ASSIGN_OR_RETURN(splits[0], RowSplits(row_count));
  if (is_list) {
    TensorBuilder ends(DType::kInt64);
    ends.Append(int64_t{0});
    ends.elements().Append(AsText(step_ends_.data(), step_ends_.size()));
    TW_ASSIGN_OR_RETURN(splits[1], std::move(ends).Finish({step_count() + 1}));
  }
  TW_ASSIGN_OR_RETURN(Column column,
                      form == Form::kSparse
                          ? SparseOfRows(std::move(flat_values), splits)
                          : Composite::Ragged(std::move(flat_values), splits));
  if (present_count() < row_count) {
    TW_ASSIGN_OR_RETURN(
        column.present,
        MaskOf(row_count,
               ItemsOf<Row>(rows_) | std::views::transform(&Row::number)));
  }
  if (kindless_.size() > 0) {
    TW_ASSIGN_OR_RETURN(column.kindless,
                        MaskOf(is_list ? step_count() : row_count,
                               ItemsOf<int64_t>(kindless_)));
    if (is_list && form == Form::kSparse) {
      TW_ASSIGN_OR_RETURN(column.kindless,
                          PaddedStepMask(*column.kindless, splits[0]));
    }
  }
  return column;
}

}  // namespace tensorwire::internal
