#ifndef TENSORWIRE_ONNX_H_
#define TENSORWIRE_ONNX_H_

// ONNX's TensorProto, as bytes or as your own generated onnx::TensorProto. The
// functions mirror those of wire.h and proto.h, and need neither ONNX nor
// protobuf. Every function is thread-safe and keeps no reference to its
// arguments, unless it says that its result borrows.

#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/status/statusor.h"
#include "tensorwire/internal/onnx_fields.h"
#include "tensorwire/spec.h"
#include "tensorwire/status.h"
#include "tensorwire/tensor.h"
#include "tensorwire/view.h"
#include "tensorwire/wire.h"

namespace tensorwire {

struct OnnxOptions {
  // The default and kContent write raw_data, with the bytes of
  // onnx.numpy_helper.from_array. kFields writes the dtype's typed field, and
  // kSmallest the shorter of the two. Strings always go into string_data.
  Encoding encoding = Encoding::kDefault;
  // The tensor's name, in UTF-8. If empty, no name is written.
  std::string_view name = {};
};

// These refuse a dtype that ONNX lacks, and a message of 2 GiB or more.
absl::StatusOr<std::string> EncodeOnnx(const TensorView& view,
                                       const OnnxOptions& options = {});
absl::StatusOr<size_t> EncodedOnnxSize(const TensorView& view,
                                       const OnnxOptions& options = {});
// Writes the message at the start of `out` and returns its size.
absl::StatusOr<size_t> EncodeOnnxTo(const TensorView& view, std::span<char> out,
                                    const OnnxOptions& options = {});
// Contiguous elements are not copied: their segment shares the tensor's owner.
absl::StatusOr<Segments> EncodeOnnxSegments(const Tensor& tensor,
                                            const OnnxOptions& options = {});

// ONNX has no fill rule, so a message must hold exactly the values of its
// shape. External data, a segment and a dtype that we lack are kUnimplemented.
// An error starts with the tensor's name, if it has one.
// DecodeOptions::lenient is about TensorFlow, and changes nothing here.

// With `aliasing`, `bytes` must outlive the result.
absl::StatusOr<Tensor> DecodeOnnx(std::string_view bytes,
                                  const DecodeOptions& options = {});
// With `aliasing`, the result keeps `message` alive.
absl::StatusOr<Tensor> DecodeOnnx(const SharedBytes& message,
                                  const DecodeOptions& options = {});
// With `aliasing`, the result takes ownership of the temporary string.
template <std::same_as<std::string> Temporary>
absl::StatusOr<Tensor> DecodeOnnx(Temporary&& bytes,
                                  const DecodeOptions& options = {}) {
  return DecodeOnnx(internal::KeepIfAliased(bytes, options), options);
}

// As DecodeInto.
absl::Status DecodeOnnxInto(std::string_view bytes,
                            const MutableTensorView& destination,
                            const DecodeOptions& options = {});

// Reads only the name, dtype and shape. The values are not checked.
absl::StatusOr<TensorSpec> PeekOnnxSpec(std::string_view bytes,
                                        const DecodeOptions& options = {});

// Whether a message, or its first bytes, has the fields of ONNX's TensorProto.
// It may still be faulty. It is false for any TensorProto that Decode accepts
// by default.
bool IsOnnxTensor(std::string_view head);

// These take your own onnx::TensorProto, of the full or the lite runtime.

// Replaces the value in `message`, which `view` may alias. Its doc_string and
// metadata stay, and so does its name unless `options` has one. On failure it
// is unchanged.
template <internal::OnnxMessage Message>
absl::Status ToProto(const TensorView& view, Message* message,
                     const OnnxOptions& options = {}) {
  TW_ASSIGN_OR_RETURN(internal::OnnxParts parts,
                      internal::EncodeOnnxParts(view, options));
  internal::ReplaceOnnxValue(std::move(parts), *message);
  return absl::OkStatus();
}

// By the same rules as DecodeOnnx. With `aliasing`, `message` must outlive the
// result.
template <internal::OnnxMessage Message>
absl::StatusOr<Tensor> FromProto(const Message& message,
                                 const DecodeOptions& options = {}) {
  return internal::DecodeOnnxMessage(message, nullptr, options);
}

// With `aliasing`, the result takes ownership of the temporary message.
template <internal::OnnxMessage Temporary>
  requires(!std::is_const_v<Temporary> && !std::is_reference_v<Temporary>)
absl::StatusOr<Tensor> FromProto(Temporary&& message,
                                 const DecodeOptions& options = {}) {
  if (options.aliasing == Aliasing::kNever) return FromProto(message, options);
  const auto kept =
      std::make_shared<Temporary>(std::forward<Temporary>(message));
  return internal::DecodeOnnxMessage(*kept, kept, options);
}

}  // namespace tensorwire

#endif  // TENSORWIRE_ONNX_H_
