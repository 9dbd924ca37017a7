#include "proto/serving/serving_rules.h"

#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "proto/composite/components.h"

namespace tensorwire {
namespace internal {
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

absl::Status CheckFetchable(const Signatures& signatures,
                            const PredictRequest& request) {
  const auto signature =
      FindSignature(signatures, request.model_spec.signature_name);
  if (!signature.ok()) return absl::OkStatus();  // CheckRequest says so.
  const std::vector<std::string>& filter = request.output_filter;
  Faults faults;
  for (const Parameter& output : (*signature)->outputs) {
    if (!output.servable &&
        (filter.empty() || std::ranges::count(filter, output.name) > 0)) {
      faults.Add("TensorFlow Serving cannot return the output ",
                 Quote(output.name),
                 ", and fails the call unless output_filter leaves it out");
    }
  }
  return faults.status();
}

absl::Status CheckRoutable(const PredictRequest& request) {
  if (!request.model_spec.name.empty()) return absl::OkStatus();
  return Invalid("the request has no model name, so a server cannot route it");
}

std::vector<std::string> FindUnorderedInputs(const Signatures& signatures,
                                             const PredictRequest& request) {
  std::vector<std::string> warnings;
  const auto signature =
      FindSignature(signatures, request.model_spec.signature_name);
  if (!signature.ok()) return warnings;
  for (const auto& [name, value] :
       AssembleInputs(**signature, request.inputs).value_or(NamedValues())) {
    const auto* const composite = std::get_if<Composite>(&value);
    if (composite == nullptr || !composite->AsSparse().ok()) continue;
    if (const int64_t row = FirstOutOfOrder(composite->AsSparse()->indices)) {
      warnings.push_back(Cat("input ", Quote(name), ": indices[", row,
                             "] is repeated or out of row-major order, which "
                             "most sparse ops refuse"));
    }
  }
  return warnings;
}

}  // namespace internal

std::vector<std::string> RequestWarnings(const Signatures& signatures,
                                         const PredictRequest& request) {
  std::vector<std::string> warnings =
      internal::FindUnorderedInputs(signatures, request);
  for (const absl::Status& fault :
       {internal::CheckRoutable(request),
        internal::CheckFetchable(signatures, request)}) {
    for (const auto line :
         absl::StrSplit(fault.message(), '\n', absl::SkipEmpty())) {
      warnings.emplace_back(line);
    }
  }
  return warnings;
}

}  // namespace tensorwire
