#include "proto/example/row_encoder.h"

#include <array>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/tensor/string_elements.h"
#include "core/wire/packed_varints.h"
#include "proto/example/payload.h"

namespace tensorwire::internal {
namespace {

// A header is copied at this size, whatever its own. So a record may overwrite
// this much after its end.
constexpr int64_t kHeaderCopySize = 32;

// Of at most four bytes. It writes all four.
char* WriteShortVarint(uint32_t bits, int size, char* out) {
  const uint32_t spread = (bits & 0x7F) | (bits << 1 & 0x7F00) |
                          (bits << 2 & 0x7F0000) | (bits << 3 & 0x7F000000);
  Store(out, spread | 0x808080U >> (32 - 8 * size));
  return out + size;
}

}  // namespace

// Writes one column's part of each record, after room was made for it.
class ColumnEncoder {
 public:
  explicit ColumnEncoder(const FlatColumn& column)
      : column_(&column),
        dtype_(column.values.dtype()),
        values_(column.values.view().data()),
        size_bytes_(column.values.view().size_bytes()),
        is_scalar_(!column.present && !column.kindless &&
                   column.item_size == 1 && column.splits.empty()) {
    absent_.bytes.resize(kHeaderCopySize);
    absent_.payload_size = 0;
    if (column.kindless) MakeHeader(DType::kInvalid, 0, kindless_);
  }

  // Lists of varints are measured and then written, so both steps read one copy
  // of the numbers: another thread may be changing the caller's array.
  void StartBlock(int64_t begin, int64_t end) {
    if (dtype_ != DType::kInt64 || is_scalar_) return;
    base_ = column_->FirstValue(column_->FirstList(begin));
    const int64_t count = column_->FirstValue(column_->FirstList(end)) - base_;
    const auto* const all =
        reinterpret_cast<const int64_t*>(column_->values.view().data());
    __builtin_prefetch(all + base_ + count);
    numbers_.assign(all + base_, all + base_ + count);
    values_ = reinterpret_cast<const std::byte*>(numbers_.data());
  }

  // These two take the rows from `first` on, one for each element of the span.
  // A lone number is not measured, but gets room for the longest.
  void AddRoom(int64_t first, std::span<int64_t> sizes) {
    if (is_scalar_ && dtype_ != DType::kString) {
      const Header& longest =
          HeaderFor(dtype_ == DType::kInt64 ? kMaxVarintBytes : sizeof(float));
      const int64_t room = longest.size + longest.payload_size;
      for (int64_t& size : sizes) size += room;
      return;
    }
    ForEachRow(first, sizes,
               [](int64_t& size, const Header& header, auto /*write_payload*/) {
                 size += header.size + header.payload_size;
               });
  }
  void WriteFeatures(int64_t first, std::span<char*> outs) {
    ForEachRow(first, outs,
               [](char*& out, const Header& header, auto write_payload) {
                 char* const payload = out + header.size;
                 if (header.size <= kHeaderCopySize) [[likely]] {
                   std::memcpy(out, header.bytes.data(), kHeaderCopySize);
                 } else {
                   std::memcpy(out, header.bytes.data(), header.size);
                 }
                 out = write_payload(payload);
               });
  }

  void AppendList(int64_t row, std::string& out) {
    if (!column_->Has(row)) return;
    std::string steps;
    for (int64_t step = column_->FirstList(row);
         step < column_->FirstList(row + 1); ++step) {
      if (column_->IsKindless(step)) {
        AppendBytesHeader(1, 0, steps);
        continue;
      }
      Select(step);
      AppendBytesHeader(1, FeatureSize(dtype_, payload_size_), steps);
      AppendFeatureHeader(dtype_, payload_size_, steps);
      steps.resize(steps.size() + payload_size_);
      WritePayload(steps.data() + steps.size() - payload_size_);
    }
    AppendEntryHeader(column_->key.name, std::ssize(steps), out);
    out += steps;
  }

 private:
  static constexpr size_t kHeadersKept = 32;

  // What precedes a payload depends on its size alone.
  struct Header {
    int64_t payload_size = -1;
    int64_t size = 0;
    std::string bytes;
  };

