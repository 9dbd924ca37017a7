#include "io/formats/checkpoint/variables.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "io/document/entries.h"
#include "io/formats/checkpoint/object_graph.h"
#include "tensorwire/message.h"
#include "tensorwire/v1/saved_model.pb.h"
#include "tensorwire/v1/training.pb.h"

namespace tensorwire::internal {
namespace {

using Trackable = v1::TrackableObjectGraph::TrackableObject;

bool IsAllDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

// "Adam" for "Adam_1".
std::string_view WithoutCounter(std::string_view name) {
  const size_t last = name.rfind('_');
  return last != std::string_view::npos && IsAllDigits(name.substr(last + 1))
             ? name.substr(0, last)
             : name;
}

// TensorFlow 1 names optimizer state after the optimizer's class.
bool IsNamedAsOptimizerState(const std::string& key) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"Adadelta", "Adagrad", "AdagradDA", "Adam", "AdamW", "Adamax", "Ftrl",
       "Momentum", "Nadam", "ProximalAdagrad", "RMSProp", "RMSprop", "SGD",
       "adam_m", "adam_v", "beta1_power", "beta2_power"});
  const std::vector<std::string> parts = absl::StrSplit(key, '/');
  return std::ranges::any_of(parts, [&](const std::string& part) {
    return std::ranges::count(kWords, WithoutCounter(part)) > 0;
  });
}

// The graph has no classes, so this goes by what each generation of Keras gives
// its optimizers. The root's children are named by the user.
bool IsOptimizer(const Trackable& node, bool is_root) {
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(node.children(), [&](const auto& child) {
      return child.local_name() == name;
    });
  };
  if (has("_trainable_variables_indices")) return true;
  if (has("_iterations") && has("_variables")) return true;
  return !is_root &&
         (!node.slot_variables().empty() || (has("iter") && has("decay")));
}

// The slots, and what only optimizers and their lists refer to. A key proves
// nothing: Keras 3 may key a weight under the optimizer that trains it.
std::set<int> OptimizerStateIn(const v1::TrackableObjectGraph& graph) {
  const auto is_list = [&](int id) {
    return id >= 0 && id < graph.nodes_size() &&
           std::ranges::all_of(
               graph.nodes(id).children(),
               [](const auto& item) { return IsAllDigits(item.local_name()); });
  };
  std::set<int> holders;
  for (int id = 0; id < graph.nodes_size(); ++id) {
    if (!IsOptimizer(graph.nodes(id), id == 0)) continue;
    holders.insert(id);
    for (const auto& child : graph.nodes(id).children()) {
      if (child.local_name() != "_trainable_variables" &&
          !holders.contains(child.node_id()) && is_list(child.node_id()))
        holders.insert(child.node_id());
    }
  }
  std::set<int> state;
  for (const int id : holders) {
    for (const auto& child : graph.nodes(id).children())
      state.insert(child.node_id());
  }
  for (int id = 0; id < graph.nodes_size(); ++id) {
    if (holders.contains(id)) continue;
    for (const auto& child : graph.nodes(id).children())
      state.erase(child.node_id());
  }
  for (const Trackable& node : graph.nodes()) {
    for (const auto& slot : node.slot_variables())
      state.insert(slot.slot_variable_node_id());
  }
  return state;
}

absl::Status ApplyObjectGraph(const Entry& stored, const Limits& limits,
                              std::vector<Entry>& entries) {
  TW_ASSIGN_OR_RETURN(const Tensor tensor, LoadDense(stored, "a checkpoint"));
  TW_ASSIGN_OR_RETURN(const std::string_view bytes,
                      tensor.view().At<std::string_view>({}));
  v1::TrackableObjectGraph graph;
  TW_RETURN_IF_ERROR(
      ParseMessage(bytes, MessageFormat::kBinary, &graph, {.limits = limits}));
  std::map<std::string_view, Entry*> by_key;
  for (Entry& entry : entries) by_key[KeyInBundle(entry)] = &entry;
  const std::set<int> state = OptimizerStateIn(graph);
  for (int id = 0; id < graph.nodes_size(); ++id) {
    for (const auto& attribute : graph.nodes(id).attributes()) {
      const auto found = by_key.find(attribute.checkpoint_key());
      if (found == by_key.end()) continue;
      Entry& entry = *found->second;
      if (state.contains(id)) entry.role = Entry::Role::kOptimizerState;
      // That is what TensorFlow calls one that was given no name.
      if (WithoutCounter(attribute.full_name()) != "Variable")
        entry.variable = attribute.full_name();
    }
  }
  return absl::OkStatus();
}

