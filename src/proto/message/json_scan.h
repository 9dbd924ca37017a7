#ifndef TENSORWIRE_PROTO_MESSAGE_JSON_SCAN_H_
#define TENSORWIRE_PROTO_MESSAGE_JSON_SCAN_H_

// Passes over JSON text before a real parser reads it.

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"

namespace tensorwire::internal {

// For RespellJson: keeps the sign of -0, and quotes the bare NaN and Infinity
// that Python writes.
std::string_view SpellFloat(std::string_view word);

// Checks the nesting of JSON, and lets `replace` respell each bare word or
// number: it returns the new text, or nothing to keep the old. The result views
// `json` or `storage`.
absl::StatusOr<std::string_view> RespellJson(
    std::string_view json, int max_depth,
    absl::FunctionRef<std::string_view(std::string_view)> replace,
    std::string& storage);

// Protobuf 3.21 drops a null from a list, flattens a list in a list, and joins
// the lists of a repeated key. The fill rule would then hide that the values
// have moved, so this refuses them.
absl::Status CheckJsonStructure(std::string_view json,
                                const google::protobuf::Descriptor& type);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MESSAGE_JSON_SCAN_H_
