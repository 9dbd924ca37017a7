#ifndef TENSORWIRE_CORE_BASE_UNICODE_H_
#define TENSORWIRE_CORE_BASE_UNICODE_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tensorwire::internal {

bool IsUtf8(std::string_view text);

// False for surrogates and for numbers beyond Unicode.
bool AppendUtf8(char32_t character, std::string& out);

// Text as editors and shells save it: drops a byte order mark, and converts
// UTF-16 and UTF-32. The result views `saved` or `storage`.
absl::StatusOr<std::string_view> DecodeSavedText(std::string_view saved,
                                                 std::string& storage);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_BASE_UNICODE_H_
