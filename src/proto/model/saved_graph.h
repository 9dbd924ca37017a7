#ifndef TENSORWIRE_PROTO_MODEL_SAVED_GRAPH_H_
#define TENSORWIRE_PROTO_MODEL_SAVED_GRAPH_H_

// The MetaGraphs of a saved_model file, and the other files that they need.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/limits.h"
#include "tensorwire/message.h"
#include "tensorwire/spec.h"
#include "tensorwire/tensor.h"
#include "tensorwire/v1/saved_model.pb.h"

namespace tensorwire::internal {

struct SavedGraph {
  // Of the nodes it has only the calls, so that no constant is copied.
  v1::MetaGraphDef outline;
  SharedBytes graph_def;  // Whole, and in binary.
};

// `format` is kBinary or kText. The results share the owner of a binary file.
absl::StatusOr<std::vector<SavedGraph>> ReadSavedGraphs(const SharedBytes& file,
                                                        MessageFormat format,
                                                        const Limits& limits);

// The tensor that is fed the path of each file in the folder "assets".
std::map<std::string, std::string> AssetTensors(const SavedGraph& graph);

// Those of the files from which a lookup table is filled, line by line.
absl::StatusOr<std::set<std::string>> TableAssets(const SavedGraph& graph,
                                                  const Limits& limits);

// The tensors that loading the model reads from its checkpoint, by key. A shape
// that the graph does not show has an unknown rank.
absl::StatusOr<std::map<std::string, TensorSpec>> RestoredTensors(
    const SavedGraph& graph, const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_SAVED_GRAPH_H_
