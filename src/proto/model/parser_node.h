#ifndef TENSORWIRE_PROTO_MODEL_PARSER_NODE_H_
#define TENSORWIRE_PROTO_MODEL_PARSER_NODE_H_

// The features that one node parses, from its attributes and constant inputs.

#include <string_view>

#include "core/tensor/fill_budget.h"
#include "proto/model/linked_graph.h"
#include "tensorwire/signature.h"

namespace tensorwire::internal {

// A body, and the chain of calls that led to it. An argument's value is found
// through them.
struct CallFrame {
  const LinkedBody& body;
  const CallFrame* caller = nullptr;
  const GraphNode* call = nullptr;  // In the caller's body.
};

inline bool ParsesExamples(std::string_view op) {
  return op.starts_with("Parse") &&
         op.find("Example") != std::string_view::npos;
}

// Adds the node's features to `input`. An error says what could not be read;
// the features that could have been added all the same.
absl::Status ReadParserNode(const CallFrame& frame, const GraphNode& node,
                            FillBudget& budget, Parameter& input);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_PARSER_NODE_H_
