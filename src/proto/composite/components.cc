#include "proto/composite/components.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "proto/composite/parts.h"
#include "proto/spec/structured_value.h"
#include "proto/spec/type_state.h"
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

absl::Status CheckRagged(const RaggedSpec& spec, const RaggedParts& parts) {
  if (parts.row_splits.empty()) return absl::OkStatus();
  if (parts.values.shape().rank() == 0) {
    return Invalid("values cannot be a scalar");
  }
  int64_t total = parts.values.shape().dim(0);
  for (int level = spec.ragged_rank - 1; level >= 0; --level) {
    const Tensor& splits = parts.row_splits[level];
    TW_RETURN_IF_ERROR(CheckSplits(splits, Cat("row_splits_", level), total,
                                   spec.shape.dim(level + 1)));
    total = splits.shape().dim(0) - 1;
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

absl::Status CheckSparse(const SparseSpec& spec, const SparseParts& parts) {
  const std::vector<int64_t> dims = ReadIndices(parts.dense_shape);
  TW_RETURN_IF_ERROR(CheckDenseShape(dims, spec.shape));
  const PartialShape expected = {parts.values.shape().dim(0), std::ssize(dims)};
  if (!expected.IsCompatibleWith(parts.indices.shape())) {
    return Invalid("indices has shape ", parts.indices.shape(),
                   ", but the values and dense_shape need ", expected);
  }
  return CheckIndices(parts.indices, dims, dims);
}

absl::Status CheckIndexedSlices(const IndexedSlicesSpec& spec,
                                const IndexedSlicesParts& parts) {
  const Shape& values = parts.values.shape();
  if (values.rank() == 0 ||
      PartialShape{values.dim(0)} != PartialShape(parts.indices.shape())) {
    return Invalid("indices has shape ", parts.indices.shape(),
                   ", but must have one index for each row of values ", values);
  }
  DimVector dims = ToVector(values.dims());
  dims[0] = spec.shape.dim(0);
  if (parts.dense_shape) {
    const std::vector<int64_t> declared = ReadIndices(*parts.dense_shape);
    TW_RETURN_IF_ERROR(CheckDenseShape(declared, PartialShape(dims)));
    dims[0] = declared[0];
  }
  const int64_t rows =
      dims[0] == kUnknownDim ? std::numeric_limits<int64_t>::max() : dims[0];
  return CheckIndices(parts.indices, {rows}, dims);
}

absl::Status CheckValues(const TypeSpec& spec, std::span<const Tensor> parts) {
  using Spec = v1::TypeSpecProto;
  const Spec& proto = spec.proto();
  if (proto.type_spec_class() == Spec::SPARSE_TENSOR_SPEC) {
    TW_ASSIGN_OR_RETURN(const SparseSpec sparse, ReadSparse(proto));
    return CheckSparse(sparse, SparseIn(parts));
  }
  if (proto.type_spec_class() == Spec::RAGGED_TENSOR_SPEC) {
    TW_ASSIGN_OR_RETURN(const RaggedSpec ragged, ReadRagged(proto));
    return CheckRagged(ragged, RaggedIn(parts));
  }
  if (proto.type_spec_class() == Spec::INDEXED_SLICES_SPEC) {
    TW_ASSIGN_OR_RETURN(const IndexedSlicesSpec slices,
                        ReadIndexedSlices(proto));
    return CheckIndexedSlices(slices, IndexedSlicesIn(parts));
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

void AppendPositionMarks(const ValueSpec& spec, std::span<const Tensor> parts,
                         std::vector<bool>& marks) {
  const auto* const composite = std::get_if<TypeSpec>(&spec);
  const size_t end = marks.size() + parts.size();
  if (composite == nullptr || composite->AsRagged().ok() ||
      composite->AsIndexedSlices().ok()) {
    marks.push_back(false);
  } else if (composite->AsSparse().ok()) {
    marks.insert(marks.end(), {true, false, true});
  } else if (const auto fields = SplitNested(*composite, parts); fields.ok()) {
    for (const NestedValue& field : *fields) {
      AppendPositionMarks(field.spec, field.components, marks);
    }
  }
  marks.resize(end, true);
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

std::vector<bool> MarkPositions(const Composite& composite) {
  const TypeSpec& spec = composite.spec();
  const std::vector<Tensor>& components = composite.components();
  const auto& wanted = spec.components();
  if (!wanted || !std::ranges::equal(*wanted, components, Fits)) {
    return std::vector<bool>(components.size());
  }
  std::vector<bool> marks;
  AppendPositionMarks(spec, components, marks);
  return marks;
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
