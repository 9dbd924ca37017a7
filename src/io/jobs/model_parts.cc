#include "io/jobs/model_parts.h"

#include <algorithm>
#include <map>

#include "core/base/errors.h"
#include "io/document/source.h"
#include "proto/model/graph.h"

namespace tensorwire::internal {

absl::StatusOr<ModelParts> ModelParts::Of(const StoredModel& stored,
                                          const Limits& limits) {
  ModelParts parts = {stored.model};
  if (stored.message.parsed != nullptr) return parts;
  parts.folder = stored.folder;
  if (stored.variables.ok()) {
    parts.variables = stored.variables->entries;
    parts.extras = stored.variables->extras;
  } else if (!absl::IsNotFound(stored.variables.status())) {
    parts.variables_fault = stored.variables.status();
  }
  TW_ASSIGN_OR_RETURN(
      std::vector<SavedGraph> all,
      ReadSavedGraphs(stored.message.bytes, stored.message.encoding, limits));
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

std::optional<StoredGraph> GraphIn(const Document& document) {
  const Message* const message = document.message();
  if (message == nullptr || !message->type.ends_with("GraphDef"))
    return std::nullopt;
  if (message->type == "GraphDef") return StoredGraph{message->bytes, false};
  return StoredGraph{
      {LastField(message->bytes.bytes, v1::MetaGraphDef::kGraphDefFieldNumber),
       message->bytes.owner},
      true};
}

std::set<std::string> ModelParts::MissingAssets() const {
  std::set<std::string> missing;
  for (const SavedGraph& graph : graphs) {
    for (const auto& [name, tensor] : AssetTensors(graph)) {
      const std::filesystem::path asset = folder / "assets" / name;
      if (std::error_code ignored;
          !StaysInsideFolder(name) ||
          (!std::filesystem::is_regular_file(asset, ignored) &&
           FilesBelow(asset).value_or(std::set<std::string>()).empty()))
        missing.insert("assets/" + name);
    }
  }
  return missing;
}

absl::StatusOr<ModelParts::Shortfall> ModelParts::CheckVariables(
    const Limits& limits) const {
  TW_RETURN_IF_ERROR(variables_fault);
  std::map<std::string_view, const Entry*> by_key;
  for (const std::span<const Entry> entries : {variables, extras}) {
    for (const Entry& entry : entries)
      by_key[entry.full_name.empty() ? entry.name : entry.full_name] = &entry;
  }
  Shortfall shortfall;
  for (const SavedGraph& graph : graphs) {
    TW_ASSIGN_OR_RETURN(const auto restored, RestoredTensors(graph, limits));
    for (const auto& [key, wanted] : restored) {
      const auto found = by_key.find(key);
      if (found == by_key.end()) {
        shortfall.missing.insert(key);
      } else if (const Entry& entry = *found->second;
                 entry.spec && wanted.dtype != DType::kInvalid &&
                 !AreCompatible(*entry.spec, wanted)) {
        shortfall.misfits.insert(Cat(Quote(entry.name), " is ", *entry.spec,
                                     ", but the graph restores ", wanted));
      }
    }
  }
  return shortfall;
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
