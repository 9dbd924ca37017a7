#include "io/file/random_access_file.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "io/file/spool.h"

namespace tensorwire {
namespace internal {
namespace {

// The files that have been mapped since WatchMappedFiles was called.
class MappedFiles {
 public:
  static MappedFiles& Get() {
    static auto* const files = new MappedFiles;
    return *files;
  }

  void Watch() { watching_ = true; }

  absl::StatusOr<SharedBytes> Map(
      const std::shared_ptr<const RegularFile>& file) {
    TW_ASSIGN_OR_RETURN(SharedBytes mapping, file->Map());
    if (!watching_) return mapping;
    // A file is checked for the last time when its last view dies.
    const std::shared_ptr<const void> owner(
        nullptr, [this, file, memory = mapping.owner](const void*) {
          const std::lock_guard lock(mutex_);
          CheckOne(*file);
          live_.erase(file.get());
        });
    const std::lock_guard lock(mutex_);
    live_.insert(file.get());
    return SharedBytes{mapping.bytes, {owner, mapping.bytes.data()}};
  }

  absl::Status Check() {
    if (!watching_) return absl::OkStatus();
    const std::lock_guard lock(mutex_);
    for (const RegularFile* file : live_) CheckOne(*file);
    return first_change_;
  }

 private:
  void CheckOne(const RegularFile& file) {
    if (!first_change_.ok()) return;
    first_change_ = Annotate(
        file.CheckUnchanged(),
        file.path() == "-" ? "standard input" : Printable(file.path()));
  }

  std::atomic<bool> watching_ = false;
  std::mutex mutex_;
  std::set<const RegularFile*> live_;
  absl::Status first_change_;
};

}  // namespace

absl::StatusOr<RandomAccessFile> RandomAccessFile::Of(InputFile input,
                                                      Aliasing aliasing) {
  RandomAccessFile whole;
  if (input.file_ != nullptr) {
    whole = RandomAccessFile(input.file_);
    const bool small = whole.size_ <= RegularFile::kSmallSize;
    if (small || aliasing != Aliasing::kNever) {
      TW_ASSIGN_OR_RETURN(
          SharedBytes bytes,
          small ? whole.Read() : MappedFiles::Get().Map(input.file_));
      whole = RandomAccessFile(std::move(bytes));
    }
    whole = whole.Slice(input.start_ + input.position_);
  } else if (input.reader_ == nullptr) {
    whole = RandomAccessFile(SharedBytes{input.window_, input.owner_});
  } else {
    TW_ASSIGN_OR_RETURN(SharedBytes spooled, SpoolWhole(std::move(input)));
    whole = RandomAccessFile(std::move(spooled));
  }
  whole.copies_ = aliasing == Aliasing::kNever;
  return whole;
}

RandomAccessFile RandomAccessFile::Slice(uint64_t offset, uint64_t size) const {
  RandomAccessFile part = *this;
  offset = std::min<uint64_t>(offset, size_);
  part.start_ += static_cast<int64_t>(offset);
  part.size_ = static_cast<int64_t>(std::min(size, size_ - offset));
  return part;
}

absl::StatusOr<SharedBytes> RandomAccessFile::Read(uint64_t offset,
                                                   uint64_t size) const {
  RandomAccessFile part = Slice(offset, size);
  if (!copies_) {
    return SharedBytes{memory_.bytes.substr(part.start_, part.size_),
                       std::move(part.memory_.owner)};
  }
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<char> copy, Allocate(part.size_));
  TW_RETURN_IF_ERROR(part.ReadInto(0, std::span(copy.get(), part.size_)));
  return SharedBytes{std::string_view(copy.get(), part.size_), copy};
}

absl::Status RandomAccessFile::ReadInto(int64_t offset,
                                        std::span<char> out) const {
  if (file_ != nullptr) return file_->ReadInto(start_ + offset, out);
  memory_.bytes.copy(out.data(), out.size(), start_ + offset);
  return absl::OkStatus();
}

InputFile RandomAccessFile::Stream() const {
  return InputFile(
      [rest = *this](std::span<char> out) mutable -> absl::StatusOr<size_t> {
        out = out.first(std::min<size_t>(out.size(), rest.size_));
        if (!out.empty()) TW_RETURN_IF_ERROR(rest.ReadInto(0, out));
        rest = rest.Slice(out.size());
        return out.size();
      });
}

}  // namespace internal

void WatchMappedFiles() { internal::MappedFiles::Get().Watch(); }

absl::Status CheckMappedFiles() { return internal::MappedFiles::Get().Check(); }

}  // namespace tensorwire
