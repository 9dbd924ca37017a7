#ifndef TENSORWIRE_PROTO_SERVING_MODEL_SPEC_H_
#define TENSORWIRE_PROTO_SERVING_MODEL_SPEC_H_

#include "core/codec/message_plan.h"
#include "tensorwire/serving.h"

namespace tensorwire::internal {

// Refuses text that is not UTF-8.
absl::Status AppendText(int number, const std::string& text, MessagePlan& plan);
// Adds nothing for an empty spec.
absl::Status AppendModelSpec(int number, const ModelSpec& spec,
                             MessagePlan& plan);

ModelSpec NativeModelSpec(const v1::ModelSpec& spec);
v1::ModelSpec GeneratedModelSpec(const ModelSpec& spec);

// Adds the cost of one field of a call to `index_bytes`, and holds the sum
// against max_index_bytes. `bytes_kept` leaves out tensors and Examples.
absl::Status CountCallField(int64_t bytes_kept, const Limits& limits,
                            int64_t& index_bytes);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_MODEL_SPEC_H_
