#include "proto/serving/fields.h"

#include <optional>

#include "proto/spec/structured_value.h"

namespace tensorwire::internal {
namespace {

std::optional<std::vector<Parameter>> FieldsOfInput(
    const Parameter& input, const v1::SignatureDef& definition) {
  const auto* const whole = std::get_if<TypeSpec>(&input.spec);
  if (whole == nullptr || !input.servable || !whole->AsExtension().ok() ||
      !whole->components() || whole->components()->size() != input.keys.size())
    return std::nullopt;
  for (size_t i = 0; i < input.keys.size(); ++i) {
    const auto info = definition.inputs().find(input.keys[i]);
    if (info == definition.inputs().end()) continue;
    const absl::StatusOr<ValueSpec> declared = FromProto(info->second);
    if (!declared.ok() || !AreCompatible(*declared, (*whole->components())[i]))
      return std::nullopt;
  }
  std::vector<Parameter> fields;
  auto key = input.keys.begin();
  for (const SpecLeaf& leaf : NestedSpecs(whole->proto())) {
    const absl::StatusOr<ValueSpec> spec = FromProto(*leaf.value);
    if (!spec.ok()) return std::nullopt;
    const auto* const composite = std::get_if<TypeSpec>(&*spec);
    const auto end =
        key + (composite != nullptr ? std::ssize(*composite->components()) : 1);
    fields.push_back({input.name + "." + leaf.path,
                      *spec,
                      {std::exchange(key, end), end},
                      input.has_default});
  }
  return fields;
}

void AddByField(const Parameter& input, const v1::SignatureDef& definition,
                absl::FunctionRef<bool(const std::string&)> takes_apart,
                std::vector<Parameter>& inputs) {
  const auto fields =
      takes_apart(input.name) ? FieldsOfInput(input, definition) : std::nullopt;
  if (!fields) return inputs.push_back(input);
  for (const Parameter& field : *fields)
    AddByField(field, definition, takes_apart, inputs);
}

}  // namespace

std::vector<Parameter> InputsByField(
    const Signature& signature,
    absl::FunctionRef<bool(const std::string&)> takes_apart) {
  std::vector<Parameter> inputs;
  for (const Parameter& input : signature.inputs)
    AddByField(input, signature.definition, takes_apart, inputs);
  return inputs;
}

PartialShape ShapeOfSpec(const ValueSpec& spec) {
  if (const auto* dense = std::get_if<TensorSpec>(&spec)) return dense->shape;
  if (const auto ragged = std::get<TypeSpec>(spec).AsRagged(); ragged.ok())
    return ragged->shape;
  return std::get<TypeSpec>(spec).AsSparse().value_or(SparseSpec()).shape;
}

}  // namespace tensorwire::internal
