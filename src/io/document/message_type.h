#ifndef TENSORWIRE_IO_DOCUMENT_MESSAGE_TYPE_H_
#define TENSORWIRE_IO_DOCUMENT_MESSAGE_TYPE_H_

// A message type is one constant in src/io/formats/messages, and one row of
// table.cc there. A schema without a row still converts.

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/errors.h"
#include "core/codec/tensor_scan.h"
#include "io/document/entries.h"
#include "io/document/record_source.h"
#include "io/json/report.h"
#include "proto/message/message_text.h"
#include "tensorwire/message.h"

namespace tensorwire::internal {

// A TFRecord file, for the type of its records to make a stream of.
struct RecordFile {
  std::shared_ptr<RecordReader> reader;
  // Gives the same records once more. Unset for a pipe.
  std::function<RecordReader()> reopen;
  std::string label;
  std::vector<std::string> paths = {};  // None for a pipe.
};

struct MessageType {
  std::string_view name;
  // Gives the message with its entries, or its model.
  absl::StatusOr<Document> (*read)(const SharedBytes&, MessageFormat,
                                   const ReadOptions&);
  // Binary messages do not name their type. One is recognized by its file's
  // name; or else if it explains every field, and what was read makes sense.
  bool (*names_file)(std::string_view path) = nullptr;
  bool (*makes_sense)(const Document&) = nullptr;
  // For summaries: what the message means in a line, and how to leave out the
  // tensors that are entries.
  std::string (*describe)(const google::protobuf::Message&) = nullptr;
  void (*clear_entries)(google::protobuf::Message&) = nullptr;
  // Takes the place of the message's text in a summary: see report.h.
  absl::StatusOr<Report> (*outline)(const Message&, const Limits&) = nullptr;

  // A test of binary that no other type passes by chance.
  bool (*recognizes)(std::string_view bytes) = nullptr;
  // The fields of which one starts its text, and that of no other type.
  std::array<std::string_view, 3> first_fields = {};
  // Set if a stream of such records makes columns.
  std::unique_ptr<RecordSource> (*stream)(const RecordFile&,
                                          const ReadOptions&) = nullptr;
  // Whether such a stream is often read while it is being written.
  bool grows = false;
};

template <typename Proto>
absl::StatusOr<Message> ParseGenerated(const SharedBytes& bytes,
                                       MessageFormat format,
                                       const ReadOptions& options) {
  auto parsed = std::make_shared<Proto>();
  TW_RETURN_IF_ERROR(ParseMessage(bytes.bytes, format, parsed.get(),
                                  {.limits = options.limits}));
  return Message::Of(std::move(parsed));
}

// MessageType::read, for a type without entries.
template <typename Proto>
absl::StatusOr<Document> ReadGenerated(const SharedBytes& bytes,
                                       MessageFormat format,
                                       const ReadOptions& options) {
  return ParseGenerated<Proto>(bytes, format, options);
}

// For a schema that has only some of a type's fields: its text as binary.
template <typename Proto>
absl::StatusOr<SharedBytes> AsBinary(const SharedBytes& bytes,
                                     MessageFormat format,
                                     const Limits& limits) {
  if (format == MessageFormat::kBinary) return bytes;
  if (format != MessageFormat::kText)
    return Invalid("this type is read from binary or text only");
  Proto message;
  TW_RETURN_IF_ERROR(CheckMessageSize(std::ssize(bytes.bytes), limits));
  TW_RETURN_IF_ERROR(
      ParseText(bytes.bytes, UnknownFields::kSkip, limits, message));
  return SharedBytes::FromString(message.SerializeAsString());
}

// `message` is the result of ParseGenerated<Proto>.
template <typename Proto>
const Proto& MessageIn(const Message& message) {
  return static_cast<const Proto&>(*message.parsed);
}
template <typename Proto>
const Proto& MessageIn(const Document& document) {
  return MessageIn<Proto>(*document.message());
}

// Null unless the document has a message that can be written again.
inline const google::protobuf::Message* ParsedIn(const Document& document) {
  return document.message() != nullptr ? document.message()->parsed.get()
                                       : nullptr;
}

const MessageType& ExampleMessageType();

// Or a SequenceExample.
bool IsExample(const Message& message);

// As an Example or a SequenceExample, which may come in one stream.
absl::StatusOr<Document> ReadExampleRecord(const SharedBytes& record,
                                           const ReadOptions& options);

// The first is the default.
std::span<const MessageType* const> MessageTypeTable();

// With or without a package. Null if no row has the name.
const MessageType* FindMessageType(std::string_view name);

// Null unless a row recognizes the message.
const MessageType* RecognizeMessage(
    std::string_view bytes, MessageFormat format = MessageFormat::kBinary);

// Empty unless a file's name settles its type.
std::string TypeNamedBy(std::string_view path);

// The parsed message, less the tensors that are its entries.
std::unique_ptr<google::protobuf::Message> WithoutEntries(
    const Message& message);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DOCUMENT_MESSAGE_TYPE_H_
