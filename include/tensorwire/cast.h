#ifndef TENSORWIRE_CAST_H_
#define TENSORWIRE_CAST_H_

// Converting values to another dtype. The functions are thread-safe and
// single-threaded, and keep no reference to their arguments.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/dtype.h"
#include "tensorwire/tensor.h"
#include "tensorwire/view.h"
#include "tensorwire/wire.h"

namespace tensorwire {

// What happens to a value that the dtype cannot hold, such as 300 as int8, 1.5
// as an integer, or 1e6 as float16. Floats always round to nearest even.
enum class CastPolicy {
  kRefuse,    // An error that names the first such element.
  kSaturate,  // The nearest value that it can hold. As an integer, NaN is 0.
  // As tf.cast: integers wrap, fractions are cut off, floats overflow, and any
  // nonzero value is true. A float beyond an integer's range, for which
  // TensorFlow has no defined result, saturates. Subnormals, which it flushes
  // to 0, are kept.
  kTensorFlow,
};

struct CastOptions {
  CastPolicy policy = CastPolicy::kRefuse;
  // A real value becomes value * scale + offset. Each list is empty, or has one
  // number, or one for each position of `channel_axis`. The arithmetic is that
  // of float32, or of float64 if either dtype has values that float32 lacks.
  // Between integer dtypes, kRefuse also refuses a result that it would round.
  std::vector<double> scale = {};
  std::vector<double> offset = {};
  int channel_axis = -1;  // From the end if negative.
};

// Converts between any two layouts of one shape, in one pass. Allocates nothing
// up to rank 8, unless the two overlap. When a value is refused, `destination`
// is partly written. Strings are copied as by Copy.
absl::Status CastInto(const TensorView& source,
                      const MutableTensorView& destination,
                      const CastOptions& options = {});

// Like the functions of wire.h, but these cast while they encode or decode.
// Only Encoding::kSmallest, and a typed field that is in several pieces or
// relies on the fill rule, need a temporary of full size. When a value is
// refused, `out` or `destination` is partly written.
absl::StatusOr<std::string> EncodeAs(const TensorView& view, DType dtype,
                                     const CastOptions& cast = {},
                                     const EncodeOptions& options = {});
absl::StatusOr<size_t> EncodedSizeAs(const TensorView& view, DType dtype,
                                     const CastOptions& cast = {},
                                     const EncodeOptions& options = {});
absl::StatusOr<size_t> EncodeAsTo(const TensorView& view, DType dtype,
                                  std::span<char> out,
                                  const CastOptions& cast = {},
                                  const EncodeOptions& options = {});
// The result owns its memory, whatever `options.aliasing` says.
absl::StatusOr<Tensor> DecodeAs(std::string_view bytes, DType dtype,
                                const CastOptions& cast = {},
                                const DecodeOptions& options = {});
absl::Status DecodeAsInto(std::string_view bytes,
                          const MutableTensorView& destination,
                          const CastOptions& cast = {},
                          const DecodeOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_CAST_H_
