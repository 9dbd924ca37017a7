#ifndef TENSORWIRE_MESSAGE_H_
#define TENSORWIRE_MESSAGE_H_

// Any generated message as binary, text or JSON. Every function is thread-safe
// and keeps no reference to its arguments.

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "tensorwire/limits.h"

namespace tensorwire {

enum class MessageFormat {
  kBinary,
  kDelimited,  // Binary, after its length as a varint.
  kText,
  kJson,  // proto3 JSON.
};

struct SerializeOptions {
  // Text and JSON cannot hold fields that the schema lacks. They are refused,
  // unless this is set.
  bool drop_unknown_fields = false;
};

// Deterministic: maps are written in the order of their keys.
absl::StatusOr<std::string> SerializeMessage(
    const google::protobuf::Message& message, MessageFormat format,
    const SerializeOptions& options = {});

struct ParseOptions {
  // Merges into the message, by protobuf's rules, instead of replacing it.
  bool merge = false;
  Limits limits = {};
};

// Text and JSON may start with a byte order mark, and be UTF-8, -16 or -32. On
// failure `message` is unchanged.
absl::Status ParseMessage(std::string_view bytes, MessageFormat format,
                          google::protobuf::Message* message,
                          const ParseOptions& options = {});

// Parses the length-delimited message at the start of `*stream`, and moves
// `*stream` past it.
absl::Status ConsumeDelimited(std::string_view* stream,
                              google::protobuf::Message* message,
                              const ParseOptions& options = {});

// An empty message of one of our schemas, such as "TensorInfo". The name may
// have our package or TensorFlow's.
absl::StatusOr<std::unique_ptr<google::protobuf::Message>> NewMessage(
    std::string_view type_name);

}  // namespace tensorwire

#endif  // TENSORWIRE_MESSAGE_H_