  const Header& HeaderFor(int64_t payload_size) {
    Header& header = headers_[payload_size % kHeadersKept];
    if (header.payload_size != payload_size) [[unlikely]]
      MakeHeader(dtype_, payload_size, header);
    return header;
  }

  ABSL_ATTRIBUTE_NOINLINE void MakeHeader(DType dtype, int64_t payload_size,
                                          Header& header) const {
    header.bytes.clear();
    AppendEntryHeader(column_->key.name, FeatureSize(dtype, payload_size),
                      header.bytes);
    AppendFeatureHeader(dtype, payload_size, header.bytes);
    header.payload_size = payload_size;
    header.size = std::ssize(header.bytes);
    header.bytes.resize(std::max(header.size, kHeaderCopySize));
  }

  // Calls `visit(item, header, write_payload)`. Rows of one value have loops
  // of their own, with no branch on a varint's length, which cannot be
  // predicted.
  template <typename Item, typename Visit>
  void ForEachRow(int64_t row, std::span<Item> items, Visit visit) {
    const std::byte* const values = values_;
    // There are more columns than the processor follows by itself.
    const int64_t each = column_->values.view().element_size();
    const int64_t block = each * std::ssize(items);
    for (int64_t at = each * row + block;
         is_scalar_ && at < std::min(each * row + 2 * block, size_bytes_);
         at += kCacheLine)
      __builtin_prefetch(values + at);
    if (!is_scalar_) {
      for (Item& item : items) {
        if (column_->IsKindless(row) || !column_->Has(row)) [[unlikely]] {
          visit(item, column_->IsKindless(row++) ? kindless_ : absent_,
                [](char* out) { return out; });
          continue;
        }
        Select(row++);
        visit(item, HeaderFor(payload_size_),
              [this](char* out) { return WritePayload(out); });
      }
    } else if (dtype_ == DType::kFloat32) {
      const Header& header = HeaderFor(sizeof(float));
      for (Item& item : items) {
        const auto bits = Load<uint32_t>(values + 4 * row++);
        visit(item, header,
              [bits](char* out) { return Store(out, bits), out + 4; });
      }
    } else if (dtype_ == DType::kString) {
      for (Item& item : items) {
        const auto text = Load<std::string_view>(values + each * row++);
        visit(item, HeaderFor(BytesFieldSize(1, std::ssize(text))),
              [text](char* out) {
                return CopyFewBytes(text,
                                    WriteBytesHeader(1, std::ssize(text), out));
              });
      }
    } else {
      for (Item& item : items) {
        const auto number = Load<uint64_t>(values + 8 * row++);
        const int size = number >= 1 << 28 ? VarintSize(number)
                                           : 1 + int{number >= 1 << 7} +
                                                 int{number >= 1 << 14} +
                                                 int{number >= 1 << 21};
        visit(item, HeaderFor(size), [=](char* out) {
          return size > 4 ? WriteVarint(number, out)
                          : WriteShortVarint(number, size, out);
        });
      }
    }
  }

  template <typename T>
  std::span<const T> Selected() const {
    return {reinterpret_cast<const T*>(values_) + first_,
            static_cast<size_t>(count_)};
  }

  ABSL_ATTRIBUTE_ALWAYS_INLINE void Select(int64_t index) {
    const int64_t first = column_->FirstValue(index);
    count_ = column_->FirstValue(index + 1) - first;
    first_ = first - base_;
    if (dtype_ == DType::kFloat32) {
      payload_size_ = 4 * count_;
    } else if (dtype_ == DType::kInt64) {
      payload_size_ = count_ == 1
                          ? VarintSize(Selected<uint64_t>()[0])
                          : kernels::MeasureVarints(values_ + 8 * first_,
                                                    count_, kInt64Elements);
    } else {
      payload_size_ = 0;
      for (const std::string_view text : Selected<std::string_view>())
        payload_size_ += BytesFieldSize(1, std::ssize(text));
    }
  }

