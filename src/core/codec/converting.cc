// The codec, with a cast on the way.

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/codec/encoder.h"
#include "core/tensor/overlap.h"
#include "tensorwire/cast.h"

namespace tensorwire {
namespace {

absl::StatusOr<Tensor> CastWith(const TensorView& source, DType dtype,
                                const CastOptions& cast) {
  TW_ASSIGN_OR_RETURN(Buffer buffer,
                      Buffer::Uninitialized(dtype, source.shape().dims()));
  TW_RETURN_IF_ERROR(CastInto(source, buffer.view(), cast));
  return std::move(buffer).Freeze();
}

// Sizes the message, and calls `finish(size, write)`. `write(out)` writes it.
template <typename Finish>
absl::StatusOr<size_t> PlanEncodingAs(const TensorView& view, DType dtype,
                                      const CastOptions& cast,
                                      const EncodeOptions& options,
                                      Finish finish) {
  // The size of tensor_content does not depend on the values, so a repeated
  // zero stands in for them, and they are cast straight into the message.
  const bool direct =
      !internal::HoldsViews(dtype) && (options.encoding == Encoding::kDefault ||
                                       options.encoding == Encoding::kContent);
  static constexpr std::array<std::byte, 16> kZero = {};
  const internal::DimVector no_strides(view.rank(), 0);
  Tensor values;
  if (direct) {
    TW_ASSIGN_OR_RETURN(
        const TensorView zeros,
        TensorView::FromBytes(kZero, dtype, view.shape().dims(), no_strides));
    values = Tensor::Borrow(zeros);
  } else {
    TW_ASSIGN_OR_RETURN(values, CastWith(view, dtype, cast));
  }
  internal::TensorEncoder encoder(values.view());
  TW_RETURN_IF_ERROR(encoder.Plan(options));
  const auto write = [&](char* out) -> absl::Status {
    if (!direct) {
      encoder.Write(out);
      return absl::OkStatus();
    }
    const std::span payload(encoder.WriteHeader(out), encoder.payload_size());
    TW_ASSIGN_OR_RETURN(
        const MutableTensorView destination,
        MutableTensorView::FromBytes(std::as_writable_bytes(payload), dtype,
                                     view.shape().dims()));
    TW_RETURN_IF_ERROR(CastInto(view, destination, cast));
    // A bool that is only copied may be any byte.
    return dtype == DType::kBool ? EncodedSize(destination).status()
                                 : absl::OkStatus();
  };
  TW_RETURN_IF_ERROR(finish(encoder.size(), write));
  return encoder.size();
}

absl::StatusOr<Tensor> DecodeInPlace(std::string_view bytes,
                                     DecodeOptions options) {
  options.aliasing = Aliasing::kAlways;
  return Decode(bytes, options);
}

}  // namespace

absl::StatusOr<size_t> EncodedSizeAs(const TensorView& view, DType dtype,
                                     const CastOptions& cast,
                                     const EncodeOptions& options) {
  return PlanEncodingAs(view, dtype, cast, options,
                        [](int64_t, auto) { return absl::OkStatus(); });
}

absl::StatusOr<size_t> EncodeAsTo(const TensorView& view, DType dtype,
                                  std::span<char> out, const CastOptions& cast,
                                  const EncodeOptions& options) {
  return PlanEncodingAs(
      view, dtype, cast, options,
      [&](int64_t size, auto write) -> absl::Status {
        TW_RETURN_IF_ERROR(internal::CheckRoom(size, out));
        if (internal::MayOverlap(view, internal::AsText(out.data(), size))) {
          return internal::Invalid("the buffer overlaps the tensor");
        }
        return write(out.data());
      });
}

absl::StatusOr<std::string> EncodeAs(const TensorView& view, DType dtype,
                                     const CastOptions& cast,
                                     const EncodeOptions& options) {
  std::string out;
  const auto write_new = [&](int64_t size, auto write) -> absl::Status {
    TW_RETURN_IF_ERROR(internal::Reserve(out, size));
    out.resize(size);
    return write(out.data());
  };
  TW_RETURN_IF_ERROR(
      PlanEncodingAs(view, dtype, cast, options, write_new).status());
  return out;
}

absl::StatusOr<Tensor> DecodeAs(std::string_view bytes, DType dtype,
                                const CastOptions& cast,
                                const DecodeOptions& options) {
  TW_ASSIGN_OR_RETURN(const Tensor decoded, DecodeInPlace(bytes, options));
  return CastWith(decoded, dtype, cast);
}

absl::Status DecodeAsInto(std::string_view bytes,
                          const MutableTensorView& destination,
                          const CastOptions& cast,
                          const DecodeOptions& options) {
  TW_ASSIGN_OR_RETURN(const Tensor decoded, DecodeInPlace(bytes, options));
  return CastInto(decoded, destination, cast);
}

}  // namespace tensorwire
