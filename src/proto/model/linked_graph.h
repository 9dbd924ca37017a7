#ifndef TENSORWIRE_PROTO_MODEL_LINKED_GRAPH_H_
#define TENSORWIRE_PROTO_MODEL_LINKED_GRAPH_H_

// A serialized graph whose nodes and functions can be found by name. Everything
// here borrows its bytes.

#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proto/model/graph.h"

namespace tensorwire::internal {

// A map field whose keys are strings, with its values as they are serialized.
std::map<std::string_view, std::string_view> MapField(std::string_view message,
                                                      int number);

// Which output "node", "node:2" or "node:list:2" means.
struct Port {
  static Port Of(std::string_view tensor);
  friend bool operator==(const Port&, const Port&) = default;

  std::string_view list = {};  // Only in a function.
  int index = 0;
};

// The inputs that carry a value, which excludes those such as "^node".
std::vector<std::string_view> DataInputs(const GraphNode& node);

// The names of the functions in a serialized AttrValue.
std::vector<std::string_view> FunctionsIn(std::string_view attribute);

inline bool IsConstant(const GraphNode& node) {
  return node.op == "Const" || node.op == "HostConst";
}

// Whether the op's result has just the elements of its first input.
bool KeepsItsElements(std::string_view op);

class LinkedBody {
 public:
  explicit LinkedBody(const GraphBody& body);
  LinkedBody(const LinkedBody&) = delete;
  LinkedBody& operator=(const LinkedBody&) = delete;

  // The node or argument that gives `tensor`. Null if there is none.
  const GraphNode* Find(std::string_view tensor) const;
  // Empty unless `node` is one of arguments().
  std::optional<size_t> ArgumentPosition(const GraphNode* node) const;

  // Empty for the graph itself.
  std::string_view function_name() const { return body_.function_name; }
  const std::vector<GraphNode>& nodes() const { return body_.nodes; }
  // They stand in as nodes without inputs.
  const std::vector<GraphNode>& arguments() const { return arguments_; }
  // The tensors that a function returns, in order.
  std::vector<std::string_view> Results() const;
  // The nodes that every call runs, whether or not a result needs them.
  std::vector<const GraphNode*> SideEffects() const;
  // The nodes that are no input of another.
  std::vector<const GraphNode*> Sinks() const;

 private:
  const GraphBody& body_;
  std::vector<GraphNode> arguments_;
  absl::flat_hash_map<std::string_view, const GraphNode*> by_name_;
};

// Links a function when it is first asked for, so it is not thread-safe.
class LinkedGraph {
 public:
  static absl::StatusOr<LinkedGraph> Open(std::string_view graph_def,
                                          const Limits& limits);

  const LinkedBody& top() { return Linked(0); }
  // Null if the library has no such function.
  const LinkedBody* FindFunction(std::string_view name);
  // The graph, then its functions.
  const std::vector<GraphBody>& bodies() const { return bodies_; }

 private:
  explicit LinkedGraph(std::vector<GraphBody> bodies);
  const LinkedBody& Linked(size_t index);

  std::vector<GraphBody> bodies_;
  std::vector<std::unique_ptr<LinkedBody>> linked_;
  absl::flat_hash_map<std::string_view, size_t> functions_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_LINKED_GRAPH_H_
