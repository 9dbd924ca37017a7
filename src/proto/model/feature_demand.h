#ifndef TENSORWIRE_PROTO_MODEL_FEATURE_DEMAND_H_
#define TENSORWIRE_PROTO_MODEL_FEATURE_DEMAND_H_

// What the parsers of one input together ask of an Example, and how that
// changes between two versions of a model.

#include <string>
#include <vector>

#include "tensorwire/signature.h"

namespace tensorwire::internal {

// Adds what one more parser reads. Where `input.examples` cannot say what both
// ask of a feature, the rest goes to `input.further_examples`.
void AddParser(const ExampleSpec& parser, Parameter& input);

// Breaking where a record that fitted `before` may not fit `after`. A new
// feature that may be absent is compatible.
std::vector<SignatureChange> CompareFeatures(const Parameter& before,
                                             const Parameter& after);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_FEATURE_DEMAND_H_
