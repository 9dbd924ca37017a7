// GraphDef and MetaGraphDef, whose constants are entries.

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "core/codec/decode.h"
#include "core/tensor/layout.h"
#include "core/wire/wire_format.h"
#include "io/document/entries.h"
#include "io/document/format.h"
#include "io/document/message_type.h"
#include "io/formats/messages/tensor.h"
#include "proto/model/graph.h"
#include "tensorwire/proto.h"

namespace tensorwire::internal {
namespace {

// Nodes that each have a name and an op.
bool IsGraph(std::string_view message) {
  int64_t nodes = 0;
  WireReader graph(message, /*max_depth=*/1);
  for (WireField member; graph.Next(member);) {
    if (member.tag != BytesTag(v1::GraphDef::kNodeFieldNumber)) continue;
    const std::string_view op =
        LastField(member.bytes, v1::NodeDef::kOpFieldNumber);
    const auto is_plain = [](char c) {
      return absl::ascii_isalnum(c) || c == '_' || c == '>';
    };
    if (op.empty() || !std::ranges::all_of(op, is_plain) ||
        LastField(member.bytes, v1::NodeDef::kNameFieldNumber).empty())
      return false;
    ++nodes;
  }
  return nodes > 0 && graph.status().ok();
}

Report PlaceholderRow(const GraphNode& node, int producer) {
  // Before this version, a shape without dims was unknown.
  constexpr int kFirstWithScalars = 22;
  const v1::AttrValue given = node.Attribute("shape");
  PartialShape shape =
      FromProto(given.shape()).value_or(PartialShape::UnknownRank());
  if (!given.has_shape() || (shape.rank() == 0 && producer < kFirstWithScalars))
    shape = PartialShape::UnknownRank();
  return {
      {"name", node.name},
      {"type", ToString(TensorSpec{
                   WithoutReference(node.Attribute("dtype").type()), shape})},
      {"optional",
       node.op == "PlaceholderWithDefault" ? Report(true) : Report()}};
}

// Of the nodes that feed no other, these have no result that a caller wants.
bool IsHousekeeping(const GraphNode& node) {
  for (const std::string_view op :
       {"Const", "NoOp", "Placeholder", "Assign", "Assert", "Var", "Save",
        "Restore", "Apply", "ResourceApply", "ReadVariableOp",
        "IsVariableInitialized", "Switch"}) {
    if (node.op.starts_with(op)) return true;
  }
  return node.name.starts_with("save/") || node.name.starts_with("save_") ||
         node.name.starts_with("gradients/") || node.name.ends_with("/read") ||
         node.op.ends_with("Summary");
}

template <typename Proto>
std::string_view GraphDefIn(std::string_view message) {
  return std::is_same_v<Proto, v1::MetaGraphDef>
             ? LastField(message, v1::MetaGraphDef::kGraphDefFieldNumber)
             : message;
}

template <typename Proto>
absl::StatusOr<Report> OutlineGraph(const Message& graph,
                                    const Limits& limits) {
  const std::string_view graph_def = GraphDefIn<Proto>(graph.bytes.bytes);
  TW_ASSIGN_OR_RETURN(const auto bodies, IndexGraph(graph_def, limits));
  v1::VersionDef versions;
  ParseMessage(LastField(graph_def, v1::GraphDef::kVersionsFieldNumber),
               MessageFormat::kBinary, &versions)
      .IgnoreError();
  const std::vector<GraphNode>& nodes = bodies[0].nodes;
  absl::flat_hash_set<std::string_view> used;
  for (const GraphNode& node : nodes) {
    for (const std::string_view input : node.inputs())
      used.insert(NodeOfInput(input));
  }
  Report inputs = Report::array();
  Report outputs = Report::array();
  for (const GraphNode& node : nodes) {
    if (node.op.starts_with("Placeholder") && !node.name.starts_with("save/"))
      inputs.push_back(PlaceholderRow(node, versions.producer()));
    if (used.contains(node.name) || IsHousekeeping(node)) continue;
    const v1::AttrValue shapes = node.Attribute("_output_shapes");
    const auto shape = shapes.list().shape().empty()
                           ? absl::NotFoundError("")
                           : FromProto(shapes.list().shape(0));
    outputs.push_back(
        {{"name", node.name},
         {"op", node.op},
         {"shape", shape.ok() ? Report(ToString(*shape)) : Report()}});
  }
  return Report{{"holds", Cat("a ", graph.type, " of ",
                              Counted(std::ssize(nodes), "node"), " and ",
                              Counted(std::ssize(bodies) - 1, "function"))},
                {"tables",
                 {{"placeholders", std::move(inputs)},
                  {"likely outputs", std::move(outputs)}}}};
}

// As in "save/Const" or "model/save_1/SaveV2/tensor_names".
bool IsInSaverScope(std::string_view name) {
  const std::string path = Cat("/", name);
  for (size_t at = 0; (at = path.find("/save", at)) != std::string::npos;) {
    const size_t end = path.find_first_not_of("_0123456789", at += 5);
    if (end != std::string::npos && path[end] == '/') return true;
  }
  return false;
}

// The nodes whose results serve only to save, restore, assert or summarize.
absl::flat_hash_set<std::string_view> BookkeepingNodes(const GraphBody& body) {
  absl::flat_hash_map<std::string_view, std::pair<const GraphNode*, int>> uses;
  const auto scope_of = [](const GraphNode& node) {
    return node.name.substr(0, node.name.rfind('/') + 1);
  };
  absl::flat_hash_set<std::string_view> savers;
  for (const GraphNode& node : body.nodes) {
    if (node.op.starts_with("Restore") && !scope_of(node).empty())
      savers.insert(scope_of(node));
  }
  std::vector<const GraphNode*> pending;
  for (const GraphNode& node : body.nodes) {
    uses[node.name].first = &node;
    for (const std::string_view input : node.inputs())
      ++uses[NodeOfInput(input)].second;
    if (node.op.starts_with("Save") || node.op.starts_with("Restore") ||
        node.op == "MergeV2Checkpoints" || node.op == "Assert" ||
        (node.op == "Identity" && savers.contains(scope_of(node))) ||
        node.op.find("Summary") != std::string_view::npos)
      pending.push_back(&node);
  }
  absl::flat_hash_set<std::string_view> found;
  while (!pending.empty()) {
    const GraphNode* const node = pending.back();
    pending.pop_back();
    if (!found.insert(node->name).second) continue;
    for (const std::string_view input : node->inputs()) {
      auto& [source, other_uses] = uses[NodeOfInput(input)];
      if (--other_uses == 0 && source != nullptr) pending.push_back(source);
    }
  }
  return found;
}

// A constant of a function is "FUNCTION/NODE", or "NODE" if no other is. The
// strings of a Saver and the like are extras.
Values ConstantEntries(const SharedBytes& file,
                       const std::vector<GraphBody>& bodies,
                       const ReadOptions& options) {
  const auto is_constant = [](const GraphNode& node) {
    return node.op == "Const" || node.op == "HostConst";
  };
  absl::flat_hash_map<std::string_view, int> uses;
  for (const GraphBody& body : bodies) {
    for (const GraphNode& node : body.nodes)
      uses[node.name] += is_constant(node) ? 1 : 0;
  }
  const auto budget = std::make_shared<FillBudget>(options.limits);
  Values values = {.named = true};
  for (const GraphBody& body : bodies) {
    std::optional<absl::flat_hash_set<std::string_view>> bookkeeping;
    for (const GraphNode& node : body.nodes | std::views::filter(is_constant)) {
      Entry entry = {std::string(node.name), nullptr};
      if (!body.function_name.empty()) {
        (uses[node.name] > 1 ? entry.name : entry.full_name) =
            Cat(body.function_name, "/", node.name);
      }
      const SharedBytes proto = {node.constant(), file.owner};
      if (auto spec = PeekSpec(proto.bytes, InPlace(options)); spec.ok())
        entry.spec = *std::move(spec);
      entry.load = [proto, budget, decode = InPlace(options),
                    label = EntryLabel(entry.name),
                    taken = false]() mutable -> absl::StatusOr<Value> {
        TW_ASSIGN_OR_RETURN(const Tensor tensor,
                            Annotate(Decode(proto, decode), label));
        TW_RETURN_IF_ERROR(Annotate(
            budget->TakeOnce({&tensor, 1}, proto.bytes.size(), taken), label));
        return tensor;
      };
      const bool is_string = entry.spec && entry.spec->dtype == DType::kString;
      if (is_string && !bookkeeping) bookkeeping = BookkeepingNodes(body);
      const bool is_extra = is_string && (IsInSaverScope(node.name) ||
                                          bookkeeping->contains(node.name));
      (is_extra ? values.extras : values.entries).push_back(std::move(entry));
    }
  }
  return values;
}

template <typename Proto>
absl::StatusOr<Document> ReadGraph(const SharedBytes& bytes,
                                   MessageFormat format,
                                   const ReadOptions& options) {
  const std::string type(Proto::descriptor()->name());
  TW_ASSIGN_OR_RETURN(const SharedBytes file,
                      AsBinary<Proto>(bytes, format, options.limits));
  TW_RETURN_IF_ERROR(Annotate(CheckWhole(file.bytes, options.limits.max_depth),
                              Cat("not a whole ", type)));
  const std::string_view graph_def = GraphDefIn<Proto>(file.bytes);
  TW_ASSIGN_OR_RETURN(const auto bodies, IndexGraph(graph_def, options.limits));
  if (bodies.size() == 1 && !IsGraph(graph_def) && !file.bytes.empty())
    return Invalid("it has no nodes with names and ops, as a ", type, " has");
  return Message{.type = type,
                 .values = ConstantEntries(file, bodies, options),
                 .bytes = file};
}

}  // namespace

extern const MessageType kGraphDefType = {
    .name = "GraphDef",
    .read = ReadGraph<v1::GraphDef>,
    .outline = OutlineGraph<v1::GraphDef>,
    .recognizes = IsGraph,
    .first_fields = {"node", "library", "versions"}};

extern const MessageType kMetaGraphDefType = {
    .name = "MetaGraphDef",
    .read = ReadGraph<v1::MetaGraphDef>,
    .outline = OutlineGraph<v1::MetaGraphDef>,
    .recognizes =
        [](std::string_view bytes) {
          return IsGraph(
              LastField(bytes, v1::MetaGraphDef::kGraphDefFieldNumber));
        },
    .first_fields = {"meta_info_def", "graph_def"}};

}  // namespace tensorwire::internal
