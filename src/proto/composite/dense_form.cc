// Sparse and ragged values to and from dense tensors.

#include <algorithm>

#include "core/base/errors.h"
#include "core/numeric/scalar.h"
#include "core/tensor/fill_budget.h"
#include "proto/composite/components.h"
#include "tensorwire/composite.h"
#include "tensorwire/copy.h"

namespace tensorwire {
namespace {

using internal::AddressAt;
using internal::DimVector;
using internal::IndexAt;
using internal::Invalid;

absl::StatusOr<Tensor> PaddingFor(DType dtype, const DenseOptions& options) {
  if (!options.padding) {
    TW_ASSIGN_OR_RETURN(Buffer zero, Buffer::Zeros(dtype, {}));
    return std::move(zero).Freeze();
  }
  if (options.padding->dtype() != dtype ||
      options.padding->shape().rank() != 0) {
    return Invalid("the padding is ", options.padding->spec(),
                   ", but must be a scalar of ", dtype);
  }
  return *options.padding;
}

bool IsPadding(const TensorView& view, int64_t position,
               const Tensor& padding) {
  return internal::LoadScalar(view.dtype(), AddressAt(view, position)) ==
         internal::LoadScalar(view.dtype(), padding.view().data());
}

// A buffer full of `padding`, for `values` to be placed in.
absl::StatusOr<Buffer> Padded(const TensorView& values, Dims dims,
                              const Tensor& padding, const Limits& limits) {
  TW_RETURN_IF_ERROR(internal::FillBudget(limits).TakeTensor(
      values.dtype(), dims, values.size_bytes()));
  TW_ASSIGN_OR_RETURN(Buffer dense,
                      Buffer::Uninitialized(values.dtype(), dims));
  TW_ASSIGN_OR_RETURN(const TensorView everywhere,
                      padding.view().Broadcast(dims));
  TW_RETURN_IF_ERROR(Copy(everywhere, dense.view(), Aliasing::kAlways));
  return dense;
}

// Copies `count` elements, between row-major positions.
void CopyElements(const TensorView& from, int64_t first, int64_t count,
                  Buffer& to, int64_t position) {
  const int64_t size = from.element_size();
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(to.view().data() + (position + i) * size,
                AddressAt(from, first + i), size);
  }
}

absl::StatusOr<Tensor> SparseToDense(const SparseParts& parts,
                                     const Tensor& padding,
                                     const Limits& limits) {
  const std::vector<int64_t> dims = internal::ReadIndices(parts.dense_shape);
  const int64_t rank = std::ssize(dims);
  TW_ASSIGN_OR_RETURN(Buffer dense,
                      Padded(parts.values, dims, padding, limits));
  std::vector<bool> taken(dense.view().num_elements());
  for (int64_t i = 0; i < parts.values.view().num_elements(); ++i) {
    int64_t position = 0;
    for (int64_t axis = 0; axis < rank; ++axis) {
      position =
          position * dims[axis] + IndexAt(parts.indices, i * rank + axis);
    }
    if (taken[position]) {
      return Invalid("indices[", i, "] repeats ",
                     internal::ListToString(internal::Unravel(position, dims)));
    }
    taken[position] = true;
    CopyElements(parts.values, i, 1, dense, position);
  }
  return std::move(dense).Freeze();
}

absl::StatusOr<Tensor> RaggedToDense(const RaggedSpec& spec,
                                     const RaggedParts& parts,
                                     const Tensor& padding,
                                     const Limits& limits) {
  const TensorView& values = parts.values;
  if (spec.ragged_rank == 0) return parts.values;
  DimVector dims = {parts.row_splits[0].view().num_elements() - 1};
  for (int level = 1; level <= spec.ragged_rank; ++level) {
    const TensorView& splits = parts.row_splits[level - 1];
    int64_t longest = std::max<int64_t>(0, spec.shape.dim(level));
    for (int64_t row = 1; row < splits.num_elements(); ++row) {
      longest =
          std::max(longest, IndexAt(splits, row) - IndexAt(splits, row - 1));
    }
    dims.push_back(longest);
  }
  dims.insert(dims.end(), values.shape().dims().begin() + 1,
              values.shape().dims().end());
  TW_ASSIGN_OR_RETURN(Buffer dense, Padded(values, dims, padding, limits));
  if (values.num_elements() == 0) return std::move(dense).Freeze();
  const int64_t inner = values.num_elements() / values.shape().dim(0);
  // `slot` is the row's position among the dense rows of its level.
  const auto place = [&](const auto& self, int level, int64_t row,
                         int64_t slot) -> void {
    const TensorView& splits = parts.row_splits[level - 1];
    const int64_t begin = IndexAt(splits, row);
    const int64_t length = IndexAt(splits, row + 1) - begin;
    if (level == spec.ragged_rank) {
      return CopyElements(values, begin * inner, length * inner, dense,
                          slot * dims[level] * inner);
    }
    for (int64_t i = 0; i < length; ++i) {
      self(self, level + 1, begin + i, slot * dims[level] + i);
    }
  };
  for (int64_t row = 0; row < dims[0]; ++row) place(place, 1, row, row);
  return std::move(dense).Freeze();
}

}  // namespace

