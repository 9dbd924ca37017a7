#include "io/rest/raw_strings.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "io/json/json.h"

namespace tensorwire::internal {
namespace {

// Where the string whose characters start at `at` has its closing quote.
size_t FindClosingQuote(std::string_view json, size_t at) {
  while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2 : 1;
  return at;
}

// An escape is all ASCII, so each run of ASCII is a valid string by itself.
std::optional<std::string> UnescapeRawString(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const std::string_view run(
        text.begin(), std::ranges::find_if_not(text, absl::ascii_isascii));
    if (run.find('\\') == std::string_view::npos) {
      bytes += run;
    } else {
      const Json parsed = Json::parse(Cat("\"", run, "\""), nullptr,
                                      /*allow_exceptions=*/false);
      if (!parsed.is_string()) return std::nullopt;
      bytes += parsed.get_ref<const std::string&>();
    }
    bytes += text.substr(run.size(), 1);
    text.remove_prefix(std::min(run.size() + 1, text.size()));
  }
  return bytes;
}

}  // namespace

std::optional<std::string> WithRawStringsInBase64(std::string_view json) {
  // JSON in UTF-16 or UTF-32 has a zero byte in its first characters.
  if (json.substr(0, 8).find('\0') != std::string_view::npos)
    return std::nullopt;
  std::string result;
  size_t copied = 0;
  for (size_t open = json.find('"'); open != std::string_view::npos;) {
    const size_t close = FindClosingQuote(json, open + 1);
    if (close >= json.size()) break;
    const std::string_view text = json.substr(open + 1, close - open - 1);
    const size_t next = json.find_first_not_of(" \t\r\n", close + 1);
    const bool is_key = next != std::string_view::npos && json[next] == ':';
    if (!is_key && !IsUtf8(text)) {
      const std::optional<std::string> bytes = UnescapeRawString(text);
      if (!bytes) break;
      result += Cat(json.substr(copied, open - copied), R"({"b64":")",
                    absl::Base64Escape(*bytes), R"("})");
      copied = close + 1;
    }
    open = json.find('"', close + 1);
  }
  if (copied == 0) return std::nullopt;
  result += json.substr(copied);
  return result;
}

}  // namespace tensorwire::internal
