#ifndef TENSORWIRE_CORE_TENSOR_FILL_BUDGET_H_
#define TENSORWIRE_CORE_TENSOR_FILL_BUDGET_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "tensorwire/limits.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

// The most tensor bytes that a message can carry: no encoding expands a byte
// beyond one string element.
constexpr int64_t MostCarried(size_t message_size) {
  return static_cast<int64_t>(message_size * sizeof(std::string_view));
}

// Counts bytes that the input does not carry against Limits::max_fill_bytes.
// Values that share the limit share a budget. A refusal takes nothing.
class FillBudget {
 public:
  explicit FillBudget(const Limits& limits) : limits_(limits) {}

  // `what` starts the error.
  absl::Status Take(int64_t count, int64_t bytes_each,
                    absl::FunctionRef<std::string()> what);
  // Before a tensor is made, of whose bytes the input has `carried`.
  absl::Status TakeTensor(DType dtype, Dims dims, int64_t carried);
  // After tensors were decoded from one message, within left().
  absl::Status TakeDecoded(std::span<const Tensor> tensors,
                           size_t message_size);
  // The same for a value that may be loaded again, which `taken` remembers.
  absl::Status TakeOnce(std::span<const Tensor> tensors, size_t message_size,
                        bool& taken) {
    absl::Status status =
        taken ? absl::OkStatus() : TakeDecoded(tensors, message_size);
    taken = status.ok();
    return status;
  }

  // The limits for the next value.
  Limits left() const;

 private:
  Limits limits_;
  int64_t taken_ = 0;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_TENSOR_FILL_BUDGET_H_
