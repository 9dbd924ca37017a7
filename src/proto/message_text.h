#ifndef TENSORWIRE_PROTO_MESSAGE_TEXT_H_
#define TENSORWIRE_PROTO_MESSAGE_TEXT_H_

// Protobuf's text and JSON parsers, with their differences between versions
// evened out.

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

enum class UnknownFields { kRefuse, kSkip };

absl::Status ParseText(std::string_view text, UnknownFields unknown_fields,
                       const Limits& limits,
                       google::protobuf::Message& message);

absl::Status ParseJson(std::string_view text, const Limits& limits,
                       google::protobuf::Message& message);

absl::StatusOr<std::string> PrintJson(const google::protobuf::Message& message);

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

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MESSAGE_TEXT_H_
