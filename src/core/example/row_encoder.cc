#include "core/example/row_encoder.h"

#include <bit>

#include "core/base/errors.h"
#include "core/example/payload.h"
#include "core/tensor/tensor_builder.h"
#include "core/wire/packed_varints.h"

namespace tensorwire::internal {
namespace {

// A header is copied at this size, whatever its own. So a record may overwrite
// this much after its end.
constexpr size_t kHeaderCopySize = 32;

// Writes one column's part of each record, after it was measured.
class ColumnEncoder {
 public:
  explicit ColumnEncoder(const FlatColumn& column)
      : dtype_(column.values.dtype()),
        values_(column.values.view().data()),
        item_size_(column.item_size),
        is_number_(dtype_ != DType::kString && item_size_ == 1 &&
                   column.splits.empty()),
        key_(column.key) {
    const auto data_of = [](const Tensor& splits) {
      return splits.view().As<int64_t>()->data();
    };
    if (!column.splits.empty()) item_splits_ = data_of(column.splits.back());
    if (column.splits.size() > 1) step_splits_ = data_of(column.splits[0]);
  }

  bool is_list() const { return step_splits_ != nullptr; }

  int64_t MeasureFeature(int64_t row) {
    if (is_number_) {
      // Without a branch on its length, which cannot be predicted.
      number_ = dtype_ == DType::kFloat32 ? Load<uint32_t>(values_ + 4 * row)
                                          : Load<uint64_t>(values_ + 8 * row);
      payload_size_ =
          dtype_ == DType::kFloat32
              ? 4
              : (static_cast<int>(std::bit_width(number_ | 1)) * 9 + 64) >> 6;
    } else {
      Select(row);
    }
    header_ = payload_size_ < kShortPayloads ? &short_headers_[payload_size_]
                                             : &long_header_;
    if (header_->payload_size != payload_size_) [[unlikely]]
      MakeHeader();
    return header_->size + payload_size_;
  }

  char* WriteFeature(char* out) const {
    if (header_->size <= static_cast<int64_t>(kHeaderCopySize)) [[likely]] {
      std::memcpy(out, header_->bytes.data(), kHeaderCopySize);
    } else {
      std::memcpy(out, header_->bytes.data(), header_->size);
    }
    out += header_->size;
    if (!is_number_) return WritePayload(out);
    if (payload_size_ > 4) return WriteVarint(number_, out);
    const auto bits = static_cast<uint32_t>(number_);
    const uint32_t spread = (bits & 0x7F) | (bits << 1 & 0x7F00) |
                            (bits << 2 & 0x7F0000) | (bits << 3 & 0x7F000000);
    Store(out, dtype_ == DType::kFloat32
                   ? bits
                   : spread | 0x808080U >> (32 - 8 * payload_size_));
    return out + payload_size_;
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
  static constexpr int64_t kShortPayloads = 32;

  // What precedes a payload depends on its size alone.
  struct Header {
    int64_t payload_size = -1;
    int64_t size = 0;
    std::string bytes;
  };

  void MakeHeader() {
    std::string& bytes = header_->bytes;
    bytes.clear();
    AppendEntryHeader(key_, FeatureSize(dtype_, payload_size_), bytes);
    AppendFeatureHeader(dtype_, payload_size_, bytes);
    header_->payload_size = payload_size_;
    header_->size = std::ssize(bytes);
    bytes.resize(std::max(bytes.size(), kHeaderCopySize));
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
  int64_t item_size_;
  bool is_number_;  // Whether each row has one.
  uint64_t number_ = 0;
  const int64_t* item_splits_ = nullptr;
  const int64_t* step_splits_ = nullptr;
  int64_t first_ = 0;
  int64_t count_ = 0;
  int64_t payload_size_ = 0;
  Header* header_ = nullptr;
  std::string_view key_;
  std::vector<Header> short_headers_{kShortPayloads};
  Header long_header_;
};

}  // namespace

absl::StatusOr<Tensor> EncodeRows(std::span<const FlatColumn> columns,
                                  int64_t begin, int64_t end) {
  std::vector<ColumnEncoder> features;
  std::vector<ColumnEncoder> lists;
  for (const FlatColumn& column : columns) {
    ColumnEncoder encoder(column);
    (encoder.is_list() ? lists : features).push_back(std::move(encoder));
  }
  TensorBuilder records(DType::kString);
  std::string list_entries;
  for (int64_t row = begin; row < end; ++row) {
    int64_t entries_size = 0;
    for (ColumnEncoder& feature : features)
      entries_size += feature.MeasureFeature(row);
    list_entries.clear();
    for (ColumnEncoder& list : lists) list.AppendList(row, list_entries);
    const int64_t size =
        BytesFieldSize(1, entries_size) +
        (lists.empty() ? 0 : BytesFieldSize(2, std::ssize(list_entries)));
    if (size > kMaxMessageBytes)
      return Invalid("row ", row, " needs ", size,
                     " bytes, and a record holds less than 2 GiB");
    // The first record is taken as typical.
    if (row == begin)
      records.characters().Reserve(std::min<int64_t>(
          size * std::min<int64_t>(end - begin, 1 << 26) / 8 * 9, 1 << 26));
    char* out = WriteBytesHeader(
        1, entries_size, records.characters().Reserve(size + kHeaderCopySize));
    for (const ColumnEncoder& feature : features)
      out = feature.WriteFeature(out);
    if (!lists.empty())
      CopyFewBytes(list_entries,
                   WriteBytesHeader(2, std::ssize(list_entries), out));
    records.AppendWritten(size);
  }
  return std::move(records).Finish({end - begin});
}

}  // namespace tensorwire::internal
