#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "core/base/errors.h"
#include "core/base/raw_bytes.h"
#include "core/tensor/layout.h"
#include "core/tensor/tensor_builder.h"
#include "io/dataset/arrow_types.h"
#include "io/dataset/batch_reader.h"

namespace tensorwire::internal {
namespace {

// kInvalid unless it is a number or a bool.
DType NumberDTypeOf(std::string_view format) {
  const auto* const number =
      std::ranges::find(kArrowNumbers, format, &ArrowNumber::format);
  return number == kArrowNumbers.end() ? DType::kInvalid : number->dtype;
}

// The 3 of "+w:3" and of "w:3". Otherwise -1.
int64_t FixedSizeOf(std::string_view format) {
  if (format.starts_with('+')) format.remove_prefix(1);
  int64_t size = 0;
  return format.starts_with("w:") &&
                 absl::SimpleAtoi(ToAbsl(format.substr(2)), &size)
             ? size
             : -1;
}

bool IsArrowList(std::string_view format) {
  return format == "+l" || format == "+L" || format == "+vl" ||
         format == "+vL" ||
         (format.starts_with('+') && FixedSizeOf(format) >= 0);
}

bool IsArrowBytes(std::string_view format) {
  return format == "u" || format == "U" || format == "z" || format == "Z" ||
         format == "vu" || format == "vz" ||
         (format.starts_with('w') && FixedSizeOf(format) >= 0);
}

absl::Status CheckArrowType(const ArrowSchema& type) {
  const std::string_view format = type.format;
  if (type.dictionary != nullptr) return CheckArrowType(*type.dictionary);
  if (IsArrowList(format)) return CheckArrowType(*type.children[0]);
  if (format == "n" || IsArrowBytes(format) ||
      NumberDTypeOf(format) != DType::kInvalid) {
    return absl::OkStatus();
  }
  const char* const what = format.starts_with('t')   ? "a date or a time"
                           : format.starts_with('d') ? "a decimal"
                           : format == "+s"          ? "a struct"
                           : format == "+m"          ? "a map"
                                                     : "this type";
  return Invalid("an Example cannot hold ", what, " (Arrow's ", Quote(format),
                 "); cast it to numbers, strings or lists of them");
}

// Some elements of an array. A null is at kNull.
class ArrowElements {
 public:
  static constexpr int64_t kNull = -1;

  // It looks through dictionaries. The positions are without the array's
  // offset.
  ArrowElements(const ArrowSchema& type, const ArrowArray& array,
                std::vector<int64_t> positions)
      : type_(&type), array_(&array), positions_(std::move(positions)) {
    for (FindNulls(); type_->dictionary != nullptr; FindNulls()) {
      const DTypeInfo& index = GetDTypeInfo(NumberDTypeOf(format()));
      for (int64_t& at : positions_) {
        if (at != kNull) at = UnsignedAt(1, index.size, at);
      }
      type_ = type_->dictionary;
      array_ = array_->dictionary;
    }
  }

  std::string_view format() const { return type_->format; }
  const std::vector<int64_t>& positions() const { return positions_; }
  bool has_nulls() const { return std::ranges::count(positions_, kNull) > 0; }

  // The items of these lists. A null list has none.
  ArrowElements Items(std::vector<int64_t>& splits) const {
    std::vector<int64_t> items;
    splits.assign(1, 0);
    for (const int64_t at : positions_) {
      const auto [first, count] = at == kNull ? Range{} : RangeAt(at);
      items.resize(items.size() + count);
      std::iota(items.end() - count, items.end(), first);
      splits.push_back(std::ssize(items));
    }
    return {*type_->children[0], *array_->children[0], std::move(items)};
  }

  // Those that are not null. `owner` keeps the array alive.
  absl::StatusOr<Tensor> Values(Dims dims,
                                std::shared_ptr<const void> owner) && {
    std::erase(positions_, kNull);
    if (IsArrowBytes(format())) {
      TensorBuilder strings(DType::kString);
      for (const int64_t at : positions_) strings.Append(BytesAt(at));
      return std::move(strings).Finish(dims, std::move(owner));
    }
    const DType dtype =
        format() == "n" ? DType::kFloat32 : NumberDTypeOf(format());
    TensorBuilder numbers(dtype);
    const int64_t size = numbers.info().size;
    const auto has_gap = [](int64_t a, int64_t b) { return b != a + 1; };
    if (dtype != DType::kBool && !positions_.empty() &&
        std::ranges::adjacent_find(positions_, has_gap) == positions_.end()) {
      const std::span memory(reinterpret_cast<const std::byte*>(BufferAt(1)) +
                                 positions_[0] * size,
                             positions_.size() * size);
      TW_ASSIGN_OR_RETURN(TensorView view,
                          TensorView::FromBytes(memory, dtype, dims));
      return Tensor(std::move(view), std::move(owner));
    }
    for (const int64_t at : positions_) {
      if (dtype == DType::kBool) {
        numbers.Append(BitAt(1, at));
      } else {
        numbers.elements().Append(AsText(BufferAt(1) + at * size, size));
      }
    }
    return std::move(numbers).Finish(dims);
  }

