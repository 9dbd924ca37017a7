#include "core/base/regular_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <functional>
#include <string_view>
#include <thread>

#include "core/base/errors.h"
#include "core/base/memory.h"

namespace tensorwire::internal {
namespace {

// Not kDataLoss: nothing is known to be damaged, and a second try may work.
absl::Status FileChanged() {
  return absl::FailedPreconditionError("the file changed while it was open");
}

int64_t Nanoseconds(const timespec& time) {
  return static_cast<int64_t>(
      static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
}

// The kernel dates a write by a clock that ticks every few milliseconds. Once
// it has passed the file's time, any further write gives the file a new one.
void WaitForClockToPass(int64_t time_ns) {
  constexpr int64_t kLongestTickNs = 10'000'000;
  for (timespec now = {}; clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0;) {
    const int64_t now_ns = Nanoseconds(now);
    if (time_ns < now_ns || time_ns > now_ns + kLongestTickNs) return;
    std::this_thread::sleep_for(std::chrono::microseconds(250));
  }
}

absl::StatusOr<Descriptor> OpenToRead(const std::string& path) {
  const int opened = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (opened < 0) return ErrnoError("open");
  return OwnDescriptor(opened);
}

absl::Status ReadExactly(int descriptor, int64_t offset, std::span<char> out) {
  while (!out.empty()) {
    const ssize_t size = pread(descriptor, out.data(), out.size(), offset);
    if (size == 0) return FileChanged();
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return ErrnoError("read");
    out = out.subspan(size);
    offset += size;
  }
  return absl::OkStatus();
}

// A new descriptor gets the lowest free number, so it tells how many are open.
bool IsShortOfDescriptors(int newest) {
  rlimit limit = {};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         static_cast<rlim_t>(newest) > limit.rlim_cur / 2;
}

}  // namespace

Descriptor OwnDescriptor(int descriptor) {
  return {new int(descriptor), [](const int* owned) {
            close(*owned);
            delete owned;
          }};
}

absl::StatusOr<RegularFile::Stamp> RegularFile::StampOf(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return ErrnoError("read");
  if (!S_ISREG(status.st_mode)) return Invalid("expected a regular file");
  return Stamp{status.st_dev, status.st_ino, status.st_size,
               Nanoseconds(status.st_mtim)};
}

absl::StatusOr<std::shared_ptr<const RegularFile>> RegularFile::Open(
    const std::string& path) {
  TW_ASSIGN_OR_RETURN(Descriptor descriptor, OpenToRead(path));
  return Adopt(std::move(descriptor), path);
}

absl::StatusOr<std::shared_ptr<const RegularFile>> RegularFile::Adopt(
    Descriptor descriptor, const std::string& path) {
  const auto file = std::make_shared<RegularFile>();
  file->path_ = path;
  TW_ASSIGN_OR_RETURN(file->stamp_, StampOf(*descriptor));
  if (file->size() > kSmallSize) WaitForClockToPass(file->stamp_.modified_ns);
  TW_ASSIGN_OR_RETURN(file->hash_of_ends_, file->HashOfEnds(*descriptor));
  if (std::error_code ignored;
      path != "-" && IsShortOfDescriptors(*descriptor)) {
    file->absolute_path_ = std::filesystem::absolute(path, ignored);
  } else {
    file->descriptor_ = std::move(descriptor);
  }
  return file;
}

absl::StatusOr<Descriptor> RegularFile::GetDescriptor() const {
  if (descriptor_ != nullptr) return descriptor_;
  return OpenToRead(absolute_path_);
}

absl::StatusOr<size_t> RegularFile::HashOfEnds(int descriptor) const {
  constexpr int64_t kEndSize = 4096;
  std::array<char, 2 * kEndSize> ends;
  const int64_t each = std::min(kEndSize, size());
  TW_RETURN_IF_ERROR(ReadExactly(descriptor, 0, std::span(ends).first(each)));
  TW_RETURN_IF_ERROR(ReadExactly(descriptor, size() - each,
                                 std::span(ends).subspan(each, each)));
  return std::hash<std::string_view>()(std::string_view(ends.data(), 2 * each));
}

absl::Status RegularFile::CheckUnchanged(int descriptor) const {
  TW_ASSIGN_OR_RETURN(Stamp now, StampOf(descriptor));
  if (now == stamp_) return absl::OkStatus();
  if (now.device != stamp_.device || now.inode != stamp_.inode) {
    return FileChanged();
  }
  // An append sets the time first and the size last, so give it time to end.
  constexpr int kLongestAppendMs = 100;
  for (int ms = 0; ms < kLongestAppendMs && now.size == size(); ++ms) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    TW_ASSIGN_OR_RETURN(now, StampOf(descriptor));
  }
  if (now.size <= size()) return FileChanged();
  // A longer file counts as appended to if the old part starts and ends as it
  // did.
  TW_ASSIGN_OR_RETURN(const size_t hash, HashOfEnds(descriptor));
  return hash == hash_of_ends_ ? absl::OkStatus() : FileChanged();
}

absl::Status RegularFile::CheckUnchanged() const {
  TW_ASSIGN_OR_RETURN(const Descriptor descriptor, GetDescriptor());
  return CheckUnchanged(*descriptor);
}

// A write sets the file's time before it changes any byte, so a check after the
// read covers all that was read.
absl::Status RegularFile::ReadInto(int64_t offset, std::span<char> out) const {
  TW_ASSIGN_OR_RETURN(const Descriptor descriptor, GetDescriptor());
  TW_RETURN_IF_ERROR(ReadExactly(*descriptor, offset, out));
  return CheckUnchanged(*descriptor);
}

absl::StatusOr<SharedBytes> RegularFile::Map() const {
  TW_ASSIGN_OR_RETURN(const Descriptor descriptor, GetDescriptor());
  TW_RETURN_IF_ERROR(CheckUnchanged(*descriptor));
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<char> data,
                      MapDescriptor(*descriptor, size()));
  return SharedBytes{std::string_view(data.get(), size()), data};
}

absl::StatusOr<SharedBytes> ReadWholeFile(const std::string& path) {
  TW_ASSIGN_OR_RETURN(const auto file, RegularFile::Open(path));
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<char> data, Allocate(file->size()));
  TW_RETURN_IF_ERROR(file->ReadInto(0, std::span(data.get(), file->size())));
  return SharedBytes{std::string_view(data.get(), file->size()), data};
}

}  // namespace tensorwire::internal
