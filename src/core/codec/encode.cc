#include "core/base/errors.h"
#include "core/codec/encoder.h"
#include "core/codec/message_plan.h"
#include "tensorwire/wire.h"

namespace tensorwire {

absl::StatusOr<size_t> EncodedSize(const TensorView& view,
                                   const EncodeOptions& options) {
  internal::TensorEncoder encoder(view);
  TW_RETURN_IF_ERROR(encoder.Plan(options));
  return encoder.size();
}

absl::StatusOr<size_t> EncodeTo(const TensorView& view, std::span<char> out,
                                const EncodeOptions& options) {
  internal::TensorEncoder encoder(view);
  TW_RETURN_IF_ERROR(encoder.Plan(options));
  TW_RETURN_IF_ERROR(internal::CheckRoom(encoder.size(), out, view));
  TW_RETURN_IF_ERROR(encoder.Write(out.data()));
  return encoder.size();
}

absl::StatusOr<std::string> Encode(const TensorView& view,
                                   const EncodeOptions& options) {
  internal::MessagePlan plan;
  TW_RETURN_IF_ERROR(plan.AddTensor(view, options));
  return plan.ToBytes();
}

absl::StatusOr<Segments> EncodeSegments(const TensorView& view,
                                        const EncodeOptions& options) {
  internal::MessagePlan plan;
  TW_RETURN_IF_ERROR(plan.AddTensor(view, options));
  return plan.ToSegments();
}

absl::StatusOr<Segments> EncodeSegments(const Tensor& tensor,
                                        const EncodeOptions& options) {
  internal::MessagePlan plan;
  TW_RETURN_IF_ERROR(plan.AddTensor(tensor, options, &tensor.owner()));
  return plan.ToSegments();
}

}  // namespace tensorwire
