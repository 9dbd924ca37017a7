#ifndef TENSORWIRE_PROTO_MESSAGE_REFLECTION_H_
#define TENSORWIRE_PROTO_MESSAGE_REFLECTION_H_

// Work on messages of any type.

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/wire/wire_format.h"
#include "google/protobuf/message.h"

namespace tensorwire::internal {

inline constexpr std::string_view kTypeUrlPrefix = "type.googleapis.com";

// Where and why bytes are no message of `type`, which protobuf does not say. It
// copies nothing, and does not look into packed fields.
absl::Status FindFault(WireReader reader,
                       const google::protobuf::Descriptor& type);

// The type of that full name, or else ours for it. Null if there is none.
const google::protobuf::Descriptor* FindTypeInAnyPackage(
    const std::string& name);

// An empty message of one of our schemas, such as "TensorInfo". The name may
// have our package or TensorFlow's.
absl::StatusOr<std::unique_ptr<google::protobuf::Message>> NewMessage(
    std::string_view type_name);

// Binary, with maps in the order of their keys. The message is below 2 GiB.
std::string Deterministic(const google::protobuf::Message& message);

// "field 9 of TensorInfo" for the first unknown field at any depth, or empty.
std::string FindUnknownField(const google::protobuf::Message& message);

// "TensorInfo".
std::string TypeName(const google::protobuf::Message& message);

// A type's name, less our package or TensorFlow's.
std::string_view WithoutPackage(std::string_view name);

// Protobuf's maps iterate in no fixed order.
template <typename Map>
std::vector<std::string> SortedKeys(const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  std::ranges::sort(keys);
  return keys;
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MESSAGE_REFLECTION_H_
