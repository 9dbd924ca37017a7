#include "core/base/unicode.h"

#include <iconv.h>
#include <utf8.h>

#include <algorithm>
#include <cstdint>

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

// iconv takes the byte order from the mark. On failure `out` has what came
// before the fault.
absl::StatusOr<std::string_view> ConvertToUtf8(std::string_view saved,
                                               const char* encoding,
                                               std::string& out) {
  out.resize(saved.size() / 2 * 3);
  char* from = const_cast<char*>(saved.data());
  char* to = out.data();
  size_t unread = saved.size();
  size_t room = out.size();
  const iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) != -1) {
    iconv(converter, &from, &unread, &to, &room);
    iconv_close(converter);
  }
  out.resize(out.size() - room);
  if (unread == 0) return std::string_view(out);
  return internal::Invalid("the text cannot be read as the ", encoding,
                           " that it starts as; save it as UTF-8");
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
    return ConvertToUtf8(saved, "UTF-32", storage);
  }
  if (saved.starts_with("\xFF\xFE") || saved.starts_with("\xFE\xFF")) {
    return ConvertToUtf8(saved, "UTF-16", storage);
  }
  return saved.substr(utf8::starts_with_bom(saved) ? sizeof(utf8::bom) : 0);
}

}  // namespace internal
}  // namespace tensorwire
