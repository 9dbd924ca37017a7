#ifndef TENSORWIRE_CORE_BASE_REGULAR_FILE_H_
#define TENSORWIRE_CORE_BASE_REGULAR_FILE_H_

#include <cstdint>
#include <ctime>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

// Closes the descriptor when the last copy dies.
using Descriptor = std::shared_ptr<const int>;
Descriptor OwnDescriptor(int descriptor);

// A file as it was when it was opened. A read gives the bytes that it had then,
// or fails with kFailedPrecondition. The file may be renamed, replaced, deleted
// or appended to. Reads use no file offset, so threads and forked processes can
// share one.
//
// It copies with pread, because reading a mapping of a file that has shrunk
// raises SIGBUS. A library cannot own that signal: a handler that is installed
// later, such as Python's faulthandler, runs first and reports a crash.
class RegularFile {
 public:
  // Callers read a file of up to this size whole, as soon as they open it.
  static constexpr int64_t kSmallSize = 64 << 10;

  static absl::StatusOr<std::shared_ptr<const RegularFile>> Open(
      const std::string& path);
  // `path` is where `descriptor` was opened, or "-".
  static absl::StatusOr<std::shared_ptr<const RegularFile>> Adopt(
      Descriptor descriptor, const std::string& path);

  const std::string& path() const { return path_; }
  int64_t size() const { return stamp_.size; }

  // The range must lie within size().
  absl::Status ReadInto(int64_t offset, std::span<char> out) const;
  // Views of the whole file, which follow its changes.
  absl::StatusOr<SharedBytes> Map() const;
  absl::Status CheckUnchanged() const;

 private:
  struct Stamp {
    friend bool operator==(const Stamp&, const Stamp&) = default;

    uint64_t device = 0;
    uint64_t inode = 0;
    int64_t size = 0;
    int64_t modified_ns = 0;
  };

  static absl::StatusOr<Stamp> StampOf(int descriptor);
  absl::StatusOr<Descriptor> GetDescriptor() const;
  absl::StatusOr<size_t> HashOfEnds(int descriptor) const;
  absl::Status CheckUnchanged(int descriptor) const;

  std::string path_;
  Descriptor descriptor_;      // Null if the process is short of descriptors.
  std::string absolute_path_;  // Then each read opens this.
  Stamp stamp_;
  size_t hash_of_ends_ = 0;
};

// A copy of a whole regular file.
absl::StatusOr<SharedBytes> ReadWholeFile(const std::string& path);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_BASE_REGULAR_FILE_H_
