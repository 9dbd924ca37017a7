#ifndef TENSORWIRE_CORE_TENSOR_LAYOUT_H_
#define TENSORWIRE_CORE_TENSOR_LAYOUT_H_

// Arithmetic on dims and strides.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/base/raw_bytes.h"
#include "tensorwire/view.h"

namespace tensorwire::internal {

using DimVector = absl::InlinedVector<int64_t, 8>;

inline DimVector ToVector(std::span<const int64_t> dims) {
  return {dims.begin(), dims.end()};
}

// The element count, by the rules of Shape::Make.
absl::StatusOr<int64_t> CountElements(Dims dims);

// The bytes of a row-major tensor. Checks the dtype and the dims.
absl::StatusOr<int64_t> CountBytes(DType dtype, Dims dims);

absl::Status CheckAxis(int64_t axis, int rank);

// The index of the element at a row-major `position`.
DimVector Unravel(int64_t position, Dims dims);

// The part of `view` that starts at `offsets` and has the shape `dims`.
template <typename View>
absl::StatusOr<View> SliceBox(View view, Dims offsets, Dims dims) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (offsets[axis] == 0 && dims[axis] == view.shape().dim(axis)) continue;
    TW_ASSIGN_OR_RETURN(
        view, view.Slice(axis, offsets[axis], offsets[axis] + dims[axis]));
  }
  return view;
}

// A reference dtype, which only metadata carries, as the dtype that it refers
// to. Any other number stays as it is.
DType WithoutReference(int32_t number);

inline int AlignmentOf(const DTypeInfo& info) {
  if (info.kind == DTypeKind::kBytes) return alignof(std::string_view);
  return info.kind == DTypeKind::kComplex ? info.size / 2 : info.size;
}

inline bool HoldsViews(DType dtype) {
  return GetDTypeInfo(dtype).kind == DTypeKind::kBytes;
}

// Calls `visit` with the address of each element, in row-major order, until it
// returns false.
template <typename Byte, typename Visit>
bool ForEachAddress(const BasicTensorView<Byte>& view, Visit visit) {
  const int64_t count = view.num_elements();
  if (view.is_contiguous()) {
    const int64_t size = view.element_size();
    Byte* const data = view.data();
    for (int64_t i = 0; i < count; ++i) {
      if (!visit(data + i * size)) return false;
    }
    return true;
  }
  const auto dims = view.shape().dims();
  const auto strides = view.byte_strides();
  DimVector index(dims.size(), 0);
  int64_t offset = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (!visit(view.data() + offset)) return false;
    for (int axis = view.rank() - 1; axis >= 0; --axis) {
      if (++index[axis] < dims[axis]) {
        offset += strides[axis];
        break;
      }
      offset -= strides[axis] * (dims[axis] - 1);
      index[axis] = 0;
    }
  }
  return true;
}

// The address of the element at a row-major `position`.
const std::byte* AddressAt(const TensorView& view, int64_t position);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_TENSOR_LAYOUT_H_
