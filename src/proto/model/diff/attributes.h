#ifndef TENSORWIRE_PROTO_MODEL_DIFF_ATTRIBUTES_H_
#define TENSORWIRE_PROTO_MODEL_DIFF_ATTRIBUTES_H_

// The attributes of two nodes that stand for each other.

#include <map>
#include <optional>
#include <string_view>

#include "proto/model/diff/graph_diff.h"
#include "proto/model/graph.h"

namespace tensorwire::internal {

// The attributes that bear on what the node computes, as serialized AttrValues.
std::map<std::string_view, std::string_view> TellingAttributes(
    const GraphNode& node);

// Of two serialized AttrValues that name no function. An absent one is empty.
// The result has no place yet, and is breaking for a new NaN.
std::optional<GraphChange> CompareAttribute(std::string_view key,
                                            std::string_view before,
                                            std::string_view after,
                                            const GraphDiffOptions& options);

// A change if a constant without a counterpart is a weight that holds a NaN. A
// lone NaN is how a program marks a missing value.
std::optional<GraphChange> FindNanInNewConstant(const GraphNode& constant,
                                                const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_DIFF_ATTRIBUTES_H_
