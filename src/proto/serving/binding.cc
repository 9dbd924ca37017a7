// Between a signature's parameters and the tensors of a call.

#include <algorithm>
#include <ranges>
#include <set>

#include "core/base/errors.h"
#include "proto/composite/components.h"
#include "proto/serving/fields.h"
#include "tensorwire/serving.h"

namespace tensorwire {
namespace {

using internal::Cat;
using internal::Invalid;
using internal::Quote;

std::string ListNames(const std::vector<Parameter>& parameters) {
  std::vector<std::string_view> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);
  return internal::QuoteAll(names);
}

std::string InputLabel(const Parameter& input) {
  const bool plain = input.keys.size() == 1 && input.keys[0] == input.name;
  return Cat("input ", Quote(input.name),
             plain ? "" : " (keys " + internal::QuoteAll(input.keys) + ")");
}

absl::Status CheckFeedable(const Parameter& input) {
  if (input.servable) return absl::OkStatus();
  return Invalid(
      "it is declared as one ", input.spec,
      ", which TensorFlow Serving cannot feed; export its components "
      "as inputs of their own");
}

absl::Status CheckValueFor(const Parameter& input, const Value& value) {
  TW_RETURN_IF_ERROR(CheckFeedable(input));
  if (!AreCompatible(input.spec, SpecOf(value))) {
    return Invalid("it is ", SpecOf(value), ", but must be ", input.spec);
  }
  std::vector<Tensor> components = Flatten(value);
  if (components.size() != input.keys.size()) {
    return Invalid("it has ", components.size(), " components");
  }
  // The signature may know more than the value's spec, such as a uniform dim.
  return Unflatten(input.spec, std::move(components)).status();
}

std::vector<std::string> GraphTensorNames(const v1::TensorInfo& info) {
  if (info.has_coo_sparse()) {
    const auto& sparse = info.coo_sparse();
    return {sparse.indices_tensor_name(), sparse.values_tensor_name(),
            sparse.dense_shape_tensor_name()};
  }
  std::vector<std::string> names;
  for (const v1::TensorInfo& component : info.composite_tensor().components()) {
    names.push_back(component.name());
  }
  return names;
}

// The tensors that `names` find, in order.
std::vector<Tensor> Pick(const NamedTensors& tensors,
                         const std::vector<std::string>& names,
                         std::set<std::string>& used) {
  std::vector<Tensor> picked;
  for (const std::string& name : names) {
    if (const auto found = tensors.find(name); found != tensors.end()) {
      picked.push_back(found->second);
      used.insert(name);
    }
  }
  return picked;
}

absl::StatusOr<Value> AssembleOutput(const Parameter& output,
                                     std::vector<Tensor> tensors,
                                     bool under_key,
                                     const DecodeOptions& options) {
  if (under_key && !output.servable) {
    TW_ASSIGN_OR_RETURN(const Composite composite,
                        DeserializeComposite(tensors[0], options));
    if (!AreCompatible(output.spec, composite.spec())) {
      return Invalid("it is ", composite.spec(), ", but must be ", output.spec);
    }
    tensors = composite.components();
  }
  return Unflatten(output.spec, std::move(tensors));
}

}  // namespace

absl::StatusOr<const Parameter*> FindInput(const Signature& signature,
                                           std::string_view name) {
  const Parameter* found = nullptr;
  for (const Parameter& input : signature.inputs) {
    if (input.name != name && (input.keys.empty() || input.keys[0] != name)) {
      continue;
    }
    if (found != nullptr) {
      return internal::Advise(
          Invalid(Quote(name), " is ambiguous: it could mean ",
                  InputLabel(*found), " or ", InputLabel(input)),
          Remedy::Kind::kFlatKeys);
    }
    found = &input;
  }
  if (found != nullptr) return found;
  return absl::NotFoundError(Cat("unknown input ", Quote(name),
                                 "; the signature takes ",
                                 ListNames(signature.inputs)));
}

