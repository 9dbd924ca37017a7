#ifndef TENSORWIRE_IO_FORMATS_CHECKPOINT_OBJECT_GRAPH_H_
#define TENSORWIRE_IO_FORMATS_CHECKPOINT_OBJECT_GRAPH_H_

// The entry by which tf.train.Checkpoint finds the key of each variable.

#include <set>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

inline constexpr std::string_view kObjectGraphKey =
    "_CHECKPOINTABLE_OBJECT_GRAPH";

// `graph` without the values that are not among `keys`, so that TensorFlow
// restores the others and does not look for these. The same tensor if it has
// no such values.
absl::StatusOr<Tensor> FitObjectGraph(const Tensor& graph,
                                      const std::set<std::string>& keys);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_CHECKPOINT_OBJECT_GRAPH_H_
