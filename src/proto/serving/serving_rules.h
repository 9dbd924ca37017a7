#ifndef TENSORWIRE_PROTO_SERVING_SERVING_RULES_H_
#define TENSORWIRE_PROTO_SERVING_SERVING_RULES_H_

// What TensorFlow Serving asks of a request beyond the signature. A server of
// one's own need not.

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

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_SERVING_RULES_H_
