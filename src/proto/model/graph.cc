#include "proto/model/graph.h"

#include "core/base/errors.h"
#include "core/wire/wire_format.h"
#include "tensorwire/message.h"

namespace tensorwire::internal {
namespace {

std::string_view AttributeBytes(const GraphNode& node, std::string_view key) {
  std::string_view value;
  for (const std::string_view entry :
       RepeatedField(node.bytes, v1::NodeDef::kAttrFieldNumber)) {
    if (LastField(entry, 1) == key) value = LastField(entry, 2);
  }
  return value;
}

class GraphIndexer {
 public:
  explicit GraphIndexer(const Limits& limits) : limits_(limits) {}

  absl::StatusOr<std::vector<GraphBody>> Index(std::string_view graph_def) && {
    bodies_.emplace_back();
    TW_RETURN_IF_ERROR(AddNodes(graph_def, v1::GraphDef::kNodeFieldNumber));
    for (const std::string_view library :
         RepeatedField(graph_def, v1::GraphDef::kLibraryFieldNumber)) {
      TW_RETURN_IF_ERROR(Annotate(CheckWhole(library, limits_.max_depth),
                                  "the function library"));
      for (const std::string_view function : RepeatedField(
               library, v1::FunctionDefLibrary::kFunctionFieldNumber)) {
        TW_RETURN_IF_ERROR(AddFunction(function));
      }
    }
    return std::move(bodies_);
  }

 private:
  absl::Status Charge(size_t bytes) {
    index_bytes_ += static_cast<int64_t>(bytes);
    if (index_bytes_ <= limits_.max_index_bytes) return absl::OkStatus();
    return OverLimit("the graph has too many nodes", "max_index_bytes",
                     limits_.max_index_bytes);
  }

  absl::Status AddFunction(std::string_view function) {
    TW_RETURN_IF_ERROR(Charge(sizeof(GraphBody)));
    const std::string_view signature =
        LastField(function, v1::FunctionDef::kSignatureFieldNumber);
    GraphBody& body = bodies_.emplace_back();
    body.bytes = function;
    body.function_name = LastField(signature, v1::OpDef::kNameFieldNumber);
    for (const std::string_view argument :
         RepeatedField(signature, v1::OpDef::kInputArgFieldNumber)) {
      body.arguments.push_back(
          LastField(argument, v1::OpDef::ArgDef::kNameFieldNumber));
    }
    const absl::Status status =
        AddNodes(function, v1::FunctionDef::kNodeDefFieldNumber);
    return status.ok()
               ? status
               : Annotate(status, "function " + Quote(body.function_name));
  }

  absl::Status AddNodes(std::string_view message, int number) {
    std::vector<GraphNode>& nodes = bodies_.back().nodes;
    WireReader reader(message, limits_.max_depth);
    for (WireField member; reader.Next(member);) {
      if (member.tag != BytesTag(number)) continue;
      TW_RETURN_IF_ERROR(Charge(sizeof(GraphNode)));
      GraphNode& node = nodes.emplace_back(GraphNode{{}, {}, member.bytes});
      WireReader fields = reader.Nested(member);
      for (WireField field; fields.Next(field);) {
        if (field.tag == BytesTag(v1::NodeDef::kNameFieldNumber))
          node.name = field.bytes;
        if (field.tag == BytesTag(v1::NodeDef::kOpFieldNumber))
          node.op = field.bytes;
      }
      if (!fields.status().ok())
        return Annotate(fields.status(), Cat("node ", nodes.size() - 1));
    }
    return reader.status();
  }

  const Limits& limits_;
  std::vector<GraphBody> bodies_;
  int64_t index_bytes_ = 0;
};

}  // namespace

std::string_view LastField(std::string_view message, int number) {
  std::string_view last;
  WireReader reader(message, Limits().max_depth);
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(number)) last = field.bytes;
  }
  return last;
}

std::vector<std::string_view> RepeatedField(std::string_view message,
                                            int number) {
  std::vector<std::string_view> all;
  WireReader reader(message, Limits().max_depth);
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(number)) all.push_back(field.bytes);
  }
  return all;
}

std::vector<std::string_view> GraphNode::inputs() const {
  return RepeatedField(bytes, v1::NodeDef::kInputFieldNumber);
}

v1::AttrValue GraphNode::Attribute(std::string_view key) const {
  v1::AttrValue value;
  ParseMessage(AttributeBytes(*this, key), MessageFormat::kBinary, &value)
      .IgnoreError();
  return value;
}

std::string_view GraphNode::constant() const {
  return LastField(AttributeBytes(*this, "value"),
                   v1::AttrValue::kTensorFieldNumber);
}

absl::StatusOr<std::vector<GraphBody>> IndexGraph(std::string_view graph_def,
                                                  const Limits& limits) {
  return GraphIndexer(limits).Index(graph_def);
}

std::string_view NodeOfInput(std::string_view input) {
  if (input.starts_with('^')) input.remove_prefix(1);
  return input.substr(0, input.find(':'));
}

}  // namespace tensorwire::internal
