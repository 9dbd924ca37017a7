#ifndef TENSORWIRE_MESSAGE_H_
#define TENSORWIRE_MESSAGE_H_

// Reads and writes any generated message as binary, text or JSON, and converts
// it to and from its native type, such as Tensor or Signature. Every function
// is thread-safe and keeps no reference to its arguments.

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "tensorwire/internal/conversion.h"
#include "tensorwire/limits.h"
#include "tensorwire/status.h"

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

// ToProto and FromProto take our generated classes, and those that you generate
// from TensorFlow's and Serving's schemas, on an arena or not. The name of the
// class chooses the native type and the options:
//
//   TW_RETURN_IF_ERROR(ToProto(spec, &info));  // A tensorflow::TensorInfo.
//   TW_ASSIGN_OR_RETURN(ValueSpec same, FromProto(info));
//
// The header of each native type lists its messages. Another class does not
// compile, and one that only shares a name with them is an error.

// Replaces the contents of `message`. On failure it is unchanged.
template <typename Message, typename Row = internal::Conversion<Message>>
absl::Status ToProto(const typename Row::Native& value, Message* message,
                     const typename Row::WriteOptions& options = {}) {
  TW_RETURN_IF_ERROR(internal::CheckSchemaOnce<Message>());
  return Row::Write(value, options, *message);
}

// The result owns its memory.
template <typename Message, typename Row = internal::Conversion<Message>>
absl::StatusOr<typename Row::Native> FromProto(
    const Message& message, const typename Row::ReadOptions& options = {}) {
  TW_RETURN_IF_ERROR(internal::CheckSchemaOnce<Message>());
  return Row::Read(message, options);
}

// Copies between two classes of one schema, such as our GetModelStatusResponse
// and yours. Fields that `to` lacks become its unknown fields. Messages of
// different types are an error.
absl::Status ConvertMessage(const google::protobuf::Message& from,
                            google::protobuf::Message* to);

}  // namespace tensorwire

#endif  // TENSORWIRE_MESSAGE_H_
