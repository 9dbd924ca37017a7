#include "io/formats/checkpoint/table.h"

#include <memory>

#include "absl/functional/function_ref.h"
#include "core/base/errors.h"
#include "core/wire/varint.h"
#include "io/file/binary_fields.h"
#include "leveldb/env.h"
#include "leveldb/iterator.h"
#include "leveldb/options.h"
#include "leveldb/table.h"
#include "leveldb/table_builder.h"

namespace tensorwire::internal {
namespace {

constexpr size_t kTableFooterSize = 48;
constexpr size_t kTableMagicSize = 8;
constexpr size_t kBlockTrailerSize = 5;  // The compression, and a checksum.

// A compressed block starts with its expanded size, which LevelDB allocates.
bool ExpandsPlausibly(std::string_view block) {
  constexpr char kPlain = 0, kSnappy = 1;
  constexpr uint64_t kMaxSnappyRatio = 22;  // Three bytes can copy 64.
  const char* const trailer = block.data() + block.size() - kBlockTrailerSize;
  uint64_t expanded = 0;
  return *trailer == kPlain ||
         (*trailer == kSnappy &&
          ReadVarint(block.data(), trailer, expanded) != nullptr &&
          expanded <= kMaxSnappyRatio * block.size());
}

// LevelDB trusts the places of blocks, so this checks them. A sound table has
// each block read once.
class TableBytes final : public leveldb::RandomAccessFile {
 public:
  explicit TableBytes(std::string_view file)
      : file_(file), unread_(file.size()) {}

  leveldb::Status Read(uint64_t offset, size_t size, leveldb::Slice* result,
                       char* /*scratch*/) const override {
    if (size < kBlockTrailerSize || size > unread_ ||
        offset > file_.size() - size) {
      return leveldb::Status::Corruption("a block lies outside the file");
    }
    const bool is_footer = offset + size == file_.size();
    if (!is_footer && !ExpandsPlausibly(file_.substr(offset, size)))
      return leveldb::Status::Corruption("a block's compression is unsound");
    unread_ -= size;
    *result = {file_.data() + offset, size};
    return leveldb::Status::OK();
  }

 private:
  std::string_view file_;
  mutable size_t unread_;
};

class TableSink final : public leveldb::WritableFile {
 public:
  explicit TableSink(Sink& sink) : sink_(sink) {}

  leveldb::Status Append(const leveldb::Slice& bytes) override {
    status_.Update(sink_.Write({bytes.data(), bytes.size()}));
    return {};
  }
  leveldb::Status Close() override { return {}; }
  leveldb::Status Flush() override { return {}; }
  leveldb::Status Sync() override { return {}; }

  const absl::Status& status() const { return status_; }

 private:
  Sink& sink_;
  absl::Status status_;
};

absl::Status DamagedIndex(std::string_view cause) {
  return Damaged("the checkpoint's index is damaged or truncated: ", cause);
}

// Takes a block's offset and size from the front of `bytes`. Empty unless both
// are within `file_size`: LevelDB allocates the size before it reads the block.
std::string_view TakeBlockHandle(std::string_view& bytes, size_t file_size) {
  const char* at = bytes.data();
  for (int i = 0; i < 2; ++i) {
    uint64_t number = 0;
    at = ReadVarint(at, bytes.data() + bytes.size(), number);
    if (at == nullptr || number > file_size) return {};
  }
  const std::string_view handle(bytes.data(), at);
  bytes.remove_prefix(handle.size());
  return handle;
}

absl::Status ForEachRow(
    std::string_view file,
    absl::FunctionRef<absl::Status(std::string_view, std::string_view)> visit) {
  TableBytes bytes(file);
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table* opened = nullptr;
  if (const leveldb::Status status =
          leveldb::Table::Open(options, &bytes, file.size(), &opened);
      !status.ok()) {
    return DamagedIndex(status.ToString());
  }
  const std::unique_ptr<leveldb::Table> table(opened);
  leveldb::ReadOptions verifying;
  verifying.verify_checksums = true;
  const std::unique_ptr<leveldb::Iterator> row(table->NewIterator(verifying));
  for (row->SeekToFirst(); row->Valid(); row->Next()) {
    TW_RETURN_IF_ERROR(visit({row->key().data(), row->key().size()},
                             {row->value().data(), row->value().size()}));
  }
  return row->status().ok() ? absl::OkStatus()
                            : DamagedIndex(row->status().ToString());
}

// A table whose rows are those of one block of `file`. LevelDB has no other way
// to list the block of handles, which may be compressed.
std::string TableOfBlock(std::string_view file, std::string_view handle) {
  std::string block = {0, 0, static_cast<char>(handle.size())};  // No key.
  block += handle;
  AppendNumber<uint32_t>(0, block);  // Where its one restart point is.
  AppendNumber<uint32_t>(1, block);
  char footer[kTableFooterSize - kTableMagicSize] = {};
  WriteVarint(block.size(), WriteVarint(file.size(), footer + 2));
  block += '\0';
  AppendNumber(MaskCrc(Crc32c(block)), block);
  return Cat(file, block, std::string_view(footer, sizeof(footer)),
             file.substr(file.size() - kTableMagicSize));
}

absl::Status CheckBlockHandles(std::string_view file) {
  if (file.size() < kTableFooterSize) return DamagedIndex("it has no footer");
  std::string_view footer = file.substr(file.size() - kTableFooterSize);
  const std::string_view filters = TakeBlockHandle(footer, file.size());
  const std::string_view handles = TakeBlockHandle(footer, file.size());
  if (filters.empty() || handles.empty())
    return DamagedIndex("it has no footer");
  return ForEachRow(TableOfBlock(file, handles),
                    [&](std::string_view, std::string_view handle) {
                      return TakeBlockHandle(handle, file.size()).empty()
                                 ? DamagedIndex("a block lies outside the file")
                                 : absl::OkStatus();
                    });
}

}  // namespace

absl::StatusOr<IndexTable> ReadIndexTable(std::string_view file,
                                          const Limits& limits) {
  TW_RETURN_IF_ERROR(CheckIndexSize(file.size(), limits));
  TW_RETURN_IF_ERROR(CheckBlockHandles(file));
  IndexTable rows;
  uint64_t size = 0;  // Keys share their prefixes, so they can expand.
  TW_RETURN_IF_ERROR(
      ForEachRow(file, [&](std::string_view key, std::string_view value) {
        size += sizeof(IndexTable::value_type) + key.size() + value.size();
        TW_RETURN_IF_ERROR(CheckIndexSize(size, limits));
        rows.emplace_hint(rows.end(), key, value);
        return absl::OkStatus();
      }));
  return rows;
}

absl::Status WriteIndexTable(const IndexTable& table, Sink& sink) {
  TableSink file(sink);
  leveldb::Options options;
  options.compression = leveldb::kNoCompression;  // As TensorFlow writes it.
  leveldb::TableBuilder builder(options, &file);
  for (const auto& [key, value] : table) builder.Add(key, value);
  builder.Finish();  // It fails only if the file does.
  return file.status();
}

}  // namespace tensorwire::internal
