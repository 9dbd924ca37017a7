#include "io/json/cursor.h"

#include <simdjson.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "absl/base/attributes.h"
#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/raw_bytes.h"

namespace tensorwire::internal {
namespace {

using TokenKind = JsonToken::Kind;
constexpr JsonToken kEndToken = {};

// So that a window and its tokens stay in the cache.
constexpr size_t kWindowSize = 16 << 10;

std::string_view WithoutTrailingSpace(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

// What simdjson takes for no number: Python's words, and very long integers.
bool ReadUnusualNumber(JsonToken& token) {
  const std::string_view word = WithoutTrailingSpace(token.text);
  const std::string_view digits = word.substr(word.starts_with('-') ? 1 : 0);
  token.kind = TokenKind::kReal;
  if (word == "NaN" || digits == "Infinity") {
    token.real = word == "NaN"    ? std::nan("")
                 : word == digits ? HUGE_VAL
                                  : -HUGE_VAL;
    return true;
  }
  token.kind = TokenKind::kHugeInteger;
  return !digits.empty() && digits[0] != '0' &&
         std::ranges::all_of(digits, absl::ascii_isdigit) &&
         std::from_chars(word.begin(), word.end(), token.real).ec ==
             std::errc();
}

// How many of 16 bytes are surely no quote and no bracket. Digits, signs,
// commas and spaces all come before '['.
size_t CountPlainBytes(const char* text) {
  const auto count_in = [](uint64_t word) {
    constexpr uint64_t kEach = 0x0101010101010101;
    const uint64_t late = word | (word + kEach * (0x80 - '['));
    const uint64_t quote = (word ^ kEach * '"') - kEach;
    return static_cast<size_t>(
               std::countr_zero((late | quote) & kEach * 0x80)) /
           8;
  };
  const size_t first = count_in(Load<uint64_t>(text));
  return first + first / 8 * count_in(Load<uint64_t>(text + 8));
}

// The end of the string whose characters start at `at`, after its quote.
size_t SkipString(std::string_view text, size_t at) {
  for (at = text.find('"', at); at != std::string_view::npos;
       at = text.find('"', at + 1)) {
    const size_t backslashes = at - 1 - text.find_last_not_of('\\', at - 1);
    if (backslashes % 2 == 0) return at + 1;
  }
  return at;
}

}  // namespace

// Turns one window into tokens.
class JsonCursor::Parser {
 public:
  // `before` and `after` are the brackets that are open around `window`.
  simdjson::error_code Parse(std::string_view before, std::string_view window,
                             std::string_view after, bool first, bool last) {
    // A stand-in on either side of a cut lets a stray comma show.
    buffer_ = "[";
    size_t leading = 1;
    for (const char bracket : before) {
      buffer_ += bracket == '[' ? "[" : R"({"":)";
      leading += bracket == '[' ? 1 : 2;
    }
    if (!first) buffer_ += "0,";
    leading += first ? 0 : 1;
    start_ = buffer_.size();
    window_ = window;
    buffer_.reserve(start_ + window.size() + after.size() + 8 +
                    simdjson::SIMDJSON_PADDING);
    buffer_ += window;
    if (!last) buffer_ += after.back() == '[' ? ",0" : R"(,"":0)";
    const size_t trailing = 1 + after.size() +
                            (last                  ? 0
                             : after.back() == '[' ? 1
                                                   : 2);
    for (const char bracket : std::views::reverse(after))
      buffer_ += bracket == '[' ? ']' : '}';
    buffer_ += ']';

    tokens_.clear();
    fault_at_ = std::string_view::npos;
    simdjson::ondemand::document document;
    simdjson::ondemand::value root;
    auto error =
        parser_.iterate(buffer_.data(), buffer_.size(), buffer_.capacity())
            .get(document);
    if (!error) error = document.get_value().get(root);
    if (!error) error = Add(root);
    if (!error)
      wanted_ = std::span(tokens_).subspan(leading,
                                           tokens_.size() - leading - trailing);
    return error;
  }

  std::span<const JsonToken> tokens() const { return wanted_; }
  // In the window: the last value that was begun.
  size_t fault_at() const {
    return fault_at_ == std::string_view::npos
               ? 0
               : std::min(std::max(fault_at_, start_) - start_, window_.size());
  }

