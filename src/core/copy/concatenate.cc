#include "core/copy/concatenate.h"

#include "core/base/errors.h"
#include "core/copy/strided_copy.h"
#include "core/tensor/layout.h"
#include "tensorwire/copy.h"

namespace tensorwire::internal {

absl::Status CheckJoinable(const TensorView& first, const TensorView& next,
                           int axis) {
  TW_RETURN_IF_ERROR(CheckAxis(axis, first.rank()));
  DimVector dims = ToVector(first.shape().dims());
  dims[axis] = kUnknownDim;
  if (next.spec().IsCompatibleWith({first.dtype(), PartialShape(dims)})) {
    return absl::OkStatus();
  }
  return Invalid("cannot join ", next.spec(), " to ", first.spec(),
                 " along axis ", axis);
}

absl::StatusOr<Tensor> Concatenate(std::span<const Tensor> pieces, int axis) {
  int64_t length = 0;
  for (const Tensor& piece : pieces) {
    TW_RETURN_IF_ERROR(CheckJoinable(pieces[0], piece, axis));
    if (__builtin_add_overflow(length, piece.shape().dim(axis), &length)) {
      return Invalid("the joined length of axis ", axis, " overflows int64");
    }
  }
  if (pieces.size() == 1) return pieces[0];
  DimVector dims = ToVector(pieces[0].shape().dims());
  dims[axis] = length;
  TW_ASSIGN_OR_RETURN(Buffer whole,
                      Buffer::Uninitialized(pieces[0].dtype(), dims));
  const bool streams = kernels::OutgrowsCache(2 * whole.view().size_bytes());
  int64_t at = 0;
  for (const Tensor& piece : pieces) {
    const int64_t end = at + piece.shape().dim(axis);
    TW_ASSIGN_OR_RETURN(const MutableTensorView place,
                        whole.view().Slice(axis, at, end));
    if (streams && piece.view().is_contiguous() && place.is_contiguous() &&
        place.num_elements() > 0) {
      kernels::StreamBytes(place.data(), piece.view().data(),
                           place.size_bytes());
    } else {
      TW_RETURN_IF_ERROR(Copy(piece, place, Aliasing::kAlways));
    }
    at = end;
  }
  if (streams) kernels::FinishStreaming();
  return std::move(whole).Freeze();
}

}  // namespace tensorwire::internal