// A Keras 3 export has each weight once more, under "_all_variables". Returns
// the original of each such copy.
std::map<Entry*, Entry*> FindCopies(const IndexTable& index,
                                    std::vector<Entry>& entries) {
  const auto may_be_copy = [](const Entry& entry) {
    return entry.name.find("_all_variables/") != std::string::npos;
  };
  std::map<Entry*, Entry*> originals;
  if (std::ranges::none_of(entries, may_be_copy)) return originals;
  const auto identity = [&](const Entry& entry) {
    v1::BundleEntryProto row;
    if (!row.ParseFromString(index.at(KeyInBundle(entry)))) return entry.name;
    return Cat(row.crc32c(), " ", static_cast<int>(row.dtype()), " ",
               row.shape().SerializeAsString(), " ", entry.variable);
  };
  std::map<std::string, std::deque<Entry*>> unpaired;
  for (Entry& entry : entries) {
    if (!may_be_copy(entry)) unpaired[identity(entry)].push_back(&entry);
  }
  for (Entry& entry : entries) {
    if (!may_be_copy(entry)) continue;
    std::deque<Entry*>& alike = unpaired[identity(entry)];
    if (alike.empty()) continue;
    originals[&entry] = alike.front();
    alike.pop_front();
  }
  return originals;
}

// Afterwards no two entries have one `variable`, but for copies.
void TellNamesApart(const std::map<Entry*, Entry*>& originals,
                    std::vector<Entry>& entries) {
  std::map<std::string, int> uses;
  for (Entry& entry : entries) {
    if (!originals.contains(&entry))
      ++uses[entry.variable.empty() ? entry.name : entry.variable];
  }
  for (Entry& entry : entries) {
    if (entry.variable.empty() || originals.contains(&entry) ||
        uses[entry.variable] == 1)
      continue;
    entry.variable += kClashMark + entry.name;
    while (!uses.emplace(entry.variable, 1).second) entry.variable += '_';
  }
  for (const auto& [copy, original] : originals)
    copy->variable = original->variable;
}

}  // namespace

absl::Status NameVariables(const IndexTable& index, const ReadOptions& options,
                           Values& values) {
  const bool renames = options.names == Names::kVariables;
  std::vector<Entry>& entries = values.entries;
  const auto graph =
      std::ranges::find(values.extras, kObjectGraphKey, &Entry::name);
  if (graph == values.extras.end()) {
    for (Entry& entry : entries) {
      if (IsNamedAsOptimizerState(entry.name))
        entry.role = Entry::Role::kOptimizerState;
    }
  } else if (const absl::Status status =
                 ApplyObjectGraph(*graph, options.limits, entries);
             !status.ok()) {
    return renames || options.skip_optimizer
               ? Annotate(status, "the object graph")
               : absl::OkStatus();
  }
  const std::map<Entry*, Entry*> originals = FindCopies(index, entries);
  TellNamesApart(originals, entries);
  for (const auto& [copy, original] : originals) {
    copy->role = Entry::Role::kCopy;
    if (renames) original->copies.push_back(KeyInBundle(*copy));
  }
  std::erase_if(entries, [&](const Entry& entry) {
    return (renames && entry.role == Entry::Role::kCopy) ||
           (options.skip_optimizer &&
            entry.role == Entry::Role::kOptimizerState);
  });
  if (!renames) return absl::OkStatus();
  for (Entry& entry : entries) {
    if (entry.variable.empty()) continue;
    entry.full_name = std::string(KeyInBundle(entry));
    entry.name = entry.variable;
  }
  std::ranges::sort(entries, {}, &Entry::name);
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
