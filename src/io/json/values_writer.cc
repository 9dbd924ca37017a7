#include "io/json/values_writer.h"

#include <algorithm>
#include <array>
#include <optional>

#include "absl/strings/escaping.h"
#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/base/raw_bytes.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/layout.h"
#include "io/json/json.h"
#include "io/json/plain_text.h"
#include "proto/composite/components.h"

namespace tensorwire::internal {
namespace {

// Whether it is ASCII that needs no escape.
bool IsPlainCharacter(char c) {
  return (static_cast<int8_t>(c) >= ' ') & (c != '"') & (c != '\\');
}

// Writes at most six bytes.
char* PrintEscape(char c, char* out) {
  constexpr std::string_view kNamed = "\"\\\b\f\n\r\t";
  constexpr std::string_view kHex = "0123456789abcdef";
  *out++ = '\\';
  if (const size_t named = kNamed.find(c); named != std::string_view::npos) {
    *out = "\"\\bfnrt"[named];
    return out + 1;
  }
  return std::ranges::copy(
             std::array{'u', '0', '0', kHex[c >> 4], kHex[c & 15]}, out)
      .out;
}

// Each move of the text is a copy, so this leaves room for the whole, of which
// `size` bytes are about one in `parts`. Pages that stay untouched cost
// nothing.
absl::Status GrowText(size_t size, int64_t parts, std::string& text) {
  // The first elements may be far longer than the rest.
  constexpr int64_t kMostParts = 32;
  const size_t guess = (size + size / 16) * std::min(parts + 1, kMostParts);
  const size_t least = std::max(size, 2 * text.capacity());
  if (parts > 1 && Reserve(text, std::max(guess, least)).ok())
    return absl::OkStatus();
  return Reserve(text, least);
}

}  // namespace

ValuesWriter::Key::Key(std::string_view name)
    : text_(std::ranges::all_of(name, IsPlainCharacter)
                ? Cat("\"", name, "\": ")
                : JsonString(name) + ": "),
      size_(std::ssize(text_)) {
  text_.resize(std::max(size_, kShort));
}

void ValuesWriter::CheckEmptyLists(const Shape& shape) {
  const auto zero = std::ranges::find(shape.dims(), 0);
  if (zero == shape.dims().end()) return;
  status_.Update(
      Annotate(FillBudget(limits_).TakeTensor(
                   DType::kInt32, std::span(shape.dims().begin(), zero), 0),
               Cat("the empty lists of ", shape)));
}

// Keeps the last two bytes, which may be a separator.
void ValuesWriter::Flush() {
  if (status_.ok()) status_ = output_({text_.data(), end_ - kSeparator.size()});
  end_ = std::copy(end_ - kSeparator.size(), end_, text_.data());
}

void ValuesWriter::PutLong(std::string_view text) {
  constexpr size_t kPiece = 4096;
  for (size_t at = 0; at < text.size(); at += kPiece)
    PutShort(text.substr(at, kPiece));
}

void ValuesWriter::DropSeparator() {
  if (std::string_view(text_.data(), end_).ends_with(kSeparator))
    end_ -= kSeparator.size();
}

void ValuesWriter::Close(char bracket) {
  DropSeparator();
  PutShort({std::array{bracket, ',', ' '}.data(), 3});
}

void ValuesWriter::EndLine() {
  DropSeparator();
  PutShort("\n");
}

absl::Status ValuesWriter::Finish() {
  DropSeparator();
  return status_.ok()
             ? output_({text_.data(), std::exchange(end_, text_.data())})
             : status_;
}

// Most strings are short, and need neither an escape nor a check for UTF-8.
inline bool ValuesWriter::TryPutPlainText(std::string_view text) {
  constexpr int64_t kLongest = 256;
  if (text.size() > kLongest) return false;
  MakeRoom(kLongest + 2);
  char* out = end_;
  *out++ = '"';
  uint8_t others = 0;
  for (const char c : text) {
    *out++ = c;
    others |= IsPlainCharacter(c) ? 0 : 1;
  }
  *out++ = '"';
  if (others == 0) end_ = out;
  return others == 0;
}

// `text` is UTF-8.
void ValuesWriter::PutText(std::string_view text) {
  constexpr size_t kPiece = 1024;
  // The end of each piece must be marked, and padded for reading by words.
  std::array<char, kPiece + 16> piece;
  PutShort("\"");
  for (size_t first = 0; first < text.size() && status_.ok(); first += kPiece) {
    char* const last = piece.data() + text.copy(piece.data(), kPiece, first);
    std::fill_n(last, 16, '\0');
    MakeRoom(6 * kPiece);
    for (const char* at = piece.data();;) {
      const char* const special = FindSpecialCharacter(at);
      end_ = std::copy(at, special, end_);
      if (special == last) break;
      end_ = PrintEscape(*special, end_);
      at = special + 1;
    }
  }
  PutShort("\"");
}

void ValuesWriter::PutKey(std::string_view key) {
  if (!TryPutPlainText(key)) PutLong(JsonString(key));
  PutShort(": ");
}

void ValuesWriter::PutString(std::string_view bytes) {
  if (!style_.base64 && TryPutPlainText(bytes)) return PutShort(kSeparator);
  if (style_.base64 || !IsLongUtf8(bytes)) {
    PutShort(R"({"b64": ")");
    PutLong(absl::Base64Escape(ToAbsl(bytes)));
    PutShort(R"("})");
  } else {
    PutText(bytes);
  }
  PutShort(kSeparator);
}

