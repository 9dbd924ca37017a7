#ifndef TENSORWIRE_PROTO_SERVING_SERVING_RULES_H_
#define TENSORWIRE_PROTO_SERVING_SERVING_RULES_H_

// What TensorFlow Serving asks of a request beyond the signature. A server of
// one's own need not.

#include "tensorwire/example_calls.h"
#include "tensorwire/serving.h"

namespace tensorwire::internal {

// Serving fails a call that fetches a composite output.
absl::Status CheckFetchable(const Signatures& signatures,
                            const PredictRequest& request);

// It routes a call by the model's name, though not one that warms up.
absl::Status CheckRoutable(const PredictRequest& request);

// Sparse inputs whose indices are not in strict row-major order.
std::vector<std::string> FindUnorderedInputs(const Signatures& signatures,
                                             const PredictRequest& request);

enum class ExampleCall { kClassify, kRegress, kEither };

// The only input of a signature that `call` can use.
absl::StatusOr<const Parameter*> FindExampleInput(const Signature& signature,
                                                  ExampleCall call);
absl::Status CheckExampleCall(const Signatures& signatures,
                              const ExampleRequest& request, ExampleCall call,
                              const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_SERVING_RULES_H_
