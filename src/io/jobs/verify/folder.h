// What there is to verify in a folder.

#ifndef TENSORWIRE_IO_JOBS_VERIFY_FOLDER_H_
#define TENSORWIRE_IO_JOBS_VERIFY_FOLDER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tensorwire::internal {

struct FolderParts {
  // A path to open for each model, checkpoint and event file, at any depth.
  std::vector<std::string> paths;
  std::vector<std::string> other_files;  // Relative to the folder.
  // Numbered folders beside a model's versions that hold no model.
  std::vector<std::string> unfinished_versions = {};
};

// A folder that is one thing, such as a SavedModel, has no parts. Nor has a
// file, unless it is the state file of a folder's checkpoints.
absl::StatusOr<FolderParts> FindFolderParts(const std::string& path);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_VERIFY_FOLDER_H_
