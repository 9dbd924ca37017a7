#ifndef TENSORWIRE_INTERNAL_BAD_REPLY_H_
#define TENSORWIRE_INTERNAL_BAD_REPLY_H_

#include "absl/status/statusor.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {

// For what was read from a reply: a fault in it is not the caller's, so it is
// kInternal. A reply that is only over a limit keeps that code.
template <typename T>
absl::StatusOr<T> BlameReply(absl::StatusOr<T> read) {
  if (read.ok()) return read;
  return Annotate(absl::IsResourceExhausted(read.status())
                      ? read.status()
                      : absl::InternalError(read.status().message()),
                  "the backend's reply");
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_INTERNAL_BAD_REPLY_H_
