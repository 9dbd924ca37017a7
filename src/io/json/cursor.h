#ifndef TENSORWIRE_IO_JSON_CURSOR_H_
#define TENSORWIRE_IO_JSON_CURSOR_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

struct JsonToken {
  enum class Kind : uint8_t {
    kEnd,  // Of the text, or after a fault.
    kListStart,
    kListEnd,
    kObjectStart,
    kObjectEnd,
    kKey,
    kString,
    kNull,
    kBool,         // `integer` is 0 or 1.
    kInteger,      // `integer`
    kUnsigned,     // Beyond int64: the bits of `integer`.
    kHugeInteger,  // Beyond 64 bits: `real` is the nearest double.
    kReal,         // `real`; also a bare NaN or Infinity, and -0.
  };

  Kind kind = Kind::kEnd;
  // Of a key or a string, unescaped. Of any other value, as it was written,
  // perhaps with the space after it.
  std::string_view text = {};
  union {
    int64_t integer = 0;
    double real;
  };
};

// The tokens of JSON text, in the memory of a small window. simdjson indexes
// whatever it is given, at up to eight bytes for a number, so the text is cut
// at commas, and each part is completed with the brackets that are open around
// it. Borrows the text, which is UTF-8.
class JsonCursor {
 public:
  explicit JsonCursor(const Limits& limits);
  ~JsonCursor();

  // `first_line` is for errors.
  void Start(std::string_view text, int64_t first_line = 1);

  // A token is valid until the next call of either.
  const JsonToken& Peek() {
    if (next_ == end_) [[unlikely]]
      LoadWindow();
    return *next_;
  }
  const JsonToken& Next() {
    const JsonToken& token = Peek();
    ++next_;
    return token;
  }

  // Moves past the value that starts with `first`, showing each of its tokens.
  absl::Status Skip(
      const JsonToken& first,
      absl::FunctionRef<void(const JsonToken&)> see = [](const JsonToken&) {});

  // Between windows, the text after the comma that ended the last. A reader may
  // take some itself, up to a later comma, closing or opening only lists.
  bool is_between_windows() const { return next_ == end_; }
  std::string_view unparsed() const {
    return status_.ok() ? text_.substr(std::min(position_, text_.size())) : "";
  }
  void SkipUnparsed(size_t size, int64_t depth_change);

  const absl::Status& status() const { return status_; }
  // After the one value that the text must have.
  absl::Status ExpectEnd();

 private:
  class Parser;

  void LoadWindow();
  absl::Status ParseWindow();
  absl::Status FindCut(size_t& cut);
  absl::Status Fault(size_t at, std::string_view cause) const;

  std::unique_ptr<Parser> parser_;
  int max_depth_;
  std::string_view text_;
  int64_t first_line_ = 1;
  size_t position_ = 0;
  size_t window_size_ = 0;
  std::string open_;  // The brackets that are open at `position_`.
  const JsonToken* next_ = nullptr;
  const JsonToken* end_ = nullptr;
  absl::Status status_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_CURSOR_H_
