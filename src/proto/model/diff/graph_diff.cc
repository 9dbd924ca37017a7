#include "proto/model/diff/graph_diff.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "core/base/errors.h"
#include "proto/message/reflection.h"
#include "proto/model/diff/matcher.h"
#include "proto/model/diff/restore_matcher.h"

namespace tensorwire::internal {
namespace {

void AppendTensorNames(const v1::TensorInfo& info,
                       std::vector<std::string_view>& names) {
  if (info.has_coo_sparse()) {
    names.insert(names.end(), {info.coo_sparse().indices_tensor_name(),
                               info.coo_sparse().values_tensor_name(),
                               info.coo_sparse().dense_shape_tensor_name()});
  } else if (info.has_composite_tensor()) {
    for (const v1::TensorInfo& part : info.composite_tensor().components())
      AppendTensorNames(part, names);
  } else {
    names.emplace_back(info.name());
  }
}

// The nodes that a loader runs once the variables are restored.
BodyMatcher::Nodes Initializers(const v1::MetaGraphDef& graph,
                                const LinkedBody& top) {
  std::vector<std::string_view> names;
  for (const char* key : {"saved_model_main_op", "legacy_init_op"}) {
    const auto listed = graph.collection_def().find(key);
    if (listed == graph.collection_def().end()) continue;
    for (const std::string& name : listed->second.node_list().value())
      names.emplace_back(name);
  }
  if (const auto pseudo = graph.signature_def().find("__saved_model_init_op");
      pseudo != graph.signature_def().end()) {
    for (const auto& [key, info] : pseudo->second.outputs())
      AppendTensorNames(info, names);
  }
  BodyMatcher::Nodes nodes;
  for (const std::string_view name : names) {
    if (const GraphNode* node = top.Find(name)) nodes.push_back(node);
  }
  return nodes;
}

// A session can run any node of a TensorFlow 1 model, such as its training op.
// The ops that save a checkpoint hold a random name.
BodyMatcher::Nodes OtherTargets(const v1::MetaGraphDef& graph,
                                const LinkedBody& top) {
  BodyMatcher::Nodes sinks = top.Sinks();
  const GraphNode* const save = top.Find(graph.saver_def().save_tensor_name());
  std::erase_if(sinks, [&](const GraphNode* node) {
    const std::string_view scope = node->name.substr(0, node->name.find('/'));
    return node == save || IsConstant(*node) ||
           (scope != node->name &&
            (scope == "save" || scope.starts_with("save_")));
  });
  return sinks;
}

std::vector<std::string> TracesOf(const v1::SavedObject& object) {
  if (object.has_bare_concrete_function())
    return {object.bare_concrete_function().concrete_function_name()};
  return {object.function().concrete_functions().begin(),
          object.function().concrete_functions().end()};
}

// Matches the functions that Python can call on the loaded object. An object is
// known by the attributes that lead to it.
class ObjectMatcher {
 public:
  ObjectMatcher(const v1::SavedObjectGraph& before,
                const v1::SavedObjectGraph& after, GraphMatcher& graphs,
                BodyMatcher& top)
      : before_(before), after_(after), graphs_(graphs), top_(top) {}

  void Match() {
    std::vector<Objects> functions;
    for (Visit({0, 0, ""}); !pending_.empty(); pending_.pop_front()) {
      const Objects& objects = pending_.front();
      if (TracesOf(Old(objects.before)).empty() &&
          TracesOf(New(objects.after)).empty()) {
        VisitChildren(objects);
      } else {
        functions.push_back(objects);
      }
    }
    for (const Objects& objects : functions) MatchTraces(objects);
  }

 private:
  struct Objects {
    int before;
    int after;
    std::string path;
  };
  static constexpr int kAbsent = -1;

  static const v1::SavedObject& At(const v1::SavedObjectGraph& graph, int id) {
    return id >= 0 && id < graph.nodes_size()
               ? graph.nodes(id)
               : v1::SavedObject::default_instance();
  }
  const v1::SavedObject& Old(int id) const { return At(before_, id); }
  const v1::SavedObject& New(int id) const { return At(after_, id); }

  void Visit(Objects objects) {
    if (partners_[objects.before].insert(objects.after).second)
      pending_.push_back(std::move(objects));
  }

  void VisitChildren(const Objects& parent) {
    constexpr size_t kLongestPath = 200;
    std::map<std::string, std::pair<int, int>> children;
    for (const auto& child : Old(parent.before).children())
      children[child.local_name()] = {child.node_id(), kAbsent};
    for (const auto& child : New(parent.after).children()) {
      children.try_emplace(child.local_name(), kAbsent, kAbsent)
          .first->second.second = child.node_id();
    }
    for (const auto& [name, ids] : children) {
      if (parent.path.empty() && name == "signatures") continue;
      Visit({ids.first, ids.second,
             Cat(parent.path, parent.path.empty() ? "" : ".", name)
                 .substr(0, kLongestPath)});
    }
  }

