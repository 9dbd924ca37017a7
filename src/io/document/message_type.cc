#include "io/document/message_type.h"

#include "proto/message/reflection.h"

namespace tensorwire::internal {

const MessageType* FindMessageType(std::string_view name) {
  for (const MessageType* type : MessageTypeTable()) {
    if (type->name == WithoutPackage(name)) return type;
  }
  return nullptr;
}

const MessageType* RecognizeMessage(std::string_view bytes) {
  for (const MessageType* type : MessageTypeTable()) {
    if (type->recognizes != nullptr && type->recognizes(bytes)) return type;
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
    const Document& document) {
  std::unique_ptr<google::protobuf::Message> rest(document.message->New());
  rest->CopyFrom(*document.message);
  const MessageType* const type = FindMessageType(TypeName(*rest));
  if (document.named && type != nullptr && type->clear_entries != nullptr) {
    type->clear_entries(*rest);
  }
  return rest;
}

}  // namespace tensorwire::internal
