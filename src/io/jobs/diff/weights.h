#ifndef TENSORWIRE_IO_JOBS_DIFF_WEIGHTS_H_
#define TENSORWIRE_IO_JOBS_DIFF_WEIGHTS_H_

// Comparing two versions of a model's weights.

#include <map>
#include <string_view>
#include <utility>

#include "tensorwire/report.h"

namespace tensorwire::internal {

// An entry that only one side has is paired with null.
std::map<std::string_view, std::pair<const Entry*, const Entry*>> PairByName(
    const Document& a, const Document& b);

// True of a checkpoint, a graph, and a model with variables.
inline bool HoldsWeights(const Document& document) {
  return !document.entries.empty() && document.entries[0].spec.has_value();
}

// New NaNs come first, then what was added, removed or reshaped, and then the
// rest by their largest error.
absl::Status CompareWeights(const Document& before, const Document& after,
                            absl::FunctionRef<void(const Difference&)> report,
                            const CompareOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_DIFF_WEIGHTS_H_