  ABSL_ATTRIBUTE_ALWAYS_INLINE char* WritePayload(char* out) const {
    if (dtype_ == DType::kFloat32)
      return CopyFewBytes(AsText(values_ + 4 * first_, payload_size_), out);
    if (dtype_ == DType::kInt64) {
      return count_ == 1 ? WriteVarint(Selected<uint64_t>()[0], out)
                         : kernels::EncodeVarints(values_ + 8 * first_, count_,
                                                  kInt64Elements, out,
                                                  out + payload_size_);
    }
    for (const std::string_view text : Selected<std::string_view>()) {
      out = CopyFewBytes(text, WriteBytesHeader(1, std::ssize(text), out));
    }
    return out;
  }

  const FlatColumn* column_;
  DType dtype_;
  const std::byte* values_;  // From the value `base_` on.
  int64_t size_bytes_;
  bool is_scalar_;  // Every row has just one value.
  int64_t base_ = 0;
  std::vector<int64_t> numbers_;
  int64_t first_ = 0;
  int64_t count_ = 0;
  int64_t payload_size_ = 0;
  Header absent_;
  Header kindless_;
  std::vector<Header> headers_{kHeadersKept};
};

namespace {

std::string FeatureListsField(std::span<ColumnEncoder> lists, int64_t row) {
  std::string entries;
  for (ColumnEncoder& list : lists) list.AppendList(row, entries);
  std::string field;
  if (!entries.empty()) AppendBytesField(2, entries, field);
  return field;
}

}  // namespace

RowEncoder::RowEncoder(std::vector<FlatColumn> columns)
    : columns_(std::move(columns)) {
  for (const FlatColumn& column : columns_)
    (column.key.is_list ? lists_ : features_).emplace_back(column);
}

RowEncoder::~RowEncoder() = default;

absl::StatusOr<Tensor> RowEncoder::Encode(int64_t begin, int64_t end) {
  // A block of records is written column by column, with a gap after each.
  // Then each gets the tag and the length that precede its features.
  constexpr int64_t kBlock = 32;
  constexpr int64_t kLongestPrefix = 6;
  TW_ASSIGN_OR_RETURN(Buffer records,
                      Buffer::Uninitialized(DType::kString, {end - begin}));
  const auto blocks = std::make_shared<std::vector<std::shared_ptr<char>>>();
  std::array<std::string, kBlock> list_fields;
  for (int64_t first = begin; first < end; first += kBlock) {
    const int64_t count = std::min(kBlock, end - first);
    std::array<int64_t, kBlock> rooms = {};
    for (ColumnEncoder& feature : features_) {
      feature.StartBlock(first, first + count);
      feature.AddRoom(first, std::span(rooms).first(count));
    }
    for (ColumnEncoder& list : lists_) list.StartBlock(first, first + count);
    int64_t total = 0;
    for (int64_t i = 0; i < count; ++i) {
      if (!lists_.empty())
        list_fields[i] = FeatureListsField(lists_, first + i);
      rooms[i] = BytesFieldSize(1, rooms[i]) + std::ssize(list_fields[i]);
      if (rooms[i] > kMaxMessageBytes)
        return Invalid("row ", first + i, " needs about ", rooms[i],
                       " bytes, and a record holds less than 2 GiB");
      rooms[i] += kLongestPrefix + kHeaderCopySize;
      total += rooms[i];
    }
    TW_ASSIGN_OR_RETURN(blocks->emplace_back(), Allocate(total));
    std::array<char*, kBlock> starts = {};
    starts[0] = blocks->back().get() + kLongestPrefix;
    for (int64_t i = 1; i < count; ++i)
      starts[i] = starts[i - 1] + rooms[i - 1];
    std::array<char*, kBlock> outs = starts;
    for (ColumnEncoder& feature : features_)
      feature.WriteFeatures(first, std::span(outs).first(count));
    for (int64_t i = 0; i < count; ++i) {
      const int64_t size = outs[i] - starts[i];
      char* const record = outs[i] - BytesFieldSize(1, size);
      WriteBytesHeader(1, size, record);
      StringsOf(records)[first - begin + i] = {
          record, CopyFewBytes(list_fields[i], outs[i])};
    }
  }
  return ViewsInto(std::move(records), blocks);
}

}  // namespace tensorwire::internal
