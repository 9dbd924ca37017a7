#ifndef TENSORWIRE_IO_FILE_OUTPUT_PATH_H_
#define TENSORWIRE_IO_FILE_OUTPUT_PATH_H_

// Where an output path leads.

#include <filesystem>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "io/file/scratch_file.h"

namespace tensorwire::internal {

inline std::filesystem::path FolderOf(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

struct OutputPath {
  std::filesystem::path file;  // It need not exist.
  // Set for "-", /dev/stderr, /dev/fd/3 and the like. Replacing the file behind
  // one would undo a shell's ">>".
  std::optional<int> descriptor = {};
};

absl::StatusOr<OutputPath> FollowLinks(const std::string& path);

// Until the result dies, others wait who lock the same path. The lock is on the
// folder, because the file is replaced.
absl::StatusOr<Descriptor> LockOutput(const std::string& path);
absl::StatusOr<Descriptor> LockFolder(const std::filesystem::path& path);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FILE_OUTPUT_PATH_H_
