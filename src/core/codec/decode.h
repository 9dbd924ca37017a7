#ifndef TENSORWIRE_CORE_CODEC_DECODE_H_
#define TENSORWIRE_CORE_CODEC_DECODE_H_

#include "absl/status/statusor.h"
#include "core/tensor/fill_budget.h"
#include "tensorwire/internal/tensor_fields.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

// How many elements the fill rule gives.
int64_t CountFilled(const TensorFields& fields);

// The bytes of the typed field, if the message is sound and one packed run of
// varints has all its values. Otherwise empty.
std::string_view WholePackedVarints(const TensorFields& fields,
                                    const DecodeOptions& options);

// Decodes one of many tensors that share `budget`, which replaces the limits of
// `options`.
absl::StatusOr<Tensor> DecodeWithin(FillBudget& budget,
                                    const SharedBytes& message,
                                    DecodeOptions options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_DECODE_H_
