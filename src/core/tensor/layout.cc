#include "core/tensor/layout.h"

#include "core/base/errors.h"

namespace tensorwire::internal {

absl::StatusOr<int64_t> CountElements(Dims dims) {
  if (dims.size() > kMaxRank) {
    return Invalid("the shape has more than the ", kMaxRank,
                   " dims that a tensor can have");
  }
  int64_t count = 1;
  for (const int64_t dim : dims) {
    if (dim < 0) {
      return Invalid("shape ", ListToString(dims), " has a negative dim");
    }
    if (__builtin_mul_overflow(count, dim, &count)) {
      return Invalid("the element count of shape ", ListToString(dims),
                     " overflows int64");
    }
  }
  return count;
}

absl::StatusOr<int64_t> CountBytes(DType dtype, Dims dims) {
  const int size = GetDTypeInfo(dtype).size;
  if (size == 0) return DTypeFromNumber(static_cast<int32_t>(dtype)).status();
  TW_ASSIGN_OR_RETURN(const int64_t count, CountElements(dims));
  int64_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) {
    return Invalid("the byte size of ", dtype, ListToString(dims),
                   " overflows int64");
  }
  return bytes;
}

absl::Status CheckAxis(int64_t axis, int rank) {
  if (axis >= 0 && axis < rank) return absl::OkStatus();
  return Invalid("there is no axis ", axis, " in a tensor of rank ", rank);
}

DimVector Unravel(int64_t position, Dims dims) {
  DimVector index(dims.size(), 0);
  for (size_t axis = dims.size(); axis-- > 0 && position > 0;) {
    index[axis] = position % dims[axis];
    position /= dims[axis];
  }
  return index;
}

const std::byte* AddressAt(const TensorView& view, int64_t position) {
  if (view.is_contiguous()) return view.data() + position * view.element_size();
  int64_t offset = 0;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    offset += position % view.shape().dim(axis) * view.byte_strides()[axis];
    position /= view.shape().dim(axis);
  }
  return view.data() + offset;
}

}  // namespace tensorwire::internal
