#include "io/dataset/stored_arrays.h"

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/errors.h"
#include "core/base/raw_bytes.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/layout.h"
#include "core/tensor/tensor_builder.h"
#include "tensorwire/wire.h"

namespace tensorwire {
namespace internal {
namespace {

bool HasFreeLength(const TensorSpec& spec) {
  return spec.shape.rank() > 0 && spec.shape.dim(0) == kUnknownDim;
}

Dims KnownDimsOf(const TensorSpec& spec) {
  return spec.shape.dims().subspan(HasFreeLength(spec) ? 1 : 0);
}

absl::Status CheckStoredArray(const StoredArray& array) {
  const TensorSpec& spec = array.spec;
  const DTypeInfo& info = GetDTypeInfo(spec.dtype);
  const bool is_string =
      spec.dtype == DType::kString && array.form == StoredArray::Form::kTensor;
  if (info.kind == DTypeKind::kInvalid ||
      (info.kind == DTypeKind::kBytes && !is_string)) {
    return Invalid("an array of ", spec.dtype, " cannot be stored this way");
  }
  const absl::StatusOr<int64_t> count = CountElements(KnownDimsOf(spec));
  if (!spec.shape.has_rank() || !count.ok())
    return Invalid("only the first dim of ", spec.shape, " may be unknown");
  if (*count == 0 && HasFreeLength(spec))
    return Invalid("the shape ", spec.shape, " has no room for values");
  return absl::OkStatus();
}

absl::Status AppendRawArray(std::string_view bytes, const TensorSpec& spec,
                            int64_t item_size, TensorBuilder& elements) {
  const int64_t size = elements.info().size;
  const int64_t count = std::ssize(bytes) / size;
  if (std::ssize(bytes) % size != 0 ||
      (HasFreeLength(spec) ? count % item_size != 0 : count != item_size)) {
    return Invalid("its ", Counted(std::ssize(bytes), "byte"), " cannot be ",
                   spec);
  }
  if (spec.dtype == DType::kBool &&
      std::ranges::any_of(bytes, [](char byte) { return (byte & ~1) != 0; })) {
    return Invalid("a bool must be 0 or 1");
  }
  elements.elements().Append(bytes);
  return absl::OkStatus();
}

absl::Status AppendSerializedArray(std::string_view bytes,
                                   const TensorSpec& spec, FillBudget& budget,
                                   TensorBuilder& elements) {
  TW_ASSIGN_OR_RETURN(
      const Tensor array,
      Decode(bytes, {.aliasing = Aliasing::kAlways, .limits = budget.left()}));
  TW_RETURN_IF_ERROR(budget.TakeDecoded({&array, 1}, bytes.size()));
  if (array.dtype() != spec.dtype ||
      !spec.shape.IsCompatibleWith(array.shape()))
    return Invalid("it is ", array.spec(), ", but must be ", spec);
  TW_ASSIGN_OR_RETURN(const Tensor plain, array.view().is_contiguous()
                                              ? array
                                              : Tensor::CopyOf(array));
  if (spec.dtype != DType::kString) {
    elements.elements().Append(
        AsText(plain.view().data(), plain.view().size_bytes()));
    return absl::OkStatus();
  }
  TW_ASSIGN_OR_RETURN(const auto strings, plain.As<std::string_view>());
  for (const std::string_view text : strings) elements.AppendCopy(text);
  return absl::OkStatus();
}

absl::StatusOr<Column> UnpackColumn(const Column& column,
                                    const StoredArray& array,
                                    FillBudget& budget) {
  const auto* const dense = std::get_if<Tensor>(&column);
  if (dense == nullptr || dense->dtype() != DType::kString ||
      dense->shape().rank() != 1) {
    return Invalid("it is ", SpecOf(column), ", not one string for each row");
  }
  const TensorSpec& spec = array.spec;
  const int64_t rows = dense->shape().dim(0);
  const int64_t item_size = *CountElements(KnownDimsOf(spec));
  TensorBuilder elements(spec.dtype);
  std::vector<int64_t> splits = {0};
  for (int64_t row = 0; row < rows; ++row) {
    TW_ASSIGN_OR_RETURN(const std::string_view bytes,
                        dense->view().At<std::string_view>({row}));
    const absl::Status status =
        array.form == StoredArray::Form::kRaw
            ? AppendRawArray(bytes, spec, item_size, elements)
            : AppendSerializedArray(bytes, spec, budget, elements);
    if (!status.ok()) return Annotate(status, Cat("row ", row));
    if (HasFreeLength(spec)) splits.push_back(elements.count() / item_size);
  }
  DimVector dims = ToVector(KnownDimsOf(spec));
  dims.insert(dims.begin(), HasFreeLength(spec) ? splits.back() : rows);
  TW_ASSIGN_OR_RETURN(Tensor values, std::move(elements).Finish(dims));
  if (!HasFreeLength(spec)) return values;
  TW_ASSIGN_OR_RETURN(Tensor ends,
                      Tensor::Adopt(std::move(splits), {rows + 1}));
  return Composite::Ragged(std::move(values), {std::move(ends)});
}

}  // namespace

absl::Status CheckStoredArrays(const StoredArrays& arrays) {
  for (const auto& [name, array] : arrays) {
    TW_RETURN_IF_ERROR(
        Annotate(CheckStoredArray(array), "feature " + Quote(name)));
  }
  return absl::OkStatus();
}

}  // namespace internal

absl::StatusOr<Table> UnpackArrays(Table table, const StoredArrays& arrays,
                                   const Limits& limits) {
  if (arrays.empty()) return table;
  TW_RETURN_IF_ERROR(internal::CheckStoredArrays(arrays));
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Table> {
    Table::Columns columns(table.begin(), table.end());
    internal::FillBudget budget(limits);
    for (const auto& [name, array] : arrays) {
      const std::string label = "feature " + internal::Quote(name);
      if (!table.contains(name)) return absl::NotFoundError("no " + label);
      TW_ASSIGN_OR_RETURN(
          columns[name],
          Annotate(internal::UnpackColumn(table.at(name), array, budget),
                   label));
    }
    return Table::Make(std::move(columns), table.rows());
  });
}

}  // namespace tensorwire
