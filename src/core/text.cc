#include "core/text.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/strings/str_join.h"
#include "core/unicode.h"

namespace tensorwire {
namespace {

bool IsSafeOnTerminal(int32_t character) {
  const bool control =
      character < 0x20 || (character >= 0x7F && character < 0xA0);
  const bool reorders = (character >= 0x2028 && character <= 0x202E) ||
                        (character >= 0x2066 && character <= 0x2069);
  return !control && !reorders;
}

}  // namespace

absl::Status Annotate(const absl::Status& status, std::string_view where) {
  if (status.ok()) return status;
  return {status.code(), internal::Cat(where, ": ", status.message())};
}

std::string Printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::string_view before = text;
    const bool safe = IsSafeOnTerminal(internal::ConsumeUtf8(text));
    for (const char byte : before.substr(0, before.size() - text.size())) {
      if (safe) {
        out += byte;
      } else {
        absl::StrAppend(&out, "\\x",
                        absl::Hex(static_cast<uint8_t>(byte), absl::kZeroPad2));
      }
    }
  }
  return out;
}

namespace internal {

absl::Status OverLimit(std::string_view what, std::string_view limit_name,
                       int64_t limit) {
  std::string flag(limit_name);
  std::ranges::replace(flag, '_', '-');
  return absl::ResourceExhaustedError(
      Cat(what, ", over the limit of ", limit,
          "; to allow it, raise Limits::", limit_name, " (--", flag, ")"));
}

absl::Status ErrnoError(std::string_view action) {
  const int error = errno;
  return {absl::ErrnoToStatusCode(error),
          Cat("cannot ", action, ": ", std::generic_category().message(error))};
}

std::string Quote(std::string_view name) {
  constexpr size_t kShown = 200;
  return Cat("'", Printable(name.substr(0, kShown)),
             name.size() > kShown ? "...'" : "'");
}

std::string ListToString(std::span<const int64_t> numbers) {
  return Cat("[", absl::StrJoin(numbers, ", "), "]");
}

}  // namespace internal
}  // namespace tensorwire
