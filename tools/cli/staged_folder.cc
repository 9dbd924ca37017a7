// A new folder appears by one rename. A folder that exists must stay the same
// folder, as it may hold other files or be someone's working folder. There each
// name first becomes a link through STAGING/current, which leads to the old
// files. One rename points `current` at the new files, and then each of them
// takes the place of its link.

#include "cli/staged_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "cli/command.h"

namespace tensorwire::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStagingPrefix = ".tensorwire-staged-";

absl::Status CannotCreate(const fs::path& path, const std::error_code& error) {
  return absl::FailedPreconditionError(
      "cannot create " + Quoted(path.string()) + ": " + error.message());
}

std::vector<fs::path> PathsIn(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; file != end;
       file.increment(error)) {
    paths.push_back(file->path());
  }
  return paths;
}

fs::path TargetOfLink(const fs::path& staging, const fs::path& name) {
  return staging.filename() / "current" / name;
}

bool ReplaceByLink(const fs::path& path, const fs::path& target,
                   const fs::path& staging) {
  const fs::path link = staging / "link";
  return symlink(target.c_str(), link.c_str()) == 0 &&
         rename(link.c_str(), path.c_str()) == 0;
}

// Replaces each link through `staging` by the file that it shows, and removes
// `staging` once nothing depends on it.
void Settle(const fs::path& staging) {
  std::error_code error;
  if (fs::is_symlink(staging / "current", error)) {
    for (const fs::path& path : PathsIn(staging.parent_path())) {
      const fs::path target = TargetOfLink(staging, path.filename());
      if (fs::read_symlink(path, error) != target) continue;
      fs::rename(staging.parent_path() / target, path, error);
      if (error == std::errc::no_such_file_or_directory)
        fs::remove(path, error);
      if (error) return;
    }
  }
  fs::remove_all(staging, error);
}

}  // namespace

// An advisory lock on a folder. The kernel drops it when the process dies.
class StagedFolder::Lock {
 public:
  explicit Lock(const fs::path& folder)
      : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  bool Try() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

  // Goes on without the lock where the file system has none.
  absl::Status Wait() const {
    while (!Try() && errno == EWOULDBLOCK) {
      TW_RETURN_IF_ERROR(CheckNotInterrupted());
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return absl::OkStatus();
  }

 private:
  int descriptor_;
};

StagedFolder::StagedFolder() {
  sigset_t interrupts;
  sigemptyset(&interrupts);
  sigaddset(&interrupts, SIGINT);
  sigaddset(&interrupts, SIGTERM);
  sigprocmask(SIG_BLOCK, &interrupts, &old_mask_);
}

StagedFolder::~StagedFolder() {
  if (!staging_.empty()) Settle(staging_);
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

void StagedFolder::SettleAbandoned(const fs::path& folder) {
  for (const fs::path& path : PathsIn(folder)) {
    struct stat status{};
    if (path.filename().string().starts_with(kStagingPrefix) &&
        lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_uid == geteuid() && Lock(path).Try()) {
      Settle(path);
    }
  }
}

absl::Status StagedFolder::Open(const std::string& folder) {
  folder_ = folder;
  // The nearest folder that exists is on the same file system.
  std::error_code error;
  fs::path nearest = fs::absolute(folder_, error);
  while (!fs::exists(nearest, error) && nearest.has_relative_path())
    nearest = nearest.parent_path();
  const Lock lock(nearest);
  TW_RETURN_IF_ERROR(lock.Wait());
  SettleAbandoned(nearest);
  std::string name = nearest / (std::string(kStagingPrefix) + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr)
    return CannotCreate(folder_, {errno, std::generic_category()});
  staging_ = name;
  staging_lock_ = std::make_unique<Lock>(staging_);
  TW_RETURN_IF_ERROR(staging_lock_->Wait());
  fs::create_directory(staging_ / "new", error);
  return error ? CannotCreate(folder_, error) : absl::OkStatus();
}

std::string StagedFolder::PathFor(const std::string& name) {
  return staging_ / "new" / names_.emplace_back(name);
}

absl::Status StagedFolder::TakeOverModes() const {
  for (const std::string& name : names_) {
    struct stat old{};
    if (lstat((folder_ / name).c_str(), &old) != 0) continue;
    if (S_ISDIR(old.st_mode))
      return CannotCreate(folder_ / name,
                          std::make_error_code(std::errc::is_a_directory));
    if (!S_ISREG(old.st_mode)) continue;  // A link is replaced, never followed.
    const fs::path staged = staging_ / "new" / name;
    std::ignore = chown(staged.c_str(), old.st_uid, old.st_gid);
    chmod(staged.c_str(), old.st_mode & ACCESSPERMS);
  }
  return absl::OkStatus();
}

// On a file system without links, the names change one by one afterwards.
void StagedFolder::SwitchAllNames() const {
  const fs::path old_files = staging_ / "old";
  if (mkdir(old_files.c_str(), ACCESSPERMS) != 0 ||
      !ReplaceByLink(staging_ / "current", "old", staging_)) {
    return;
  }
  // Other users pass through it to read the files.
  chmod(staging_.c_str(), S_IRWXU | S_IXGRP | S_IXOTH);
  for (const std::string& name : names_) {
    const fs::path path = folder_ / name;
    const bool kept = linkat(AT_FDCWD, path.c_str(), AT_FDCWD,
                             (old_files / name).c_str(), 0) == 0 ||
                      errno == ENOENT;
    if (!kept || !ReplaceByLink(path, TargetOfLink(staging_, name), staging_))
      break;
  }
  ReplaceByLink(staging_ / "current", "new", staging_);
}

absl::Status StagedFolder::Commit() {
  std::error_code error;
  if (!fs::exists(folder_, error)) {
    const fs::path whole = fs::absolute(folder_ / "", error).parent_path();
    fs::create_directories(whole.parent_path(), error);
    fs::rename(staging_ / "new", whole, error);
    if (!error) return absl::OkStatus();
  }
  fs::create_directories(folder_, error);
  if (error) return CannotCreate(folder_, error);
  folder_lock_ = std::make_unique<Lock>(folder_);
  TW_RETURN_IF_ERROR(folder_lock_->Wait());
  SettleAbandoned(folder_);
  // Another process may have made the folder since Open.
  const fs::path inside = folder_ / staging_.filename();
  fs::rename(staging_, inside, error);
  if (error) return CannotCreate(folder_, error);
  staging_ = inside;
  TW_RETURN_IF_ERROR(TakeOverModes());
  SwitchAllNames();
  for (const std::string& name : names_) {
    fs::rename(staging_ / "new" / name, folder_ / name, error);
    if (error) return CannotCreate(folder_ / name, error);
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::cli
