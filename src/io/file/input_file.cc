#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "io/file/random_access_file.h"
#include "io/file/scratch_file.h"
#include "io/file/spool.h"
#include "tensorwire/file.h"

namespace tensorwire {
namespace {

// Large enough to spread the cost of a read, and small enough to stay cached.
constexpr size_t kReadSize = 128 << 10;

InputFile::Reader ReaderOfStream(internal::Descriptor stream) {
  return [stream = std::move(stream)](
             std::span<char> out) -> absl::StatusOr<size_t> {
    ssize_t size = 0;
    do {
      size = read(*stream, out.data(), out.size());
    } while (size < 0 && internal::WaitToRetry(*stream, /*writing=*/false));
    if (size < 0) return internal::ErrnoError("read");
    return size;
  };
}

}  // namespace

InputFile::InputFile(SharedBytes bytes)
    : owner_(std::move(bytes.owner)), window_(bytes.bytes) {}

InputFile::InputFile(Reader reader) : reader_(std::move(reader)) {}

absl::StatusOr<InputFile> InputFile::Open(const std::string& path) {
  const int opened = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                 : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (opened < 0) return internal::ErrnoError("open " + internal::Quote(path));
  const internal::Descriptor file = internal::OwnDescriptor(opened);
  struct stat status{};
  if (fstat(*file, &status) != 0) {
    return internal::ErrnoError("read " + internal::Quote(path));
  }
  if (S_ISDIR(status.st_mode)) {
    return internal::Invalid(internal::Quote(path),
                             " is a folder; expected a file");
  }
  // Files under /proc claim to be empty.
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    return InputFile(ReaderOfStream(file));
  }
  TW_ASSIGN_OR_RETURN(
      const auto regular,
      Annotate(internal::RegularFile::Adopt(file, path), Printable(path)));
  const int64_t start =
      std::clamp<int64_t>(lseek(*file, 0, SEEK_CUR), 0, regular->size());
  InputFile input = internal::RandomAccessFile(regular).Slice(start).Stream();
  input.file_ = regular;
  input.start_ = start;
  return input;
}

absl::StatusOr<std::string_view> InputFile::Peek(size_t size) {
  if (window_.size() >= size || !reader_) return window_;
  std::shared_ptr<const void> old_owner;
  // What is read beyond kept bytes must be copied to the next buffer, so a
  // large item is read with little more.
  constexpr size_t kLittleMore = 1 << 10;
  const bool is_tight =
      owner_ != nullptr && buffer_.empty() && size >= kReadSize / 4;
  if (buffer_.size() < size) {
    const size_t capacity =
        size + (is_tight ? kLittleMore : size / 8 + kReadSize);
    const auto bytes = static_cast<int64_t>(capacity);
    TW_ASSIGN_OR_RETURN(
        const std::shared_ptr<char> memory,
        allocate_ ? allocate_(bytes) : internal::Allocate(bytes));
    buffer_ = {memory.get(), capacity};
    old_owner = std::exchange(owner_, memory);
  }
  if (!window_.empty()) {
    std::memmove(buffer_.data(), window_.data(), window_.size());
  }
  window_ = {buffer_.data(), window_.size()};
  while (window_.size() < size && reader_) {
    const std::span<char> room = buffer_.subspan(window_.size());
    const size_t wanted =
        std::max(size - window_.size() + kLittleMore, kReadSize);
    TW_ASSIGN_OR_RETURN(const size_t added,
                        reader_(room.first(std::min(room.size(), wanted))));
    if (added == 0) reader_ = nullptr;
    window_ = {buffer_.data(), window_.size() + added};
  }
  return window_;
}

std::shared_ptr<const void> InputFile::Keep() {
  buffer_ = {};
  return owner_;
}

void InputFile::Skip(size_t size) {
  size = std::min(size, window_.size());
  window_.remove_prefix(size);
  position_ += static_cast<int64_t>(size);
}

absl::StatusOr<SharedBytes> InputFile::ReadAll(Aliasing aliasing) && {
  constexpr int64_t kLargestOnHeap = int64_t{2} << 30;  // Any message fits.
  const bool spool = file_ != nullptr ? aliasing == Aliasing::kNever &&
                                            file_->size() > kLargestOnHeap
                                      : reader_ != nullptr;
  if (spool) return internal::SpoolWhole(std::move(*this));
  TW_ASSIGN_OR_RETURN(const auto rest, internal::RandomAccessFile::Of(
                                           std::move(*this), aliasing));
  return rest.Read();
}

}  // namespace tensorwire
