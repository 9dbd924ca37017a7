#include "tensorwire/tfrecord.h"

#include <algorithm>
#include <utility>

#include "core/base/errors.h"
#include "core/base/parallel.h"
#include "core/wire/wire_format.h"
#include "io/file/binary_fields.h"
#include "io/records/compression.h"

namespace tensorwire {
namespace {

using internal::Crc32c;
using internal::Damaged;
using internal::Load;
using internal::MaskCrc;

constexpr size_t kLengthSize = 8;
constexpr size_t kCrcSize = 4;
constexpr size_t kRecordHeaderSize = kLengthSize + kCrcSize;

// Whether `bytes` starts with `size` bytes and their checksum.
bool IsIntact(std::string_view bytes, size_t size) {
  return bytes.size() >= size + kCrcSize &&
         MaskCrc(Crc32c({bytes.data(), size})) == Load<uint32_t>(&bytes[size]);
}

// Moves to the next place that can start a record. False at the end.
absl::StatusOr<bool> SeekHeader(InputFile& input) {
  while (true) {
    TW_ASSIGN_OR_RETURN(const std::string_view bytes,
                        input.Peek(kRecordHeaderSize));
    size_t at = 0;
    // No record has 2^48 bytes, which spares most checksums.
    while (at + kRecordHeaderSize <= bytes.size() &&
           (Load<uint64_t>(&bytes[at]) >> 48 != 0 ||
            !IsIntact(bytes.substr(at), kLengthSize))) {
      ++at;
    }
    input.Skip(at > 0 || bytes.size() >= kRecordHeaderSize ? at : bytes.size());
    if (at + kRecordHeaderSize <= bytes.size()) return true;
    if (at == 0) return false;
  }
}

// How far to move from a damaged record. Its length is trusted if the file ends
// there or a record starts, as its data may itself hold records. Otherwise
// bytes may be missing from it, and the next record may start anywhere.
size_t StepPastDamage(InputFile& input, const Limits& limits,
                      bool trust_length) {
  std::string_view bytes = input.Peek(kRecordHeaderSize).value_or("");
  if (!IsIntact(bytes, kLengthSize)) return 1;
  const auto size = Load<uint64_t>(bytes.data());
  if (size > static_cast<uint64_t>(limits.max_message_bytes)) return 1;
  const size_t total = kRecordHeaderSize + size + kCrcSize;
  bytes = input.Peek(total + kRecordHeaderSize).value_or("");
  if (bytes.size() < total) return 1;
  // A record that was cut short can claim to end just where a later one does.
  for (size_t at = 1; at <= size; ++at) {
    if (Load<uint64_t>(&bytes[at]) == size - at &&
        IsIntact(bytes.substr(at), kLengthSize)) {
      return 1;
    }
  }
  return trust_length || bytes.size() == total ||
                 IsIntact(bytes.substr(total), kLengthSize)
             ? total
             : 1;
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
  RecordReader reader(options);
  TW_RETURN_IF_ERROR(reader.Start(std::move(input)));
  return reader;
}

RecordReader RecordReader::OfShards(std::vector<std::string> paths,
                                    const RecordReaderOptions& options) {
  RecordReader reader(options);
  std::ranges::reverse(paths);
  reader.later_shards_ = std::move(paths);
  return reader;
}

absl::Status RecordReader::Start(InputFile input) {
  TW_RETURN_IF_ERROR(internal::CheckThreads(options_.threads));
  TW_ASSIGN_OR_RETURN(const std::string_view head,
                      input.Peek(kRecordHeaderSize));
  // The length of a plain record can look like either magic number.
  compression_ = IsIntact(head, kLengthSize)
                     ? Compression::kNone
                     : internal::DetectCompression(head);
  records_before_ = records_read_;
  bytes_before_ += input_.position();
  inflater_ = nullptr;
  if (compression_ != Compression::kNone) {
    inflater_ = std::make_shared<internal::Inflater>(
        std::move(input), options_.limits, options_.threads);
    input = InputFile([inflater = inflater_](std::span<char> out) {
      return inflater->Read(out);
    });
  }
  input_ = std::move(input);
  input_.set_allocator(options_.allocate);
  return absl::OkStatus();
}

absl::Status RecordReader::StartNextShard() {
  const std::string path = std::move(later_shards_.back());
  later_shards_.pop_back();
  options_.name = Printable(path);
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
  return Annotate(Start(std::move(input)), options_.name);
}

std::string RecordReader::Named(std::string_view text) const {
  return internal::Cat(options_.name, options_.name.empty() ? "" : ": ", text);
}

absl::StatusOr<std::optional<std::string_view>> RecordReader::ReadRecord() {
  if (options_.head && records_read_ >= *options_.head) {
    later_shards_.clear();
    return std::nullopt;
  }
  if (inflater_ != nullptr) inflater_->StartItem();
  TW_ASSIGN_OR_RETURN(std::string_view bytes, input_.Peek(kRecordHeaderSize));
  if (bytes.empty()) return std::nullopt;
  if (bytes.size() < kRecordHeaderSize) {
    return EndInsideRecord(Damaged("the file is truncated"));
  }
  if (!IsIntact(bytes, kLengthSize)) {
    return Damaged(
        "the checksum of the length is wrong",
        records_in_file() == 0 ? "; this may not be a TFRecord file" : "");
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
    return EndInsideRecord(Damaged("the file is truncated: the record needs ",
                                   total, " bytes, but ", bytes.size(),
                                   " remain"));
  }
  bytes.remove_prefix(kRecordHeaderSize);
  if (!IsIntact(bytes, size)) {
    return Damaged("the checksum of the data is wrong");
  }
  input_.Skip(total);
  ++records_read_;
  if (options_.on_progress)
    options_.on_progress(bytes_before_ + input_.position());
  return std::string_view(bytes.data(), size);
}

absl::StatusOr<std::optional<std::string_view>> RecordReader::EndInsideRecord(
    const absl::Status& fault) {
  if (!options_.on_unfinished) return fault;
  options_.on_unfinished(
      Named(internal::Cat("the file stops inside record ", records_in_file(),
                          ", and may still be being written")));
  input_ = InputFile(SharedBytes{});
  return std::nullopt;
}

absl::StatusOr<std::optional<std::string_view>> RecordReader::ReadPastDamage(
    const absl::Status& damage) {
  const int64_t start = input_.position();
  int64_t end = start;
  absl::StatusOr<std::optional<std::string_view>> record = damage;
  // Trusting every length but the first keeps the checksumming linear.
  for (bool first = true; absl::IsDataLoss(record.status()); first = false) {
    input_.Skip(StepPastDamage(input_, options_.limits, !first));
    if (inflater_ != nullptr) inflater_->StartItem();
    const absl::StatusOr<bool> found = SeekHeader(input_);
    if (!found.ok() && !absl::IsDataLoss(found.status())) return found.status();
    end = input_.position();
    record = found.value_or(false) ? ReadRecord() : std::nullopt;
  }
  TW_RETURN_IF_ERROR(record.status());
  if (!record->has_value()) {
    if (records_in_file() == 0) return damage;
    input_ = InputFile(SharedBytes{});
  }
  options_.on_damage(Damaged(damage.message(), "; skipped ",
                             record->has_value()
                                 ? internal::Counted(end - start, "byte")
                                 : "the rest"));
  return record;
}

absl::StatusOr<std::optional<std::string_view>> RecordReader::GoOnAfter(
    Record end_or_fault) {
  for (Record record = std::move(end_or_fault);; record = ReadRecord()) {
    if (!record.ok()) {
      const absl::Status fault =
          Annotate(record.status(),
                   Named(internal::Cat("record ", records_in_file(),
                                       " at byte ", input_.position())));
      if (!absl::IsDataLoss(fault)) return fault;
      if (!options_.on_damage)
        return internal::Advise(fault, Remedy::Kind::kSkipDamaged);
      record = ReadPastDamage(fault);
    }
    if (!record.ok() || record->has_value() || later_shards_.empty())
      return record;
    TW_RETURN_IF_ERROR(StartNextShard());
  }
}

absl::StatusOr<std::optional<std::string_view>> RecordReader::Next() {
  // One result with one name, so that it is built in place: a copy of it
  // stalls for as long as a short record takes to read.
  Record record = status_.ok() ? ReadRecord() : status_;
  if ((record.ok() && record->has_value()) || !status_.ok()) return record;
  record = GoOnAfter(std::move(record));
  status_ = record.status();
  return record;
}

absl::StatusOr<RecordBlock> RecordReader::NextBlock() {
  RecordBlock block;
  TW_ASSIGN_OR_RETURN(const std::optional<std::string_view> first, Next());
  if (!first) return block;
  block.records.push_back(*first);
  block.owner = input_.Keep();
  TW_ASSIGN_OR_RETURN(const std::string_view window, input_.Peek(0));
  std::string_view rest = window;
  // Whatever is unusual is left to Next.
  while (records_read_ != options_.head && IsIntact(rest, kLengthSize)) {
    const auto size = Load<uint64_t>(rest.data());
    if (size > static_cast<uint64_t>(options_.limits.max_message_bytes) ||
        !IsIntact(rest.substr(kRecordHeaderSize), size)) {
      break;
    }
    block.records.push_back(rest.substr(kRecordHeaderSize, size));
    rest.remove_prefix(kRecordHeaderSize + size + kCrcSize);
    ++records_read_;
  }
  input_.Skip(window.size() - rest.size());
  if (options_.on_progress)
    options_.on_progress(bytes_before_ + input_.position());
  return block;
}

absl::StatusOr<std::optional<std::string_view>> RecordReader::FindAhead(
    absl::FunctionRef<bool(std::string_view)> wanted) {
  constexpr size_t kFarthestStart = 1 << 20;
  for (size_t at = 0; at < kFarthestStart;) {
    if (inflater_ != nullptr) inflater_->StartItem();
    absl::StatusOr<std::string_view> bytes =
        input_.Peek(at + kRecordHeaderSize);
    size_t end = at + kRecordHeaderSize;
    const bool starts = bytes.ok() && bytes->size() >= end &&
                        IsIntact(bytes->substr(at), kLengthSize);
    const uint64_t size = starts ? Load<uint64_t>(&(*bytes)[at]) : 0;
    if (size > static_cast<uint64_t>(options_.limits.max_message_bytes)) break;
    if (starts) bytes = input_.Peek(end += size + kCrcSize);
    // Next reports damage when it comes to it.
    if (!bytes.ok() && !absl::IsDataLoss(bytes.status())) return bytes.status();
    if (!bytes.ok() || bytes->size() < end) break;
    const std::string_view rest = bytes->substr(at + kRecordHeaderSize);
    if (starts && IsIntact(rest, size) && wanted(rest.substr(0, size)))
      return rest.substr(0, size);
    at = starts ? end : at + 1;
  }
  return std::nullopt;
}

std::string RecordReader::Where() const {
  return Named(internal::Cat("record ", records_in_file() - 1));
}

RecordWriter::RecordWriter(Sink* sink, const RecordWriterOptions& options)
    : sink_(sink), status_(internal::CheckThreads(options.threads)) {
  if (options.compression == Compression::kNone) return;
  deflater_ = std::make_unique<internal::Deflater>(*sink, options.compression,
                                                   options.threads);
  sink->SetUnfinished(true);
}
RecordWriter::RecordWriter(RecordWriter&&) noexcept = default;
RecordWriter& RecordWriter::operator=(RecordWriter&&) noexcept = default;
RecordWriter::~RecordWriter() = default;

Sink& RecordWriter::output() {
  return deflater_ != nullptr ? *deflater_ : *sink_;
}

void RecordWriter::StartRecord(uint64_t size) {
  block_.clear();
  internal::AppendNumber(size, block_);
  internal::AppendNumber(MaskCrc(Crc32c(block_)), block_);
}

absl::Status RecordWriter::Write(std::string_view record) {
  // For a short record, three writes would cost more than a copy.
  constexpr size_t kLongestCopied = 4 << 10;
  TW_RETURN_IF_ERROR(status_);
  StartRecord(record.size());
  if (record.size() <= kLongestCopied) {
    block_ += record;
  } else {
    TW_RETURN_IF_ERROR(status_ = output().Write(block_));
    TW_RETURN_IF_ERROR(status_ = output().Write(record));
    block_.clear();
  }
  internal::AppendNumber(MaskCrc(Crc32c(record)), block_);
  return status_ = output().Write(block_);
}

absl::Status RecordWriter::Write(std::span<const SharedBytes> pieces) {
  Sink& out = output();
  TW_RETURN_IF_ERROR(status_);
  StartRecord(internal::TotalSize(pieces));
  // The checksum is of a copy, so that it fits what is written even if another
  // thread changes the pieces.
  constexpr size_t kCachedBlock = 256 << 10;
  uint32_t crc = 0;
  for (const SharedBytes& piece : pieces) {
    for (size_t at = 0; at < piece.bytes.size(); at += kCachedBlock) {
      if (block_.size() >= kCachedBlock) {
        TW_RETURN_IF_ERROR(status_ = out.Write(block_));
        block_.clear();
      }
      const size_t start = block_.size();
      block_ += piece.bytes.substr(at, kCachedBlock);
      crc = Crc32c(std::string_view(block_).substr(start), crc);
    }
  }
  internal::AppendNumber(MaskCrc(crc), block_);
  return status_ = out.Write(block_);
}

absl::Status RecordWriter::Close() {
  if (status_.ok() && deflater_ != nullptr) status_ = deflater_->Finish();
  TW_RETURN_IF_ERROR(status_);
  sink_->SetUnfinished(false);
  status_ = absl::FailedPreconditionError("the record writer is closed");
  return absl::OkStatus();
}

}  // namespace tensorwire
