#include "proto/model/linked_graph.h"

#include <charconv>

#include "absl/container/flat_hash_set.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {
namespace {

constexpr std::string_view kArgumentOp = "argument";

}  // namespace

std::map<std::string_view, std::string_view> MapField(std::string_view message,
                                                      int number) {
  std::map<std::string_view, std::string_view> map;
  for (const std::string_view entry : RepeatedField(message, number))
    map[LastField(entry, 1)] = LastField(entry, 2);
  return map;
}

Port Port::Of(std::string_view tensor) {
  const size_t first = tensor.find(':');
  const size_t last = tensor.rfind(':');
  Port port;
  if (first == std::string_view::npos) return port;
  if (first != last) port.list = tensor.substr(first + 1, last - first - 1);
  std::from_chars(tensor.data() + last + 1, tensor.data() + tensor.size(),
                  port.index);
  return port;
}

std::vector<std::string_view> DataInputs(const GraphNode& node) {
  std::vector<std::string_view> inputs = node.inputs();
  std::erase_if(inputs,
                [](std::string_view input) { return input.starts_with('^'); });
  return inputs;
}

std::vector<std::string_view> FunctionsIn(std::string_view attribute) {
  std::vector<std::string_view> functions =
      RepeatedField(attribute, v1::AttrValue::kFuncFieldNumber);
  if (functions.empty()) {
    functions =
        RepeatedField(LastField(attribute, v1::AttrValue::kListFieldNumber),
                      v1::AttrValue::ListValue::kFuncFieldNumber);
  }
  for (std::string_view& function : functions)
    function = LastField(function, v1::NameAttrList::kNameFieldNumber);
  return functions;
}

bool KeepsItsElements(std::string_view op) {
  return op == "Identity" || op == "Reshape" || op == "Squeeze" ||
         op == "ExpandDims" || op == "EnsureShape" || op == "StopGradient" ||
         op == "PlaceholderWithDefault";
}

LinkedBody::LinkedBody(const GraphBody& body) : body_(body) {
  for (const std::string_view name : body.arguments)
    arguments_.push_back({name, kArgumentOp, {}});
  for (const GraphNode& node : arguments_) by_name_.emplace(node.name, &node);
  for (const GraphNode& node : body.nodes) by_name_.emplace(node.name, &node);
}

const GraphNode* LinkedBody::Find(std::string_view tensor) const {
  const auto found = by_name_.find(NodeOfInput(tensor));
  return found == by_name_.end() ? nullptr : found->second;
}

std::optional<size_t> LinkedBody::ArgumentPosition(
    const GraphNode* node) const {
  if (node == nullptr || !node->bytes.empty() || node->op != kArgumentOp)
    return std::nullopt;
  return node - arguments_.data();
}

std::vector<std::string_view> LinkedBody::Results() const {
  auto tensors = MapField(body_.bytes, v1::FunctionDef::kRetFieldNumber);
  std::vector<std::string_view> results = RepeatedField(
      LastField(body_.bytes, v1::FunctionDef::kSignatureFieldNumber),
      v1::OpDef::kOutputArgFieldNumber);
  for (std::string_view& result : results)
    result = tensors[LastField(result, v1::OpDef::ArgDef::kNameFieldNumber)];
  return results;
}

std::vector<const GraphNode*> LinkedBody::SideEffects() const {
  std::vector<const GraphNode*> effects;
  for (const auto& [label, name] :
       MapField(body_.bytes, v1::FunctionDef::kControlRetFieldNumber)) {
    if (const GraphNode* node = Find(name)) effects.push_back(node);
  }
  return effects;
}

std::vector<const GraphNode*> LinkedBody::Sinks() const {
  absl::flat_hash_set<std::string_view> used;
  for (const GraphNode& node : nodes()) {
    for (const std::string_view input : node.inputs())
      used.insert(NodeOfInput(input));
  }
  std::vector<const GraphNode*> sinks;
  for (const GraphNode& node : nodes()) {
    if (!used.contains(node.name)) sinks.push_back(&node);
  }
  return sinks;
}

LinkedGraph::LinkedGraph(std::vector<GraphBody> bodies)
    : bodies_(std::move(bodies)), linked_(bodies_.size()) {
  for (size_t i = 1; i < bodies_.size(); ++i)
    functions_.emplace(bodies_[i].function_name, i);
}

absl::StatusOr<LinkedGraph> LinkedGraph::Open(std::string_view graph_def,
                                              const Limits& limits) {
  TW_ASSIGN_OR_RETURN(auto bodies, IndexGraph(graph_def, limits));
  return LinkedGraph(std::move(bodies));
}

const LinkedBody* LinkedGraph::FindFunction(std::string_view name) {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : &Linked(found->second);
}

const LinkedBody& LinkedGraph::Linked(size_t index) {
  if (linked_[index] == nullptr)
    linked_[index] = std::make_unique<LinkedBody>(bodies_[index]);
  return *linked_[index];
}

}  // namespace tensorwire::internal
