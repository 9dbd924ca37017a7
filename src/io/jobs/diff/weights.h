#ifndef TENSORWIRE_IO_JOBS_DIFF_WEIGHTS_H_
#define TENSORWIRE_IO_JOBS_DIFF_WEIGHTS_H_

// Comparing two versions of a model's weights.

#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "io/jobs/diff/findings.h"

namespace tensorwire::internal {

// An entry that only one side has is paired with null.
std::map<std::string_view, std::pair<const Entry*, const Entry*>> PairByName(
    std::span<const Entry> a, std::span<const Entry> b);

// True of a checkpoint, a graph, and a model with variables.
inline bool HoldsWeights(const Document& document) {
  const std::vector<Entry>& entries = document.values().entries;
  return !entries.empty() && entries[0].spec.has_value();
}

// What the weights belong to decides which changes break something. A new NaN
// always does.
enum class WeightsOf {
  kModel,       // Its graph fits them, whatever their names and shapes.
  kCheckpoint,  // The program that restores them needs both to stay.
};

// New NaNs come first, then what was added, removed or reshaped, and then the
// rest by their largest error.
absl::Status CompareWeights(std::span<const Entry> before,
                            std::span<const Entry> after, WeightsOf owner,
                            const Findings& findings);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_DIFF_WEIGHTS_H_
