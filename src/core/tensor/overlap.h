#ifndef TENSORWIRE_CORE_TENSOR_OVERLAP_H_
#define TENSORWIRE_CORE_TENSOR_OVERLAP_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "tensorwire/view.h"

namespace tensorwire::internal {

// All the bytes from a view's lowest element to the end of its highest.
template <typename Byte>
std::string_view Extent(const BasicTensorView<Byte>& view) {
  int64_t lowest = 0;
  int64_t size = view.size_bytes();
  if (!view.is_contiguous()) {
    size = view.element_size();
    for (int axis = 0; axis < view.rank(); ++axis) {
      const int64_t reach =
          (view.shape().dim(axis) - 1) * view.byte_strides()[axis];
      lowest += reach < 0 ? reach : 0;
      size += reach < 0 ? -reach : reach;
    }
  }
  return {reinterpret_cast<const char*>(view.data() + lowest),
          static_cast<size_t>(size)};
}

// Whether the address ranges meet. Interleaved layouts count as meeting.
template <typename Byte>
bool MayOverlap(const BasicTensorView<Byte>& view, std::string_view bytes) {
  const std::string_view extent = Extent(view);
  const auto a = reinterpret_cast<uintptr_t>(extent.data());
  const auto b = reinterpret_cast<uintptr_t>(bytes.data());
  return !extent.empty() && a < b + bytes.size() && b < a + extent.size();
}

// Refuses a view in which two elements share a byte.
absl::Status CheckWritable(const MutableTensorView& destination);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_TENSOR_OVERLAP_H_