 private:
  struct Range {
    int64_t first = 0;
    int64_t count = 0;
  };

  const char* BufferAt(int64_t buffer) const {
    return static_cast<const char*>(array_->buffers[buffer]);
  }
  bool BitAt(int buffer, int64_t at) const {
    return (BufferAt(buffer)[at / 8] >> at % 8 & 1) != 0;
  }
  // Offsets and indices are never negative.
  int64_t UnsignedAt(int buffer, int size, int64_t at) const {
    const char* const data = BufferAt(buffer) + at * size;
    if (size == 1) return Load<uint8_t>(data);
    if (size == 2) return Load<uint16_t>(data);
    return size == 4 ? Load<uint32_t>(data) : Load<int64_t>(data);
  }

  void FindNulls() {
    const bool is_all_null = format() == "n";
    const bool has_bitmap =
        !is_all_null && array_->null_count != 0 && BufferAt(0) != nullptr;
    for (int64_t& at : positions_) {
      if (at == kNull) continue;
      at += array_->offset;
      if (is_all_null || (has_bitmap && !BitAt(0, at))) at = kNull;
    }
  }

  // Of a list's items, or of a string's bytes.
  Range RangeAt(int64_t at) const {
    const std::string_view kind = format();
    if (const int64_t size = FixedSizeOf(kind); size >= 0)
      return {at * size, size};
    const int width = kind.ends_with('L') || kind == "U" || kind == "Z" ? 8 : 4;
    const int64_t first = UnsignedAt(1, width, at);
    return {first, kind.starts_with("+v")
                       ? UnsignedAt(2, width, at)
                       : UnsignedAt(1, width, at + 1) - first};
  }

  std::string_view BytesAt(int64_t at) const {
    if (!format().starts_with('v')) {
      const auto [first, count] = RangeAt(at);
      return AsText(BufferAt(format().starts_with('w') ? 1 : 2) + first, count);
    }
    // A view has a length, and then either the bytes, or a prefix, the number
    // of a buffer and an offset.
    constexpr int kViewSize = 16;
    constexpr int kLongestInline = 12;
    const char* const view = BufferAt(1) + at * kViewSize;
    const auto size = Load<int32_t>(view);
    if (size <= kLongestInline) return AsText(view + 4, size);
    return AsText(
        BufferAt(2 + Load<int32_t>(view + 8)) + Load<int32_t>(view + 12), size);
  }

  const ArrowSchema* type_;
  const ArrowArray* array_;
  std::vector<int64_t> positions_;  // In the buffers, so with the offset.
};

absl::StatusOr<Column> ImportColumn(ArrowElements elements,
                                    std::shared_ptr<const void> owner) {
  const int64_t rows = std::ssize(elements.positions());
  std::vector<bool> present;
  if (elements.has_nulls()) {
    for (const int64_t at : elements.positions())
      present.push_back(at != ArrowElements::kNull);
  }
  std::vector<std::vector<int64_t>> levels;
  std::vector<int64_t> fixed_sizes;
  while (IsArrowList(elements.format())) {
    fixed_sizes.push_back(
        elements.has_nulls() ? -1 : FixedSizeOf(elements.format()));
    elements = elements.Items(levels.emplace_back());
    if (elements.has_nulls())
      return Invalid(
          "an item of a list is null, and only a whole row can be missing");
  }
  // The innermost lists of fixed size are dims of the values.
  DimVector dims;
  for (; !levels.empty() && fixed_sizes[levels.size() - 1] >= 0;
       levels.pop_back())
    dims.insert(dims.begin(), fixed_sizes[levels.size() - 1]);
  if (levels.empty() && !present.empty()) {
    std::vector<int64_t>& splits = levels.emplace_back(1, 0);
    for (const bool has : present)
      splits.push_back(splits.back() + (has ? 1 : 0));
  }
  dims.insert(dims.begin(), levels.empty() ? rows : levels.back().back());
  TW_ASSIGN_OR_RETURN(Tensor values,
                      std::move(elements).Values(dims, std::move(owner)));
  if (levels.empty()) return values;
  std::vector<Tensor> all_splits;
  for (std::vector<int64_t>& level : levels) {
    const int64_t size = std::ssize(level);
    TW_ASSIGN_OR_RETURN(all_splits.emplace_back(),
                        Tensor::Adopt(std::move(level), {size}));
  }
  TW_ASSIGN_OR_RETURN(Column column, Composite::Ragged(std::move(values),
                                                       std::move(all_splits)));
  if (!present.empty()) {
    TW_ASSIGN_OR_RETURN(column.present, Tensor::CopyOf(present, {rows}));
  }
  return column;
}

class ImportedStream {
 public:
  explicit ImportedStream(ArrowArrayStream* stream) {
    stream_.held = *stream;
    stream->release = nullptr;
  }

