// Concat, Stack and Split.

#include <algorithm>
#include <array>

#include "core/base/errors.h"
#include "core/copy/concatenate.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/layout.h"
#include "proto/composite/components.h"
#include "proto/example/columns.h"
#include "tensorwire/batch.h"
#include "tensorwire/copy.h"

namespace tensorwire {
namespace internal {
namespace {

// Adds `next` to `whole`, whose other dims it must have unless they are padded.
absl::Status GrowDims(Dims next, bool pad, DimVector& whole) {
  if (next.empty() || next.size() != whole.size() ||
      (!pad && !std::ranges::equal(next.subspan(1), Dims(whole).subspan(1)))) {
    return Invalid(
        "the shape ", ListToString(next),
        next.empty() ? " has no first axis" : " does not fit those before it");
  }
  if (__builtin_add_overflow(whole[0], next[0], whole.data()))
    return Invalid("there are too many rows");
  for (size_t axis = 1; axis < next.size(); ++axis)
    whole[axis] = std::max(whole[axis], next[axis]);
  return absl::OkStatus();
}

DimVector WithoutRows(Dims dims) {
  DimVector none = ToVector(dims);
  if (!none.empty()) none[0] = 0;
  return none;
}

absl::StatusOr<Tensor> ConcatDense(std::span<const Tensor> pieces,
                                   const ConcatOptions& options) {
  const DType dtype = pieces[0].dtype();
  DimVector dims = WithoutRows(pieces[0].shape());
  int64_t carried = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const absl::Status status =
        pieces[i].dtype() == dtype
            ? GrowDims(pieces[i].shape(), options.pad, dims)
            : Invalid("it is ", pieces[i].dtype(), ", not ", dtype);
    if (!status.ok()) return Annotate(status, Cat("value ", i));
    carried += pieces[i].view().size_bytes();
  }
  const auto is_full = [&](const Tensor& piece) {
    return WithoutRows(piece.shape()) == WithoutRows(dims);
  };
  if (std::ranges::all_of(pieces, is_full)) return Concatenate(pieces, 0);

