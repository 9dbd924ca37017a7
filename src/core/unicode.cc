#include "core/unicode.h"

#include <array>
#include <cstdint>

#include "core/text.h"

namespace tensorwire::internal {
namespace {

constexpr char32_t kFirstHighSurrogate = 0xD800;
constexpr char32_t kFirstLowSurrogate = 0xDC00;
constexpr char32_t kLastSurrogate = 0xDFFF;

bool IsScalarValue(char32_t character) {
  return character <= 0x10FFFF &&
         (character < kFirstHighSurrogate || character > kLastSurrogate);
}

struct WideEncoding {
  size_t unit_size;
  bool big_endian;
};

char32_t ConsumeUnit(std::string_view& text, WideEncoding encoding) {
  char32_t unit = 0;
  for (size_t i = 0; i < encoding.unit_size; ++i) {
    const size_t at = encoding.big_endian ? i : encoding.unit_size - 1 - i;
    unit = unit << 8 | static_cast<uint8_t>(text[at]);
  }
  text.remove_prefix(encoding.unit_size);
  return unit;
}

absl::Status Narrow(std::string_view text, WideEncoding encoding,
                    std::string& out) {
  bool valid = text.size() % encoding.unit_size == 0;
  while (valid && !text.empty()) {
    char32_t character = ConsumeUnit(text, encoding);
    if (character >= kFirstHighSurrogate && character < kFirstLowSurrogate &&
        !text.empty()) {
      const char32_t low = ConsumeUnit(text, encoding);
      valid = low >= kFirstLowSurrogate && low <= kLastSurrogate;
      character = 0x10000 + ((character & 0x3FF) << 10 | (low & 0x3FF));
    }
    valid = valid && AppendUtf8(character, out);
  }
  if (valid) return absl::OkStatus();
  return Invalid("the text starts as UTF-", encoding.unit_size * 8,
                 " but is not; save it as UTF-8");
}

}  // namespace

int32_t ConsumeUtf8(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC0 || lead >= 0xF8) return -1;
  const size_t following = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  if (text.size() < following) return -1;
  char32_t character = lead & (0x3F >> following);
  for (size_t i = 0; i < following; ++i) {
    if ((text[i] & 0xC0) != 0x80) return -1;
    character = character << 6 | (text[i] & 0x3F);
  }
  constexpr std::array<char32_t, 4> kSmallest = {0, 0x80, 0x800, 0x10000};
  if (character < kSmallest[following] || !IsScalarValue(character)) return -1;
  text.remove_prefix(following);
  return static_cast<int32_t>(character);
}

bool IsUtf8(std::string_view text) {
  while (!text.empty() && static_cast<uint8_t>(text.front()) < 0x80) {
    text.remove_prefix(1);
  }
  while (!text.empty()) {
    if (ConsumeUtf8(text) < 0) return false;
  }
  return true;
}

bool AppendUtf8(char32_t character, std::string& out) {
  if (!IsScalarValue(character)) return false;
  if (character < 0x80) {
    out += static_cast<char>(character);
    return true;
  }
  int following = character >= 0x10000 ? 3 : character >= 0x800 ? 2 : 1;
  out += static_cast<char>(0xFF80 >> following | character >> 6 * following);
  while (following-- > 0) {
    out += static_cast<char>(0x80 | (character >> 6 * following & 0x3F));
  }
  return true;
}

absl::StatusOr<std::string_view> DecodeSavedText(std::string_view saved,
                                                 std::string& storage) {
  if (saved.starts_with("\xEF\xBB\xBF")) return saved.substr(3);
  // UTF-32 goes first: its little-endian mark starts like UTF-16's.
  for (const WideEncoding encoding :
       {WideEncoding{4, false}, {4, true}, {2, false}, {2, true}}) {
    std::string_view rest = saved;
    if (rest.size() < encoding.unit_size) continue;
    if (ConsumeUnit(rest, encoding) != 0xFEFF) continue;
    storage.clear();
    TW_RETURN_IF_ERROR(Narrow(rest, encoding, storage));
    return std::string_view(storage);
  }
  return saved;
}

}  // namespace tensorwire::internal