absl::StatusOr<Tensor> Composite::ToDense(const DenseOptions& options) const {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Tensor> {
    if (const auto sparse = spec_.AsSparse(); sparse.ok()) {
      TW_ASSIGN_OR_RETURN(const Tensor padding,
                          PaddingFor(sparse->dtype, options));
      return SparseToDense(*AsSparse(), padding, options.limits);
    }
    if (const auto ragged = spec_.AsRagged(); ragged.ok()) {
      TW_ASSIGN_OR_RETURN(const Tensor padding,
                          PaddingFor(ragged->dtype, options));
      return RaggedToDense(*ragged, *AsRagged(), padding, options.limits);
    }
    return Invalid(spec_, " has no dense form");
  });
}

absl::StatusOr<Composite> Composite::SparseFromDense(
    const TensorView& dense, const DenseOptions& options) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Composite> {
    TW_ASSIGN_OR_RETURN(const Tensor padding,
                        PaddingFor(dense.dtype(), options));
    std::vector<int64_t> positions;
    for (int64_t i = 0; i < dense.num_elements(); ++i) {
      if (!IsPadding(dense, i, padding)) positions.push_back(i);
    }
    const int64_t count = std::ssize(positions);
    TW_ASSIGN_OR_RETURN(Buffer values,
                        Buffer::Uninitialized(dense.dtype(), {count}));
    std::vector<int64_t> indices;
    for (int64_t i = 0; i < count; ++i) {
      CopyElements(dense, positions[i], 1, values, i);
      const DimVector index =
          internal::Unravel(positions[i], dense.shape().dims());
      indices.insert(indices.end(), index.begin(), index.end());
    }
    TW_ASSIGN_OR_RETURN(Tensor index_tensor,
                        internal::MakeIndices(indices, {count, dense.rank()}));
    TW_ASSIGN_OR_RETURN(Tensor value_tensor, std::move(values).Freeze());
    return Sparse(std::move(index_tensor), std::move(value_tensor),
                  dense.shape().dims());
  });
}

absl::StatusOr<Composite> Composite::RaggedFromDense(
    const TensorView& dense, int ragged_rank, const DenseOptions& options) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Composite> {
    if (ragged_rank < 1 || ragged_rank >= dense.rank()) {
      return Invalid(dense.spec(), " cannot have a ragged_rank of ",
                     ragged_rank);
    }
    TW_ASSIGN_OR_RETURN(const Tensor padding,
                        PaddingFor(dense.dtype(), options));
    const auto dims = dense.shape().dims();
    DimVector value_dims = internal::ToVector(dims.subspan(ragged_rank));
    TW_ASSIGN_OR_RETURN(const int64_t inner,
                        internal::CountElements(dims.subspan(ragged_rank + 1)));
    std::vector<Tensor> row_splits;
    std::vector<int64_t> splits = {0, dims[0]};
    for (int level = 1; level <= ragged_rank; ++level) {
      const int64_t rows = splits.back();
      TW_RETURN_IF_ERROR(
          internal::FillBudget(options.limits)
              .TakeTensor(DType::kInt64, {rows}, 8 * dense.num_elements()));
      const bool trims = level == ragged_rank && options.padding && inner > 0;
      splits.assign(1, 0);
      for (int64_t row = 0; row < rows; ++row) {
        int64_t kept = dims[level] * inner;
        while (
            trims && kept > 0 &&
            IsPadding(dense, row * dims[level] * inner + kept - 1, padding)) {
          --kept;
        }
        splits.push_back(splits.back() +
                         (trims ? (kept + inner - 1) / inner : dims[level]));
      }
      TW_ASSIGN_OR_RETURN(row_splits.emplace_back(),
                          internal::MakeIndices(splits, {rows + 1}));
    }
    value_dims[0] = splits.back();
    TW_ASSIGN_OR_RETURN(Buffer values,
                        Buffer::Uninitialized(dense.dtype(), value_dims));
    for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
      CopyElements(dense, row * dims[ragged_rank] * inner,
                   (splits[row + 1] - splits[row]) * inner, values,
                   splits[row] * inner);
    }
    TW_ASSIGN_OR_RETURN(Tensor value_tensor, std::move(values).Freeze());
    return Ragged(std::move(value_tensor), std::move(row_splits));
  });
}

}  // namespace tensorwire
