#ifndef TENSORWIRE_PROTO_MESSAGE_MESSAGE_TEXT_H_
#define TENSORWIRE_PROTO_MESSAGE_MESSAGE_TEXT_H_

// Protobuf's text and JSON parsers, with their differences between versions
// evened out.

#include <string>
#include <string_view>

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

absl::StatusOr<std::string> PrintText(const google::protobuf::Message& message);
absl::StatusOr<std::string> PrintJson(const google::protobuf::Message& message);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MESSAGE_MESSAGE_TEXT_H_
