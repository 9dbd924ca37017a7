// GraphDef and MetaGraphDef, whose constants are entries.

#include <algorithm>
#include <ranges>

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

// A constant of a function is "FUNCTION/NODE", or "NODE" if no other is.
std::vector<Entry> ConstantEntries(const SharedBytes& file,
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
  std::vector<Entry> entries;
  for (const GraphBody& body : bodies) {
    for (const GraphNode& node : body.nodes | std::views::filter(is_constant)) {
      Entry& entry =
          entries.emplace_back(Entry{std::string(node.name), nullptr});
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
    }
  }
  return entries;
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
                 .values = {.entries = ConstantEntries(file, bodies, options),
                            .named = true},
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
