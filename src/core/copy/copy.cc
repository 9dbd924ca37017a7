#include "tensorwire/copy.h"

#include "core/base/errors.h"
#include "core/copy/strided_copy.h"
#include "core/numeric/scalar.h"
#include "core/tensor/layout.h"
#include "core/tensor/overlap.h"

namespace tensorwire {

absl::Status Copy(const TensorView& source,
                  const MutableTensorView& destination) {
  if (source.dtype() != destination.dtype() ||
      source.shape() != destination.shape()) {
    return internal::Invalid("cannot copy ", source.spec(), " into ",
                             destination.spec());
  }
  TW_RETURN_IF_ERROR(internal::CheckWritable(destination));
  if (!internal::MayOverlap(source, internal::Extent(destination))) {
    internal::CopyStrided(source, destination);
    return absl::OkStatus();
  }
  TW_ASSIGN_OR_RETURN(
      Buffer staged,
      Buffer::Uninitialized(source.dtype(), source.shape().dims()));
  internal::Gather(source, staged.view().data());
  internal::Scatter(staged.view().data(), destination);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Cast(const TensorView& source, DType dtype) {
  if (source.dtype() == dtype) return Tensor::CopyOf(source);
  if (internal::HoldsViews(source.dtype()) || internal::HoldsViews(dtype)) {
    return internal::Invalid("cannot cast ", source.dtype(), " to ", dtype);
  }
  TW_ASSIGN_OR_RETURN(Buffer buffer,
                      Buffer::Uninitialized(dtype, source.shape().dims()));
  const MutableTensorView& out = buffer.view();
  absl::Status status;
  int64_t position = 0;
  internal::ForEachAddress(source, [&](const std::byte* element) {
    status = internal::StoreScalar(
        internal::LoadScalar(source.dtype(), element), dtype,
        out.data() + position++ * out.element_size());
    return status.ok();
  });
  if (!status.ok()) {
    return Annotate(status,
                    "element " + internal::ListToString(internal::Unravel(
                                     position - 1, source.shape().dims())));
  }
  return std::move(buffer).Freeze();
}

}  // namespace tensorwire
