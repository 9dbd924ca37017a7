#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/base/errors.h"
#include "core/base/regular_file.h"
#include "io/file/binary_fields.h"
#include "io/file/random_access_file.h"
#include "io/file/scratch_file.h"
#include "tensorwire/record_appender.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire {
namespace {

constexpr size_t kLogHeaderSize = 12;  // A length and its checksum.
constexpr size_t kLogFooterSize = 4;

// Whether `bytes` starts with the header of a record, or is the start of one.
bool MayStartRecord(std::string_view bytes) {
  std::string header(bytes.substr(0, sizeof(uint64_t)));
  header.resize(sizeof(uint64_t));
  if (internal::Load<uint64_t>(header.data()) > UINT32_MAX) return false;
  internal::AppendNumber(internal::MaskCrc(internal::Crc32c(header)), header);
  return header.starts_with(bytes.substr(0, kLogHeaderSize));
}

// After a crash of the machine, the end of a file can read as zeros.
absl::StatusOr<int64_t> SizeWithoutFinalZeros(
    const internal::RandomAccessFile& file) {
  constexpr int64_t kBlock = 64 << 10;
  for (int64_t end = file.size(); end > 0; end -= kBlock) {
    const int64_t start = std::max<int64_t>(end - kBlock, 0);
    TW_ASSIGN_OR_RETURN(const SharedBytes block, file.Read(start, end - start));
    const size_t last = block.bytes.find_last_not_of('\0');
    if (last != std::string_view::npos) return start + last + 1;
  }
  return 0;
}

// Whether `tail` is one record that was cut short. A record that lost bytes in
// the middle of a log looks the same, except that others follow it.
absl::StatusOr<bool> IsTornRecord(const internal::RandomAccessFile& tail) {
  TW_ASSIGN_OR_RETURN(const SharedBytes header, tail.Read(0, kLogHeaderSize));
  if (header.bytes.size() < kLogHeaderSize) return true;
  if (!MayStartRecord(header.bytes) ||
      tail.Contains(kLogHeaderSize + kLogFooterSize,
                    internal::Load<uint64_t>(header.bytes.data()))) {
    return false;
  }
  TW_ASSIGN_OR_RETURN(const SharedBytes rest, tail.Read(1));
  for (size_t at = 0; at + kLogHeaderSize <= rest.bytes.size(); ++at) {
    if (MayStartRecord(rest.bytes.substr(at))) return false;
  }
  return true;
}

absl::StatusOr<int64_t> SizeOfWholeRecords(
    const internal::Descriptor& descriptor) {
  TW_ASSIGN_OR_RETURN(const auto log,
                      internal::RegularFile::Adopt(descriptor, "-"));
  const internal::RandomAccessFile file(log);
  TW_ASSIGN_OR_RETURN(const int64_t written, SizeWithoutFinalZeros(file));
  TW_ASSIGN_OR_RETURN(const SharedBytes head,
                      file.Slice(0, written).Read(0, kLogHeaderSize));
  if (!MayStartRecord(head.bytes)) {
    return internal::Invalid(
        "it is not an uncompressed TFRecord, so nothing can be appended");
  }
  if (head.bytes.size() < kLogHeaderSize) return 0;

  int64_t size = 0;
  TW_ASSIGN_OR_RETURN(
      RecordReader reader,
      RecordReader::Open(file.Stream(),
                         {.on_progress = [&](int64_t read) { size = read; }}));
  while (reader.Next().value_or(std::nullopt)) continue;
  const absl::Status fault = reader.Next().status();
  if (fault.ok()) return size;
  if (!absl::IsDataLoss(fault)) return fault;
  TW_ASSIGN_OR_RETURN(const bool torn,
                      IsTornRecord(file.Slice(0, written).Slice(size)));
  if (torn) return size;
  return internal::Damaged(
      fault.message(),
      "; this is not just an unfinished last record, so the "
      "file was left as it is");
}

absl::StatusOr<int64_t> PrepareToAppend(
    const internal::Descriptor& descriptor) {
  if (flock(*descriptor, LOCK_EX | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK
               ? absl::FailedPreconditionError("another appender has it open")
               : internal::ErrnoError("lock");
  }
  TW_ASSIGN_OR_RETURN(const int64_t size, SizeOfWholeRecords(descriptor));
  if (ftruncate(*descriptor, size) != 0)
    return internal::ErrnoError("truncate");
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
                      Annotate(PrepareToAppend(descriptor), name));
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
