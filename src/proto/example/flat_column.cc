#include "proto/example/flat_column.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "core/numeric/scalar.h"
#include "core/tensor/layout.h"
#include "proto/composite/components.h"
#include "proto/example/columns.h"
#include "proto/example/feature_rules.h"
#include "tensorwire/copy.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<Tensor> InPlainLayout(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() != dtype) return Cast(tensor, dtype);
  return tensor.view().is_contiguous() && tensor.view().is_aligned()
             ? tensor
             : Tensor::CopyOf(tensor);
}

// Returns whether float32 rounds any of them.
absl::StatusOr<bool> CheckNarrowing(std::span<const double> numbers) {
  bool rounds = false;
  for (const double number : numbers) {
    const double error = std::abs(static_cast<float>(number) - number);
    if (error >= 1) {
      return Advise(
          Invalid("float32, the only float of an Example, would turn ",
                  FormatScalar(number, DType::kFloat64), " into ",
                  FormatScalar(double{static_cast<float>(number)},
                               DType::kFloat64)),
          Remedy::Kind::kSetDType, {"float32"});
    }
    rounds |= error > 0;
  }
  return rounds;
}

absl::Status CastToExampleKind(FlatColumn& column,
                               const OnRounding& on_rounding) {
  const DType dtype = column.values.dtype();
  const DType kind = ExampleKindOf(dtype);
  if (ListFieldOf(dtype) != 0) return absl::OkStatus();
  if (ListFieldOf(kind) == 0) return Invalid("an Example cannot hold ", dtype);
  if (dtype == DType::kFloat64) {
    TW_ASSIGN_OR_RETURN(const bool rounds,
                        CheckNarrowing(*column.values.As<double>()));
    if (rounds && on_rounding) on_rounding(column.key);
  }
  TW_ASSIGN_OR_RETURN(column.values, Cast(column.values, kind));
  return absl::OkStatus();
}

// Of a bool for each place of a step. Empty for any other column.
std::optional<TensorSpec> StepsOfSparseList(const Value& column) {
  const auto* const composite = std::get_if<Composite>(&column);
  if (composite == nullptr) return std::nullopt;
  const absl::StatusOr<SparseParts> sparse = composite->AsSparse();
  if (!sparse.ok() || sparse->dense_shape.shape().dim(0) != 3)
    return std::nullopt;
  return TensorSpec{
      DType::kBool,
      {IndexAt(sparse->dense_shape, 0), IndexAt(sparse->dense_shape, 1)}};
}

}  // namespace

absl::StatusOr<std::optional<Tensor>> PlainMask(
    std::string_view name, const std::optional<Tensor>& mask, int64_t size) {
  if (!mask) return std::nullopt;
  const TensorSpec wanted = {DType::kBool, {size}};
  if (mask->spec() != wanted)
    return Invalid("`", name, "` is ", mask->spec(), ", but must be ", wanted);
  return InPlainLayout(*mask, DType::kBool);
}

absl::StatusOr<FlatColumn> FlatColumn::Of(std::string_view name,
                                          const Column& column) {
  if (!IsUtf8(name)) return Invalid("the name is not UTF-8");
  TW_ASSIGN_OR_RETURN(const RaggedParts parts, RowsOf(column));
  if (parts.row_splits.size() > 2)
    return Invalid("a feature list has two ragged dims, not ",
                   parts.row_splits.size());
  if (parts.values.shape().rank() == 0) return CountRows(column).status();
  const bool is_list = parts.row_splits.size() == 2;
  if (is_list && name.starts_with(kListPrefix))
    name.remove_prefix(kListPrefix.size());

  FlatColumn flat;
  flat.key = {std::string(name), is_list};
  flat.rows = parts.row_splits.empty() ? parts.values.shape().dim(0)
                                       : parts.row_splits[0].shape().dim(0) - 1;
  TW_ASSIGN_OR_RETURN(flat.values,
                      InPlainLayout(parts.values, parts.values.dtype()));
  TW_ASSIGN_OR_RETURN(flat.item_size,
                      CountElements(parts.values.shape().dims().subspan(1)));
  for (const Tensor& splits : parts.row_splits) {
    TW_ASSIGN_OR_RETURN(flat.splits.emplace_back(),
                        InPlainLayout(splits, DType::kInt64));
  }
  TW_ASSIGN_OR_RETURN(flat.present,
                      PlainMask("present", column.present, flat.rows));
  TW_ASSIGN_OR_RETURN(flat.kindless, PlainMask("kindless", column.kindless,
                                               flat.FirstList(flat.rows)));
  return flat;
}

