#ifndef TENSORWIRE_CORE_COPY_CONCATENATE_H_
#define TENSORWIRE_CORE_COPY_CONCATENATE_H_

#include <span>

#include "absl/status/statusor.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

// Checks that `next` has the dtype and, but for `axis`, the shape of `first`.
absl::Status CheckJoinable(const TensorView& first, const TensorView& next,
                           int axis);

// There must be a piece. A single one is returned as it is.
absl::StatusOr<Tensor> Concatenate(std::span<const Tensor> pieces, int axis);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_COPY_CONCATENATE_H_
