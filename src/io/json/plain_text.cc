#include "io/json/plain_text.h"

#include <simdjson.h>

#include <charconv>
#include <cmath>

#include "absl/strings/escaping.h"
#include "core/base/string_building.h"
#include "core/base/unicode.h"
#include "io/json/plain_number.h"

namespace tensorwire::internal {
namespace {

// \uXXXX
const char* ReadCodeUnit(const char* at, uint32_t& unit) {
  const bool is_unit = at[0] == '\\' && at[1] == 'u' &&
                       std::from_chars(at + 2, at + 6, unit, 16).ptr == at + 6;
  return is_unit ? at + 6 : nullptr;
}

// From the backslash.
const char* AppendEscape(const char* at, std::string& text) {
  constexpr std::string_view kLetters = "\"\\/bfnrt";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
  if (const size_t letter = kLetters.find(at[1]);
      letter != std::string_view::npos) {
    text += kMeanings[letter];
    return at + 2;
  }
  uint32_t unit = 0;
  at = ReadCodeUnit(at, unit);
  if (at != nullptr && (unit & 0xFC00) == 0xD800) {
    uint32_t second = 0;
    at = ReadCodeUnit(at, second);
    if ((second & 0xFC00) != 0xDC00) return nullptr;
    unit = 0x10000 + ((unit & 0x3FF) << 10 | (second & 0x3FF));
  }
  return at != nullptr && AppendUtf8(unit, text) ? at : nullptr;
}

// At least one.
const char* SkipDigits(const char* at) {
  if (!IsDigit(*at)) return nullptr;
  while (IsDigit(*at)) ++at;
  return at;
}

const char* SkipPlainNumber(const char* at) {
  PlainNumber number;
  const char* const end = ReadPlainNumber(at, number);
  if (end != nullptr && !IsDigit(*end) && number.exponent <= 0) return end;
  double real = 0;
  return ReadAnyReal(at, real);
}

}  // namespace

bool IsLongUtf8(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

const char* ReadEscapedString(const char* at, std::string& text) {
  text.clear();
  while (at != nullptr) {
    const char* const end = FindSpecialCharacter(at);
    text.append(at, end - at);
    if (*end != '\\') return *end == '"' ? end + 1 : nullptr;
    at = AppendEscape(end, text);
  }
  return nullptr;
}

const char* ReadPlainKey(const char* at, std::string& scratch,
                         std::string_view& key) {
  if (*at != '"') return nullptr;
  at = ReadPlainString(at, scratch, key);
  if (at == nullptr) return nullptr;
  at = SkipJsonSpace(at);
  return *at == ':' ? SkipJsonSpace(at + 1) : nullptr;
}

const char* ReadPlainBase64(const char* at, std::string& bytes) {
  std::string scratch;
  std::string_view text;
  at = ReadPlainKey(SkipJsonSpace(at + 1), scratch, text);
  if (at == nullptr || text != "b64" || *at != '"') return nullptr;
  at = ReadPlainString(at, scratch, text);
  if (at == nullptr || !absl::Base64Unescape(ToAbsl(text), &bytes))
    return nullptr;
  at = SkipJsonSpace(at);
  return *at == '}' ? at + 1 : nullptr;
}

const char* ReadAnyReal(const char* at, double& real) {
  const char* const digits = at + (*at == '-' ? 1 : 0);
  if (*at == 'N' || *digits == 'I') {
    real = *at == 'N' ? std::nan("") : at == digits ? HUGE_VAL : -HUGE_VAL;
    return SkipJsonWord(digits, *at == 'N' ? "NaN" : "Infinity");
  }
  const char* const whole = *digits == '0' ? digits + 1 : SkipDigits(digits);
  const char* end = whole;
  if (end != nullptr && *end == '.') end = SkipDigits(end + 1);
  if (end != nullptr && (*end | 0x20) == 'e')
    end = SkipDigits(end + (end[1] == '-' || end[1] == '+' ? 2 : 1));
  if (end == nullptr || (end == whole && std::string_view(at, end) != "-0"))
    return nullptr;
  return std::from_chars(at, end, real).ec == std::errc() ? end : nullptr;
}

const char* SkipPlainValue(const char* at, int depth, std::string& scratch) {
  std::string_view text;
  switch (*at) {
    case '"':
      return ReadPlainString(at, scratch, text);
    case 't':
      return SkipJsonWord(at, "true");
    case 'f':
      return SkipJsonWord(at, "false");
    case 'n':
      return SkipJsonWord(at, "null");
    case '[':
    case '{':
      if (depth <= 0) return nullptr;
      return ReadPlainItems(at, *at == '[' ? ']' : '}', [&](const char* item) {
        if (*at == '{') item = ReadPlainKey(item, scratch, text);
        return item == nullptr ? item
                               : SkipPlainValue(item, depth - 1, scratch);
      });
    default:
      return SkipPlainNumber(at);
  }
}

}  // namespace tensorwire::internal
