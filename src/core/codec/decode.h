#ifndef TENSORWIRE_CORE_CODEC_DECODE_H_
#define TENSORWIRE_CORE_CODEC_DECODE_H_

#include "absl/status/statusor.h"
#include "core/tensor/fill_budget.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

// Decodes one of many tensors that share `budget`, which replaces the limits of
// `options`.
absl::StatusOr<Tensor> DecodeWithin(FillBudget& budget,
                                    const SharedBytes& message,
                                    DecodeOptions options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_DECODE_H_