  absl::Status ReadSchema() {
    if (stream_.held.release == nullptr)
      return Invalid("the Arrow stream has been used up");
    TW_RETURN_IF_ERROR(
        Checked(stream_.held.get_schema(&stream_.held, &schema_.held)));
    if (std::string_view(schema_.held.format) != "+s")
      return Invalid("the Arrow stream is one column; expected a table");
    std::set<std::string> names;
    for (const ArrowSchema* field : fields()) {
      if (!names.insert(NameOf(*field)).second)
        return Invalid("two columns are called ", Quote(NameOf(*field)));
      TW_RETURN_IF_ERROR(
          Annotate(CheckArrowType(*field), Quote(NameOf(*field))));
    }
    return absl::OkStatus();
  }

  NextTable Next() {
    // A position is kept for each element, so a long array is taken in parts.
    constexpr int64_t kRowsAtOnce = 4096;
    while (array_ == nullptr || taken_ == array_->held.length) {
      if (has_ended_) return std::nullopt;
      array_ = std::make_shared<ArrowOwner<ArrowArray>>();
      taken_ = 0;
      TW_RETURN_IF_ERROR(
          Checked(stream_.held.get_next(&stream_.held, &array_->held)));
      has_ended_ = array_->held.release == nullptr;
      if (has_ended_) array_ = nullptr;
    }
    const ArrowArray& array = array_->held;
    std::vector<int64_t> numbers(std::min(kRowsAtOnce, array.length - taken_));
    std::iota(numbers.begin(), numbers.end(), taken_);
    taken_ += std::ssize(numbers);
    const ArrowElements rows(schema_.held, array, std::move(numbers));
    Table::Columns columns;
    for (size_t i = 0; i < fields().size(); ++i) {
      const ArrowSchema& field = *fields()[i];
      TW_ASSIGN_OR_RETURN(
          columns[NameOf(field)],
          Annotate(ImportColumn({field, *array.children[i], rows.positions()},
                                array_),
                   Quote(NameOf(field))));
    }
    return Table::Make(std::move(columns), std::ssize(rows.positions()));
  }

 private:
  static std::string NameOf(const ArrowSchema& field) {
    return field.name != nullptr ? field.name : "";
  }
  std::span<ArrowSchema* const> fields() const {
    return {schema_.held.children,
            static_cast<size_t>(schema_.held.n_children)};
  }
  absl::Status Checked(int code) {
    if (code == 0) return absl::OkStatus();
    const char* const error = stream_.held.get_last_error(&stream_.held);
    return Invalid("the Arrow stream failed: ",
                   error != nullptr ? std::string(error) : Cat("error ", code));
  }

  ArrowOwner<ArrowArrayStream> stream_;
  ArrowOwner<ArrowSchema> schema_;
  std::shared_ptr<ArrowOwner<ArrowArray>> array_;
  int64_t taken_ = 0;  // Rows of that array.
  bool has_ended_ = false;
};

}  // namespace

absl::StatusOr<Records::BatchSource> ImportArrowBatches(
    ArrowArrayStream* stream) {
  const auto imported = std::make_shared<ImportedStream>(stream);
  TW_RETURN_IF_ERROR(imported->ReadSchema());
  return Records::BatchSource([imported] { return imported->Next(); });
}

}  // namespace tensorwire::internal
