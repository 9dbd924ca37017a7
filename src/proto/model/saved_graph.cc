#include "proto/model/saved_graph.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/base/errors.h"
#include "core/codec/tensor_scan.h"
#include "proto/message/message_text.h"
#include "proto/model/linked_graph.h"

namespace tensorwire::internal {
namespace {

bool IsCallNode(WireReader node) {
  for (WireField field; node.Next(field);) {
    if (field.tag == BytesTag(v1::NodeDef::kOpFieldNumber)) {
      return field.bytes.ends_with("PartitionedCall");
    }
  }
  return false;
}

// Appends to `out` only the fields that saved_model.proto declares, and of the
// nodes only the calls, so that the generated parser never sees, or copies, a
// weight. Messages of the other schemas are kept whole, with their unknown
// fields.
absl::Status KeepDeclaredFields(WireReader reader,
                                const google::protobuf::Descriptor& type,
                                const Limits& limits, std::string& out) {
  for (WireField field; reader.Next(field);) {
    const auto* const declared = type.FindFieldByNumber(field.number());
    if (declared == nullptr) continue;
    const google::protobuf::Descriptor* const inner = declared->message_type();
    if (field.type() == WireType::kBytes && inner != nullptr &&
        inner->file() == type.file()) {
      if (inner == v1::NodeDef::descriptor() &&
          !IsCallNode(reader.Nested(field))) {
        continue;
      }
      std::string kept;
      TW_RETURN_IF_ERROR(
          KeepDeclaredFields(reader.Nested(field), *inner, limits, kept));
      AppendBytesField(field.number(), kept, out);
      continue;
    }
    if (std::ssize(out) + (reader.position() - field.start) >
        limits.max_index_bytes) {
      return OverLimit("the signatures are too large", "max_index_bytes",
                       limits.max_index_bytes);
    }
    out.append(field.start, reader.position());
  }
  return reader.status();
}

absl::StatusOr<SharedBytes> SavedModelInBinary(const SharedBytes& file,
                                               MessageFormat format,
                                               const Limits& limits) {
  TW_RETURN_IF_ERROR(CheckMessageSize(std::ssize(file.bytes), limits));
  if (format == MessageFormat::kBinary) return file;
  if (format != MessageFormat::kText)
    return Invalid("a SavedModel is binary or text");
  v1::SavedModel model;
  TW_RETURN_IF_ERROR(
      ParseText(file.bytes, UnknownFields::kSkip, limits, model));
  return SharedBytes::FromString(model.SerializeAsString());
}

// For a node, a variable or a function's argument, the nodes whose value it
// takes on unchanged.
using ValueSources =
    absl::flat_hash_map<const GraphNode*, std::vector<const GraphNode*>>;

// Also adds to `paths` the nodes that name the text file of a table.
void AddValueSources(LinkedGraph& graph, const LinkedBody& body,
                     ValueSources& sources,
                     std::vector<const GraphNode*>& paths) {
  for (const GraphNode& node : body.nodes()) {
    std::vector<const GraphNode*> inputs;
    for (const std::string_view input : DataInputs(node))
      inputs.push_back(body.Find(input));
    if (inputs.empty()) continue;
    if (KeepsItsElements(node.op) || node.op == "ReadVariableOp") {
      sources[&node].push_back(inputs[0]);
    } else if (node.op.ends_with("PartitionedCall")) {
      const LinkedBody* const callee =
          graph.FindFunction(node.Attribute("f").func().name());
      if (callee == nullptr) continue;
      const size_t count = std::min(inputs.size(), callee->arguments().size());
      for (size_t i = 0; i < count; ++i)
        sources[&callee->arguments()[i]].push_back(inputs[i]);
    } else if (inputs.size() == 2 && inputs[0] != nullptr) {
      if (node.op == "AssignVariableOp")
        sources[inputs[0]].push_back(inputs[1]);
      if (node.op.starts_with("InitializeTableFromTextFile"))
        paths.push_back(inputs[1]);
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<SavedGraph>> ReadSavedGraphs(const SharedBytes& file,
                                                        MessageFormat format,
                                                        const Limits& limits) {
  TW_ASSIGN_OR_RETURN(const SharedBytes binary,
                      SavedModelInBinary(file, format, limits));
  std::string kept;
  TW_RETURN_IF_ERROR(
      KeepDeclaredFields(WireReader(binary.bytes, limits.max_depth),
                         *v1::SavedModel::descriptor(), limits, kept));
  v1::SavedModel model;
  TW_RETURN_IF_ERROR(
      ParseMessage(kept, MessageFormat::kBinary, &model, {.limits = limits}));
  const auto has_info = [](const v1::MetaGraphDef& graph) {
    return graph.has_meta_info_def() || !graph.signature_def().empty();
  };
  if (std::ranges::none_of(model.meta_graphs(), has_info))
    return Invalid("it has no MetaGraph");
  std::vector<SavedGraph> graphs;
  for (const std::string_view whole :
       RepeatedField(binary.bytes, v1::SavedModel::kMetaGraphsFieldNumber)) {
    graphs.push_back(
        {std::move(*model.mutable_meta_graphs(static_cast<int>(graphs.size()))),
         {LastField(whole, v1::MetaGraphDef::kGraphDefFieldNumber),
          binary.owner}});
  }
  return graphs;
}

std::map<std::string, std::string> AssetTensors(const SavedGraph& graph) {
  std::map<std::string, std::string> tensors;
  for (const v1::AssetFileDef& asset : graph.outline.asset_file_def())
    tensors.emplace(asset.filename(), asset.tensor_info().name());
  // TensorFlow 1 lists them in a collection.
  const auto& collections = graph.outline.collection_def();
  const auto listed = collections.find("saved_model_assets");
  if (listed == collections.end()) return tensors;
  for (const auto& any : listed->second.any_list().value()) {
    v1::AssetFileDef asset;
    if (ParseMessage(any.value(), MessageFormat::kBinary, &asset).ok())
      tensors.emplace(asset.filename(), asset.tensor_info().name());
  }
  return tensors;
}

absl::StatusOr<std::set<std::string>> TableAssets(const SavedGraph& graph,
                                                  const Limits& limits) {
  TW_ASSIGN_OR_RETURN(LinkedGraph linked,
                      LinkedGraph::Open(graph.graph_def.bytes, limits));
  ValueSources sources;
  std::vector<const GraphNode*> pending;
  AddValueSources(linked, linked.top(), sources, pending);
  for (const GraphBody& body : linked.bodies()) {
    if (const LinkedBody* function = linked.FindFunction(body.function_name))
      AddValueSources(linked, *function, sources, pending);
  }
  absl::flat_hash_set<const GraphNode*> paths;
  while (!pending.empty()) {
    const GraphNode* const node = pending.back();
    pending.pop_back();
    if (node == nullptr || !paths.insert(node).second) continue;
    for (const GraphNode* source : sources[node]) pending.push_back(source);
  }
  std::set<std::string> files;
  for (const auto& [file, tensor] : AssetTensors(graph)) {
    if (paths.contains(linked.top().Find(tensor))) files.insert(file);
  }
  return files;
}

}  // namespace tensorwire::internal