 private:
  ABSL_ATTRIBUTE_ALWAYS_INLINE simdjson::error_code Add(
      simdjson::ondemand::value& value) {
    const std::string_view written = value.raw_json_token();
    fault_at_ = written.data() - buffer_.data();
    if (written[0] == '[') return AddList(value);
    if (written[0] == '{') return AddObject(value);
    JsonToken& token = tokens_.emplace_back();
    token.text = written;
    if (written[0] == '"') return ReadString(value, token);
    if (written[0] <= '9' && ReadNumber(value, token)) [[likely]]
      return simdjson::SUCCESS;
    const std::string_view word = WithoutTrailingSpace(written);
    if (word == "true" || word == "false" || word == "null") {
      token.kind = word == "null" ? TokenKind::kNull : TokenKind::kBool;
      token.integer = word == "true" ? 1 : 0;
      return simdjson::SUCCESS;
    }
    if (ReadUnusualNumber(token)) return simdjson::SUCCESS;
    return absl::ascii_isdigit(word[0]) || word[0] == '-'
               ? simdjson::NUMBER_ERROR
               : simdjson::TAPE_ERROR;
  }

  // Not by get_number, which loses a number of many digits in simdjson 3.0.
  ABSL_ATTRIBUTE_ALWAYS_INLINE static bool ReadNumber(
      simdjson::ondemand::value& value, JsonToken& token) {
    const char* const start = token.text.data();
    const char* end = start + (*start == '-' ? 1 : 0);
    while (absl::ascii_isdigit(*end)) ++end;
    token.kind = TokenKind::kReal;
    if (*end == '.' || *end == 'e' || *end == 'E' ||
        Load<uint16_t>(start) == Load<uint16_t>("-0"))
      return !value.get_double().get(token.real);
    token.kind = TokenKind::kInteger;
    if (!value.get_int64().get(token.integer)) return true;
    uint64_t bits = 0;
    token.kind = TokenKind::kUnsigned;
    if (value.get_uint64().get(bits)) return false;
    token.integer = static_cast<int64_t>(bits);
    return true;
  }

  static simdjson::error_code ReadString(simdjson::ondemand::value& value,
                                         JsonToken& token) {
    token.kind = TokenKind::kString;
    if (token.text.find('\\') != std::string_view::npos)
      return value.get_string().get(token.text);
    token.text = token.text.substr(1, token.text.rfind('"') - 1);
    return value.get_raw_json_string().error();
  }

  simdjson::error_code AddList(simdjson::ondemand::value& value) {
    tokens_.push_back({TokenKind::kListStart, "[", {}});
    for (auto item : value.get_array()) {
      if (item.error()) return item.error();
      if (const auto error = Add(item.value_unsafe())) return error;
    }
    tokens_.push_back({TokenKind::kListEnd, "]", {}});
    return simdjson::SUCCESS;
  }

  simdjson::error_code AddObject(simdjson::ondemand::value& value) {
    tokens_.push_back({TokenKind::kObjectStart, "an object", {}});
    for (auto field : value.get_object()) {
      tokens_.push_back({TokenKind::kKey, "", {}});
      if (const auto error = field.unescaped_key().get(tokens_.back().text))
        return error;
      if (const auto error = Add(field.value_unsafe().value())) return error;
    }
    tokens_.push_back({TokenKind::kObjectEnd, "}", {}});
    return simdjson::SUCCESS;
  }

