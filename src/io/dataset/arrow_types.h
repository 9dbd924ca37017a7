#ifndef TENSORWIRE_IO_DATASET_ARROW_TYPES_H_
#define TENSORWIRE_IO_DATASET_ARROW_TYPES_H_

#include <array>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/arrow.h"
#include "tensorwire/dtype.h"

namespace tensorwire::internal {

struct ArrowNumber {
  std::string_view format;
  DType dtype;
};
inline constexpr auto kArrowNumbers =
    std::to_array<ArrowNumber>({{"b", DType::kBool},
                                {"c", DType::kInt8},
                                {"C", DType::kUInt8},
                                {"s", DType::kInt16},
                                {"S", DType::kUInt16},
                                {"i", DType::kInt32},
                                {"I", DType::kUInt32},
                                {"l", DType::kInt64},
                                {"L", DType::kUInt64},
                                {"e", DType::kFloat16},
                                {"f", DType::kFloat32},
                                {"g", DType::kFloat64}});

// One of Arrow's three structs, which is released when this dies.
template <typename Struct>
struct ArrowOwner {
  ArrowOwner() = default;
  ArrowOwner(const ArrowOwner&) = delete;
  ArrowOwner& operator=(const ArrowOwner&) = delete;
  ~ArrowOwner() {
    if (held.release != nullptr) held.release(&held);
  }

  Struct held = {};
};

// As ImportArrow.
absl::StatusOr<Records::BatchSource> ImportArrowBatches(
    ArrowArrayStream* stream);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_ARROW_TYPES_H_
