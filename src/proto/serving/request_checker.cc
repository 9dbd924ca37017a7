#include "proto/serving/request_checker.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/tensor/layout.h"
#include "proto/example/scanner.h"
#include "proto/serving/examples/example_checker.h"

namespace tensorwire {
namespace internal {
namespace {

constexpr const char* kUnknownFeatures =
    "the features of the Examples: the model does not show which it parses";

bool StartsWithExample(const TensorView& strings) {
  return strings.num_elements() > 0 &&
         LooksLikeExample(Load<std::string_view>(AddressAt(strings, 0)));
}

void AddLineOnce(std::string line, std::vector<std::string>& lines) {
  if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
}

}  // namespace

void Remarks::Warn(std::string line) { AddLineOnce(std::move(line), warnings); }

void Remarks::NoteUnchecked(std::string line) {
  AddLineOnce(std::move(line), unchecked);
}

void Remarks::NoteUnreadParsers(const Parameter& input) {
  for (const std::string& parser : input.unread_parsers)
    NoteUnchecked("the features of a parser: " + parser);
  if (input.unread_parsers.empty() && ParsersOf(input).empty())
    NoteUnchecked(kUnknownFeatures);
}

absl::Status RequestChecker::CheckRoutable(const ModelSpec& model) const {
  if (route_ != Route::kGrpc || !model.name.empty()) return absl::OkStatus();
  return Invalid("the request has no model name, so a server cannot route it");
}

absl::Status RequestChecker::CheckRecords(const Parameter& input,
                                          const TensorView& records) {
  return CatchOutOfMemory([&] {
    ExampleChecker checker(input, limits_);
    for (int64_t i = 0; i < records.num_elements(); ++i) {
      const absl::Status status =
          checker.Check(Load<std::string_view>(AddressAt(records, i)));
      if (!status.ok())
        return Annotate(status,
                        Cat("input ", Quote(input.name), ": Example ", i));
    }
    return absl::OkStatus();
  });
}

absl::Status RequestChecker::CheckExampleInputs(const PredictRequest& request) {
  TW_ASSIGN_OR_RETURN(
      const Signature* signature,
      FindSignature(signatures_, request.model_spec.signature_name));
  for (const Parameter& input : signature->inputs) {
    const auto given = input.keys.empty() ? request.inputs.end()
                                          : request.inputs.find(input.keys[0]);
    if (given == request.inputs.end() ||
        given->second.dtype() != DType::kString)
      continue;
    const bool has_parser = !ParsersOf(input).empty();
    if (!input.unread_parsers.empty() || StartsWithExample(given->second))
      remarks_.NoteUnreadParsers(input);
    if (has_parser) TW_RETURN_IF_ERROR(CheckRecords(input, given->second));
  }
  return absl::OkStatus();
}

absl::Status RequestChecker::Check(const PredictRequest& request) {
  Faults faults;
  faults.Check(CheckRoutable(request.model_spec));
  const auto found =
      FindSignature(signatures_, request.model_spec.signature_name);
  if (!faults.Check(found.status())) return faults.status();
  const Signature& signature = **found;
  if (faults.Check(CheckRequest(signatures_, request))) {
    const absl::Status examples = CheckExampleInputs(request);
    if (absl::IsResourceExhausted(examples)) return examples;
    faults.Check(examples);
  }
  for (std::string& line : FindUnfetchableOutputs(signature, request)) {
    if (route_ == Route::kWarmup) {
      faults.Add(line);
    } else {
      remarks_.Warn(std::move(line));  // Another server can return a composite.
    }
  }
  for (std::string& line : FindUnorderedInputs(signature, request))
    remarks_.Warn(std::move(line));
  if (!signature.inputs_recovered && request.inputs.size() > 1) {
    remarks_.NoteUnchecked(
        "whether inputs that make up a ragged or sparse value agree: the model "
        "has flat keys only");
  }
  return faults.status();
}

absl::Status RequestChecker::CheckTask(const ModelSpec& model,
                                       const ExampleInput& input,
                                       ExampleCall call) {
  TW_ASSIGN_OR_RETURN(const Signature* signature,
                      FindSignature(signatures_, model.signature_name));
  TW_ASSIGN_OR_RETURN(const Parameter* parameter,
                      FindExampleInput(*signature, call));
  TW_ASSIGN_OR_RETURN(const Tensor records, MergeContext(input, limits_));
  if (records.view().num_elements() == 0)
    return Invalid("the call has no Examples");
  remarks_.NoteUnreadParsers(*parameter);
  return CheckRecords(*parameter, records);
}

absl::Status RequestChecker::Check(const ExampleRequest& request,
                                   ExampleCall call) {
  TW_RETURN_IF_ERROR(CheckRoutable(request.model_spec));
  return CheckTask(request.model_spec, request.input, call);
}

absl::Status RequestChecker::Check(const MultiInferenceRequest& request) {
  TW_ASSIGN_OR_RETURN(const std::vector<ExampleCall> calls,
                      CallsOfTasks(request.tasks));
  for (size_t i = 0; i < calls.size(); ++i) {
    TW_RETURN_IF_ERROR(
        CheckTask(request.tasks[i].model_spec, request.input, calls[i]));
  }
  return absl::OkStatus();
}

}  // namespace internal

absl::Status CheckExamples(const Signatures& signatures,
                           const PredictRequest& request,
                           const Limits& limits) {
  return internal::RequestChecker(signatures, internal::Route::kDirect, limits)
      .CheckExampleInputs(request);
}

absl::Status CheckExamples(const Signatures& signatures,
                           const ExampleRequest& request,
                           const Limits& limits) {
  return internal::RequestChecker(signatures, internal::Route::kDirect, limits)
      .Check(request);
}

absl::Status CheckExamples(const Signatures& signatures,
                           const MultiInferenceRequest& request,
                           const Limits& limits) {
  return internal::RequestChecker(signatures, internal::Route::kDirect, limits)
      .Check(request);
}

}  // namespace tensorwire
