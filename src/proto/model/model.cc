#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/codec/tensor_scan.h"
#include "proto/message/message_text.h"
#include "proto/model/graph.h"
#include "proto/model/input_recovery.h"
#include "proto/model/parse_spec.h"
#include "proto/model/versions.h"
#include "tensorwire/signature.h"
#include "tensorwire/v1/saved_model.pb.h"

namespace tensorwire {
namespace {

using google::protobuf::Descriptor;
using internal::Cat;
using internal::Invalid;
using internal::WireField;
using internal::WireReader;

bool IsCallNode(WireReader node) {
  for (WireField field; node.Next(field);) {
    if (field.tag == internal::BytesTag(v1::NodeDef::kOpFieldNumber)) {
      return field.bytes.ends_with("PartitionedCall");
    }
  }
  return false;
}

// Appends to `out` only the fields that saved_model.proto declares, and of the
// nodes only the calls, so that the generated parser never sees, or copies, a
// weight. Messages of the other schemas are kept whole, with their unknown
// fields.
absl::Status KeepDeclaredFields(WireReader reader, const Descriptor& type,
                                const Limits& limits, std::string& out) {
  for (WireField field; reader.Next(field);) {
    const auto* const declared = type.FindFieldByNumber(field.number());
    if (declared == nullptr) continue;
    const Descriptor* const inner = declared->message_type();
    if (field.type() == internal::WireType::kBytes && inner != nullptr &&
        inner->file() == type.file()) {
      if (inner == v1::NodeDef::descriptor() &&
          !IsCallNode(reader.Nested(field))) {
        continue;
      }
      std::string kept;
      TW_RETURN_IF_ERROR(
          KeepDeclaredFields(reader.Nested(field), *inner, limits, kept));
      internal::AppendBytesField(field.number(), kept, out);
      continue;
    }
    if (std::ssize(out) + (reader.position() - field.start) >
        limits.max_index_bytes) {
      return internal::OverLimit("the signatures are too large",
                                 "max_index_bytes", limits.max_index_bytes);
    }
    out.append(field.start, reader.position());
  }
  return reader.status();
}

absl::StatusOr<v1::SavedModel> ParseSavedModel(std::string_view bytes,
                                               MessageFormat format,
                                               const Limits& limits) {
  v1::SavedModel model;
  TW_RETURN_IF_ERROR(internal::CheckMessageSize(std::ssize(bytes), limits));
  if (format == MessageFormat::kText) {
    TW_RETURN_IF_ERROR(internal::ParseText(
        bytes, internal::UnknownFields::kSkip, limits, model));
  } else if (format == MessageFormat::kBinary) {
    std::string kept;
    TW_RETURN_IF_ERROR(KeepDeclaredFields(WireReader(bytes, limits.max_depth),
                                          *v1::SavedModel::descriptor(), limits,
                                          kept));
    TW_RETURN_IF_ERROR(ParseMessage(kept, format, &model, {.limits = limits}));
  } else {
    return Invalid("a SavedModel is binary or text");
  }
  const auto has_info = [](const v1::MetaGraphDef& graph) {
    return graph.has_meta_info_def() || !graph.signature_def().empty();
  };
  if (std::ranges::none_of(model.meta_graphs(), has_info)) {
    return Invalid("it has no MetaGraph");
  }
  return model;
}

absl::StatusOr<MetaGraph> ReadMetaGraph(const v1::MetaGraphDef& graph,
                                        std::string_view graph_def,
                                        const Limits& limits) {
  v1::SignatureDefMap definitions;
  *definitions.mutable_signature_def() = graph.signature_def();
  TW_ASSIGN_OR_RETURN(Signatures signatures, FromProto(definitions, limits));
  for (auto& [name, signature] : signatures) {
    if (auto inputs = internal::RecoverInputs(graph, name, signature, limits)) {
      signature.inputs = *std::move(inputs);
      signature.inputs_recovered = true;
    }
  }
  internal::RecoverParseSpecs(graph_def, limits, signatures);
  const auto& tags = graph.meta_info_def().tags();
  return MetaGraph{{tags.begin(), tags.end()},
                   std::move(signatures),
                   std::move(definitions)};
}

absl::StatusOr<Model> LoadModelFile(std::filesystem::path path,
                                    const Limits& limits) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    path = internal::FindModelFile(path);
    if (path.empty() || path.extension() == ".cpb") {
      return absl::NotFoundError(
          "the folder has no saved_model.pb or saved_model.pbtxt, and no "
          "numbered version that has one");
    }
  }
  TW_ASSIGN_OR_RETURN(const SharedBytes file, internal::MapFile(path));
  const bool text = absl::EqualsIgnoreCase(path.extension().string(), ".pbtxt");
  return Model::Parse(file.bytes,
                      text ? MessageFormat::kText : MessageFormat::kBinary,
                      {limits});
}

}  // namespace

absl::StatusOr<Model> Model::Parse(std::string_view bytes, MessageFormat format,
                                   const ModelOptions& options) {
  const Limits& limits = options.limits;
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Model> {
    TW_ASSIGN_OR_RETURN(const v1::SavedModel saved,
                        Annotate(ParseSavedModel(bytes, format, limits),
                                 "cannot read the SavedModel"));
    Model model;
    const std::string binary =
        format == MessageFormat::kText ? saved.SerializeAsString() : "";
    for (const std::string_view whole : internal::RepeatedField(
             format == MessageFormat::kText ? binary : bytes,
             v1::SavedModel::kMetaGraphsFieldNumber)) {
      TW_ASSIGN_OR_RETURN(
          MetaGraph graph,
          ReadMetaGraph(
              saved.meta_graphs(static_cast<int>(model.meta_graphs.size())),
              internal::LastField(whole,
                                  v1::MetaGraphDef::kGraphDefFieldNumber),
              limits));
      model.meta_graphs.push_back(std::move(graph));
    }
    return model;
  });
}

absl::StatusOr<Model> Model::Load(const std::string& path,
                                  const ModelOptions& options) {
  return Annotate(LoadModelFile(path, options.limits), Printable(path));
}

absl::StatusOr<const MetaGraph*> Model::Select(
    std::vector<std::string> tags) const& {
  if (tags.empty() && meta_graphs.size() == 1) return meta_graphs.data();
  if (tags.empty()) tags = {"serve"};
  std::erase(tags, "");
  std::vector<std::string> available;
  for (const MetaGraph& graph : meta_graphs) {
    if (std::ranges::is_permutation(graph.tags, tags)) return &graph;
    available.push_back(absl::StrJoin(graph.tags, ","));
  }
  return internal::Advise(
      absl::NotFoundError(Cat("no MetaGraph has exactly the tags ",
                              internal::Quote(absl::StrJoin(tags, ",")),
                              "; there are ", internal::QuoteAll(available))),
      Remedy::Kind::kChooseTags, available);
}

}  // namespace tensorwire
