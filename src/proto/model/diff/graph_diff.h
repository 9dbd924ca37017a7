#ifndef TENSORWIRE_PROTO_MODEL_DIFF_GRAPH_DIFF_H_
#define TENSORWIRE_PROTO_MODEL_DIFF_GRAPH_DIFF_H_

// Comparing two graphs where they lie. No large constant is copied.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/model/saved_graph.h"
#include "tensorwire/compare.h"

namespace tensorwire::internal {

struct GraphChange {
  friend auto operator<=>(const GraphChange&, const GraphChange&) = default;

  std::string where;  // Such as "node 'add' in function 'serve'".
  std::string description;
  bool breaking = false;
};

struct GraphDiffOptions {
  Tolerance tolerance = {};  // For constants.
  Limits limits = {};
};

// Two GraphDefs. Callers feed and fetch their nodes by name, so those are
// matched by name. Functions are matched by where they are called.
absl::StatusOr<std::vector<GraphChange>> CompareGraphDefs(
    std::string_view before, std::string_view after,
    const GraphDiffOptions& options);

struct SavedGraphDiff {
  std::vector<GraphChange> changes;
  // For each key of the new checkpoint that the export merely numbered anew.
  std::map<std::string, std::string> old_keys;
};

// Two exports. They number their nodes, functions, layers and tables
// differently, so all is matched by structure: from the signatures, the
// initializers, the restore op and the functions of the saved objects.
absl::StatusOr<SavedGraphDiff> CompareSavedGraphs(
    const SavedGraph& before, const SavedGraph& after,
    const GraphDiffOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_DIFF_GRAPH_DIFF_H_
