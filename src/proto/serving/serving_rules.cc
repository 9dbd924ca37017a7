#include "proto/serving/serving_rules.h"

#include <algorithm>
#include <set>

#include "core/base/errors.h"
#include "proto/composite/components.h"

namespace tensorwire::internal {
namespace {

// The first row of `indices` that does not come after the one before it, or 0.
int64_t FirstOutOfOrder(const TensorView& indices) {
  const int64_t rank = indices.shape().dim(1);
  for (int64_t row = 1; row < indices.shape().dim(0); ++row) {
    int64_t step = 0;
    for (int64_t at = row * rank; step == 0 && at < (row + 1) * rank; ++at) {
      step = IndexAt(indices, at) - IndexAt(indices, at - rank);
    }
    if (step <= 0) return row;
  }
  return 0;
}

}  // namespace

std::vector<std::string> FindUnfetchableOutputs(const Signature& signature,
                                                const PredictRequest& request) {
  const std::vector<std::string>& filter = request.output_filter;
  std::vector<std::string> lines;
  for (const Parameter& output : signature.outputs) {
    if (!output.servable &&
        (filter.empty() || std::ranges::count(filter, output.name) > 0)) {
      lines.push_back(Cat(
          "TensorFlow Serving cannot return the output ", Quote(output.name),
          ", and fails the call unless output_filter leaves it out"));
    }
  }
  return lines;
}

std::vector<std::string> FindUnorderedInputs(const Signature& signature,
                                             const PredictRequest& request) {
  std::vector<std::string> lines;
  for (const auto& [name, value] :
       AssembleInputs(signature, request.inputs).value_or(NamedValues())) {
    const auto* const composite = std::get_if<Composite>(&value);
    if (composite == nullptr || !composite->AsSparse().ok()) continue;
    if (const int64_t row = FirstOutOfOrder(composite->AsSparse()->indices)) {
      lines.push_back(Cat("input ", Quote(name), ": indices[", row,
                          "] is repeated or out of row-major order, which "
                          "most sparse ops refuse"));
    }
  }
  return lines;
}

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

absl::StatusOr<std::vector<ExampleCall>> CallsOfTasks(
    std::span<const InferenceTask> tasks) {
  if (tasks.empty()) return Invalid("the call has no tasks");
  std::vector<ExampleCall> calls;
  std::set<std::string> signatures;
  for (const auto& [model, method] : tasks) {
    if (model.name.empty())
      return Invalid("a task has no model name, which each one needs");
    if (model.name != tasks[0].model_spec.name) {
      return Invalid("the tasks must all name the same model, not ",
                     Quote(tasks[0].model_spec.name), " and ",
                     Quote(model.name));
    }
    const std::string signature =
        model.signature_name.empty() ? "serving_default" : model.signature_name;
    if (!signatures.insert(signature).second)
      return Invalid("two tasks have the signature ", Quote(signature));
    const bool classifies = method == "tensorflow/serving/classify";
    if (!classifies && method != "tensorflow/serving/regress") {
      return absl::UnimplementedError(
          Cat("a task has the method ", Quote(method),
              "; expected tensorflow/serving/classify or "
              "tensorflow/serving/regress"));
    }
    calls.push_back(classifies ? ExampleCall::kClassify
                               : ExampleCall::kRegress);
  }
  return calls;
}

}  // namespace tensorwire::internal
