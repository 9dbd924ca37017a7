#include "io/file/scratch_file.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "tensorwire/file.h"

namespace tensorwire {
namespace internal {

absl::StatusOr<Descriptor> OpenScratchFile(const std::string& folder) {
  const char* const variable = std::getenv("TMPDIR");
  const bool by_variable =
      folder.empty() && variable != nullptr && *variable != '\0';
  const std::filesystem::path where = by_variable      ? variable
                                      : folder.empty() ? "/tmp"
                                                       : folder;
  std::string name = where / ".tensorwire-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) {
    return ErrnoError(Cat("create a temporary file in ",
                          by_variable ? "TMPDIR, " : "",
                          Quote(where.string())));
  }
  unlink(name.c_str());
  return OwnDescriptor(descriptor);
}

bool WaitToRetry(int descriptor, bool writing) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd ready = {descriptor, static_cast<int16_t>(writing ? POLLOUT : POLLIN),
                  0};
  return poll(&ready, 1, -1) >= 0 || errno == EINTR;
}

absl::Status WriteFully(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && !WaitToRetry(descriptor, /*writing=*/true)) {
      return ErrnoError("write");
    }
    if (written > 0) bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

}  // namespace internal

absl::StatusOr<std::shared_ptr<char>> MapScratchFile(
    int64_t size, const std::string& folder) {
  TW_ASSIGN_OR_RETURN(const internal::Descriptor file,
                      internal::OpenScratchFile(folder));
  TW_ASSIGN_OR_RETURN(std::shared_ptr<char> memory,
                      internal::MapDescriptor(*file, size, /*writable=*/true));
  // Without its blocks reserved, a full disk would kill the process on a store.
  errno = size > 0 ? posix_fallocate(*file, 0, size) : 0;
  if (errno != 0) {
    return internal::ErrnoError(
        internal::Cat("reserve ", size, " bytes of disk"));
  }
  return memory;
}

}  // namespace tensorwire
