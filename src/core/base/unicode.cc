#include "core/base/unicode.h"

#include <utf8.h>

#include <algorithm>
#include <iterator>

#include "core/base/errors.h"

namespace tensorwire {
namespace {

bool IsSafeOnTerminal(char32_t character) {
  const bool control =
      character < 0x20 || (character >= 0x7F && character < 0xA0);
  const bool reorders = (character >= 0x2028 && character <= 0x202E) ||
                        (character >= 0x2066 && character <= 0x2069);
  return !control && !reorders;
}

// `saved` starts with a byte order mark of the width of a Unit.
template <typename Unit>
absl::StatusOr<std::string_view> Narrow(std::string_view saved,
                                        std::string& out) {
  std::basic_string<Unit> units(saved.size() / sizeof(Unit), 0);
  char* const bytes = reinterpret_cast<char*>(units.data());
  const size_t size = saved.copy(bytes, units.size() * sizeof(Unit));
  if (units[0] != 0xFEFF) {  // The other byte order.
    std::reverse(bytes, bytes + size);
    std::ranges::reverse(units);
  }
  out.clear();
  try {
    if constexpr (sizeof(Unit) == 2) {
      utf8::utf16to8(units.begin() + 1, units.end(), std::back_inserter(out));
    } else {
      utf8::utf32to8(units.begin() + 1, units.end(), std::back_inserter(out));
    }
    if (size == saved.size()) return std::string_view(out);
  } catch (const utf8::exception&) {  // NOLINT(bugprone-empty-catch)
  }
  return internal::Invalid("the text starts as UTF-", 8 * sizeof(Unit),
                           " but is not; save it as UTF-8");
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string out;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) {
    const char* const start = at;
    const bool valid =
        utf8::find_invalid(at, at + std::min<ptrdiff_t>(end - at, 4)) != at;
    if (valid && IsSafeOnTerminal(utf8::next(at, end))) {
      out.append(start, at);
      continue;
    }
    if (!valid) ++at;
    for (const char byte : std::string_view(start, at)) {
      absl::StrAppend(&out, "\\x",
                      absl::Hex(static_cast<uint8_t>(byte), absl::kZeroPad2));
    }
  }
  return out;
}

namespace internal {

bool IsUtf8(std::string_view text) {
  return utf8::is_valid(text.begin(), text.end());
}

bool AppendUtf8(char32_t character, std::string& out) {
  try {
    utf8::append(character, out);
    return true;
  } catch (const utf8::exception&) {
    return false;
  }
}

absl::StatusOr<std::string_view> DecodeSavedText(std::string_view saved,
                                                 std::string& storage) {
  // UTF-32 goes first: its little-endian mark starts like UTF-16's.
  if (saved.starts_with({"\xFF\xFE\0\0", 4}) ||
      saved.starts_with({"\0\0\xFE\xFF", 4})) {
    return Narrow<char32_t>(saved, storage);
  }
  if (saved.starts_with("\xFF\xFE") || saved.starts_with("\xFE\xFF")) {
    return Narrow<char16_t>(saved, storage);
  }
  return saved.substr(utf8::starts_with_bom(saved) ? sizeof(utf8::bom) : 0);
}

}  // namespace internal
}  // namespace tensorwire