  void MatchTraces(const Objects& objects) {
    const std::string where = "function " + Quote(objects.path);
    const std::vector<std::string> before = TracesOf(Old(objects.before));
    const std::vector<std::string> after = TracesOf(New(objects.after));
    if (before.empty() || after.empty()) {
      graphs_.Report({where, before.empty() ? "added" : "removed"});
    } else if (before.size() != after.size()) {
      graphs_.Report({where, Cat("has ", Counted(std::ssize(after), "trace"),
                                 ", and had ", before.size())});
    }
    for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
      if (!graphs_.PairFunctions(before[i], after[i]))
        graphs_.Report({where, "is missing from the function library"});
      const auto first = before_.concrete_functions().find(before[i]);
      const auto second = after_.concrete_functions().find(after[i]);
      if (first != before_.concrete_functions().end() &&
          second != after_.concrete_functions().end())
        MatchCaptures(first->second, second->second, where);
    }
  }

  void MatchCaptures(const v1::SavedConcreteFunction& before,
                     const v1::SavedConcreteFunction& after,
                     const std::string& where) {
    for (int i = 0;
         i < std::min(before.bound_inputs_size(), after.bound_inputs_size());
         ++i) {
      const int first = before.bound_inputs(i);
      const int second = after.bound_inputs(i);
      const std::string role = Cat("captured value ", i);
      if (Old(first).has_constant() || New(second).has_constant()) {
        top_.MatchTensors(Old(first).constant().operation(),
                          New(second).constant().operation(), where, role);
      } else if (const auto known = partners_.find(first);
                 known != partners_.end() && !known->second.contains(second)) {
        graphs_.Report({where, role + " is another object"});
      }
    }
  }

  const v1::SavedObjectGraph& before_;
  const v1::SavedObjectGraph& after_;
  GraphMatcher& graphs_;
  BodyMatcher& top_;
  std::deque<Objects> pending_;
  std::map<int, std::set<int>> partners_;
};

// What only one model has is a change of its signatures, and is reported there.
void MatchSignatures(const v1::MetaGraphDef& before,
                     const v1::MetaGraphDef& after, bool inputs,
                     BodyMatcher& top) {
  for (const std::string& name : SortedKeys(before.signature_def())) {
    if (!after.signature_def().contains(name)) continue;
    const auto infos = [&](const v1::MetaGraphDef& graph) -> const auto& {
      const v1::SignatureDef& signature = graph.signature_def().at(name);
      return inputs ? signature.inputs() : signature.outputs();
    };
    for (const std::string& key : SortedKeys(infos(before))) {
      if (!infos(after).contains(key)) continue;
      std::vector<std::string_view> first;
      std::vector<std::string_view> second;
      AppendTensorNames(infos(before).at(key), first);
      AppendTensorNames(infos(after).at(key), second);
      for (size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
        top.MatchTensors(first[i], second[i], "signature " + Quote(name),
                         Cat(inputs ? "input " : "output ", Quote(key)));
      }
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<GraphChange>> CompareGraphDefs(
    std::string_view before, std::string_view after,
    const GraphDiffOptions& options) {
  TW_ASSIGN_OR_RETURN(LinkedGraph first,
                      LinkedGraph::Open(before, options.limits));
  TW_ASSIGN_OR_RETURN(LinkedGraph second,
                      LinkedGraph::Open(after, options.limits));
  GraphMatcher graphs(first, second, options);
  BodyMatcher(graphs, first.top(), second.top()).MatchByName();
  graphs.PairUncalledFunctions();
  return std::move(graphs).Finish();
}

absl::StatusOr<SavedGraphDiff> CompareSavedGraphs(
    const SavedGraph& before, const SavedGraph& after,
    const GraphDiffOptions& options) {
  TW_ASSIGN_OR_RETURN(
      LinkedGraph first,
      LinkedGraph::Open(before.graph_def.bytes, options.limits));
  TW_ASSIGN_OR_RETURN(LinkedGraph second,
                      LinkedGraph::Open(after.graph_def.bytes, options.limits));
  const v1::MetaGraphDef& a = before.outline;
  const v1::MetaGraphDef& b = after.outline;
  GraphMatcher graphs(first, second, options);
  BodyMatcher top(graphs, first.top(), second.top());

  // What is fed comes first: its keys and file names identify it for certain.
  MatchSignatures(a, b, /*inputs=*/true, top);
  const auto new_assets = AssetTensors(after);
  for (const auto& [file, tensor] : AssetTensors(before)) {
    if (const auto kept = new_assets.find(file); kept != new_assets.end())
      top.MatchTensors(tensor, kept->second, "asset " + Quote(file),
                       "its node");
  }
  MatchSignatures(a, b, /*inputs=*/false, top);
  top.Finish();
  top.MatchSets(Initializers(a, first.top()), Initializers(b, second.top()),
                "loading", "runs");
  top.Finish();
  ObjectMatcher(a.object_graph_def(), b.object_graph_def(), graphs, top)
      .Match();
  top.Finish();
  graphs.CompareFunctions();
  auto old_keys =
      MatchRestoreOps(first, a.saver_def().restore_op_name(), second,
                      b.saver_def().restore_op_name(), options.limits, top);
  top.Finish();
  if (!a.has_object_graph_def() && !b.has_object_graph_def()) {
    top.MatchSets(OtherTargets(a, first.top()), OtherTargets(b, second.top()));
    top.Finish();
  }
  return SavedGraphDiff{std::move(graphs).Finish(), std::move(old_keys)};
}

}  // namespace tensorwire::internal