  simdjson::ondemand::parser parser_;
  std::string buffer_;
  size_t start_ = 0;  // Of the window in the buffer.
  std::string_view window_;
  size_t fault_at_ = 0;
  std::vector<JsonToken> tokens_;
  std::span<const JsonToken> wanted_;
};

// simdjson nests 1024 deep, and a window takes one level.
JsonCursor::JsonCursor(const Limits& limits)
    : parser_(std::make_unique<Parser>()),
      max_depth_(std::min(limits.max_depth, 1020)) {}
JsonCursor::~JsonCursor() = default;

void JsonCursor::Start(std::string_view text, int64_t first_line) {
  text_ = text;
  first_line_ = first_line;
  position_ = 0;
  window_size_ = 512;
  open_.clear();
  next_ = end_ = nullptr;
  status_ = absl::OkStatus();
}

void JsonCursor::SkipUnparsed(size_t size, int64_t depth_change) {
  position_ += size;
  open_.resize(open_.size() + depth_change, '[');
  // The reader is likely to take more, after what stopped it.
  if (size > 256) window_size_ = 32;
}

absl::Status JsonCursor::Fault(size_t at, std::string_view cause) const {
  return Invalid("not valid JSON: line ",
                 first_line_ + std::ranges::count(text_.substr(0, at), '\n'),
                 ": ", cause);
}

// Follows only strings and brackets; the rest is for simdjson to judge.
absl::Status JsonCursor::FindCut(size_t& cut) {
  const std::string_view text = text_;
  const size_t enough = position_ + window_size_;
  window_size_ = std::min(4 * window_size_, kWindowSize);
  for (size_t at = position_; at < text.size();) {
    if (at + 16 < std::min(enough, text.size())) {
      const size_t plain = CountPlainBytes(&text[at]);
      at += plain;
      if (plain == 16) continue;
    }
    const char c = text[at++];
    if (c == '"') {
      const size_t start = at;
      at = SkipString(text, at);
      if (at == std::string_view::npos)
        return Fault(start, "a string is not closed");
    } else if (c == '[' || c == '{') {
      open_ += c;
      if (std::ssize(open_) > max_depth_) {
        return OverLimit(Cat("at byte ", at - 1, ", the JSON nests too deeply"),
                         "max_depth", max_depth_);
      }
    } else if (c == ']' || c == '}') {
      if (open_.empty() || (open_.back() == '[') != (c == ']'))
        return Fault(at, "a bracket closes nothing of its kind");
      open_.pop_back();
    } else if (c == ',' && at >= enough && !open_.empty()) {
      cut = at - 1;
      return absl::OkStatus();
    }
  }
  cut = text.size();
  return open_.empty() ? absl::OkStatus()
                       : Fault(cut, "the text ends inside a list or an object");
}

absl::Status JsonCursor::ParseWindow() {
  const std::string before = open_;
  size_t cut = 0;
  TW_RETURN_IF_ERROR(FindCut(cut));
  const simdjson::error_code error =
      parser_->Parse(before, text_.substr(position_, cut - position_), open_,
                     position_ == 0, cut == text_.size());
  if (error == simdjson::MEMALLOC) return OutOfMemory();
  if (error == simdjson::NUMBER_ERROR)
    return Fault(position_ + parser_->fault_at(),
                 "a number is malformed, or beyond float64");
  if (error == simdjson::TAPE_ERROR)
    return Fault(position_ + parser_->fault_at(),
                 "a value, a comma or a colon is missing or out of place");
  if (error)
    return Fault(position_ + parser_->fault_at(),
                 Cat("here or soon after: ", simdjson::error_message(error)));
  position_ = cut + 1;
  return absl::OkStatus();
}

void JsonCursor::LoadWindow() {
  std::span<const JsonToken> tokens;
  if (status_.ok() && position_ <= text_.size()) {
    status_ = ParseWindow();
    if (status_.ok()) tokens = parser_->tokens();
  }
  if (tokens.empty()) tokens = {&kEndToken, 1};
  next_ = tokens.data();
  end_ = next_ + tokens.size();
}

absl::Status JsonCursor::Skip(const JsonToken& first,
                              absl::FunctionRef<void(const JsonToken&)> see) {
  using enum JsonToken::Kind;
  int depth = 0;
  for (const JsonToken* token = &first; token->kind != kEnd; token = &Next()) {
    see(*token);
    if (token->kind == kListStart || token->kind == kObjectStart) ++depth;
    if (token->kind == kListEnd || token->kind == kObjectEnd) --depth;
    if (depth == 0) break;
  }
  return status_;
}

absl::Status JsonCursor::ExpectEnd() {
  if (Peek().kind == TokenKind::kEnd) return status_;
  return Invalid("not valid JSON: a second value follows the first");
}

}  // namespace tensorwire::internal
