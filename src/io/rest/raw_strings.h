// TensorFlow Serving writes the bytes of a string as they are, UTF-8 or not.

#ifndef TENSORWIRE_IO_REST_RAW_STRINGS_H_
#define TENSORWIRE_IO_REST_RAW_STRINGS_H_

#include <optional>
#include <string>
#include <string_view>

namespace tensorwire::internal {

// `json` with each string value that is not UTF-8 written as {"b64": "..."}.
// Empty if it has none. What is malformed stays, for the reader to report.
std::optional<std::string> WithRawStringsInBase64(std::string_view json);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_REST_RAW_STRINGS_H_
