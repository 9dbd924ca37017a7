#ifndef TENSORWIRE_CORE_FILL_BUDGET_H_
#define TENSORWIRE_CORE_FILL_BUDGET_H_

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/layout.h"
#include "tensorwire/compare.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

// The most tensor bytes that a message can carry: no encoding expands a byte
// beyond one string element.
constexpr int64_t MostCarried(size_t message_size) {
  return static_cast<int64_t>(message_size * sizeof(std::string_view));
}

// For messages that share one limit: `filled`, plus the bytes of `spec` that
// `message` cannot carry.
inline absl::StatusOr<int64_t> AddFill(int64_t filled, const TensorSpec& spec,
                                       std::string_view message,
                                       const Limits& limits) {
  const int64_t carried = MostCarried(message.size());
  TW_ASSIGN_OR_RETURN(const int64_t size,
                      CountBytes(spec.dtype, spec.shape.dims()));
  TW_RETURN_IF_ERROR(
      CheckFillSize(spec.dtype, spec.shape.dims(), carried - filled, limits));
  return filled + std::max<int64_t>(0, size - carried);
}

// Decodes one of the many tensors of a message, and takes what the fill rule
// cost out of `options`, so that they all share one limit.
inline absl::StatusOr<Tensor> DecodeWithinBudget(const SharedBytes& message,
                                                 DecodeOptions& options) {
  TW_ASSIGN_OR_RETURN(Tensor tensor, Decode(message, options));
  int64_t cost = tensor.view().size_bytes();
  if (tensor.dtype() == DType::kString) cost += Summarize(tensor).bytes;
  int64_t& budget = options.limits.max_fill_bytes;
  budget -= std::max<int64_t>(
      0, std::min(budget, cost - MostCarried(message.bytes.size())));
  return tensor;
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_FILL_BUDGET_H_
