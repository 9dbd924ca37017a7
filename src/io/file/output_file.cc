#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <random>

#include "core/base/errors.h"
#include "io/file/output_path.h"
#include "tensorwire/file.h"

namespace tensorwire {
namespace {

namespace fs = std::filesystem;
using internal::ErrnoError;
using internal::FolderOf;

constexpr size_t kBufferSize = 64 << 10;
constexpr size_t kLargestWrite = 8 << 20;  // So that the observer hears often.
constexpr mode_t kNewFileMode = 0666;

std::string TemporaryNameBeside(const std::string& target) {
  std::random_device random;
  return FolderOf(target) /
         internal::Cat(".tensorwire-", random(), "-", random());
}

// A file that has no name until it is linked leaves nothing behind on a kill.
int OpenNameless([[maybe_unused]] const fs::path& folder) {
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0) {
    return open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode);
  }
#endif
  return -1;
}

// Has the disk start on each stretch that is complete, without waiting, so that
// little is left for the final sync.
void StartWriteback([[maybe_unused]] int descriptor,
                    [[maybe_unused]] int64_t from,
                    [[maybe_unused]] int64_t to) {
#ifdef SYNC_FILE_RANGE_WRITE
  constexpr int64_t kStretch = 2 << 20;
  from -= from % kStretch;
  to -= to % kStretch;
  if (from < to)
    sync_file_range(descriptor, from, to - from, SYNC_FILE_RANGE_WRITE);
#endif
}

}  // namespace

absl::Status StringSink::Write(std::string_view bytes) {
  return internal::CatchOutOfMemory([&] {
    bytes_ += bytes;
    return absl::OkStatus();
  });
}

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(
    const std::string& path, OutputOptions options) {
  std::unique_ptr<OutputFile> file(new OutputFile(
      path == "-" ? "standard output" : Printable(path), std::move(options)));
  TW_RETURN_IF_ERROR(Annotate(file->OpenPath(path), file->name_));
  return file;
}

absl::Status OutputFile::OpenPath(const std::string& path) {
  TW_ASSIGN_OR_RETURN(
      const internal::OutputPath output,
      options_.follow_links || path == "-" || path == "/dev/stdout"
          ? internal::FollowLinks(path)
          : internal::OutputPath{path});
  if (output.descriptor) {
    descriptor_ = fcntl(*output.descriptor, F_DUPFD_CLOEXEC, 3);
    return descriptor_ < 0 ? ErrnoError("open") : absl::OkStatus();
  }
  struct stat old{};
  const bool exists =
      (options_.follow_links ? stat : lstat)(path.c_str(), &old) == 0;
  if (exists && S_ISDIR(old.st_mode)) {
    return internal::Invalid("it is a folder; expected a file name");
  }
  if (exists && options_.follow_links && !S_ISREG(old.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    return descriptor_ < 0 ? ErrnoError("open") : absl::OkStatus();
  }
  target_ = output.file;
  if (target_.empty()) return internal::Invalid("the file name is empty");
  descriptor_ = OpenNameless(FolderOf(target_));
  if (descriptor_ < 0) {
    std::string name = TemporaryNameBeside(target_);
    descriptor_ = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                       kNewFileMode);
    if (descriptor_ < 0) return ErrnoError("create");
    temporary_ = std::move(name);
  }
  // Some file systems have no owners to keep, and only root may give a file
  // away.
  if (exists && S_ISREG(old.st_mode)) {
    if (fchown(descriptor_, old.st_uid, old.st_gid) != 0) {
      std::ignore = fchown(descriptor_, -1, old.st_gid);
    }
    fchmod(descriptor_, old.st_mode & ACCESSPERMS);
  }
  return absl::OkStatus();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

absl::Status OutputFile::Notify(OutputEvent::Kind kind) const {
  return options_.observer ? options_.observer({kind, written_})
                           : absl::OkStatus();
}

absl::Status OutputFile::WriteThrough(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kLargestWrite);
    TW_RETURN_IF_ERROR(Notify(OutputEvent::Kind::kWrite));
    if (target_.empty()) TW_RETURN_IF_ERROR(CheckMappedFiles());
    TW_RETURN_IF_ERROR(internal::WriteFully(descriptor_, part));
    if (!target_.empty() && options_.sync)
      StartWriteback(descriptor_, written_, written_ + std::ssize(part));
    written_ += std::ssize(part);
    bytes.remove_prefix(part.size());
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Write(std::string_view bytes) {
  if (status_.ok() && buffer_.size() + bytes.size() > kBufferSize) {
    status_ = Annotate(WriteThrough(buffer_), name_);
    buffer_.clear();
  }
  if (!status_.ok()) return status_;
  if (bytes.size() < kBufferSize) {
    buffer_ += bytes;
  } else {
    status_ = Annotate(WriteThrough(bytes), name_);
  }
  return status_;
}

// Blocks that are reserved at once cost less than one by one. Where this fails,
// the writes will find out whether it matters.
void OutputFile::Expect([[maybe_unused]] int64_t size) {
#ifdef FALLOC_FL_KEEP_SIZE
  constexpr int64_t kWorthACall = 1 << 20;
  if (target_.empty() || size < kWorthACall) return;
  fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, written_ + std::ssize(buffer_),
            size);
#endif
}

absl::Status OutputFile::Publish() {
  TW_RETURN_IF_ERROR(WriteThrough(buffer_));
  TW_RETURN_IF_ERROR(CheckMappedFiles());
  if (!target_.empty() && options_.sync) {
    TW_RETURN_IF_ERROR(Notify(OutputEvent::Kind::kSync));
    if (fsync(descriptor_) != 0) return ErrnoError("sync");
  }
  if (!target_.empty() && temporary_.empty()) {
    std::string name = TemporaryNameBeside(target_);
    if (linkat(AT_FDCWD, internal::Cat("/proc/self/fd/", descriptor_).c_str(),
               AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      return ErrnoError("create");
    }
    temporary_ = std::move(name);
  }
  if (close(std::exchange(descriptor_, -1)) != 0) return ErrnoError("close");
  if (target_.empty()) return absl::OkStatus();
  TW_RETURN_IF_ERROR(Notify(OutputEvent::Kind::kRename));
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) {
    return ErrnoError("create");
  }
  temporary_.clear();
  // The new file is in place by now, so a folder that cannot sync is no
  // failure.
  const int folder = options_.sync
                         ? open(FolderOf(target_).c_str(), O_RDONLY | O_CLOEXEC)
                         : -1;
  if (folder >= 0) fsync(*internal::OwnDescriptor(folder));
  return absl::OkStatus();
}

absl::Status OutputFile::Commit() {
  TW_RETURN_IF_ERROR(status_);
  if (unfinished_) {
    return absl::FailedPreconditionError(
        name_ + " is unfinished; call its writer's Close before Commit");
  }
  status_ = Annotate(Publish(), name_);
  TW_RETURN_IF_ERROR(status_);
  status_ = absl::FailedPreconditionError(name_ + " is already committed");
  return absl::OkStatus();
}

}  // namespace tensorwire
