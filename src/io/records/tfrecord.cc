#include "tensorwire/tfrecord.h"

#include <bit>

#include "core/base/errors.h"
#include "core/wire/wire_format.h"
#include "io/file/binary_fields.h"
#include "io/records/compression.h"

namespace tensorwire {
namespace {

using internal::Crc32c;
using internal::Damaged;
using internal::Load;

constexpr size_t kLengthSize = 8;
constexpr size_t kCrcSize = 4;
constexpr size_t kRecordHeaderSize = kLengthSize + kCrcSize;

uint32_t MaskCrc(uint32_t crc) { return std::rotr(crc, 15) + 0xA282EAD8; }

// Whether `bytes` starts with `size` bytes and their checksum.
bool IsIntact(std::string_view bytes, size_t size) {
  return bytes.size() >= size + kCrcSize &&
         MaskCrc(Crc32c(bytes.substr(0, size))) == Load<uint32_t>(&bytes[size]);
}

}  // namespace

bool internal::StartsWithRecord(std::string_view head) {
  if (IsIntact(head, kLengthSize)) return true;
  if (DetectCompression(head) == Compression::kNone) return false;
  Inflater inflater(InputFile(SharedBytes{head, nullptr}), {});
  InputFile inflated([&](std::span<char> out) {
    return inflater.Read(out.first(kRecordHeaderSize));
  });
  const absl::StatusOr<std::string_view> start =
      inflated.Peek(kRecordHeaderSize);
  return start.ok() && (start->empty() || IsIntact(*start, kLengthSize));
}

absl::StatusOr<RecordReader> RecordReader::Open(
    InputFile input, const RecordReaderOptions& options) {
  const Limits& limits = options.limits;
  TW_ASSIGN_OR_RETURN(const std::string_view head,
                      input.Peek(kRecordHeaderSize));
  // The length of a plain record can look like either magic number.
  const Compression compression = IsIntact(head, kLengthSize)
                                      ? Compression::kNone
                                      : internal::DetectCompression(head);
  if (compression == Compression::kNone) {
    return RecordReader(std::move(input), options);
  }
  auto inflater =
      std::make_shared<internal::Inflater>(std::move(input), limits);
  RecordReader reader(InputFile([inflater](std::span<char> out) {
                        return inflater->Read(out);
                      }),
                      options);
  reader.compression_ = compression;
  reader.inflater_ = std::move(inflater);
  return reader;
}

absl::StatusOr<std::optional<std::string_view>> RecordReader::ReadRecord() {
  if (inflater_ != nullptr) inflater_->StartItem();
  TW_ASSIGN_OR_RETURN(std::string_view bytes, input_.Peek(kRecordHeaderSize));
  if (bytes.empty()) return std::nullopt;
  if (bytes.size() < kRecordHeaderSize) return Damaged("the file is truncated");
  if (!IsIntact(bytes, kLengthSize)) {
    return Damaged(
        "the checksum of the length is wrong",
        records_read_ == 0 ? "; this may not be a TFRecord file" : "");
  }
  const auto size = Load<uint64_t>(bytes.data());
  if (size > static_cast<uint64_t>(options_.limits.max_message_bytes)) {
    return internal::OverLimit(internal::Cat("the record has ", size, " bytes"),
                               "max_message_bytes",
                               options_.limits.max_message_bytes);
  }
  const size_t total = kRecordHeaderSize + size + kCrcSize;
  TW_ASSIGN_OR_RETURN(bytes, input_.Peek(total));
  if (bytes.size() < total) {
    return Damaged("the file is truncated: the record needs ", total,
                   " bytes, but ", bytes.size(), " remain");
  }
  bytes.remove_prefix(kRecordHeaderSize);
  if (!IsIntact(bytes, size)) {
    return Damaged("the checksum of the data is wrong");
  }
  input_.Skip(total);
  ++records_read_;
  if (options_.on_progress) options_.on_progress(input_.position());
  return bytes.substr(0, size);
}

absl::StatusOr<std::optional<std::string_view>> RecordReader::Next() {
  TW_RETURN_IF_ERROR(status_);
  auto record = ReadRecord();
  if (record.ok()) return record;
  status_ = Annotate(
      record.status(),
      internal::Cat("record ", records_read_, " at byte ", input_.position()));
  return status_;
}

RecordWriter::RecordWriter(Sink* sink, const RecordWriterOptions& options)
    : sink_(sink) {
  if (options.compression == Compression::kNone) return;
  deflater_ = std::make_unique<internal::Deflater>(*sink, options.compression);
  sink->SetUnfinished(true);
}
RecordWriter::RecordWriter(RecordWriter&&) noexcept = default;
RecordWriter& RecordWriter::operator=(RecordWriter&&) noexcept = default;
RecordWriter::~RecordWriter() = default;

absl::Status RecordWriter::Write(std::string_view record) {
  return Write(std::array{SharedBytes{record, nullptr}});
}

absl::Status RecordWriter::Write(std::span<const SharedBytes> pieces) {
  Sink& out = deflater_ != nullptr ? *deflater_ : *sink_;
  const auto write = [&](std::string_view bytes) {
    if (status_.ok()) status_ = out.Write(bytes);
  };
  const uint64_t size = internal::TotalSize(pieces);
  std::string frame;
  internal::AppendNumber(size, frame);
  internal::AppendNumber(MaskCrc(Crc32c(frame)), frame);
  write(frame);
  uint32_t crc = 0;
  for (const SharedBytes& piece : pieces) {
    crc = Crc32c(piece.bytes, crc);
    write(piece.bytes);
  }
  crc = MaskCrc(crc);
  write(internal::AsText(&crc, kCrcSize));
  return status_;
}

absl::Status RecordWriter::Close() {
  if (status_.ok() && deflater_ != nullptr) status_ = deflater_->Finish();
  TW_RETURN_IF_ERROR(status_);
  sink_->SetUnfinished(false);
  status_ = absl::FailedPreconditionError("the record writer is closed");
  return absl::OkStatus();
}

}  // namespace tensorwire