  FillBudget budget(options.limits);
  TW_RETURN_IF_ERROR(budget.TakeTensor(dtype, dims, carried));
  TW_ASSIGN_OR_RETURN(Buffer whole, Buffer::Zeros(dtype, dims));
  if (options.padding) {
    if (options.padding->spec() != TensorSpec{dtype, {}})
      return Invalid("the padding is ", options.padding->spec(),
                     ", but must be a scalar of ", dtype);
    if (dtype == DType::kString) {
      TW_RETURN_IF_ERROR(budget.Take(
          (whole.view().size_bytes() - carried) / whole.view().element_size(),
          std::ssize(Load<std::string_view>(AddressAt(*options.padding, 0))),
          [] { return "the characters of the padding"; }));
    }
    TW_RETURN_IF_ERROR(
        Copy(*options.padding->view().Broadcast(dims), whole.view()));
  }
  DimVector offsets(dims.size(), 0);
  for (const Tensor& piece : pieces) {
    TW_ASSIGN_OR_RETURN(const auto place,
                        SliceBox(whole.view(), offsets, piece.shape()));
    TW_RETURN_IF_ERROR(Copy(piece, place));
    offsets[0] += piece.shape().dim(0);
  }
  return std::move(whole).Freeze();
}

absl::StatusOr<Value> ConcatRagged(std::span<const RaggedParts> pieces,
                                   const ConcatOptions& options) {
  const std::vector<Tensor>& first = pieces[0].row_splits;
  std::vector<std::vector<int64_t>> levels(first.size(), {0});
  std::vector<Tensor> values;
  for (const RaggedParts& piece : pieces) {
    if (piece.row_splits.size() != first.size())
      return Invalid("value ", values.size(), " has another ragged rank");
    values.push_back(piece.values);
    for (size_t level = 0; level < first.size(); ++level) {
      const int64_t start = levels[level].back();
      const TensorView& splits = piece.row_splits[level];
      if (IndexAt(splits, splits.num_elements() - 1) >
          (first[0].dtype() == DType::kInt32 ? INT32_MAX : INT64_MAX) - start) {
        return Invalid("the row splits overflow ", first[0].dtype());
      }
      for (int64_t i = 1; i < splits.num_elements(); ++i)
        levels[level].push_back(start + IndexAt(splits, i));
    }
  }
  TW_ASSIGN_OR_RETURN(Tensor joined, ConcatDense(values, options));
  if (first.empty()) return joined;
  std::vector<Tensor> row_splits;
  for (const std::vector<int64_t>& level : levels) {
    TW_ASSIGN_OR_RETURN(
        row_splits.emplace_back(),
        MakeIndices(level, {std::ssize(level)}, first[0].dtype()));
  }
  return Composite::Ragged(std::move(joined), std::move(row_splits));
}

absl::StatusOr<Value> ConcatSparse(std::span<const SparseParts> pieces,
                                   const ConcatOptions& options) {
  DimVector dims = WithoutRows(ReadIndices(pieces[0].dense_shape));
  std::vector<int64_t> indices;
  std::vector<Tensor> values;
  for (const SparseParts& piece : pieces) {
    const int64_t first_row = dims.empty() ? 0 : dims[0];
    TW_RETURN_IF_ERROR(
        Annotate(GrowDims(ReadIndices(piece.dense_shape), options.pad, dims),
                 Cat("value ", values.size())));
    values.push_back(piece.values);
    for (const int64_t index : ReadIndices(piece.indices))
      indices.push_back(index +
                        (indices.size() % dims.size() == 0 ? first_row : 0));
  }
  TW_ASSIGN_OR_RETURN(Tensor joined, ConcatDense(values, {}));
  TW_ASSIGN_OR_RETURN(Tensor positions,
                      Tensor::Adopt(std::move(indices),
                                    {joined.shape().dim(0), std::ssize(dims)}));
  return Composite::Sparse(std::move(positions), std::move(joined), dims);
}

// A dense value is a ragged one without splits.
using BatchParts = std::variant<RaggedParts, SparseParts>;

absl::StatusOr<BatchParts> BatchPartsOf(const Value& value) {
  if (const auto* dense = std::get_if<Tensor>(&value))
    return RaggedParts{*dense, {}};
  const auto& composite = std::get<Composite>(value);
  if (auto ragged = composite.AsRagged(); ragged.ok())
    return *std::move(ragged);
  if (auto sparse = composite.AsSparse(); sparse.ok())
    return *std::move(sparse);
  return Invalid(composite.spec(), " is not dense, ragged or sparse");
}

absl::Status AddBatchAxis(RaggedParts& parts) {
  if (parts.row_splits.empty()) {
    DimVector dims = ToVector(parts.values.shape());
    dims.insert(dims.begin(), 1);
    TW_ASSIGN_OR_RETURN(const TensorView view,
                        parts.values.view().Broadcast(dims));
    parts.values = Tensor(view, parts.values.owner());
    return absl::OkStatus();
  }
  const Tensor outer = parts.row_splits[0];
  TW_ASSIGN_OR_RETURN(
      Tensor splits,
      MakeIndices(std::array<int64_t, 2>{0, outer.shape().dim(0) - 1}, {2},
                  outer.dtype()));
  parts.row_splits.insert(parts.row_splits.begin(), std::move(splits));
  return absl::OkStatus();
}

absl::Status AddBatchAxis(SparseParts& parts) {
  TW_ASSIGN_OR_RETURN(
      Buffer zeros,
      Buffer::Zeros(DType::kInt64, {parts.indices.shape().dim(0), 1}));
  TW_ASSIGN_OR_RETURN(
      parts.indices,
      Concatenate(std::array{*std::move(zeros).Freeze(), parts.indices}, 1));
  TW_ASSIGN_OR_RETURN(
      parts.dense_shape,
      Concatenate(std::array{*Tensor::CopyOf(std::array<int64_t, 1>{1}, {1}),
                             parts.dense_shape},
                  0));
  return absl::OkStatus();
}

absl::StatusOr<Value> JoinValues(const std::vector<Value>& values, bool stacks,
                                 const ConcatOptions& options) {
  std::vector<RaggedParts> ragged;
  std::vector<SparseParts> sparse;
  for (const Value& value : values) {
    TW_ASSIGN_OR_RETURN(BatchParts parts, BatchPartsOf(value));
    if (stacks)
      TW_RETURN_IF_ERROR(
          std::visit([](auto& one) { return AddBatchAxis(one); }, parts));
    if (auto* rows = std::get_if<RaggedParts>(&parts))
      ragged.push_back(std::move(*rows));
    if (auto* entries = std::get_if<SparseParts>(&parts))
      sparse.push_back(std::move(*entries));
  }
  if (ragged.empty() == sparse.empty())
    return Invalid(values.empty() ? "there are no values to join"
                                  : "some values are sparse, and some are not");
  return sparse.empty() ? ConcatRagged(ragged, options)
                        : ConcatSparse(sparse, options);
}

absl::StatusOr<Value> SliceRows(const RaggedParts& parts, int64_t begin,
                                int64_t end) {
  std::vector<Tensor> row_splits;
  for (const Tensor& whole : parts.row_splits) {
    std::vector<int64_t> splits =
        ReadIndices(*whole.view().Slice(0, begin, end + 1));
    begin = splits.front();
    end = splits.back();
    for (int64_t& split : splits) split -= begin;
    TW_ASSIGN_OR_RETURN(
        row_splits.emplace_back(),
        MakeIndices(splits, {std::ssize(splits)}, whole.dtype()));
  }
  TW_ASSIGN_OR_RETURN(Tensor values, parts.values.Slice(0, begin, end));
  if (row_splits.empty()) return values;
  return Composite::Ragged(std::move(values), std::move(row_splits));
}

// The elements of a vector at these positions, which ascend.
absl::StatusOr<Tensor> ElementsAt(const Tensor& vector,
                                  std::span<const int64_t> positions) {
  if (positions.empty()) return vector.Slice(0, 0, 0);
  if (positions.back() - positions.front() < std::ssize(positions))
    return vector.Slice(0, positions.front(), positions.back() + 1);
  TW_ASSIGN_OR_RETURN(
      Buffer picked,
      Buffer::Uninitialized(vector.dtype(), {std::ssize(positions)}));
  const int64_t size = vector.view().element_size();
  for (int64_t i = 0; i < std::ssize(positions); ++i)
    std::memcpy(picked.view().data() + i * size,
                AddressAt(vector, positions[i]), size);
  return std::move(picked).Freeze();
}

// `starts` has the first row of each piece, and then the number of rows.
absl::StatusOr<std::vector<Value>> SplitSparse(
    const SparseParts& parts, std::span<const int64_t> starts) {
  const std::vector<int64_t> indices = ReadIndices(parts.indices);
  std::vector<int64_t> dims = ReadIndices(parts.dense_shape);
  const int64_t rank = std::ssize(dims);
  std::vector<std::vector<int64_t>> members(starts.size() - 1);
  for (int64_t entry = 0; entry < parts.values.shape().dim(0); ++entry) {
    members[std::ranges::upper_bound(starts, indices[entry * rank]) -
            starts.begin() - 1]
        .push_back(entry);
  }
  std::vector<Value> pieces;
  for (size_t i = 0; i < members.size(); ++i) {
    std::vector<int64_t> own;
    for (const int64_t entry : members[i]) {
      own.insert(own.end(), indices.begin() + entry * rank,
                 indices.begin() + (entry + 1) * rank);
      own[own.size() - rank] -= starts[i];
    }
    dims[0] = starts[i + 1] - starts[i];
    TW_ASSIGN_OR_RETURN(Tensor positions,
                        MakeIndices(own, {std::ssize(members[i]), rank}));
    TW_ASSIGN_OR_RETURN(Tensor values, ElementsAt(parts.values, members[i]));
    TW_ASSIGN_OR_RETURN(
        pieces.emplace_back(),
        Composite::Sparse(std::move(positions), std::move(values), dims));
  }
  return pieces;
}

}  // namespace
}  // namespace internal

