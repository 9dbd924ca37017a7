#include <algorithm>
#include <cerrno>
#include <cstring>
#include <deque>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "io/dataset/arrow_types.h"
#include "io/dataset/batch_reader.h"
#include "proto/example/flat_column.h"
#include "tensorwire/arrow.h"
#include "tensorwire/copy.h"

namespace tensorwire {
namespace internal {
namespace {

using ArrowField = ArrowLayout::Field;

std::span<const std::string_view> StringsIfAny(const Tensor& values) {
  if (values.dtype() != DType::kString) return {};
  return *values.As<std::string_view>();
}

absl::Status WidenField(const FlatColumn& column, ArrowField& field) {
  // Half of what fits, as a shuffle makes other batches of the same rows.
  constexpr int64_t kLargestSmall = 1 << 30;
  const DType dtype = column.values.dtype();
  int64_t size = column.values.view().num_elements();
  const Dims dims = column.values.shape().dims();
  const Dims item_dims =
      dims.subspan(column.splits.empty() && dims.size() > 1 ? 2 : 1);
  if (size > 0 && field.has_values) {
    if (!std::ranges::equal(item_dims, field.item_dims))
      field.item_dims.clear();
    const DType kind = ExampleKindOf(dtype);
    if (kind != ExampleKindOf(field.dtype))
      return Invalid("it is ", dtype, ", but was ", field.dtype, " before");
    if (dtype != field.dtype)
      field.dtype = kind == DType::kFloat32 ? DType::kFloat64 : kind;
  } else if (size > 0 ||
             (!field.has_values &&
              (field.dtype == DType::kInvalid || column.HasKind()))) {
    field.dtype = dtype;
    field.item_dims.assign(item_dims.begin(), item_dims.end());
  }
  field.has_values |= size > 0;
  for (const std::string_view text : StringsIfAny(column.values)) {
    field.is_text = field.is_text && IsUtf8(text);
    size += std::ssize(text);
  }
  field.is_large |=
      std::max(size, column.FirstList(column.rows)) > kLargestSmall;
  if (column.key.is_list) field.list_depth = 2;
  if (field.list_depth == 0 && (column.item_size != 1 || !item_dims.empty()))
    field.list_depth = 1;
  for (int64_t row = 0; row < column.rows && field.list_depth == 0; ++row) {
    if (column.Has(row) &&
        column.FirstValue(row + 1) - column.FirstValue(row) != 1)
      field.list_depth = 1;
  }
  return absl::OkStatus();
}

// What an exported struct points to. A consumer may move a child out, and
// release it later.
template <typename Struct>
struct ArrowNode {
  // Makes `out` own a new node.
  static ArrowNode& Start(Struct& out) {
    auto* const node = new ArrowNode();
    out = {};
    out.private_data = node;
    out.release = [](Struct* self) {
      delete static_cast<ArrowNode*>(self->private_data);
      self->release = nullptr;
    };
    return *node;
  }

  Struct& AddChild(Struct& out) {
    pointers.push_back(&children.emplace_back().held);
    out.n_children = std::ssize(pointers);
    out.children = pointers.data();
    return *pointers.back();
  }

  // These two are for arrays.
  void AddBuffer(Struct& out, const void* data,
                 std::shared_ptr<const void> owner) {
    owners.push_back(std::move(owner));
    buffers.push_back(data);
    out.n_buffers = std::ssize(buffers);
    out.buffers = buffers.data();
  }
  template <typename T>
  void AddBuffer(Struct& out, std::vector<T> items) {
    items.reserve(1);  // Some consumers refuse a null buffer.
    const auto kept = std::make_shared<std::vector<T>>(std::move(items));
    AddBuffer(out, kept->data(), kept);
  }

