// Follows a model's restore op, to find what it needs of its checkpoint.

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/tensor/layout.h"
#include "proto/model/linked_graph.h"
#include "proto/model/saved_graph.h"
#include "tensorwire/proto.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {
namespace {

class RestoreWalk {
 public:
  RestoreWalk(LinkedGraph& graph, const Limits& limits)
      : graph_(graph), limits_(limits) {}

  absl::StatusOr<std::map<std::string, TensorSpec>> Run(
      std::string_view restore_op) && {
    Visit(graph_.top(), graph_.top().Find(restore_op));
    std::vector<Place> assignments;
    while (!pending_.empty()) {
      const Place place = pending_.back();
      pending_.pop_back();
      if (place.node->op == "RestoreV2") TW_RETURN_IF_ERROR(AddKeys(place));
      if (place.node->op == "AssignVariableOp" ||
          (place.node->op == "Assign" &&
           place.node->Attribute("validate_shape").b()))
        assignments.push_back(place);
      VisitWhatItNeeds(place);
    }
    for (const Place& assignment : assignments) AddShape(assignment);
    return std::move(tensors_);
  }

 private:
  struct Place {
    const LinkedBody* body;
    const GraphNode* node;
  };

  void Visit(const LinkedBody& body, const GraphNode* node) {
    if (node != nullptr && seen_.insert(node).second)
      pending_.push_back({&body, node});
  }

  void VisitWhatItNeeds(const Place& place) {
    for (const std::string_view input : place.node->inputs())
      Visit(*place.body, place.body->Find(input));
    if (!place.node->op.ends_with("PartitionedCall")) return;
    const LinkedBody* const callee =
        graph_.FindFunction(place.node->Attribute("f").func().name());
    if (callee == nullptr || callee == &graph_.top() ||
        !callers_.emplace(callee, place).second)
      return;
    for (const GraphNode& inner : callee->nodes()) Visit(*callee, &inner);
  }

  // Empty unless that input is a constant.
  absl::StatusOr<std::vector<std::string>> StringsOfInput(
      const Place& place, size_t position) const {
    const std::vector<std::string_view> inputs = place.node->inputs();
    const GraphNode* const input =
        position < inputs.size() ? place.body->Find(inputs[position]) : nullptr;
    if (input == nullptr || !IsConstant(*input))
      return std::vector<std::string>();
    TW_ASSIGN_OR_RETURN(const Tensor tensor,
                        Decode(input->constant(), {.limits = limits_}));
    TW_ASSIGN_OR_RETURN(const auto strings,
                        tensor.view().As<std::string_view>());
    return std::vector<std::string>(strings.begin(), strings.end());
  }

  absl::Status AddKeys(const Place& restore) {
    TW_ASSIGN_OR_RETURN(const auto keys, StringsOfInput(restore, 1));
    TW_ASSIGN_OR_RETURN(const auto slices, StringsOfInput(restore, 2));
    const v1::AttrValue dtypes = restore.node->Attribute("dtypes");
    for (int i = 0; i < std::ssize(keys); ++i) {
      const int dtype =
          i < dtypes.list().type_size() ? dtypes.list().type(i) : 0;
      TensorSpec& spec = tensors_[keys[i]] = {WithoutReference(dtype),
                                              PartialShape::UnknownRank()};
      // The variable of a slice does not have the shape of the whole.
      if (i < std::ssize(slices) && slices[i].empty())
        whole_outputs_[{restore.node, i}] = &spec;
    }
    return absl::OkStatus();
  }

  // The node that gives `tensor`, behind any Identity nodes and function
  // arguments. `tensor` becomes its output.
  const GraphNode* Origin(const LinkedBody* body,
                          std::string_view& tensor) const {
    constexpr int kMostSteps = 64;  // A damaged graph may have a cycle.
    for (int step = 0; step < kMostSteps; ++step) {
      const GraphNode* const node = body->Find(tensor);
      if (node == nullptr) return nullptr;
      const std::optional<size_t> position = body->ArgumentPosition(node);
      if (!position && node->op != "Identity") return node;
      const Place next = position ? callers_.at(body) : Place{body, node};
      const std::vector<std::string_view> inputs = DataInputs(*next.node);
      if (position.value_or(0) >= inputs.size()) return nullptr;
      body = next.body;
      tensor = inputs[position.value_or(0)];
    }
    return nullptr;
  }

  void AddShape(const Place& assignment) {
    std::vector<std::string_view> inputs = DataInputs(*assignment.node);
    if (inputs.size() != 2) return;
    const GraphNode* const variable = Origin(assignment.body, inputs[0]);
    const GraphNode* const restore = Origin(assignment.body, inputs[1]);
    const auto spec =
        whole_outputs_.find(std::pair(restore, Port::Of(inputs[1]).index));
    if (spec == whole_outputs_.end() || variable == nullptr ||
        (variable->op != "VarHandleOp" && variable->op != "VariableV2"))
      return;
    if (const v1::AttrValue shape = variable->Attribute("shape");
        shape.has_shape())
      spec->second->shape =
          FromProto(shape.shape()).value_or(PartialShape::UnknownRank());
  }

  LinkedGraph& graph_;
  const Limits& limits_;
  std::vector<Place> pending_;
  absl::flat_hash_set<const GraphNode*> seen_;
  absl::flat_hash_map<const LinkedBody*, Place> callers_;
  std::map<std::string, TensorSpec> tensors_;
  absl::flat_hash_map<std::pair<const GraphNode*, int>, TensorSpec*>
      whole_outputs_;
};

}  // namespace

absl::StatusOr<std::map<std::string, TensorSpec>> RestoredTensors(
    const SavedGraph& graph, const Limits& limits) {
  TW_ASSIGN_OR_RETURN(LinkedGraph linked,
                      LinkedGraph::Open(graph.graph_def.bytes, limits));
  return RestoreWalk(linked, limits)
      .Run(graph.outline.saver_def().restore_op_name());
}

}  // namespace tensorwire::internal