absl::StatusOr<Value> Concat(const std::vector<Value>& values,
                             const ConcatOptions& options) {
  return internal::CatchOutOfMemory(
      [&] { return internal::JoinValues(values, /*stacks=*/false, options); });
}

absl::StatusOr<Value> Stack(const std::vector<Value>& values,
                            const ConcatOptions& options) {
  return internal::CatchOutOfMemory(
      [&] { return internal::JoinValues(values, /*stacks=*/true, options); });
}

absl::StatusOr<std::vector<Value>> Split(const Value& value, Dims row_counts) {
  TW_ASSIGN_OR_RETURN(const int64_t rows, internal::CountRows(value));
  TW_ASSIGN_OR_RETURN(const internal::BatchParts parts,
                      internal::BatchPartsOf(value));
  std::vector<int64_t> starts = {0};
  for (const int64_t count : row_counts) {
    if (count >= 0 && count <= rows - starts.back())
      starts.push_back(starts.back() + count);
  }
  if (starts.size() <= row_counts.size() || starts.back() != rows) {
    return internal::Invalid("cannot split ", internal::Counted(rows, "row"),
                             " into ", internal::ListToString(row_counts));
  }
  return internal::CatchOutOfMemory(
      [&]() -> absl::StatusOr<std::vector<Value>> {
        if (const auto* sparse = std::get_if<SparseParts>(&parts))
          return internal::SplitSparse(*sparse, starts);
        std::vector<Value> pieces;
        for (size_t i = 0; i < row_counts.size(); ++i) {
          TW_ASSIGN_OR_RETURN(pieces.emplace_back(),
                              internal::SliceRows(std::get<RaggedParts>(parts),
                                                  starts[i], starts[i + 1]));
        }
        return pieces;
      });
}

}  // namespace tensorwire
