#ifndef TENSORWIRE_IO_JOBS_DIFF_ASSETS_H_
#define TENSORWIRE_IO_JOBS_DIFF_ASSETS_H_

#include "io/jobs/diff/findings.h"
#include "io/jobs/model_parts.h"

namespace tensorwire::internal {

// Compares the files in "assets" and "assets.extra" byte for byte, and names
// those elsewhere that no part of a comparison reads. Both have a folder.
absl::Status CompareAssets(const ModelParts& before, const ModelParts& after,
                           const Findings& findings);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_DIFF_ASSETS_H_
