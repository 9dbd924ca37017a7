#include "tensorwire/copy.h"

#include "core/base/errors.h"
#include "core/copy/strided_copy.h"
#include "core/tensor/layout.h"
#include "core/tensor/overlap.h"
#include "core/tensor/string_store.h"

namespace tensorwire {

absl::Status Copy(const TensorView& source,
                  const MutableTensorView& destination, Aliasing strings) {
  if (source.dtype() != destination.dtype() ||
      source.shape() != destination.shape()) {
    return internal::Invalid("cannot copy ", source.spec(), " into ",
                             destination.spec());
  }
  TW_RETURN_IF_ERROR(internal::CheckWritable(destination));
  if (strings == Aliasing::kNever && internal::HoldsViews(source.dtype())) {
    return internal::StringStore::Copy(source, destination);
  }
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

}  // namespace tensorwire
