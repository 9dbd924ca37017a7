#ifndef TENSORWIRE_PROTO_MODEL_INPUT_RECOVERY_H_
#define TENSORWIRE_PROTO_MODEL_INPUT_RECOVERY_H_

#include <optional>
#include <string>
#include <vector>

#include "tensorwire/signature.h"
#include "tensorwire/v1/saved_model.pb.h"

namespace tensorwire::internal {

// The inputs of signature `name` as its Python function declared them, from the
// object graph. Empty unless the graph proves them.
std::optional<std::vector<Parameter>> RecoverInputs(
    const v1::MetaGraphDef& graph, const std::string& name,
    const Signature& flat, const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_INPUT_RECOVERY_H_
