// The LevelDB library is not used, as it trusts the sizes in a table: a crafted
// one makes it allocate without bound, and read outside the file.

#include "io/formats/checkpoint/table.h"

#include <snappy-c.h>

#include <algorithm>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/errors.h"
#include "core/wire/varint.h"
#include "core/wire/wire_format.h"
#include "io/file/binary_fields.h"

namespace tensorwire::internal {
namespace {

// The footer has the handles of a block of filters and of the block of handles.
// A handle is a block's offset and size.
constexpr size_t kTableFooterSize = 48;
constexpr size_t kBlockTrailerSize = 5;  // The compression, and a checksum.
constexpr char kPlainBlock = 0;
constexpr char kSnappyBlock = 1;

using RowVisitor =
    absl::FunctionRef<absl::Status(std::string_view, std::string_view)>;

absl::Status DamagedIndex(std::string_view cause) {
  return Damaged("the checkpoint's index is damaged or truncated: ", cause);
}

// Past the end it gives a size that nothing has.
uint64_t TakeVarint(std::string_view& bytes) {
  uint64_t number = 0;
  const char* const end =
      ReadVarint(bytes.data(), bytes.data() + bytes.size(), number);
  if (end == nullptr) return ~uint64_t{0};
  bytes.remove_prefix(end - bytes.data());
  return number;
}

absl::StatusOr<std::string> ExpandSnappy(std::string_view bytes) {
  constexpr size_t kMaxRatio = 22;  // Three bytes can copy 64.
  size_t size = 0;
  if (snappy_uncompressed_length(bytes.data(), bytes.size(), &size) ==
          SNAPPY_OK &&
      size <= kMaxRatio * bytes.size()) {
    std::string expanded(size, '\0');
    if (snappy_uncompress(bytes.data(), bytes.size(), expanded.data(), &size) ==
        SNAPPY_OK)
      return expanded;
  }
  return DamagedIndex("a block cannot be decompressed");
}

// A block ends with the places of its rows that share nothing, and their count.
absl::Status VisitRows(std::string_view block, RowVisitor visit) {
  constexpr size_t kWord = sizeof(uint32_t);
  if (block.size() < kWord) return DamagedIndex("a block is malformed");
  const uint64_t places = Load<uint32_t>(&block[block.size() - kWord]);
  if (places >= block.size() / kWord)
    return DamagedIndex("a block is malformed");
  block.remove_suffix((places + 1) * kWord);
  for (std::string key; !block.empty();) {
    const uint64_t shared = TakeVarint(block);
    const uint64_t added = TakeVarint(block);
    const uint64_t value_size = TakeVarint(block);
    if (shared > key.size() || added > block.size() ||
        value_size > block.size() - added)
      return DamagedIndex("a row lies outside its block");
    key.resize(shared);
    key += block.substr(0, added);
    TW_RETURN_IF_ERROR(visit(key, block.substr(added, value_size)));
    block.remove_prefix(added + value_size);
  }
  return absl::OkStatus();
}

class BlockReader {
 public:
  explicit BlockReader(std::string_view file)
      : file_(file), unread_(file.size()) {}

  absl::Status Visit(std::string_view handle, RowVisitor visit) {
    const uint64_t offset = TakeVarint(handle);
    const uint64_t size = TakeVarint(handle);
    if (size > unread_ || size + kBlockTrailerSize > unread_ ||
        offset > file_.size() - size - kBlockTrailerSize)
      return DamagedIndex("a block lies outside the file");
    unread_ -= size + kBlockTrailerSize;
    if (MaskCrc(Crc32c(file_.substr(offset, size + 1))) !=
        Load<uint32_t>(&file_[offset + size + 1]))
      return DamagedIndex("the checksum of a block is wrong");
    const std::string_view block = file_.substr(offset, size);
    const char compression = file_[offset + size];
    if (compression == kPlainBlock) return VisitRows(block, visit);
    if (compression != kSnappyBlock)
      return DamagedIndex("a block has an unknown compression");
    TW_ASSIGN_OR_RETURN(const std::string expanded, ExpandSnappy(block));
    return VisitRows(expanded, visit);
  }

 private:
  std::string_view file_;
  size_t unread_;  // A sound table has each block read once.
};

class BlockBuilder {
 public:
  void Add(std::string_view key, std::string_view value) {
    constexpr int kRowsThatShare = 16;  // A lookup walks at most these.
    if (count_ % kRowsThatShare == 0) {
      if (count_ > 0) places_.push_back(static_cast<uint32_t>(rows_.size()));
      last_key_.clear();
    }
    ++count_;
    const size_t shared =
        std::ranges::mismatch(key, last_key_).in1 - key.begin();
    for (const size_t size : {shared, key.size() - shared, value.size()})
      AppendVarint(size, rows_);
    rows_.append(key.substr(shared)).append(value);
    last_key_ = key;
  }

  size_t size() const { return rows_.size(); }

  // Appends the block to `file`, returns its handle, and starts anew.
  std::string Finish(std::string& file) {
    for (const uint32_t place : places_) AppendNumber(place, rows_);
    AppendNumber(static_cast<uint32_t>(places_.size()), rows_);
    std::string handle;
    AppendVarint(file.size(), handle);
    AppendVarint(rows_.size(), handle);
    rows_ += kPlainBlock;  // As TensorFlow writes it.
    file += rows_;
    AppendNumber(MaskCrc(Crc32c(rows_)), file);
    *this = {};
    return handle;
  }

 private:
  std::string rows_;
  std::string last_key_;
  std::vector<uint32_t> places_ = {0};
  int64_t count_ = 0;
};

}  // namespace

absl::StatusOr<IndexTable> ReadIndexTable(std::string_view file,
                                          const Limits& limits) {
  TW_RETURN_IF_ERROR(CheckIndexSize(file.size(), limits));
  if (file.size() < kTableFooterSize || !file.ends_with(kTableMagic))
    return DamagedIndex("it has no footer");
  std::string_view footer = file.substr(file.size() - kTableFooterSize);
  for (int i = 0; i < 2; ++i) TakeVarint(footer);  // There are no filters.
  IndexTable rows;
  uint64_t size = 0;  // Keys share their prefixes, so they can expand.
  const auto add = [&](std::string_view key, std::string_view value) {
    size += sizeof(IndexTable::value_type) + key.size() + value.size();
    TW_RETURN_IF_ERROR(CheckIndexSize(size, limits));
    rows.emplace_hint(rows.end(), key, value);
    return absl::OkStatus();
  };
  BlockReader blocks(file);
  TW_RETURN_IF_ERROR(
      blocks.Visit(footer, [&](std::string_view, std::string_view handle) {
        return blocks.Visit(handle, add);
      }));
  return rows;
}

absl::Status WriteIndexTable(const IndexTable& table, Sink& sink) {
  constexpr size_t kFullBlock = 4096;
  std::string file;
  BlockBuilder block;
  BlockBuilder handles;
  for (const auto& [key, value] : table) {
    block.Add(key, value);
    if (block.size() >= kFullBlock || key == table.rbegin()->first)
      handles.Add(key, block.Finish(file));
  }
  std::string footer = BlockBuilder().Finish(file);
  footer += handles.Finish(file);
  footer.resize(kTableFooterSize - kTableMagic.size());
  return sink.Write(file.append(footer).append(kTableMagic));
}

}  // namespace tensorwire::internal
