#include <algorithm>
#include <filesystem>

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/base/regular_file.h"
#include "proto/model/input_recovery.h"
#include "proto/model/model_file.h"
#include "proto/model/parse_spec.h"
#include "proto/model/saved_graph.h"
#include "tensorwire/signature.h"
#include "tensorwire/v1/saved_model.pb.h"

namespace tensorwire {
namespace {

using internal::Cat;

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
    if (path.empty()) {
      return absl::NotFoundError(
          "the folder has no saved_model.pb or saved_model.pbtxt, and no "
          "numbered version that has one");
    }
  }
  TW_ASSIGN_OR_RETURN(const MessageFormat format,
                      internal::EncodingOfModelFile(path));
  TW_ASSIGN_OR_RETURN(const SharedBytes file, internal::ReadWholeFile(path));
  return Model::Parse(file.bytes, format, {limits});
}

}  // namespace

absl::StatusOr<Model> Model::Parse(std::string_view bytes, MessageFormat format,
                                   const ModelOptions& options) {
  const Limits& limits = options.limits;
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Model> {
    TW_ASSIGN_OR_RETURN(
        const auto saved,
        Annotate(internal::ReadSavedGraphs({bytes, nullptr}, format, limits),
                 "cannot read the SavedModel"));
    Model model;
    for (const auto& [outline, graph_def] : saved) {
      TW_ASSIGN_OR_RETURN(MetaGraph graph,
                          ReadMetaGraph(outline, graph_def.bytes, limits));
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
