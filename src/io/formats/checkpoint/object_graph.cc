#include "io/formats/checkpoint/object_graph.h"

#include <algorithm>
#include <utility>

#include "core/base/errors.h"
#include "core/tensor/tensor_builder.h"
#include "tensorwire/message.h"
#include "tensorwire/v1/saved_model.pb.h"

namespace tensorwire::internal {
namespace {

template <typename Field, typename Predicate>
bool EraseFromField(Field& field, Predicate predicate) {
  const auto rest = std::remove_if(field.begin(), field.end(), predicate);
  if (rest == field.end()) return false;
  field.erase(rest, field.end());
  return true;
}

// Nodes keep their numbers. One that has lost all its values is cut off, so
// that TensorFlow does not count its variable as restored.
bool DropAbsentValues(const std::set<std::string>& keys,
                      v1::TrackableObjectGraph& graph) {
  // A table is saved under several keys that start with its own.
  const auto is_absent = [&](const auto& attribute) {
    const auto key = keys.lower_bound(attribute.checkpoint_key());
    return key == keys.end() || !key->starts_with(attribute.checkpoint_key());
  };
  bool changed = false;
  std::set<int> emptied;
  for (int id = 0; id < graph.nodes_size(); ++id) {
    auto& node = *graph.mutable_nodes(id);
    if (!EraseFromField(*node.mutable_attributes(), is_absent)) continue;
    changed = true;
    if (node.attributes().empty() && node.children().empty())
      emptied.insert(id);
  }
  std::set<int> owners_of_slots;  // A slot is found by way of its variable.
  for (auto& node : *graph.mutable_nodes()) {
    EraseFromField(*node.mutable_slot_variables(), [&](const auto& slot) {
      return emptied.contains(slot.slot_variable_node_id());
    });
    for (const auto& slot : node.slot_variables())
      owners_of_slots.insert(slot.original_variable_node_id());
  }
  for (auto& node : *graph.mutable_nodes()) {
    EraseFromField(*node.mutable_children(), [&](const auto& child) {
      return emptied.contains(child.node_id()) &&
             !owners_of_slots.contains(child.node_id());
    });
  }
  return changed;
}

}  // namespace

absl::StatusOr<Tensor> FitObjectGraph(const Tensor& graph,
                                      const std::set<std::string>& keys) {
  if (graph.dtype() != DType::kString || graph.shape().rank() != 0)
    return Invalid("an object graph is one string, not ", graph.spec());
  TW_ASSIGN_OR_RETURN(const std::string_view bytes,
                      graph.view().At<std::string_view>({}));
  v1::TrackableObjectGraph objects;
  TW_RETURN_IF_ERROR(ParseMessage(bytes, MessageFormat::kBinary, &objects));
  if (!DropAbsentValues(keys, objects)) return graph;
  TensorBuilder fitted(DType::kString);
  fitted.AppendCopy(objects.SerializeAsString());
  return std::move(fitted).Finish({});
}

}  // namespace tensorwire::internal
