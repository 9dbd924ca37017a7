#ifndef TENSORWIRE_PROTO_MODEL_PARSE_SPEC_H_
#define TENSORWIRE_PROTO_MODEL_PARSE_SPEC_H_

#include <string_view>

#include "tensorwire/signature.h"

namespace tensorwire::internal {

// Sets Parameter::examples for each string input that the serialized graph
// hands, unchanged, to an op that parses Examples.
void RecoverParseSpecs(std::string_view graph_def, const Limits& limits,
                       Signatures& signatures);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_PARSE_SPEC_H_