absl::StatusOr<NamedTensors> BindInputs(const Signature& signature,
                                        const NamedValues& values) {
  const Signature apart =
      internal::SignatureForNames(signature, values | std::views::keys);
  internal::Faults mismatches;
  NamedTensors tensors;
  std::set<const Parameter*> given;
  for (const auto& [name, value] : values) {
    const absl::StatusOr<const Parameter*> input = FindInput(apart, name);
    if (!mismatches.Check(input.status())) continue;
    if (!given.insert(*input).second) {
      mismatches.Add(InputLabel(**input), " is given twice");
      continue;
    }
    if (mismatches.Check(CheckValueFor(**input, value), InputLabel(**input)))
      internal::PutUnderKeys(**input, value, tensors);
  }
  for (const Parameter& input : apart.inputs) {
    if (given.contains(&input) || input.has_default) continue;
    mismatches.Add(InputLabel(input), " is missing: ", input.spec);
  }
  return mismatches.Finish(std::move(tensors));
}

absl::StatusOr<NamedValues> AssembleInputs(const Signature& signature,
                                           const NamedTensors& inputs) {
  internal::Faults mismatches;
  NamedValues values;
  std::set<std::string> used;
  for (const Parameter& input : signature.inputs) {
    std::vector<Tensor> components = Pick(inputs, input.keys, used);
    if (!mismatches.Check(CheckFeedable(input), InputLabel(input))) continue;
    if (components.empty() && input.has_default) continue;
    if (components.size() < input.keys.size()) {
      for (const std::string& key : input.keys) {
        if (inputs.contains(key)) continue;
        mismatches.Add(InputLabel(input), ": key ", Quote(key), " is missing");
      }
      continue;
    }
    absl::StatusOr<Value> value = Unflatten(input.spec, std::move(components));
    if (mismatches.Check(value.status(), InputLabel(input))) {
      values.emplace(input.name, *std::move(value));
    }
  }
  for (const auto& [key, tensor] : inputs) {
    if (!used.contains(key)) mismatches.Add("unknown input key ", Quote(key));
  }
  return mismatches.Finish(std::move(values));
}

absl::StatusOr<NamedValues> AssembleOutputs(const Signature& signature,
                                            const NamedTensors& outputs,
                                            const DecodeOptions& options) {
  internal::Faults mismatches;
  NamedValues values;
  std::set<std::string> used;
  const auto& infos = signature.definition.outputs();
  for (const Parameter& output : signature.outputs) {
    std::vector<Tensor> tensors = Pick(outputs, output.keys, used);
    const bool under_key = !tensors.empty();
    if (const auto info = infos.find(output.name);
        !under_key && info != infos.end()) {
      tensors = Pick(outputs, GraphTensorNames(info->second), used);
    }
    if (tensors.empty()) continue;  // An output filter may have left it out.
    absl::StatusOr<Value> value =
        AssembleOutput(output, std::move(tensors), under_key, options);
    if (absl::IsResourceExhausted(value.status())) {
      return Annotate(value.status(), "output " + Quote(output.name));
    }
    if (mismatches.Check(value.status(), "output " + Quote(output.name))) {
      values.emplace(output.name, *std::move(value));
    }
  }
  for (const auto& [key, tensor] : outputs) {
    if (!used.contains(key)) mismatches.Add("unknown output ", Quote(key));
  }
  return mismatches.Finish(std::move(values));
}

absl::Status CheckRequest(const Signatures& signatures,
                          const PredictRequest& request) {
  TW_ASSIGN_OR_RETURN(
      const Signature* signature,
      FindSignature(signatures, request.model_spec.signature_name));
  internal::Faults mismatches;
  mismatches.Check(AssembleInputs(*signature, request.inputs).status());
  std::set<std::string_view> seen;
  for (const std::string& name : request.output_filter) {
    if (!signature->definition.outputs().contains(name)) {
      mismatches.Add("output_filter has the unknown output ", Quote(name),
                     "; the signature returns ", ListNames(signature->outputs));
    } else if (!seen.insert(name).second) {
      mismatches.Add("output_filter has ", Quote(name), " twice");
    }
  }
  return mismatches.status();
}

}  // namespace tensorwire
