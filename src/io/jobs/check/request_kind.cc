#include "io/jobs/check/request_kind.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/wire/wire_format.h"
#include "proto/model/graph.h"
#include "tensorwire/v1/serving.pb.h"

namespace tensorwire::internal {
namespace {

// An entry of a Predict call's map has a key and a value. An Input has one list
// of Examples.
bool IsExampleInput(std::string_view bytes) {
  WireReader input(bytes, /*max_depth=*/0);
  int fields = 0;
  for (WireField field; input.Next(field);) ++fields;
  return fields == 1 && input.status().ok();
}

// A ModelSpec has a name and a number where a task has a ModelSpec and a name.
bool IsInferenceTask(std::string_view bytes) {
  const std::string_view first =
      LastField(bytes, v1::InferenceTask::kModelSpecFieldNumber);
  const std::string_view second =
      LastField(bytes, v1::InferenceTask::kMethodNameFieldNumber);
  return (!first.empty() && absl::ascii_iscntrl(first[0])) ||
         (!second.empty() && !absl::ascii_iscntrl(second[0]));
}

}  // namespace

RequestKind KindOfRequest(std::string_view bytes) {
  using Multi = v1::MultiInferenceRequest;
  if (std::ranges::any_of(RepeatedField(bytes, Multi::kTasksFieldNumber),
                          IsInferenceTask)) {
    return RequestKind::kMultiInference;
  }
  const std::vector<std::string_view> inputs =
      RepeatedField(bytes, Multi::kInputFieldNumber);
  return !inputs.empty() && std::ranges::all_of(inputs, IsExampleInput)
             ? RequestKind::kClassifyOrRegress
             : RequestKind::kPredict;
}

}  // namespace tensorwire::internal
