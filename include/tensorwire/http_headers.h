#ifndef TENSORWIRE_HTTP_HEADERS_H_
#define TENSORWIRE_HTTP_HEADERS_H_

// The headers of an HTTP request, in the form that gRPC can carry.

#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "tensorwire/call.h"

namespace tensorwire {

struct HttpHeader {
  std::string_view name;
  std::string_view value;
};

// As CallContext::AddReceivedHeader, for all the headers of one request. It
// also leaves out those that Connection names, decodes a "-bin" header from
// base64, and percent-encodes other bytes that are not printable ASCII.
//
// It copies what it keeps, and changes nothing if it fails. Thread-safe for
// different contexts.
absl::Status AddHttpHeaders(std::span<const HttpHeader> headers,
                            CallContext* context);

}  // namespace tensorwire

#endif  // TENSORWIRE_HTTP_HEADERS_H_
