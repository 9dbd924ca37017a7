#ifndef TENSORWIRE_WIRE_H_
#define TENSORWIRE_WIRE_H_

// Serialized TensorProtos, read and written without a generated message. Every
// function is thread-safe and keeps no reference to its arguments, unless it
// says that its result borrows. To "borrow" or "alias" is to point into memory
// without copying it. Borrowed memory must outlive the result. If another
// thread changes numbers while they are encoded, the result is a well-formed
// message or a kAborted error.

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/limits.h"
#include "tensorwire/spec.h"
#include "tensorwire/tensor.h"
#include "tensorwire/view.h"

namespace tensorwire {

enum class Encoding {
  // The bytes of tf.io.serialize_tensor: string_val for strings, and
  // tensor_content for the rest.
  kDefault,
  kContent,   // tensor_content, for strings too.
  kFields,    // The dtype's typed field, such as float_val.
  kSmallest,  // The shorter of the two, leaving out repeats of the last value.
};

struct EncodeOptions {
  Encoding encoding = Encoding::kDefault;
  // Puts tensor_content at a multiple of this many bytes from the start of the
  // message, so that a receiver can alias it as typed data. A power of two up
  // to 4096. Any protobuf parser accepts the padding, and keeps none of it.
  int payload_alignment = 1;
};

// Serializes a tensor as a TensorProto. A message of 2 GiB or more is refused;
// see chunk.h and archive.h.
absl::StatusOr<std::string> Encode(const TensorView& view,
                                   const EncodeOptions& options = {});

// The exact size of Encode's result.
absl::StatusOr<size_t> EncodedSize(const TensorView& view,
                                   const EncodeOptions& options = {});

// Writes the message at the start of `out` and returns its size. Allocates
// nothing up to rank 8. Writes nothing if `out` is too small or overlaps the
// view.
absl::StatusOr<size_t> EncodeTo(const TensorView& view, std::span<char> out,
                                const EncodeOptions& options = {});

// Pieces that make up one message in order, for writev or gRPC slices.
using Segments = std::vector<SharedBytes>;

// Like Encode, but contiguous elements that need no conversion are not copied.
// Their segment borrows from a view, or shares ownership with a tensor. Strings
// and varints are always copied.
absl::StatusOr<Segments> EncodeSegments(const TensorView& view,
                                        const EncodeOptions& options = {});
absl::StatusOr<Segments> EncodeSegments(const Tensor& tensor,
                                        const EncodeOptions& options = {});

struct DecodeOptions {
  // Whether the result points into the message. Varints and filled tensors have
  // no bytes to point to, and are always decoded into new memory.
  Aliasing aliasing = Aliasing::kNever;
  // Gives TensorFlow's result where TensorFlow silently misreads: surplus
  // values, values in the wrong field, integers out of range, unknown_rank.
  bool lenient = false;
  Limits limits = {};
};

namespace internal {
inline SharedBytes KeepIfAliased(std::string& temporary,
                                 const DecodeOptions& options) {
  if (options.aliasing == Aliasing::kNever) return {temporary, nullptr};
  return SharedBytes::FromString(std::move(temporary));
}
}  // namespace internal

// Parses a serialized TensorProto. By default the result owns its memory. With
// `aliasing` it may point into `bytes`, which must then outlive it.
absl::StatusOr<Tensor> Decode(std::string_view bytes,
                              const DecodeOptions& options = {});
// With `aliasing`, the result keeps `message` alive.
absl::StatusOr<Tensor> Decode(const SharedBytes& message,
                              const DecodeOptions& options = {});

// For a message in pieces, which may be cut anywhere. If there are several,
// they are copied once.
absl::StatusOr<Tensor> Decode(std::span<const SharedBytes> pieces,
                              const DecodeOptions& options = {});

// With `aliasing`, the result takes ownership of the temporary string.
template <std::same_as<std::string> Temporary>
absl::StatusOr<Tensor> Decode(Temporary&& bytes,
                              const DecodeOptions& options = {}) {
  return Decode(internal::KeepIfAliased(bytes, options), options);
}

// Decodes into memory of any layout, which must have the message's dtype and
// shape. Strings follow the rule of Copy: a Buffer keeps their characters, and
// other memory takes them only with `aliasing`, as views of `bytes`. On failure
// `destination` is untouched, except that an integer out of range is only found
// while the values are written.
absl::Status DecodeInto(std::string_view bytes,
                        const MutableTensorView& destination,
                        const DecodeOptions& options = {});

// Reads only the dtype and shape. The payload is neither read nor checked.
absl::StatusOr<TensorSpec> PeekSpec(std::string_view bytes,
                                    const DecodeOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_WIRE_H_
