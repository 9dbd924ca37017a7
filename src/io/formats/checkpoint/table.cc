#include "io/formats/checkpoint/table.h"

#include <memory>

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
constexpr size_t kBlockTrailerSize = 5;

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

// The footer has no checksum, and LevelDB allocates the sizes that it gives.
bool HasSoundFooter(std::string_view file) {
  if (file.size() < kTableFooterSize) return false;
  const char* const end = file.data() + file.size();
  const char* at = end - kTableFooterSize;
  for (int i = 0; i < 4; ++i) {
    uint64_t number = 0;
    at = ReadVarint(at, end, number);
    if (at == nullptr || number > file.size()) return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<IndexTable> ReadIndexTable(std::string_view file,
                                          const Limits& limits) {
  const auto damaged = [](const std::string& cause) {
    return Damaged("the checkpoint's index is damaged or truncated: ", cause);
  };
  TW_RETURN_IF_ERROR(CheckIndexSize(file.size(), limits));
  if (!HasSoundFooter(file)) return damaged("it has no footer");
  TableBytes bytes(file);
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table* opened = nullptr;
  if (const leveldb::Status status =
          leveldb::Table::Open(options, &bytes, file.size(), &opened);
      !status.ok()) {
    return damaged(status.ToString());
  }
  const std::unique_ptr<leveldb::Table> table(opened);
  leveldb::ReadOptions verifying;
  verifying.verify_checksums = true;
  const std::unique_ptr<leveldb::Iterator> row(table->NewIterator(verifying));
  IndexTable rows;
  uint64_t size = 0;  // Keys share their prefixes, so they can expand.
  for (row->SeekToFirst(); row->Valid(); row->Next()) {
    size += sizeof(IndexTable::value_type) + row->key().size() +
            row->value().size();
    TW_RETURN_IF_ERROR(CheckIndexSize(size, limits));
    rows.emplace_hint(rows.end(), row->key().ToString(),
                      row->value().ToString());
  }
  if (!row->status().ok()) return damaged(row->status().ToString());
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
