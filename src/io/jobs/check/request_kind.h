// Which call a binary request is for, told from its framing alone.

#ifndef TENSORWIRE_IO_JOBS_CHECK_REQUEST_KIND_H_
#define TENSORWIRE_IO_JOBS_CHECK_REQUEST_KIND_H_

#include <string_view>

namespace tensorwire::internal {

enum class RequestKind { kPredict, kClassifyOrRegress, kMultiInference };

// Bytes that are no request at all give kPredict, whose decoder says why.
RequestKind KindOfRequest(std::string_view bytes);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_CHECK_REQUEST_KIND_H_