  std::deque<ArrowOwner<Struct>> children;
  std::vector<Struct*> pointers;
  std::string format;
  std::string name;
  std::vector<const void*> buffers;
  std::vector<std::shared_ptr<const void>> owners;
};
using ArrayNode = ArrowNode<ArrowArray>;

ArrowNode<ArrowSchema>& StartSchema(std::string format, std::string name,
                                    ArrowSchema& out) {
  auto& node = ArrowNode<ArrowSchema>::Start(out);
  out.format = (node.format = std::move(format)).c_str();
  out.name = (node.name = std::move(name)).c_str();
  out.flags = ARROW_FLAG_NULLABLE;
  return node;
}

// Empty if Arrow has no such type.
std::string ElementFormat(const ArrowField& field) {
  if (field.dtype == DType::kString && field.is_text)
    return field.is_large ? "U" : "u";
  if (field.dtype == DType::kString) return field.is_large ? "Z" : "z";
  const auto* const number =
      std::ranges::find(kArrowNumbers, field.dtype, &ArrowNumber::dtype);
  return number == kArrowNumbers.end() ? "" : std::string(number->format);
}

void ExportField(std::string name, const ArrowField& field, ArrowSchema* out) {
  std::vector<std::string> lists(field.list_depth,
                                 field.is_large ? "+L" : "+l");
  for (const int64_t dim : field.item_dims) lists.push_back(Cat("+w:", dim));
  for (const std::string& list : lists)
    out = &StartSchema(list, std::exchange(name, "item"), *out).AddChild(*out);
  StartSchema(ElementFormat(field), std::move(name), *out);
}

template <typename Test>
std::vector<uint8_t> BitmapOf(int64_t length, Test test) {
  std::vector<uint8_t> bits((length + 7) / 8);
  for (int64_t i = 0; i < length; ++i)
    bits[i / 8] |= static_cast<uint8_t>(test(i) ? 1 << i % 8 : 0);
  return bits;
}

// With its validity buffer.
template <typename IsValid>
ArrayNode& StartArray(int64_t length, IsValid is_valid, ArrowArray& out) {
  ArrayNode& node = ArrayNode::Start(out);
  out.length = length;
  for (int64_t i = 0; i < length; ++i) out.null_count += is_valid(i) ? 0 : 1;
  if (out.null_count > 0) {
    node.AddBuffer(out, BitmapOf(length, is_valid));
  } else {
    node.AddBuffer(out, nullptr, nullptr);
  }
  return node;
}

constexpr auto kAllValid = [](int64_t) { return true; };

// `offset_of` is called for each position in turn, and for the end.
template <typename OffsetOf>
absl::Status AddOffsets(const ArrowField& field, OffsetOf offset_of,
                        ArrayNode& node, ArrowArray& out) {
  std::vector<int64_t> offsets(out.length + 1);
  for (int64_t i = 0; i <= out.length; ++i) offsets[i] = offset_of(i);
  if (field.is_large) {
    node.AddBuffer(out, std::move(offsets));
    return absl::OkStatus();
  }
  if (offsets.back() > std::numeric_limits<int32_t>::max())
    return Invalid("the batch is too large for Arrow's 32-bit offsets");
  node.AddBuffer(out, std::vector<int32_t>(offsets.begin(), offsets.end()));
  return absl::OkStatus();
}

// `values` has one for each position that is valid, at `position_of` that.
template <typename IsValid, typename PositionOf>
absl::Status ExportElements(const ArrowField& field, const Tensor& values,
                            int64_t length, IsValid is_valid,
                            PositionOf position_of, ArrowArray& out) {
  ArrayNode& node = StartArray(length, is_valid, out);
  const std::byte* const data = values.view().data();
  if (field.dtype == DType::kString) {
    const std::span<const std::string_view> strings = StringsIfAny(values);
    std::vector<char> characters;
    const auto append = [&](int64_t i) {
      const int64_t start = std::ssize(characters);
      if (i < length && is_valid(i)) {
        const std::string_view text = strings[position_of(i)];
        characters.insert(characters.end(), text.begin(), text.end());
      }
      return start;
    };
    if (field.is_text && !std::ranges::all_of(strings, IsUtf8))
      return InputChanged();
    TW_RETURN_IF_ERROR(AddOffsets(field, append, node, out));
    node.AddBuffer(out, std::move(characters));
  } else if (field.dtype == DType::kBool) {
    node.AddBuffer(out, BitmapOf(length, [&](int64_t i) {
                     return is_valid(i) && data[position_of(i)] != std::byte{0};
                   }));
  } else if (out.null_count == 0 && length > 0) {
    node.AddBuffer(out, data, values.owner());
  } else {
    const int64_t size = GetDTypeInfo(field.dtype).size;
    std::vector<std::byte> spread(length * size);
    for (int64_t i = 0; i < length; ++i) {
      if (is_valid(i))
        std::memcpy(&spread[i * size], data + position_of(i) * size, size);
    }
    node.AddBuffer(out, std::move(spread));
  }
  return absl::OkStatus();
}

// `column` is null if no row of the batch has it.
absl::Status ExportColumn(const ArrowField& field, const FlatColumn* column,
                          int64_t rows, ArrowArray* out) {
  Tensor values = column != nullptr ? column->values : Tensor();
  int64_t count = values.view().num_elements();
  if (count > 0 && values.dtype() != field.dtype) {
    TW_ASSIGN_OR_RETURN(values, Cast(values, field.dtype));
  }
  if (column != nullptr && column->key.is_list != (field.list_depth == 2))
    return Invalid("it is a feature list in only some batches");
  const auto has = [&](int64_t row) {
    return column != nullptr && column->Has(row);
  };
  const auto first_list = [&](int64_t row) {
    return column != nullptr ? column->FirstList(row) : 0;
  };
  const auto first_value = [&](int64_t list) {
    return column != nullptr ? column->FirstValue(list) : 0;
  };
  if (field.list_depth == 0) {
    for (int64_t row = 0; row < rows; ++row) {
      if (has(row) && first_value(row + 1) - first_value(row) != 1)
        return InputChanged();
    }
    return ExportElements(field, values, rows, has, first_value, *out);
  }

  int64_t item_size = 1;
  for (const int64_t dim : field.item_dims) item_size *= dim;
  item_size = std::max<int64_t>(item_size, 1);
  ArrayNode* node = &StartArray(rows, has, *out);
  if (field.list_depth == 2) {
    TW_RETURN_IF_ERROR(AddOffsets(field, first_list, *node, *out));
    out = &node->AddChild(*out);
    node = &StartArray(
        first_list(rows),
        [&](int64_t step) { return !column->IsKindless(step); }, *out);
  }
  TW_RETURN_IF_ERROR(AddOffsets(
      field, [&](int64_t list) { return first_value(list) / item_size; }, *node,
      *out));
  count /= item_size;
  for (const int64_t dim : field.item_dims) {
    out = &node->AddChild(*out);
    node = &StartArray(std::exchange(count, count * dim), kAllValid, *out);
  }
  return ExportElements(
      field, values, count, kAllValid, [](int64_t i) { return i; },
      node->AddChild(*out));
}

class ExportedStream {
 public:
  ExportedStream(ArrowLayout layout, Records::BatchSource next)
      : fields_(layout.fields.begin(), layout.fields.end()),
        next_(std::move(next)) {
    std::ranges::sort(fields_, {}, [&](const auto& field) {
      return std::pair(
          std::ranges::find(layout.order, field.first) - layout.order.begin(),
          field.first);
    });
  }

