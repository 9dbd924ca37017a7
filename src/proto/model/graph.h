#ifndef TENSORWIRE_PROTO_MODEL_GRAPH_H_
#define TENSORWIRE_PROTO_MODEL_GRAPH_H_

// A serialized GraphDef, walked where it lies: no weight is parsed or copied.
// Everything here borrows the bytes.

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/limits.h"
#include "tensorwire/v1/saved_model.pb.h"

namespace tensorwire::internal {

// The last length-delimited field `number` of a message; empty if it has none.
std::string_view LastField(std::string_view message, int number);
std::vector<std::string_view> RepeatedField(std::string_view message,
                                            int number);

struct GraphNode {
  std::vector<std::string_view> inputs() const;
  // Empty if there is no such attribute. Not for one that holds a tensor.
  v1::AttrValue Attribute(std::string_view key) const;
  // The serialized TensorProto of a Const.
  std::string_view constant() const;

  std::string_view name;
  std::string_view op;
  std::string_view bytes;
};

// The nodes of the graph itself, or of one function.
struct GraphBody {
  std::string_view function_name;  // Empty for the graph itself.
  std::vector<std::string_view> arguments;
  std::vector<GraphNode> nodes;
  std::string_view bytes;  // The FunctionDef; empty for the graph itself.
};

// The graph, then its functions.
absl::StatusOr<std::vector<GraphBody>> IndexGraph(std::string_view graph_def,
                                                  const Limits& limits);

// "node" for "node:0", "node:output:0" and "^node".
std::string_view NodeOfInput(std::string_view input);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_GRAPH_H_