void ValuesWriter::Select(DType dtype) {
  if (std::exchange(dtype_, dtype) != dtype)
    print_ = HoldsViews(dtype) ? nullptr : ChooseNumberPrinter(dtype);
}

void ValuesWriter::PutStrided(const std::byte* first, int64_t stride,
                              int64_t count) {
  const int64_t step = print_ != nullptr ? kMaxNumbersAtOnce : 1;
  for (int64_t i = 0; i < count && status_.ok(); i += step) {
    const int64_t some = std::min(step, count - i);
    elements_put_ += some;
    if (print_ == nullptr) {
      PutString(Load<std::string_view>(first + i * stride));
      continue;
    }
    MakeRoom(kMaxNumbersAtOnce * kMaxNumberText);
    end_ = print_({dtype_, style_.bare_words}, first + i * stride, stride, some,
                  end_);
  }
}

void ValuesWriter::PutElements(DType dtype, const std::byte* first,
                               int64_t count) {
  Select(dtype);
  PutStrided(first, GetDTypeInfo(dtype).size, count);
}

// `count` positions of `axis`, as a list.
void ValuesWriter::PutList(const TensorView& view, int axis,
                           const std::byte* first, int64_t count) {
  const int64_t stride = view.byte_strides()[axis];
  PutShort("[");
  if (axis + 1 == view.rank()) {
    PutStrided(first, stride, count);
  } else {
    for (int64_t i = 0; i < count && status_.ok(); ++i)
      PutList(view, axis + 1, first + i * stride, view.shape().dim(axis + 1));
  }
  if (count > 0) end_ -= kSeparator.size();
  PutShort("], ");
}

// All of the axes from `axis` on.
void ValuesWriter::PutItem(const TensorView& view, int axis,
                           const std::byte* first) {
  Select(view.dtype());
  if (axis == view.rank()) return PutStrided(first, 0, 1);
  PutList(view, axis, first, view.shape().dim(axis));
}

void ValuesWriter::PutRows(const RaggedParts& parts, size_t level,
                           int64_t begin, int64_t end) {
  if (level == parts.row_splits.size()) {
    const TensorView& view = parts.values;
    Select(view.dtype());
    return PutList(view, 0, view.data() + begin * view.byte_strides()[0],
                   end - begin);
  }
  PutShort("[");
  for (int64_t row = begin; row < end && status_.ok(); ++row) {
    PutRows(parts, level + 1, IndexAt(parts.row_splits[level], row),
            IndexAt(parts.row_splits[level], row + 1));
  }
  Close(']');
}

void ValuesWriter::PutRow(const RaggedParts& rows, int64_t row) {
  const TensorView& view = rows.values;
  if (rows.row_splits.empty())
    return PutItem(view, 1, view.data() + row * view.byte_strides()[0]);
  PutRows(rows, 1, IndexAt(rows.row_splits[0], row),
          IndexAt(rows.row_splits[0], row + 1));
}

void ValuesWriter::Put(const TensorView& view) {
  CheckEmptyLists(view.shape());
  PutItem(view, 0, view.data());
}

void ValuesWriter::Put(const Composite& composite) {
  if (const auto ragged = composite.AsRagged(); ragged.ok()) {
    if (ragged->row_splits.empty()) return Put(ragged->values);
    CheckEmptyLists(ragged->values.shape());
    return PutRows(*ragged, 0, 0, ragged->row_splits[0].shape().dim(0) - 1);
  }
  const auto sparse = composite.AsSparse();
  if (!sparse.ok()) {
    return status_.Update(
        Invalid("values JSON holds dense, ragged and sparse values, not ",
                composite.spec()));
  }
  Open("{");
  PutKey("indices");
  Put(sparse->indices);
  PutKey("values");
  Put(sparse->values);
  PutKey("dense_shape");
  Put(sparse->dense_shape);
  Close('}');
}

absl::StatusOr<std::string> JsonTextOf(
    absl::FunctionRef<absl::Status(ValuesWriter&)> put, int64_t elements,
    const Limits& limits) {
  return CatchOutOfMemory([&]() -> absl::StatusOr<std::string> {
    std::string text;
    std::optional<ValuesWriter> json;
    const auto append = [&](std::string_view more) -> absl::Status {
      if (const size_t size = text.size() + more.size();
          size > text.capacity()) {
        const int64_t done = json->elements_put();
        TW_RETURN_IF_ERROR(
            GrowText(size, done > 0 ? elements / done : 0, text));
      }
      text += more;
      return absl::OkStatus();
    };
    TW_RETURN_IF_ERROR(put(json.emplace(append, limits)));
    TW_RETURN_IF_ERROR(json->Finish());
    if (text.size() < text.capacity() / 4) text.shrink_to_fit();
    return text;
  });
}

}  // namespace tensorwire::internal
