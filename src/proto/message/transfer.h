#ifndef TENSORWIRE_PROTO_MESSAGE_TRANSFER_H_
#define TENSORWIRE_PROTO_MESSAGE_TRANSFER_H_

// Moves contents between two classes of one schema, by way of the wire format.
// The caller has checked that the schemas agree.

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/errors.h"
#include "google/protobuf/message.h"

namespace tensorwire::internal {

// Fails for a message of 2 GiB or more.
absl::StatusOr<std::string> BytesOf(const google::protobuf::Message& message);

// Parses in place, so a message on an arena needs no further copy. Bytes with
// text that is not UTF-8 are refused, and leave `to` unchanged.
absl::Status TransferBytes(std::string_view bytes,
                           google::protobuf::Message& to);

absl::Status Transfer(const google::protobuf::Message& from,
                      google::protobuf::Message& to);

template <typename Message>
absl::Status Transfer(const absl::StatusOr<Message>& from,
                      google::protobuf::Message& to) {
  return from.ok() ? Transfer(*from, to) : from.status();
}

// The result of `read` for the contents of `message`, as one of our classes.
template <typename Ours, typename Read>
auto ReadAs(const google::protobuf::Message& message, Read read) {
  return CatchOutOfMemory([&]() -> decltype(read(Ours())) {
    Ours ours;
    TW_RETURN_IF_ERROR(Transfer(message, ours));
    return read(ours);
  });
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MESSAGE_TRANSFER_H_
