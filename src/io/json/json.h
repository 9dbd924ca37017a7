#ifndef TENSORWIRE_IO_JSON_JSON_H_
#define TENSORWIRE_IO_JSON_JSON_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "nlohmann/json.hpp"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

using Json = nlohmann::json;

// As a tree, for headers and metadata. A bare NaN or Infinity becomes a string.
absl::StatusOr<Json> ParsePlainJson(std::string_view text,
                                    const Limits& limits);

// `text` is UTF-8.
std::string JsonString(std::string_view text);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_JSON_H_
