#ifndef TENSORWIRE_IO_JSON_VALUES_WRITER_H_
#define TENSORWIRE_IO_JSON_VALUES_WRITER_H_

#include <array>
#include <cstring>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "io/json/number_text.h"
#include "tensorwire/composite.h"

namespace tensorwire::internal {

// JSON text, through a small buffer. Every item is followed by ", ", which the
// end of its list or object takes back. It keeps its first error.
class ValuesWriter {
 public:
  using Output = absl::FunctionRef<absl::Status(std::string_view)>;

  struct Style {
    bool bare_words = false;  // NaN and Infinity without quotes.
    bool base64 = false;  // For every string, and not only where it must be.
  };

  // A key that is escaped once, to be put many times.
  class Key {
   public:
    explicit Key(std::string_view name);
    int64_t size() const { return size_; }

   private:
    friend class ValuesWriter;
    static constexpr int64_t kShort = 32;

    std::string text_;  // Padded to kShort.
    int64_t size_;
  };

  // Borrows `output`.
  ValuesWriter(Output output, const Limits& limits)
      : output_(output), limits_(limits) {}
  ValuesWriter(const ValuesWriter&) = delete;
  ValuesWriter& operator=(const ValuesWriter&) = delete;

  Style& style() { return style_; }

  // Each of these is one item.
  void Put(const TensorView& view);
  void Put(const Composite& composite);
  void PutString(std::string_view bytes);
  // `print` is the printer of `dtype`.
  void PutNumber(NumberPrinter print, DType dtype, const std::byte* number) {
    MakeRoom(kMaxNumberText);
    end_ = print({dtype, style_.bare_words}, number, 0, 1, end_);
  }
  // One position of the first axis. Without splits, the value is dense.
  void PutRow(const RaggedParts& rows, int64_t row);

  // Not items: a bracket, or the elements of a list.
  void Open(std::string_view bracket) { PutShort(bracket); }
  void PutKey(std::string_view key);
  void PutKey(const Key& key) {
    if (key.size_ > Key::kShort) return PutLong(key.text_);
    MakeRoom(Key::kShort);
    std::memcpy(end_, key.text_.data(), Key::kShort);
    end_ += key.size_;
  }
  void PutElements(DType dtype, const std::byte* first, int64_t count);
  void Close(char bracket);
  void EndLine();

  // A tensor without elements can still have any number of empty rows.
  void CheckEmptyLists(const Shape& shape);
  const absl::Status& status() const { return status_; }
  int64_t elements_put() const { return elements_put_; }
  absl::Status Finish();

 private:
  static constexpr std::string_view kSeparator = ", ";

  void MakeRoom(int64_t size) {
    if (text_.data() + text_.size() - end_ < size) [[unlikely]]
      Flush();
  }
  void Flush();
  void PutShort(std::string_view text) {
    MakeRoom(std::ssize(text));
    end_ += text.copy(end_, text.size());
  }
  void PutLong(std::string_view text);
  bool TryPutPlainText(std::string_view text);
  void PutText(std::string_view text);
  void DropSeparator();
  void Select(DType dtype);
  void PutStrided(const std::byte* first, int64_t stride, int64_t count);
  void PutItem(const TensorView& view, int axis, const std::byte* first);
  void PutList(const TensorView& view, int axis, const std::byte* first,
               int64_t count);
  void PutRows(const RaggedParts& parts, size_t level, int64_t begin,
               int64_t end);

  Output output_;
  Limits limits_;
  Style style_;
  absl::Status status_;
  int64_t elements_put_ = 0;  // Of tensors.
  DType dtype_ = DType::kInvalid;
  NumberPrinter print_ = nullptr;  // Null for strings.
  std::array<char, 32 << 10> text_;
  char* end_ = text_.data();
};

// What `put` writes. If it is known about how many `elements` that puts, the
// text grows in fewer steps; if not, pass 0.
absl::StatusOr<std::string> JsonTextOf(
    absl::FunctionRef<absl::Status(ValuesWriter&)> put, int64_t elements,
    const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_VALUES_WRITER_H_
