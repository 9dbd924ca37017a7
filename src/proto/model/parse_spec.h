#ifndef TENSORWIRE_PROTO_MODEL_PARSE_SPEC_H_
#define TENSORWIRE_PROTO_MODEL_PARSE_SPEC_H_

#include <string_view>

#include "tensorwire/signature.h"

namespace tensorwire::internal {

// Follows each string input through the serialized graph, and records in its
// Parameter every parser of Examples that it reaches, read or not.
void RecoverParseSpecs(std::string_view graph_def, const Limits& limits,
                       Signatures& signatures);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_PARSE_SPEC_H_
