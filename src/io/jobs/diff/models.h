#ifndef TENSORWIRE_IO_JOBS_DIFF_MODELS_H_
#define TENSORWIRE_IO_JOBS_DIFF_MODELS_H_

// Comparing two versions of a model, or of a graph.

#include "io/jobs/diff/findings.h"
#include "io/jobs/model_parts.h"

namespace tensorwire::internal {

// Signatures, weights, assets and graphs, in that order.
absl::Status CompareModels(const ModelParts& before, const ModelParts& after,
                           const Findings& findings);

absl::Status CompareGraphs(const StoredGraph& before, const StoredGraph& after,
                           const Findings& findings);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_DIFF_MODELS_H_
