#include "proto/components.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/text.h"
#include "proto/structure.h"
#include "proto/type_state.h"
#include "tensorwire/copy.h"

namespace tensorwire::internal {
namespace {

bool Fits(const TensorSpec& spec, const Tensor& tensor) {
  return spec.IsCompatibleWith(tensor.spec());
}

// `total` and `uniform_length` may be kUnknownDim.
absl::Status CheckSplits(const TensorView& splits, std::string_view name,
                         int64_t total, int64_t uniform_length) {
  const int64_t count = splits.num_elements();
  if (count == 0 || IndexAt(splits, 0) != 0) {
    return Invalid(name, " must start with 0");
  }
  int64_t previous = 0;
  for (int64_t i = 1; i < count; ++i) {
    const int64_t split = IndexAt(splits, i);
    if (split < previous) {
      return Invalid(name, "[", i, "] is ", split, ", below the ", previous,
                     " before it; row splits cannot decrease");
    }
    if (uniform_length != kUnknownDim && split - previous != uniform_length) {
      return Invalid(name, " gives row ", i - 1, " a length of ",
                     split - previous, ", but the spec says ", uniform_length);
    }
    previous = split;
  }
  if (total == kUnknownDim || previous == total) return absl::OkStatus();
  return Invalid(name, "[", count - 1, "] is ", previous,
                 ", but the splits must end at the ", total,
                 " that they divide");
}

absl::Status CheckRagged(const RaggedSpec& spec,
                         std::span<const Tensor> parts) {
  if (spec.ragged_rank > 0 && parts[0].shape().rank() == 0) {
    return Invalid("values cannot be a scalar");
  }
  for (int level = spec.ragged_rank; level >= 1; --level) {
    const int64_t total = level == spec.ragged_rank
                              ? parts[0].shape().dim(0)
                              : parts[level + 1].shape().dim(0) - 1;
    TW_RETURN_IF_ERROR(CheckSplits(parts[level], Cat("row_splits_", level - 1),
                                   total, spec.shape.dim(level)));
  }
  return absl::OkStatus();
}

absl::Status CheckDenseShape(Dims dims, const PartialShape& expected) {
  if (dims.size() <= kMaxRank &&
      std::ranges::all_of(dims, [](int64_t dim) { return dim >= 0; }) &&
      expected.IsCompatibleWith(PartialShape(dims))) {
    return absl::OkStatus();
  }
  return Invalid(
      "dense_shape is ",
      ListToString(dims.first(std::min<size_t>(dims.size(), kMaxRank))),
      ", but must be a shape that fits ", expected);
}

// Row i of `indices` must lie inside `dims`.
absl::Status CheckIndices(const TensorView& indices, Dims dims, Dims shown) {
  const auto rank = static_cast<int64_t>(dims.size());
  for (int64_t i = 0; i < indices.num_elements(); ++i) {
    const int64_t index = IndexAt(indices, i);
    if (index >= 0 && index < dims[i % rank]) continue;
    return Invalid("indices", ListToString(Unravel(i, indices.shape().dims())),
                   " is ", index, ", outside dense_shape ",
                   ListToString(shown));
  }
  return absl::OkStatus();
}

absl::Status CheckSparse(const SparseSpec& spec,
                         std::span<const Tensor> parts) {
  const std::vector<int64_t> dims = ReadIndices(parts[2]);
  TW_RETURN_IF_ERROR(CheckDenseShape(dims, spec.shape));
  const PartialShape expected = {parts[1].shape().dim(0), std::ssize(dims)};
  if (!expected.IsCompatibleWith(parts[0].shape())) {
    return Invalid("indices has shape ", parts[0].shape(),
                   ", but the values and dense_shape need ", expected);
  }
  return CheckIndices(parts[0], dims, dims);
}

absl::Status CheckIndexedSlices(const IndexedSlicesSpec& spec,
                                std::span<const Tensor> parts) {
  const Shape& values = parts[0].shape();
  if (values.rank() == 0 ||
      PartialShape{values.dim(0)} != PartialShape(parts[1].shape())) {
    return Invalid("indices has shape ", parts[1].shape(),
                   ", but must have one index for each row of values ", values);
  }
  DimVector dims = ToVector(values.dims());
  dims[0] = spec.shape.dim(0);
  if (spec.dense_shape_dtype) {
    const std::vector<int64_t> declared = ReadIndices(parts[2]);
    TW_RETURN_IF_ERROR(CheckDenseShape(declared, PartialShape(dims)));
    dims[0] = declared[0];
  }
  const int64_t rows =
      dims[0] == kUnknownDim ? std::numeric_limits<int64_t>::max() : dims[0];
  return CheckIndices(parts[1], {rows}, dims);
}

absl::Status CheckValues(const TypeSpec& spec, std::span<const Tensor> parts) {
  using Spec = v1::TypeSpecProto;
  const Spec& proto = spec.proto();
  if (proto.type_spec_class() == Spec::SPARSE_TENSOR_SPEC) {
    TW_ASSIGN_OR_RETURN(const SparseSpec sparse, ReadSparse(proto));
    return CheckSparse(sparse, parts);
  }
  if (proto.type_spec_class() == Spec::RAGGED_TENSOR_SPEC) {
    TW_ASSIGN_OR_RETURN(const RaggedSpec ragged, ReadRagged(proto));
    return CheckRagged(ragged, parts);
  }
  if (proto.type_spec_class() == Spec::INDEXED_SLICES_SPEC) {
    TW_ASSIGN_OR_RETURN(const IndexedSlicesSpec slices,
                        ReadIndexedSlices(proto));
    return CheckIndexedSlices(slices, parts);
  }
  if (proto.type_spec_class() == Spec::ROW_PARTITION_SPEC) {
    TW_ASSIGN_OR_RETURN(const RowPartitionSpec rows, ReadRowPartition(proto));
    return CheckSplits(parts[0], "row_splits", rows.nvals,
                       rows.uniform_row_length);
  }
  TW_ASSIGN_OR_RETURN(const auto fields, SplitNested(spec, parts));
  for (const NestedValue& field : fields) {
    if (const auto* inner = std::get_if<TypeSpec>(&field.spec)) {
      TW_RETURN_IF_ERROR(Annotate(CheckValues(*inner, field.components),
                                  "field " + Quote(field.path)));
    }
  }
  return absl::OkStatus();
}

// Whether each spec fits some component and each component some spec.
bool MayBePermuted(const TypeSpec& spec, std::span<const TensorSpec> wanted,
                   std::span<const Tensor> components) {
  return spec.proto().type_spec_class() ==
             v1::TypeSpecProto::EXTENSION_TYPE_SPEC &&
         std::ranges::all_of(wanted,
                             [&](const TensorSpec& one) {
                               return std::ranges::any_of(
                                   components, [&](const Tensor& part) {
                                     return Fits(one, part);
                                   });
                             }) &&
         std::ranges::all_of(components, [&](const Tensor& part) {
           return std::ranges::any_of(
               wanted, [&](const TensorSpec& one) { return Fits(one, part); });
         });
}

}  // namespace

std::vector<int64_t> ReadIndices(const TensorView& view) {
  std::vector<int64_t> indices(view.num_elements());
  for (int64_t i = 0; i < view.num_elements(); ++i) {
    indices[i] = IndexAt(view, i);
  }
  return indices;
}

absl::StatusOr<Tensor> MakeIndices(std::span<const int64_t> values, Dims dims,
                                   DType dtype) {
  TW_ASSIGN_OR_RETURN(const TensorView view, TensorView::Of(values, dims));
  return Cast(view, dtype);
}

std::vector<std::string> ComponentNames(const TypeSpec& spec,
                                        std::span<const Tensor> components) {
  const auto& wanted = spec.components();
  const bool in_order = wanted && std::ranges::equal(*wanted, components, Fits);
  std::vector<std::string> names;
  names.reserve(components.size());
  for (size_t i = 0; i < components.size(); ++i) {
    names.push_back(in_order ? (*wanted)[i].name : Cat(i));
  }
  return names;
}

std::optional<std::vector<Tensor>> InSpecOrder(
    const TypeSpec& spec, std::span<const Tensor> components) {
  const auto& wanted = spec.components();
  if (!wanted || wanted->size() != components.size()) return std::nullopt;
  if (std::ranges::equal(*wanted, components, Fits)) {
    return std::vector(components.begin(), components.end());
  }
  if (!MayBePermuted(spec, *wanted, components)) return std::nullopt;
  std::vector<Tensor> ordered;
  for (const TensorSpec& one : *wanted) {
    const auto fits = [&](const Tensor& part) { return Fits(one, part); };
    if (std::ranges::count_if(components, fits) != 1) return std::nullopt;
    ordered.push_back(*std::ranges::find_if(components, fits));
  }
  return ordered;
}

absl::Status ValidateComponents(const TypeSpec& spec,
                                std::span<const Tensor> components) {
  if (const std::optional<size_t> count = CountComponents(spec);
      count && *count != components.size()) {
    return Invalid(spec, " has ", *count, " components, not ",
                   components.size());
  }
  if (const auto ordered = InSpecOrder(spec, components)) {
    return CheckValues(spec, *ordered);
  }
  const auto& wanted = spec.components();
  if (!wanted || MayBePermuted(spec, *wanted, components)) {
    return absl::OkStatus();
  }
  std::vector<std::string> faults;
  for (size_t i = 0; i < components.size(); ++i) {
    if (Fits((*wanted)[i], components[i])) continue;
    faults.push_back(Cat(Printable((*wanted)[i].name), " is ",
                         components[i].spec(), ", but must be ", (*wanted)[i]));
  }
  return Invalid(absl::StrJoin(faults, "; "));
}

absl::StatusOr<std::vector<NestedValue>> SplitNested(
    const TypeSpec& spec, std::span<const Tensor> ordered) {
  std::vector<NestedValue> fields;
  for (const SpecLeaf& leaf : NestedSpecs(spec.proto())) {
    // The outer spec has passed its limit, and this one is inside it.
    TW_ASSIGN_OR_RETURN(
        ValueSpec inner,
        ReadSpec(*leaf.value, {.max_depth = std::numeric_limits<int>::max()}));
    const auto parts = ordered.first(CountComponents(inner).value_or(0));
    fields.push_back(
        {leaf.path, std::move(inner), {parts.begin(), parts.end()}});
    ordered = ordered.subspan(parts.size());
  }
  return fields;
}

}  // namespace tensorwire::internal
