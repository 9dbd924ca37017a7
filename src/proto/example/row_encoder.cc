#include "proto/example/row_encoder.h"

#include <array>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "proto/example/payload.h"
#include "core/tensor/string_elements.h"
#include "core/wire/packed_varints.h"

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

// Writes one column's part of each record, after it was measured.
class ColumnEncoder {
 public:
  explicit ColumnEncoder(const FlatColumn& column)
      : dtype_(column.values.dtype()),
        values_(column.values.view().data()),
        size_bytes_(column.values.view().size_bytes()),
        item_size_(column.item_size),

        key_(column.key) {
    const auto data_of = [](const Tensor& splits) {
      return splits.view().As<int64_t>()->data();
    };
    if (!column.splits.empty()) item_splits_ = data_of(column.splits.back());
    if (column.splits.size() > 1) step_splits_ = data_of(column.splits[0]);
  }

  bool is_list() const { return step_splits_ != nullptr; }

  // These two take the rows from `first` on, one for each element of the span.
  void AddFeatureSizes(int64_t first, std::span<int64_t> sizes) {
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
    std::string steps;
    for (int64_t step = step_splits_[row]; step < step_splits_[row + 1];
         ++step) {
      Select(step);
      AppendBytesHeader(1, FeatureSize(dtype_, payload_size_), steps);
      AppendFeatureHeader(dtype_, payload_size_, steps);
      steps.resize(steps.size() + payload_size_);
      WritePayload(steps.data() + steps.size() - payload_size_);
    }
    AppendEntryHeader(key_, std::ssize(steps), out);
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
      MakeHeader(payload_size, header);
    return header;
  }

  ABSL_ATTRIBUTE_NOINLINE void MakeHeader(int64_t payload_size,
                                          Header& header) const {
    header.bytes.clear();
    AppendEntryHeader(key_, FeatureSize(dtype_, payload_size), header.bytes);
    AppendFeatureHeader(dtype_, payload_size, header.bytes);
    header.payload_size = payload_size;
    header.size = std::ssize(header.bytes);
    header.bytes.resize(std::max(header.size, kHeaderCopySize));
  }

  // Calls `visit(item, header, write_payload)`. Rows of one number have loops
  // of their own, with no branch on a varint's length, which cannot be
  // predicted.
  template <typename Item, typename Visit>
  void ForEachRow(int64_t row, std::span<Item> items, Visit visit) {
    const std::byte* const values = values_;
    // There are more columns than the processor follows by itself.
    const auto prefetch = [&](int64_t offset) {
      __builtin_prefetch(values + std::min(offset + 256, size_bytes_));
    };
    if (dtype_ == DType::kString || item_size_ != 1 ||
        item_splits_ != nullptr) {
      for (Item& item : items) {
        Select(row++);
        visit(item, HeaderFor(payload_size_),
              [this](char* out) { return WritePayload(out); });
      }
    } else if (dtype_ == DType::kFloat32) {
      const Header& header = HeaderFor(sizeof(float));
      for (Item& item : items) {
        prefetch(4 * row);
        const auto bits = Load<uint32_t>(values + 4 * row++);
        visit(item, header,
              [bits](char* out) { return Store(out, bits), out + 4; });
      }
    } else {
      for (Item& item : items) {
        prefetch(8 * row);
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
    first_ =
        item_size_ * (item_splits_ != nullptr ? item_splits_[index] : index);
    count_ = item_splits_ != nullptr
                 ? item_size_ * item_splits_[index + 1] - first_
                 : item_size_;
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

  DType dtype_;
  const std::byte* values_;
  int64_t size_bytes_;
  int64_t item_size_;
  const int64_t* item_splits_ = nullptr;
  const int64_t* step_splits_ = nullptr;
  int64_t first_ = 0;
  int64_t count_ = 0;
  int64_t payload_size_ = 0;
  std::string_view key_;
  std::vector<Header> headers_{kHeadersKept};
};

std::string FeatureListsField(std::span<ColumnEncoder> lists, int64_t row) {
  std::string entries;
  for (ColumnEncoder& list : lists) list.AppendList(row, entries);
  std::string field;
  AppendBytesField(2, entries, field);
  return field;
}

}  // namespace

absl::StatusOr<Tensor> EncodeRows(std::span<const FlatColumn> columns,
                                  int64_t begin, int64_t end) {
  std::vector<ColumnEncoder> features;
  std::vector<ColumnEncoder> lists;
  for (const FlatColumn& column : columns) {
    ColumnEncoder encoder(column);
    (encoder.is_list() ? lists : features).push_back(std::move(encoder));
  }
  // A block of records is written column by column, with a gap after each.
  constexpr int64_t kBlock = 32;
  TW_ASSIGN_OR_RETURN(Buffer records,
                      Buffer::Uninitialized(DType::kString, {end - begin}));
  const auto blocks = std::make_shared<std::vector<std::shared_ptr<char>>>();
  std::array<std::string, kBlock> list_fields;
  for (int64_t first = begin; first < end; first += kBlock) {
    const int64_t count = std::min(kBlock, end - first);
    std::array<int64_t, kBlock> entries_sizes = {};
    for (ColumnEncoder& feature : features)
      feature.AddFeatureSizes(first, std::span(entries_sizes).first(count));
    int64_t total = 0;
    for (int64_t i = 0; i < count; ++i) {
      if (!lists.empty()) list_fields[i] = FeatureListsField(lists, first + i);
      const int64_t size =
          BytesFieldSize(1, entries_sizes[i]) + std::ssize(list_fields[i]);
      if (size > kMaxMessageBytes)
        return Invalid("row ", first + i, " needs ", size,
                       " bytes, and a record holds less than 2 GiB");
      total += size + kHeaderCopySize;
    }
    TW_ASSIGN_OR_RETURN(blocks->emplace_back(), Allocate(total));
    std::array<char*, kBlock> outs;
    char* start = blocks->back().get();
    for (int64_t i = 0; i < count; ++i) {
      outs[i] = WriteBytesHeader(1, entries_sizes[i], start);
      char* const record_end =
          outs[i] + entries_sizes[i] + list_fields[i].size();
      StringsOf(records)[first - begin + i] = {start, record_end};
      start = record_end + kHeaderCopySize;
    }
    for (ColumnEncoder& feature : features)
      feature.WriteFeatures(first, std::span(outs).first(count));
    for (int64_t i = 0; i < count; ++i) CopyFewBytes(list_fields[i], outs[i]);
  }
  return ViewsInto(std::move(records), blocks);
}

}  // namespace tensorwire::internal