absl::StatusOr<Tensor> FlatColumn::ValuesBetween(int64_t first,
                                                 int64_t end) const {
  TW_ASSIGN_OR_RETURN(const Tensor all,
                      values.Reshape({values.view().num_elements()}));
  return all.Slice(0, first, end);
}

absl::StatusOr<Value> FlatColumn::Row(int64_t row) const {
  const int64_t first = FirstValue(FirstList(row));
  TW_ASSIGN_OR_RETURN(Tensor flat,
                      ValuesBetween(first, FirstValue(FirstList(row + 1))));
  if (!key.is_list) return flat;
  std::vector<int64_t> ends;
  for (int64_t step = FirstList(row); step <= FirstList(row + 1); ++step)
    ends.push_back(FirstValue(step) - first);
  TW_ASSIGN_OR_RETURN(Tensor steps, MakeIndices(ends, {std::ssize(ends)}));
  return Composite::Ragged(std::move(flat), {std::move(steps)});
}

absl::Status CheckMasks(const Column& column) {
  if (column.kindless) {
    const std::optional<TensorSpec> steps = StepsOfSparseList(column);
    if (!steps) return FlatColumn::Of("", column).status();
    if (column.kindless->spec() != *steps) {
      return Invalid("`kindless` is ", column.kindless->spec(),
                     ", but must be ", *steps);
    }
  }
  if (!column.present) return absl::OkStatus();
  TW_ASSIGN_OR_RETURN(const int64_t rows, CountRows(column));
  return PlainMask("present", column.present, rows).status();
}

bool FlatColumn::HasKind() const {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t list = FirstList(row); list < FirstList(row + 1); ++list) {
      if (Has(row) && !IsKindless(list)) return true;
    }
  }
  return false;
}

absl::StatusOr<std::vector<FlatColumn>> FlattenTable(const Table& table) {
  std::vector<FlatColumn> flat;
  flat.reserve(table.size());
  for (const auto& [name, column] : table) {
    absl::StatusOr<FlatColumn> one = FlatColumn::Of(name, column);
    if (!one.ok()) return Annotate(one.status(), Quote(name));
    flat.push_back(*std::move(one));
  }
  if (!std::ranges::is_sorted(flat, {}, &FlatColumn::key))
    std::ranges::sort(flat, {}, &FlatColumn::key);
  if (const auto twice = std::ranges::adjacent_find(flat, {}, &FlatColumn::key);
      twice != flat.end()) {
    return Invalid("two columns are the ", twice->key.Label());
  }
  return flat;
}

DType ExampleKindOf(DType dtype) {
  const DTypeKind kind = GetDTypeInfo(dtype).kind;
  if (kind == DTypeKind::kBytes || kind == DTypeKind::kComplex) return dtype;
  return kind == DTypeKind::kFloat ? DType::kFloat32 : DType::kInt64;
}

std::string RoundingNote(const FeatureKey& key) {
  return Quote(key.name) +
         " is rounded to float32, the only float of an Example";
}

absl::Status CastToExampleKinds(std::vector<FlatColumn>& columns,
                                const OnRounding& on_rounding) {
  for (FlatColumn& column : columns) {
    if (const absl::Status status = CastToExampleKind(column, on_rounding);
        !status.ok())
      return Annotate(status, Quote(column.key.name));
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
