#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "io/file/binary_fields.h"
#include "io/file/scratch_file.h"
#include "io/records/compression.h"
#include "tensorwire/record_appender.h"

namespace tensorwire {
namespace {

// Leaves `size` at the end of the last whole record.
absl::Status ReadWholeRecords(std::string_view file, int64_t& size) {
  TW_ASSIGN_OR_RETURN(
      RecordReader reader,
      RecordReader::Open(InputFile(SharedBytes{file, nullptr}),
                         {.on_progress = [&](int64_t read) { size = read; },
                          .on_unfinished = [](std::string_view) {}}));
  if (!internal::StartsWithRecord(file) ||
      reader.compression() != Compression::kNone) {
    return internal::Invalid(
        "it is not an uncompressed TFRecord, so nothing can be appended");
  }
  while (reader.Next().value_or(std::nullopt)) continue;
  return reader.Next().status();
}

// A kill leaves a record cut short, and a crash can leave zeros after that.
absl::StatusOr<int64_t> SizeOfWholeRecords(int descriptor) {
  TW_ASSIGN_OR_RETURN(const SharedBytes file, internal::MapFrom(descriptor, 0));
  const size_t written = file.bytes.find_last_not_of('\0') + 1;
  int64_t size = 0;
  if (written == 0 || ReadWholeRecords(file.bytes, size).ok()) return size;
  TW_RETURN_IF_ERROR(ReadWholeRecords(
      file.bytes.substr(0, std::max<size_t>(size, written)), size));
  return size;
}

absl::StatusOr<int64_t> PrepareToAppend(int descriptor) {
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK
               ? absl::FailedPreconditionError("another appender has it open")
               : internal::ErrnoError("lock");
  }
  TW_ASSIGN_OR_RETURN(const int64_t size, SizeOfWholeRecords(descriptor));
  if (ftruncate(descriptor, size) != 0) return internal::ErrnoError("truncate");
  return size;
}

}  // namespace

absl::StatusOr<std::unique_ptr<RecordAppender>> RecordAppender::Open(
    const std::string& path, const RecordAppenderOptions& options) {
  const std::string name = Printable(path);
  const int opened =
      open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (opened < 0) return Annotate(internal::ErrnoError("open"), name);
  internal::Descriptor descriptor = internal::OwnDescriptor(opened);
  TW_ASSIGN_OR_RETURN(const int64_t size,
                      Annotate(PrepareToAppend(opened), name));
  return std::unique_ptr<RecordAppender>(
      new RecordAppender(name, std::move(descriptor), size, options));
}

RecordAppender::~RecordAppender() { Flush().IgnoreError(); }

absl::Status RecordAppender::Write(std::string_view record) {
  return Write(std::array{SharedBytes{record, nullptr}});
}

absl::Status RecordAppender::Write(std::span<const SharedBytes> pieces) {
  constexpr size_t kMostPending = 64 << 10;
  StringSink framed;
  TW_RETURN_IF_ERROR(RecordWriter(&framed).Write(pieces));
  const std::lock_guard lock(mutex_);
  return internal::CatchOutOfMemory([&] {
    pending_ += framed.bytes();
    if (pending_.size() <= kMostPending) return absl::OkStatus();
    absl::Status status = WritePending();
    if (!status.ok()) pending_.resize(pending_.size() - framed.bytes().size());
    return status;
  });
}

absl::Status RecordAppender::WritePending() {
  const absl::Status status = internal::WriteFully(*descriptor_, pending_);
  if (status.ok()) {
    size_ += std::ssize(pending_);
    pending_.clear();
  } else {
    std::ignore = ftruncate(*descriptor_, size_);
  }
  return Annotate(status, name_);
}

absl::Status RecordAppender::Flush() {
  {
    const std::lock_guard lock(mutex_);
    TW_RETURN_IF_ERROR(WritePending());
  }
  return options_.sync && fsync(*descriptor_) != 0
             ? Annotate(internal::ErrnoError("sync"), name_)
             : absl::OkStatus();
}

}  // namespace tensorwire
