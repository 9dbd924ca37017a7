#ifndef TENSORWIRE_CORE_CODEC_DELIVERY_H_
#define TENSORWIRE_CORE_CODEC_DELIVERY_H_

// Hands the elements of a checked message to the caller, with the fewest
// copies. The message's rules are in a Decoder, which has:
//
//   info(), dims(), spec(), size_bytes()
//   raw_elements()   The row-major elements, if the message holds them as they
//                    are, or else null.
//   Read(out)        Writes them row-major. Strings view the message.
//   ReadToBuffer()   The same, into new memory.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/errors.h"
#include "core/copy/strided_copy.h"
#include "core/tensor/layout.h"
#include "core/tensor/overlap.h"
#include "core/tensor/string_elements.h"
#include "tensorwire/copy.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

inline bool MayAlias(const void* elements, const DTypeInfo& info,
                     Aliasing aliasing) {
  return aliasing == Aliasing::kAlways ||
         (aliasing == Aliasing::kWhenAligned &&
          reinterpret_cast<uintptr_t>(elements) % AlignmentOf(info) == 0);
}

// A result that aliases is kept alive by `owner`.
template <typename Decoder>
absl::StatusOr<Tensor> DeliverTensor(const Decoder& decoder,
                                     const std::shared_ptr<const void>& owner,
                                     Aliasing aliasing) {
  const DTypeInfo& info = decoder.info();
  if (const void* raw = decoder.raw_elements();
      raw != nullptr && MayAlias(raw, info, aliasing)) {
    TW_ASSIGN_OR_RETURN(
        TensorView view,
        TensorView::FromBytes(AsBytes(AsText(raw, decoder.size_bytes())),
                              info.dtype, decoder.dims()));
    return Tensor(std::move(view), owner);
  }
  TW_ASSIGN_OR_RETURN(Buffer buffer, decoder.ReadToBuffer());
  if (aliasing == Aliasing::kNever || info.kind != DTypeKind::kBytes)
    return std::move(buffer).Freeze();
  return ViewsInto(std::move(buffer), owner);
}

template <typename Decoder>
absl::Status DeliverInto(const Decoder& decoder, std::string_view message,
                         const MutableTensorView& destination,
                         Aliasing aliasing) {
  const auto same = [](int64_t a, int64_t b) { return a == b; };
  if (decoder.info().dtype != destination.dtype() ||
      !std::ranges::equal(decoder.dims(), destination.shape().dims(), same)) {
    return Invalid("the message holds ", decoder.spec(),
                   ", but the destination is ", destination.spec());
  }
  if (MayOverlap(destination, message))
    return Invalid("the destination overlaps the message");
  if (aliasing == Aliasing::kNever &&
      decoder.info().kind == DTypeKind::kBytes) {
    TW_ASSIGN_OR_RETURN(const Buffer borrowed, decoder.ReadToBuffer());
    return Copy(borrowed.view(), destination);
  }
  if (destination.is_contiguous()) return decoder.Read(destination.data());
  TW_RETURN_IF_ERROR(CheckWritable(destination));
  if (const void* raw = decoder.raw_elements()) {
    Scatter(raw, destination);
    return absl::OkStatus();
  }
  TW_ASSIGN_OR_RETURN(Buffer staged, Buffer::Uninitialized(destination.dtype(),
                                                           decoder.dims()));
  TW_RETURN_IF_ERROR(decoder.Read(staged.view().data()));
  Scatter(staged.view().data(), destination);
  return absl::OkStatus();
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_DELIVERY_H_
