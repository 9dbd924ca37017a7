#include "io/jobs/model_parts.h"

#include <algorithm>

#include "core/base/errors.h"
#include "io/document/message_type.h"
#include "io/document/source.h"
#include "proto/model/graph.h"
#include "proto/model/versions.h"

namespace tensorwire::internal {

absl::StatusOr<ModelParts> ModelParts::Of(const Document& document,
                                          const Limits& limits) {
  ModelParts parts = {*document.model};
  if (document.message != nullptr) return parts;
  std::filesystem::path file = document.label;
  if (std::filesystem::is_directory(file)) {
    file = FindModelFile(file);
    parts.folder = file.parent_path();
  }
  if (document.entries.size() == 1 && !document.entries[0].spec)
    parts.variables_fault = document.entries[0].load().status();
  parts.variables = document.entries;
  parts.extras = document.extras;
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(file));
  TW_ASSIGN_OR_RETURN(const SharedBytes bytes,
                      std::move(input).ReadAll(Aliasing::kAlways));
  TW_ASSIGN_OR_RETURN(
      std::vector<SavedGraph> all,
      ReadSavedGraphs(bytes,
                      file.extension() == ".pb" ? MessageFormat::kBinary
                                                : MessageFormat::kText,
                      limits));
  // ReadOptions::tags may have left only one MetaGraph.
  for (const MetaGraph& graph : parts.model.meta_graphs) {
    const auto saved = std::ranges::find_if(all, [&](const SavedGraph& one) {
      return std::ranges::equal(one.outline.meta_info_def().tags(), graph.tags);
    });
    if (saved == all.end())
      return Invalid("the model's MetaGraphs are not those of its file");
    parts.graphs.push_back(std::move(*saved));
    all.erase(saved);
  }
  return parts;
}

absl::StatusOr<std::optional<StoredGraph>> GraphIn(const Document& document,
                                                   const Limits& limits) {
  if (document.outliner == nullptr ||
      document.kind() != Document::Kind::kNamedValues ||
      !std::filesystem::is_regular_file(document.label))
    return std::nullopt;
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(document.label));
  TW_ASSIGN_OR_RETURN(SharedBytes bytes,
                      std::move(input).ReadAll(Aliasing::kAlways));
  const MessageFormat format = document.format == "pbtxt"
                                   ? MessageFormat::kText
                                   : MessageFormat::kBinary;
  const MessageType* const type = RecognizeMessage(bytes.bytes, format);
  if (type == nullptr || !type->name.ends_with("GraphDef")) return std::nullopt;
  if (type->name == "GraphDef") {
    TW_ASSIGN_OR_RETURN(bytes, AsBinary<v1::GraphDef>(bytes, format, limits));
    return StoredGraph{bytes, false};
  }
  TW_ASSIGN_OR_RETURN(bytes, AsBinary<v1::MetaGraphDef>(bytes, format, limits));
  bytes.bytes = LastField(bytes.bytes, v1::MetaGraphDef::kGraphDefFieldNumber);
  return StoredGraph{bytes, true};
}

std::set<std::string> ModelParts::MissingAssets() const {
  std::set<std::string> missing;
  for (const SavedGraph& graph : graphs) {
    for (const auto& [name, tensor] : AssetTensors(graph)) {
      if (std::error_code ignored;
          !StaysInsideFolder(name) ||
          !std::filesystem::exists(folder / "assets" / name, ignored))
        missing.insert("assets/" + name);
    }
  }
  return missing;
}

absl::StatusOr<std::set<std::string>> ModelParts::MissingVariables(
    const Limits& limits) const {
  TW_RETURN_IF_ERROR(variables_fault);
  std::set<std::string> missing;
  for (const SavedGraph& graph : graphs) {
    TW_ASSIGN_OR_RETURN(std::set<std::string> keys,
                        RestoredKeys(graph, limits));
    missing.merge(keys);
  }
  for (const std::span<const Entry> entries : {variables, extras}) {
    for (const Entry& entry : entries)
      missing.erase(entry.full_name.empty() ? entry.name : entry.full_name);
  }
  return missing;
}

std::set<std::string> ModelParts::OtherFiles() const {
  std::set<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder, error), end;
       !error && file != end; file.increment(error))
    names.insert(file->path().filename());
  // The fingerprint is a hash of the other parts.
  for (const char* part : {"saved_model.pb", "saved_model.pbtxt", "variables",
                           "assets", "assets.extra", "fingerprint.pb"})
    names.erase(part);
  return names;
}

absl::StatusOr<std::set<std::string>> FilesBelow(
    const std::filesystem::path& folder) {
  std::set<std::string> files;
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error)) return files;
  for (std::filesystem::recursive_directory_iterator file(folder, error), end;
       !error && file != end; file.increment(error)) {
    if (std::error_code ignored; file->is_regular_file(ignored))
      files.insert(file->path().lexically_relative(folder));
  }
  if (!error) return files;
  return absl::Status(
      absl::ErrnoToStatusCode(error.value()),
      Cat("cannot list ", Quote(folder.string()), ": ", error.message()));
}

}  // namespace tensorwire::internal
