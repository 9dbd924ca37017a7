#include "core/tensor/fill_budget.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/tensor/string_elements.h"

namespace tensorwire::internal {

absl::Status FillBudget::Take(int64_t count, int64_t bytes_each,
                              absl::FunctionRef<std::string()> what) {
  if (count <= 0) return absl::OkStatus();
  if (count <= (limits_.max_fill_bytes - taken_) / bytes_each) {
    taken_ += count * bytes_each;
    return absl::OkStatus();
  }
  return OverLimit(
      Cat(what(),
          taken_ > 0 ? Cat(", after ", taken_, " bytes for others") : ""),
      "max_fill_bytes", limits_.max_fill_bytes);
}

absl::Status FillBudget::TakeTensor(DType dtype, Dims dims, int64_t carried) {
  TW_ASSIGN_OR_RETURN(const int64_t bytes, CountBytes(dtype, dims));
  return Take(bytes - carried, 1, [&] {
    return Cat(dtype, ListToString(dims), " needs ", bytes - carried,
               " bytes that the input does not carry");
  });
}

absl::Status FillBudget::TakeDecoded(std::span<const Tensor> tensors,
                                     size_t message_size) {
  int64_t bytes = -MostCarried(message_size);
  for (const TensorView& view : tensors) {
    bytes += view.size_bytes();
    if (view.dtype() == DType::kString) bytes += CountCharacters(view);
  }
  return Take(bytes, 1, [&] {
    return Cat("it needs ", bytes, " bytes that the input does not carry");
  });
}

Limits FillBudget::left() const {
  Limits left = limits_;
  left.max_fill_bytes -= taken_;
  return left;
}

}  // namespace tensorwire::internal
