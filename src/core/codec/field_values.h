#ifndef TENSORWIRE_CORE_CODEC_FIELD_VALUES_H_
#define TENSORWIRE_CORE_CODEC_FIELD_VALUES_H_

// Turns the located values of a TensorProto into row-major elements.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/errors.h"
#include "core/codec/typed_field.h"
#include "tensorwire/dtype.h"
#include "tensorwire/internal/tensor_fields.h"

namespace tensorwire::internal {

// An error for input that TensorFlow reads without complaint, but wrongly.
template <typename... Pieces>
absl::Status Misread(const Pieces&... pieces) {
  return Advise(Invalid(pieces...), Remedy::Kind::kLenient);
}

// Writes the first `count` elements of `typed`, which has at least that many.
// Its values must be 32 bits wide for a narrower dtype, and otherwise as wide
// as the dtype. String elements view the message.
absl::Status ReadTypedValues(const FieldValues& values, const TypedField& typed,
                             const DTypeInfo& info, int64_t count, bool lenient,
                             std::byte* out);

// Empty unless field `number` is one packed run. `values` are on the wire.
std::string_view OnlyPackedRun(const FieldValues& values, int number);

// Splits tensor_content into `count` strings: all the lengths, then all the
// characters. With a null `out` it only checks.
absl::Status ReadContentStrings(std::string_view content, DType dtype,
                                int64_t count, int max_depth, std::byte* out);

// Refuses a byte above 1. `first` is the position of bools[0] in its tensor.
absl::Status CheckBools(std::string_view bools, int64_t first = 0);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_FIELD_VALUES_H_
