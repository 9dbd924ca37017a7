#ifndef TENSORWIRE_PYTHON_MESSAGES_H_
#define TENSORWIRE_PYTHON_MESSAGES_H_

// Messages cross to Python serialized, because its protobuf is not ours.

#include <string_view>

#include "python/values.h"
#include "tensorwire/message.h"

namespace tensorwire::python {

inline std::string_view ViewOf(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

template <typename Message>
Message MessageOf(std::string_view bytes, const Limits& limits = {}) {
  Message message;
  OrRaise(ParseMessage(bytes, MessageFormat::kBinary, &message,
                       {.limits = limits}));
  return message;
}

inline nb::bytes SerializedObject(const google::protobuf::Message& message) {
  return BytesObject(
      OrRaise(SerializeMessage(message, MessageFormat::kBinary)));
}

}  // namespace tensorwire::python

#endif  // TENSORWIRE_PYTHON_MESSAGES_H_
