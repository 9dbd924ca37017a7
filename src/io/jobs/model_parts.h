#ifndef TENSORWIRE_IO_JOBS_MODEL_PARTS_H_
#define TENSORWIRE_IO_JOBS_MODEL_PARTS_H_

// All that a model consists of, for the jobs that look at the whole of one.

#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "proto/model/saved_graph.h"
#include "tensorwire/document.h"

namespace tensorwire::internal {

// Borrows the stored model.
struct ModelParts {
  static absl::StatusOr<ModelParts> Of(const StoredModel& stored,
                                       const Limits& limits);

  // The files that its graphs need and its folder lacks, as "assets/NAME".
  std::set<std::string> MissingAssets() const;
  // How its variables fall short of what its graphs restore.
  struct Shortfall {
    std::set<std::string> missing;  // Keys.
    std::set<std::string> misfits;  // A sentence for each other dtype or shape.
  };
  absl::StatusOr<Shortfall> CheckVariables(const Limits& limits) const;
  // What else its folder has, such as "keras_metadata.pb".
  std::set<std::string> OtherFiles() const;

  const Model& model;
  // One for each of the model's MetaGraphs. A server's metadata has none.
  std::vector<SavedGraph> graphs = {};
  std::filesystem::path folder = {};  // Empty if a lone file was opened.
  std::span<const Entry> variables = {};
  std::span<const Entry> extras = {};
  absl::Status variables_fault = {};  // Set if they cannot even be listed.
};

struct StoredGraph {
  SharedBytes graph_def;  // In binary.
  bool in_meta_graph;
};

// Empty unless the document is a whole GraphDef or MetaGraphDef.
std::optional<StoredGraph> GraphIn(const Document& document);

// The files below `folder`, relative to it. Links to files count as files.
absl::StatusOr<std::set<std::string>> FilesBelow(
    const std::filesystem::path& folder);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_MODEL_PARTS_H_
