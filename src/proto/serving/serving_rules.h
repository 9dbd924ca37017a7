#ifndef TENSORWIRE_PROTO_SERVING_SERVING_RULES_H_
#define TENSORWIRE_PROTO_SERVING_SERVING_RULES_H_

// What TensorFlow Serving asks of a request beyond the signature. A server of
// one's own need not.

#include <span>
#include <string>
#include <vector>

#include "tensorwire/example_calls.h"
#include "tensorwire/serving.h"

namespace tensorwire::internal {

// Serving fails a call that fetches a composite output. One line for each.
std::vector<std::string> FindUnfetchableOutputs(const Signature& signature,
                                                const PredictRequest& request);

// Sparse inputs whose indices are not in strict row-major order.
std::vector<std::string> FindUnorderedInputs(const Signature& signature,
                                             const PredictRequest& request);

enum class ExampleCall { kClassify, kRegress, kEither };

// The only input of a signature that `call` can use.
absl::StatusOr<const Parameter*> FindExampleInput(const Signature& signature,
                                                  ExampleCall call);

// The call of each task of a MultiInference. The tasks must name one model, and
// no signature twice.
absl::StatusOr<std::vector<ExampleCall>> CallsOfTasks(
    std::span<const InferenceTask> tasks);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_SERVING_RULES_H_
