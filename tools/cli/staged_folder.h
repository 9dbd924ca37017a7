#ifndef TENSORWIRE_CLI_STAGED_FOLDER_H_
#define TENSORWIRE_CLI_STAGED_FOLDER_H_

#include <csignal>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace tensorwire::cli {

// Files that appear in a folder together, or not at all, even if the process is
// killed or another one writes the same names. While it lives, SIGINT and
// SIGTERM wait, so that it can remove what it has staged.
class StagedFolder {
 public:
  StagedFolder();
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;
  ~StagedFolder();

  // `folder` need not exist.
  absl::Status Open(const std::string& folder);
  // Where to write the file that is to have this name.
  std::string PathFor(const std::string& name);
  absl::Status Commit();

  static absl::Status CheckNotInterrupted();

 private:
  class Lock;

  // Cleans up after killed processes. The caller holds the folder's lock.
  static void SettleAbandoned(const std::filesystem::path& folder);
  absl::Status TakeOverModes() const;
  void SwitchAllNames() const;

  std::filesystem::path folder_;
  std::filesystem::path staging_;
  std::unique_ptr<Lock> staging_lock_;  // Says that it is not abandoned.
  std::unique_ptr<Lock> folder_lock_;   // Held from Commit on.
  std::vector<std::string> names_;
  sigset_t old_mask_;
};

}  // namespace tensorwire::cli

#endif  // TENSORWIRE_CLI_STAGED_FOLDER_H_
