#include "cli/staged_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "cli/command.h"

namespace tensorwire::cli {
namespace {

namespace fs = std::filesystem;

absl::Status CannotCreate(const fs::path& path, const std::error_code& error) {
  return absl::FailedPreconditionError(
      "cannot create " + Quoted(path.string()) + ": " + error.message());
}

}  // namespace

StagedFolder::StagedFolder() {
  sigset_t interrupts;
  sigemptyset(&interrupts);
  sigaddset(&interrupts, SIGINT);
  sigaddset(&interrupts, SIGTERM);
  sigprocmask(SIG_BLOCK, &interrupts, &old_mask_);
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  if (!staging_.empty()) fs::remove_all(staging_, ignored);
  sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
}

absl::Status StagedFolder::CheckNotInterrupted() {
  sigset_t pending;
  sigpending(&pending);
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (sigismember(&pending, signal) == 1 && action.sa_handler != SIG_IGN) {
      return absl::CancelledError("interrupted");
    }
  }
  return absl::OkStatus();
}

absl::Status StagedFolder::Open(const std::string& folder) {
  folder_ = folder;
  // The nearest folder that exists is on the same file system.
  std::error_code error;
  fs::path nearest = fs::absolute(folder_, error);
  while (!fs::exists(nearest, error) && nearest.has_relative_path())
    nearest = nearest.parent_path();
  std::string name = nearest / ".tensorwire-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    return CannotCreate(folder_, {errno, std::generic_category()});
  staging_ = name;
  return absl::OkStatus();
}

std::string StagedFolder::PathFor(const std::string& name) {
  return staging_ / names_.emplace_back(name);
}

absl::Status StagedFolder::Commit() {
  for (const std::string& name : names_) {
    struct stat old{};
    if (lstat((folder_ / name).c_str(), &old) != 0) continue;
    if (S_ISDIR(old.st_mode))
      return CannotCreate(folder_ / name,
                          std::make_error_code(std::errc::is_a_directory));
    if (!S_ISREG(old.st_mode)) continue;  // A link is replaced, never followed.
    std::ignore = chown((staging_ / name).c_str(), old.st_uid, old.st_gid);
    chmod((staging_ / name).c_str(), old.st_mode & ACCESSPERMS);
  }
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error) return CannotCreate(folder_, error);
  for (const std::string& name : names_) {
    fs::rename(staging_ / name, folder_ / name, error);
    if (error) return CannotCreate(folder_ / name, error);
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::cli
