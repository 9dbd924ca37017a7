#include "io/file/spool.h"

#include <unistd.h>

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/memory.h"

namespace tensorwire::internal {

absl::Status Spool::Write(std::string_view bytes) {
  constexpr size_t kMostInMemory = 8 << 20;
  constexpr size_t kMostInCache = 256 << 10;
  if (tail_.size() + bytes.size() <=
      (file_ == nullptr ? kMostInMemory : kMostInCache)) {
    // To grow by steps would copy it, and fault in twice the pages.
    if (tail_.size() + bytes.size() >
        std::max(tail_.capacity(), 4 * kMostInCache))
      TW_RETURN_IF_ERROR(Reserve(tail_, kMostInMemory));
    tail_ += bytes;
    return absl::OkStatus();
  }
  if (file_ == nullptr) {
    TW_ASSIGN_OR_RETURN(file_, OpenScratchFile());
  }
  TW_RETURN_IF_ERROR(Store(tail_));
  tail_.clear();
  return Store(bytes);
}

absl::Status Spool::Store(std::string_view bytes) {
  TW_RETURN_IF_ERROR(Annotate(WriteFully(*file_, bytes), "spooling to TMPDIR"));
  stored_ += std::ssize(bytes);
  return absl::OkStatus();
}

absl::StatusOr<SharedBytes> Spool::Finish() && {
  if (file_ == nullptr) return SharedBytes::FromString(std::move(tail_));
  TW_RETURN_IF_ERROR(Store(tail_));
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<char> memory,
                      MapDescriptor(*file_, stored_));
  return SharedBytes{std::string_view(memory.get(), stored_), memory};
}

absl::Status Spool::ReadInto(int64_t offset, std::span<char> out) const {
  while (!out.empty() && offset < stored_) {
    const ssize_t size = pread(*file_, out.data(), out.size(), offset);
    if (size <= 0) return ErrnoError("read a temporary file");
    out = out.subspan(size);
    offset += size;
  }
  if (!out.empty()) tail_.copy(out.data(), out.size(), offset - stored_);
  return absl::OkStatus();
}

absl::StatusOr<SharedBytes> Spool::Read(int64_t offset, int64_t size) const {
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<char> memory, Allocate(size));
  TW_RETURN_IF_ERROR(ReadInto(offset, std::span(memory.get(), size)));
  return SharedBytes{std::string_view(memory.get(), size), memory};
}

InputFile Spool::Stream() const {
  return InputFile([this, offset = int64_t{0}](
                       std::span<char> out) mutable -> absl::StatusOr<size_t> {
    out = out.first(std::min<size_t>(out.size(), size() - offset));
    TW_RETURN_IF_ERROR(
        ReadInto(std::exchange(offset, offset + std::ssize(out)), out));
    return out.size();
  });
}

absl::StatusOr<SharedBytes> SpoolWhole(InputFile input) {
  return CatchOutOfMemory([&]() -> absl::StatusOr<SharedBytes> {
    Spool spool;
    while (true) {
      TW_ASSIGN_OR_RETURN(const std::string_view bytes, input.Peek(1));
      if (bytes.empty()) return std::move(spool).Finish();
      TW_RETURN_IF_ERROR(spool.Write(bytes));
      input.Skip(bytes.size());
    }
  });
}

}  // namespace tensorwire::internal
