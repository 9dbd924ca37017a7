#ifndef TENSORWIRE_CORE_WIRE_SCATTERED_MESSAGE_H_
#define TENSORWIRE_CORE_WIRE_SCATTERED_MESSAGE_H_

#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

// A copy in one piece, whose end is aligned.
absl::StatusOr<SharedBytes> JoinPieces(std::span<const SharedBytes> pieces);

// Calls `visit` with runs of whole top-level fields of a message that arrives
// in pieces. A field that straddles pieces is joined in new memory (`joined`)
// whose end is aligned, and with it a tensor_content that ends the field.
absl::Status ForEachWholeRun(
    std::span<const SharedBytes> pieces,
    absl::FunctionRef<absl::Status(const SharedBytes& run, bool joined)> visit);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_WIRE_SCATTERED_MESSAGE_H_
