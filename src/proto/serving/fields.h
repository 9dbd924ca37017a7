#ifndef TENSORWIRE_PROTO_SERVING_FIELDS_H_
#define TENSORWIRE_PROTO_SERVING_FIELDS_H_

// ExtensionType inputs, field by field.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "tensorwire/composite.h"
#include "tensorwire/serving.h"
#include "tensorwire/signature.h"

namespace tensorwire::internal {

// The inputs, where each ExtensionType that `takes_apart` chooses by its name
// gives way to its fields, which are called "NAME.FIELD". One stays whole if
// its keys do not have the dtypes and shapes of its fields in their order.
std::vector<Parameter> InputsByField(
    const Signature& signature,
    absl::FunctionRef<bool(const std::string&)> takes_apart =
        [](const std::string&) { return true; });

// A signature that takes apart the inputs of whose fields `names` has one.
template <typename Names>
Signature SignatureForNames(const Signature& signature, const Names& names) {
  Signature apart;
  apart.inputs = InputsByField(signature, [&](const std::string& input) {
    return std::ranges::any_of(names, [&](const std::string& name) {
      return name.starts_with(input + ".");
    });
  });
  return apart;
}

inline std::string SignatureNameOf(const PredictRequest& request) {
  const std::string& name = request.model_spec.signature_name;
  return name.empty() ? "serving_default" : name;
}

// `value` has as many components as the input has keys.
inline void PutUnderKeys(const Parameter& input, const Value& value,
                         NamedTensors& tensors) {
  std::vector<Tensor> components = Flatten(value);
  for (size_t i = 0; i < components.size(); ++i)
    tensors[input.keys[i]] = std::move(components[i]);
}

// The shape of a dense, ragged or sparse spec. Of any other, unknown.
PartialShape ShapeOfSpec(const ValueSpec& spec);

// Whether a value of the spec may have any number of rows.
inline bool HasOpenRows(const ValueSpec& spec) {
  const PartialShape shape = ShapeOfSpec(spec);
  return shape.rank() != 0 && shape.dim(0) == kUnknownDim;
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_FIELDS_H_
