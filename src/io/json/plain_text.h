#ifndef TENSORWIRE_IO_JSON_PLAIN_TEXT_H_
#define TENSORWIRE_IO_JSON_PLAIN_TEXT_H_

// Pieces of JSON, read in place. The text is UTF-8, and ends with a NUL that
// kPlainNumberReach more bytes follow. Each function returns the end of what it
// has read, or null if that is faulty or too unusual: JsonCursor then decides.

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/raw_bytes.h"

namespace tensorwire::internal {

// As IsUtf8, in vector registers.
bool IsLongUtf8(std::string_view text);

inline const char* SkipJsonSpace(const char* at) {
  while (*at <= ' ' &&
         (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n'))
    ++at;
  return at;
}

// The next quote, backslash or control character.
inline const char* FindSpecialCharacter(const char* at) {
  constexpr uint64_t kEach = 0x0101010101010101;
  for (;; at += 8) {
    const auto word = Load<uint64_t>(at);
    // Flipping this bit puts the quote just above the control characters.
    const uint64_t low = (word ^ kEach * 2) - kEach * 0x21;
    const uint64_t backslash = (word ^ kEach * '\\') - kEach;
    const uint64_t found = (low | backslash) & ~word & kEach * 0x80;
    if (found != 0) return at + std::countr_zero(found) / 8;
  }
}

const char* ReadEscapedString(const char* at, std::string& text);

// From the opening quote. `text` views the input or `scratch`.
inline const char* ReadPlainString(const char* at, std::string& scratch,
                                   std::string_view& text) {
  const char* end = FindSpecialCharacter(++at);
  if (*end == '"') [[likely]] {
    text = {at, end};
    return end + 1;
  }
  end = ReadEscapedString(at, scratch);
  text = scratch;
  return end;
}

// A key, its colon, and the space after that.
const char* ReadPlainKey(const char* at, std::string& scratch,
                         std::string_view& key);

// {"b64": "..."}
const char* ReadPlainBase64(const char* at, std::string& bytes);

// A number of any length with a fraction or an exponent, "-0", NaN or Infinity.
const char* ReadAnyReal(const char* at, double& real);

// Checks any value whose lists and objects nest at most `depth` deep.
const char* SkipPlainValue(const char* at, int depth, std::string& scratch);

// From an opening bracket: calls `read_item`, which works as the functions here
// do, at the start of each item.
template <typename ReadItem>
const char* ReadPlainItems(const char* at, char closing, ReadItem read_item) {
  at = SkipJsonSpace(at + 1);
  if (*at == closing) return at + 1;
  while ((at = read_item(at)) != nullptr) {
    if (*at != ',') at = SkipJsonSpace(at);
    if (*at != ',') return *at == closing ? at + 1 : nullptr;
    at = SkipJsonSpace(at + 1);
  }
  return nullptr;
}

// `word` is true, false or null.
inline const char* SkipJsonWord(const char* at, std::string_view word) {
  return std::string_view(at, word.size()) == word ? at + word.size() : nullptr;
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_PLAIN_TEXT_H_
