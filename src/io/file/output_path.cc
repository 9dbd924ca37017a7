#include "io/file/output_path.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/numbers.h"
#include "core/base/errors.h"

namespace tensorwire::internal {
namespace {

bool ListsOurDescriptors(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::ranges::any_of(
      std::array{"/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"},
      [&](const char* ours) {
        return std::filesystem::equivalent(folder, ours, ignored);
      });
}

}  // namespace

absl::StatusOr<OutputPath> FollowLinks(const std::string& path) {
  constexpr int kMostLinks = 40;
  if (path == "-") return OutputPath{path, STDOUT_FILENO};
  std::filesystem::path file = path;
  for (int links = 0; links < kMostLinks; ++links) {
    if (int number = 0; absl::SimpleAtoi(file.filename().string(), &number) &&
                        ListsOurDescriptors(FolderOf(file))) {
      return OutputPath{file, number};
    }
    std::error_code not_a_link;
    const auto target = std::filesystem::read_symlink(file, not_a_link);
    if (not_a_link) return OutputPath{file};
    file = file.parent_path() / target;
  }
  errno = ELOOP;
  return ErrnoError("open");
}

absl::StatusOr<Descriptor> LockOutput(const std::string& path) {
  TW_ASSIGN_OR_RETURN(const OutputPath output, FollowLinks(path));
  if (output.descriptor) return nullptr;
  return LockFolder(FolderOf(output.file));
}

absl::StatusOr<Descriptor> LockFolder(const std::filesystem::path& path) {
  const int opened = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (opened < 0) return ErrnoError("open its folder");
  Descriptor folder = OwnDescriptor(opened);
  while (flock(*folder, LOCK_EX) != 0) {
    if (errno != EINTR) return ErrnoError("lock its folder");
  }
  return folder;
}

}  // namespace tensorwire::internal
