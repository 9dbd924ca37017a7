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

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_MODEL_SPEC_H_
