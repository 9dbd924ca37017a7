#include "io/document/message_type.h"

#include <algorithm>

#include "io/document/format.h"
#include "proto/message/reflection.h"

namespace tensorwire::internal {

const MessageType* FindMessageType(std::string_view name) {
  for (const MessageType* type : MessageTypeTable()) {
    if (type->name == WithoutPackage(name)) return type;
  }
  return nullptr;
}

const MessageType* RecognizeMessage(std::string_view bytes,
                                    MessageFormat format) {
  std::string text =
      format == MessageFormat::kText ? LeadingText(bytes.substr(0, 4096)) : "";
  while (text.starts_with('#'))
    text = LeadingText(text.substr(std::min(text.find('\n'), text.size())));
  const std::string word = text.substr(0, text.find_first_of(" \t\r\n:{<"));
  for (const MessageType* type : MessageTypeTable()) {
    if (format == MessageFormat::kBinary
            ? type->recognizes != nullptr && type->recognizes(bytes)
            : !word.empty() &&
                  std::ranges::count(type->first_fields, word) > 0) {
      return type;
    }
  }
  return nullptr;
}

std::string TypeNamedBy(std::string_view path) {
  for (const MessageType* type : MessageTypeTable()) {
    if (type->names_file != nullptr && type->names_file(path)) {
      return std::string(type->name);
    }
  }
  return {};
}

std::unique_ptr<google::protobuf::Message> WithoutEntries(
    const Message& message) {
  std::unique_ptr<google::protobuf::Message> rest(message.parsed->New());
  rest->CopyFrom(*message.parsed);
  const MessageType* const type = FindMessageType(message.type);
  if (message.values.named && type != nullptr &&
      type->clear_entries != nullptr) {
    type->clear_entries(*rest);
  }
  return rest;
}

}  // namespace tensorwire::internal
