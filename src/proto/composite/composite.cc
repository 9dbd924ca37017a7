#include "tensorwire/composite.h"

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "proto/composite/components.h"
#include "proto/composite/parts.h"
#include "tensorwire/copy.h"

namespace tensorwire {

using internal::Cat;
using internal::DimVector;
using internal::Invalid;

absl::StatusOr<Composite> Composite::Make(TypeSpec spec,
                                          std::vector<Tensor> components) {
  TW_RETURN_IF_ERROR(internal::ValidateComponents(spec, components));
  return Composite(std::move(spec), std::move(components));
}

absl::StatusOr<Composite> Composite::Sparse(Tensor indices, Tensor values,
                                            Dims dense_shape) {
  TW_ASSIGN_OR_RETURN(
      TypeSpec spec,
      TypeSpec::Make(SparseSpec{values.dtype(), PartialShape(dense_shape)}));
  TW_ASSIGN_OR_RETURN(Tensor dims, internal::MakeIndices(
                                       dense_shape, {std::ssize(dense_shape)}));
  return Make(std::move(spec),
              internal::InOrder(SparseParts{
                  std::move(indices), std::move(values), std::move(dims)}));
}

absl::StatusOr<Composite> Composite::Ragged(Tensor values,
                                            std::vector<Tensor> row_splits) {
  if (row_splits.empty() || values.shape().rank() == 0) {
    return Invalid("a ragged value needs row splits, and values with an axis");
  }
  DimVector dims(row_splits.size() + 1, kUnknownDim);
  dims[0] = row_splits[0].view().num_elements() - 1;
  dims.insert(dims.end(), values.shape().dims().begin() + 1,
              values.shape().dims().end());
  TW_ASSIGN_OR_RETURN(TypeSpec spec, TypeSpec::Make(RaggedSpec{
                                         values.dtype(), PartialShape(dims),
                                         static_cast<int>(row_splits.size()),
                                         row_splits[0].dtype()}));
  return Make(std::move(spec), internal::InOrder(RaggedParts{
                                   std::move(values), std::move(row_splits)}));
}

absl::StatusOr<Composite> Composite::IndexedSlices(
    Tensor values, Tensor indices, std::optional<Tensor> dense_shape) {
  if (values.shape().rank() == 0) return Invalid("values cannot be a scalar");
  DimVector dims = internal::ToVector(values.shape().dims());
  dims[0] = kUnknownDim;
  IndexedSlicesSpec slices = {.dtype = values.dtype(),
                              .indices_dtype = indices.dtype(),
                              .indices_shape = indices.shape()};
  if (dense_shape) {
    const DType dtype = dense_shape->dtype();
    slices.dense_shape_dtype = dtype;
    if ((dtype == DType::kInt32 || dtype == DType::kInt64) &&
        dense_shape->view().num_elements() > 0) {
      dims[0] = internal::IndexAt(*dense_shape, 0);
    }
  }
  slices.shape = PartialShape(dims);
  TW_ASSIGN_OR_RETURN(TypeSpec spec, TypeSpec::Make(slices));
  return Make(std::move(spec), internal::InOrder(IndexedSlicesParts{
                                   std::move(values), std::move(indices),
                                   std::move(dense_shape)}));
}

absl::StatusOr<Composite> Composite::Extension(
    std::string name,
    const std::vector<std::pair<std::string, Value>>& fields) {
  ExtensionSpec extension = {std::move(name), {}};
  std::vector<Tensor> components;
  for (const auto& [field, value] : fields) {
    extension.fields.emplace_back(field, ToStructuredValue(SpecOf(value)));
    std::ranges::move(Flatten(value), std::back_inserter(components));
  }
  TW_ASSIGN_OR_RETURN(TypeSpec spec, TypeSpec::Make(extension));
  TW_ASSIGN_OR_RETURN(Composite whole,
                      Make(std::move(spec), std::move(components)));
  whole.given_fields_ = std::make_shared<const Fields>(fields);
  return whole;
}

absl::StatusOr<SparseParts> Composite::AsSparse() const {
  TW_RETURN_IF_ERROR(spec_.AsSparse().status());
  return internal::SparseIn(components_);
}

absl::StatusOr<RaggedParts> Composite::AsRagged() const {
  TW_RETURN_IF_ERROR(spec_.AsRagged().status());
  return internal::RaggedIn(components_);
}

absl::StatusOr<IndexedSlicesParts> Composite::AsIndexedSlices() const {
  TW_RETURN_IF_ERROR(spec_.AsIndexedSlices().status());
  return internal::IndexedSlicesIn(components_);
}

ValueSpec SpecOf(const Value& value) {
  return std::visit([](const auto& one) -> ValueSpec { return one.spec(); },
                    value);
}

std::vector<Tensor> Flatten(const Value& value) {
  if (const auto* dense = std::get_if<Tensor>(&value)) return {*dense};
  return std::get<Composite>(value).components();
}

absl::StatusOr<Value> Unflatten(const ValueSpec& spec,
                                std::vector<Tensor> components) {
  if (const auto* composite = std::get_if<TypeSpec>(&spec)) {
    return Composite::Make(*composite, std::move(components));
  }
  if (components.size() != 1) {
    return Invalid(spec, " has one component, not ", components.size());
  }
  if (!AreCompatible(spec, components[0].spec())) {
    return Invalid("it is ", components[0].spec(), ", but must be ", spec);
  }
  return std::move(components[0]);
}

absl::StatusOr<Value> internal::CastValue(const Value& value, DType dtype) {
  if (const auto* dense = std::get_if<Tensor>(&value)) {
    return dense->dtype() == dtype ? *dense : Cast(*dense, dtype);
  }
  const auto& composite = std::get<Composite>(value);
  const auto cast = [&](auto typed, auto parts) -> absl::StatusOr<Value> {
    if (typed->dtype == dtype) return value;
    typed->dtype = dtype;
    TW_ASSIGN_OR_RETURN(TypeSpec spec, TypeSpec::Make(*typed));
    TW_ASSIGN_OR_RETURN(parts->values, Cast(parts->values, dtype));
    return Composite::Make(std::move(spec), internal::InOrder(*parts));
  };
  const TypeSpec& spec = composite.spec();
  if (spec.AsSparse().ok()) return cast(spec.AsSparse(), composite.AsSparse());
  if (spec.AsRagged().ok()) return cast(spec.AsRagged(), composite.AsRagged());
  if (spec.AsIndexedSlices().ok()) {
    return cast(spec.AsIndexedSlices(), composite.AsIndexedSlices());
  }
  return Invalid(spec, " has no single dtype to change");
}

std::optional<std::string> FindDifference(const Composite& actual,
                                          const Composite& expected,
                                          const Tolerance& tolerance) {
  const std::vector<Tensor>& parts = expected.components();
  if (!actual.spec().IsCompatibleWith(expected.spec()) ||
      actual.components().size() != parts.size()) {
    return Cat("types differ: ", actual.spec(), " vs ", expected.spec());
  }
  const std::vector<std::string> names =
      internal::ComponentNames(expected.spec(), parts);
  const std::vector<bool> positions = internal::MarkPositions(expected);
  std::vector<std::string> reports;
  for (size_t i = 0; i < parts.size(); ++i) {
    // No tolerance makes another position the same position.
    if (const auto report =
            FindDifference(actual.components()[i], parts[i],
                           positions[i] ? Tolerance() : tolerance)) {
      reports.push_back(Cat(Printable(names[i]), ": ", *report));
    }
  }
  if (reports.empty()) return std::nullopt;
  return absl::StrJoin(reports, "\n");
}

std::optional<std::string> internal::FindValueDifference(
    const Value& actual, const Value& expected, const Tolerance& tolerance) {
  if (actual.index() != expected.index()) {
    return Cat("types differ: ", SpecOf(actual), " vs ", SpecOf(expected));
  }
  return std::visit(
      [&]<typename T>(const T& one) {
        return FindDifference(one, std::get<T>(expected), tolerance);
      },
      actual);
}

std::string ToString(const Composite& composite) {
  const std::vector<std::string> names =
      internal::ComponentNames(composite.spec(), composite.components());
  std::string text = ToString(composite.spec());
  for (size_t i = 0; i < names.size(); ++i) {
    text += Cat("\n  ", Printable(names[i]), ": ",
                composite.components()[i].view());
  }
  return text;
}

}  // namespace tensorwire
