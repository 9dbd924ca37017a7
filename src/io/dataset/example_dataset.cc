// Random access to the records of uncompressed files.

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "core/base/raw_bytes.h"
#include "core/base/regular_file.h"
#include "io/dataset/read_ahead.h"
#include "io/file/binary_fields.h"
#include "io/records/compression.h"
#include "tensorwire/dataset.h"

namespace tensorwire {
namespace internal {
namespace {

constexpr int64_t kFrameHead = 12;  // A length and its checksum.
constexpr int64_t kFrameTail = 4;

bool EndsWithItsChecksum(std::string_view bytes) {
  const size_t size = bytes.size() - kFrameTail;
  return MaskCrc(Crc32c(bytes.substr(0, size))) == Load<uint32_t>(&bytes[size]);
}

// The size of the record that starts with `head`, with its framing.
absl::StatusOr<int64_t> FramedSize(std::string_view head, int64_t offset,
                                   int64_t file_size, const Limits& limits) {
  if (std::ssize(head) < kFrameHead) return Damaged("the file is truncated");
  if (!EndsWithItsChecksum(head)) {
    if (offset > 0 || DetectCompression(head) == Compression::kNone)
      return Damaged("the checksum of the length is wrong");
    return Invalid(
        "a compressed file has no random access; read it in order with a "
        "shuffle buffer, or convert it to uncompressed shards first");
  }
  const auto size = Load<uint64_t>(head.data());
  if (size > static_cast<uint64_t>(limits.max_message_bytes)) {
    return OverLimit(Cat("the record has ", size, " bytes"),
                     "max_message_bytes", limits.max_message_bytes);
  }
  if (static_cast<int64_t>(size) > file_size - offset - kFrameHead - kFrameTail)
    return Damaged("the file is truncated");
  return kFrameHead + static_cast<int64_t>(size) + kFrameTail;
}

// Appends the offset of each record. Long records are stepped over unread.
absl::Status AppendRecordOffsets(const RegularFile& file,
                                 const RecordReaderOptions& options,
                                 std::vector<int64_t>& offsets) {
  constexpr int64_t kWindowSize = 128 << 10;
  constexpr int64_t kLongRecord = 8 << 10;
  std::string window;
  int64_t window_start = 0;
  int64_t size = kLongRecord;
  for (int64_t offset = 0, record = 0; offset < file.size();
       offset += size, ++record) {
    if (offset + kFrameHead > window_start + std::ssize(window)) {
      window_start = offset;
      window.resize(std::min(size < kLongRecord ? kWindowSize : kFrameHead,
                             file.size() - offset));
      TW_RETURN_IF_ERROR(file.ReadInto(offset, window));
      if (options.on_progress) options.on_progress(offset);
    }
    const absl::StatusOr<int64_t> framed = FramedSize(
        std::string_view(window).substr(offset - window_start, kFrameHead),
        offset, file.size(), options.limits);
    if (!framed.ok()) {
      if (offset == 0) return framed.status();
      return Annotate(framed.status(),
                      Cat("record ", record, " at byte ", offset));
    }
    size = *framed;
    offsets.push_back(offset);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace internal

struct ExampleDataset::Index {
  absl::Status AddFile(const std::string& path,
                       const RecordReaderOptions& reading) {
    TW_ASSIGN_OR_RETURN(files.emplace_back(),
                        internal::RegularFile::Open(path));
    TW_RETURN_IF_ERROR(
        internal::AppendRecordOffsets(*files.back(), reading, offsets));
    first_rows.push_back(std::ssize(offsets));
    return absl::OkStatus();
  }

  absl::Status ReadRow(int64_t row, internal::Sampler::Use use) const {
    using internal::kFrameHead;
    using internal::kFrameTail;
    if (row < 0 || row >= std::ssize(offsets)) {
      return absl::OutOfRangeError(
          internal::Cat("there is no row ", row, " among ", offsets.size()));
    }
    const size_t file =
        std::ranges::upper_bound(first_rows, row) - first_rows.begin() - 1;
    const internal::RecordPlace place = {file, row - first_rows[file]};
    const int64_t start = offsets[row] + kFrameHead;
    const int64_t end =
        row + 1 < first_rows[file + 1] ? offsets[row + 1] : files[file]->size();
    const auto owner = std::make_shared<std::string>(end - start, '\0');
    std::string& buffer = *owner;
    absl::Status status = files[file]->ReadInto(start, buffer);
    if (status.ok() && !internal::EndsWithItsChecksum(buffer))
      status = internal::Damaged("the checksum of the data is wrong");
    if (!status.ok()) return Annotate(status, place.In(paths));
    return use({std::string_view(buffer.data(), buffer.size() - kFrameTail),
                place, owner});
  }

  std::vector<std::string> paths;
  ExampleReaderOptions options;
  std::vector<std::shared_ptr<const internal::RegularFile>> files;
  std::vector<int64_t> first_rows = {0};  // Of each file, and then the end.
  std::vector<int64_t> offsets;           // Of each row in its file.
};

absl::StatusOr<ExampleDataset> ExampleDataset::Open(
    const std::vector<std::string>& paths,
    const ExampleReaderOptions& options) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<ExampleDataset> {
    const auto index = std::make_shared<Index>();
    index->paths = paths;
    index->options = {
        .spec = options.spec,
        .batch_size = 1,
        .records = {options.records.limits, options.records.on_progress},
        .arrays = options.arrays,
        .threads = options.threads};
    for (const std::string& path : paths) {
      TW_RETURN_IF_ERROR(
          Annotate(index->AddFile(path, options.records), Printable(path)));
    }
    index->offsets.shrink_to_fit();
    TW_ASSIGN_OR_RETURN(const ExampleReader reader,
                        ExampleReader::Open(paths, index->options));
    index->options.spec = reader.spec();
    return ExampleDataset(index);
  });
}

int64_t ExampleDataset::size() const { return std::ssize(index_->offsets); }

const ExampleSpec& ExampleDataset::spec() const {
  return *index_->options.spec;
}

absl::StatusOr<Table> ExampleDataset::Read(
    std::span<const int64_t> rows) const {
  const auto read_rows =
      [&](internal::Sampler::Use use) -> absl::StatusOr<bool> {
    for (const int64_t row : rows)
      TW_RETURN_IF_ERROR(index_->ReadRow(row, use));
    return true;
  };
  TW_ASSIGN_OR_RETURN(
      std::optional<Table> batch,
      internal::ParseBatch(index_->paths, index_->options, read_rows));
  return std::move(batch).value_or(Table());
}

}  // namespace tensorwire
