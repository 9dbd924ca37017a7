#include "core/base/errors.h"
#include "proto/example/feature_rules.h"
#include "proto/example/gatherer.h"
#include "core/tensor/layout.h"
#include "proto/serving/serving_rules.h"
#include "tensorwire/example_calls.h"

namespace tensorwire {
namespace internal {
namespace {

// Without a parse spec, they need only be Examples.
absl::Status CheckAgainst(const Parameter& input, const TensorView& records,
                          const Limits& limits) {
  if (input.examples) TW_RETURN_IF_ERROR(CheckExampleSpec(*input.examples));
  return CatchOutOfMemory([&] {
    ColumnGatherer gatherer(
        {.spec = input.examples ? &*input.examples : nullptr,
         .limits = limits});
    ExampleScanner scanner(nullptr, limits);
    for (int64_t i = 0; i < records.num_elements(); ++i) {
      const auto record = Load<std::string_view>(AddressAt(records, i));
      const absl::Status status =
          input.examples ? gatherer.Add(record) : scanner.Scan(record);
      if (!status.ok())
        return Annotate(status,
                        Cat("input ", Quote(input.name), ": Example ", i));
    }
    return absl::OkStatus();
  });
}

}  // namespace

absl::StatusOr<const Parameter*> FindExampleInput(const Signature& signature,
                                                  ExampleCall call) {
  const auto& inputs = signature.definition.inputs();
  if (inputs.size() != 1 || !inputs.contains("inputs") ||
      inputs.at("inputs").dtype() != v1::DT_STRING) {
    return Invalid(
        "Classify and Regress need a signature whose only input is the string "
        "'inputs'");
  }
  const auto& outputs = signature.definition.outputs();
  const bool classifies = outputs.size() <= 2 && (outputs.contains("classes") ||
                                                  outputs.contains("scores"));
  const bool regresses = outputs.size() == 1 && outputs.contains("outputs");
  if (call == ExampleCall::kClassify && !classifies) {
    return Invalid(
        "Classify needs a signature with the outputs 'scores' or 'classes', "
        "and two at most");
  }
  if (call == ExampleCall::kRegress && !regresses)
    return Invalid("Regress needs a signature whose only output is 'outputs'");
  if (!classifies && !regresses)
    return Invalid(
        "the signature has neither the outputs of Classify nor that of "
        "Regress");
  return signature.inputs.data();
}

absl::Status CheckExampleCall(const Signatures& signatures,
                              const ExampleRequest& request, ExampleCall call,
                              const Limits& limits) {
  TW_ASSIGN_OR_RETURN(
      const Signature* signature,
      FindSignature(signatures, request.model_spec.signature_name));
  TW_ASSIGN_OR_RETURN(const Parameter* input,
                      FindExampleInput(*signature, call));
  TW_ASSIGN_OR_RETURN(const Tensor records,
                      MergeContext(request.input, limits));
  if (records.view().num_elements() == 0)
    return Invalid("the call has no Examples");
  return CheckAgainst(*input, records, limits);
}

}  // namespace internal

absl::Status CheckExamples(const Signatures& signatures,
                           const PredictRequest& request,
                           const Limits& limits) {
  TW_ASSIGN_OR_RETURN(
      const Signature* signature,
      FindSignature(signatures, request.model_spec.signature_name));
  for (const Parameter& input : signature->inputs) {
    const auto given = input.examples ? request.inputs.find(input.keys[0])
                                      : request.inputs.end();
    if (given == request.inputs.end() ||
        given->second.dtype() != DType::kString)
      continue;
    TW_RETURN_IF_ERROR(internal::CheckAgainst(input, given->second, limits));
  }
  return absl::OkStatus();
}

absl::Status CheckExamples(const Signatures& signatures,
                           const ExampleRequest& request,
                           const Limits& limits) {
  return internal::CheckExampleCall(signatures, request,
                                    internal::ExampleCall::kEither, limits);
}

absl::Status CheckExamples(const Signatures& signatures,
                           const MultiInferenceRequest& request,
                           const Limits& limits) {
  using enum internal::ExampleCall;
  if (request.tasks.empty()) return internal::Invalid("the call has no tasks");
  for (const InferenceTask& task : request.tasks) {
    const bool classifies = task.method_name == "tensorflow/serving/classify";
    if (!classifies && task.method_name != "tensorflow/serving/regress") {
      return internal::Invalid("a task has the method ",
                               internal::Quote(task.method_name),
                               "; expected tensorflow/serving/classify or "
                               "tensorflow/serving/regress");
    }
    TW_RETURN_IF_ERROR(
        CheckExampleCall(signatures, {task.model_spec, request.input},
                         classifies ? kClassify : kRegress, limits));
  }
  return absl::OkStatus();
}

}  // namespace tensorwire