  static ExportedStream& Of(ArrowArrayStream* stream) {
    return *static_cast<ExportedStream*>(stream->private_data);
  }

  // As Arrow wants it: an errno, no exception, and `out` unset after a failure.
  template <typename Struct>
  int Give(Struct* out) {
    ArrowOwner<Struct> made;
    if (error_.empty()) {
      const absl::Status status =
          CatchOutOfMemory([&] { return Make(made.held); });
      if (!status.ok()) error_ = std::string(status.message());
    }
    if (!error_.empty()) return EIO;
    *out = std::exchange(made.held, {});
    return 0;
  }
  const char* error() const {
    return error_.empty() ? nullptr : error_.c_str();
  }

 private:
  absl::Status Make(ArrowSchema& out) {
    auto& node = StartSchema("+s", "", out);
    out.flags = 0;
    for (const auto& [name, field] : fields_)
      ExportField(name, field, &node.AddChild(out));
    return absl::OkStatus();
  }

  absl::Status Make(ArrowArray& out) {
    TW_ASSIGN_OR_RETURN(const std::optional<Table> batch, next_());
    if (!batch) return absl::OkStatus();
    ArrayNode& node = StartArray(batch->rows(), kAllValid, out);
    size_t exported = 0;
    for (const auto& [name, field] : fields_) {
      std::optional<FlatColumn> column;
      if (batch->contains(name)) {
        TW_ASSIGN_OR_RETURN(column, FlatColumn::Of(name, batch->at(name)));
        ++exported;
      }
      TW_RETURN_IF_ERROR(
          Annotate(ExportColumn(field, column ? &*column : nullptr,
                                batch->rows(), &node.AddChild(out)),
                   Quote(name)));
    }
    return exported == batch->size() ? absl::OkStatus() : InputChanged();
  }

  std::vector<std::pair<std::string, ArrowField>> fields_;
  Records::BatchSource next_;
  std::string error_;
};

}  // namespace
}  // namespace internal

absl::Status ArrowLayout::Add(const Table& batch) {
  return internal::CatchOutOfMemory([&]() -> absl::Status {
    for (const auto& [name, column] : batch) {
      const auto flat = internal::FlatColumn::Of(name, column);
      const absl::Status status =
          flat.ok() ? internal::WidenField(*flat, fields[name]) : flat.status();
      if (!status.ok()) return Annotate(status, internal::Quote(name));
    }
    return absl::OkStatus();
  });
}

absl::Status ExportArrow(ArrowLayout layout, Records::BatchSource next,
                         ArrowArrayStream* out) {
  using internal::ExportedStream;
  for (const auto& [name, field] : layout.fields) {
    if (internal::ElementFormat(field).empty())
      return internal::Invalid(internal::Quote(name), ": Arrow has no ",
                               field.dtype);
    if (name.find('\0') != std::string::npos)
      return internal::Invalid(internal::Quote(name),
                               ": a name in Arrow cannot hold a NUL");
  }
  return internal::CatchOutOfMemory([&] {
    out->private_data = new ExportedStream(std::move(layout), std::move(next));
    out->get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
      return ExportedStream::Of(self).Give(schema);
    };
    out->get_next = [](ArrowArrayStream* self, ArrowArray* array) {
      return ExportedStream::Of(self).Give(array);
    };
    out->get_last_error = [](ArrowArrayStream* self) {
      return ExportedStream::Of(self).error();
    };
    out->release = [](ArrowArrayStream* self) {
      delete &ExportedStream::Of(self);
      self->release = nullptr;
    };
    return absl::OkStatus();
  });
}

}  // namespace tensorwire
