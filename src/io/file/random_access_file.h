#ifndef TENSORWIRE_IO_FILE_RANDOM_ACCESS_FILE_H_
#define TENSORWIRE_IO_FILE_RANDOM_ACCESS_FILE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/regular_file.h"
#include "tensorwire/file.h"

namespace tensorwire::internal {

// The bytes of a file, or of a part of one, to be read in any order. This is
// the one place that decides between copies and views, so a format may always
// alias what Read returns. Cheap to copy, and thread-safe.
class RandomAccessFile {
 public:
  // What remains of `input`. Under Aliasing::kNever each Read makes a copy, as
  // RegularFile does. Otherwise a file is mapped, and each Read is a view. A
  // stream is spooled first.
  static absl::StatusOr<RandomAccessFile> Of(InputFile input,
                                             Aliasing aliasing);

  RandomAccessFile() = default;
  // Each Read is a view of `bytes`.
  explicit RandomAccessFile(SharedBytes bytes)
      : memory_(std::move(bytes)), size_(std::ssize(memory_.bytes)) {}
  // Each Read is a copy.
  explicit RandomAccessFile(std::shared_ptr<const RegularFile> file)
      : file_(std::move(file)), size_(file_->size()), copies_(true) {}

  int64_t size() const { return size_; }
  // Whether each Read returns new memory.
  bool copies() const { return copies_; }
  bool Contains(uint64_t offset, uint64_t size) const {
    const auto total = static_cast<uint64_t>(size_);
    return offset <= total && size <= total - offset;
  }

  // These two cut a range short at the end of the file.
  RandomAccessFile Slice(uint64_t offset, uint64_t size = UINT64_MAX) const;
  absl::StatusOr<SharedBytes> Read(uint64_t offset = 0,
                                   uint64_t size = UINT64_MAX) const;
  // The file must contain the range.
  absl::Status ReadInto(int64_t offset, std::span<char> out) const;
  InputFile Stream() const;

 private:
  std::shared_ptr<const RegularFile>
      file_;  // If null, `memory_` has the bytes.
  SharedBytes memory_;
  int64_t start_ = 0;
  int64_t size_ = 0;
  bool copies_ = false;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FILE_RANDOM_ACCESS_FILE_H_
