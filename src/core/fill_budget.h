#ifndef TENSORWIRE_CORE_FILL_BUDGET_H_
#define TENSORWIRE_CORE_FILL_BUDGET_H_

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/text.h"
#include "tensorwire/compare.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

// The most tensor bytes that a message can carry: no encoding expands a byte
// beyond one string element.
constexpr int64_t MostCarried(size_t message_size) {
  return static_cast<int64_t>(message_size * sizeof(std::string_view));
}

inline int64_t BytesWithCharacters(const TensorView& view) {
  return view.size_bytes() +
         (view.dtype() == DType::kString ? Summarize(view).bytes : 0);
}

// The part of a tensor's `bytes` that its message cannot carry.
constexpr int64_t FillOf(int64_t bytes, size_t message_size) {
  return std::max<int64_t>(0, bytes - MostCarried(message_size));
}

// For messages that share one limit: `filled` + `more`, unless that is over it.
inline absl::StatusOr<int64_t> AddFill(int64_t filled, int64_t more,
                                       const Limits& limits) {
  if (more <= limits.max_fill_bytes - filled) return filled + more;
  return OverLimit(
      Cat("it needs ", more, " bytes that the input does not carry, after ",
          filled, " for the messages before it"),
      "max_fill_bytes", limits.max_fill_bytes);
}

// Decodes one of the many tensors of a message, and takes what the fill rule
// cost out of `options`, so that they all share one limit.
inline absl::StatusOr<Tensor> DecodeWithinBudget(const SharedBytes& message,
                                                 DecodeOptions& options) {
  TW_ASSIGN_OR_RETURN(Tensor tensor, Decode(message, options));
  int64_t& budget = options.limits.max_fill_bytes;
  budget -= std::min(budget,
                     FillOf(BytesWithCharacters(tensor), message.bytes.size()));
  return tensor;
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_FILL_BUDGET_H_
