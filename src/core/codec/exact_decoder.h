#ifndef TENSORWIRE_CORE_CODEC_EXACT_DECODER_H_
#define TENSORWIRE_CORE_CODEC_EXACT_DECODER_H_

// The rules that ONNX and the Open Inference Protocol share. They have no fill
// rule: a tensor holds exactly the values of its shape, as raw bytes or in its
// dtype's typed field. So no memory is taken until the message has shown them.

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/codec/typed_field.h"
#include "core/tensor/layout.h"
#include "core/wire/wire_format.h"
#include "tensorwire/internal/tensor_fields.h"
#include "tensorwire/tensor.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

// Appends the dims in `field`, a repeated int64 that may be packed.
absl::Status ScanDims(const WireReader& reader, const WireField& field,
                      DimVector& dims);

// Two of these share a byte, the first in the low half. We keep one in each.
inline bool IsPackedInPairs(DType dtype) {
  return dtype == DType::kInt4 || dtype == DType::kUInt4;
}

// Where one tensor is in its message. It borrows everything.
struct ExactFields {
  DType dtype;
  std::span<const int64_t> dims;
  // Row-major elements. Each string follows its length in four bytes.
  std::optional<std::string_view> raw;
  std::string_view raw_name;
  // All typed fields of the message, and the values of each.
  std::span<const TypedField> typed_fields;
  std::span<const FieldValues> values;
  const TypedField* own;  // The dtype's, among those. Null if it has none.
};

// A result that aliases is kept alive by `owner`.
absl::StatusOr<Tensor> DecodeExact(const ExactFields& fields,
                                   const std::shared_ptr<const void>& owner,
                                   Aliasing aliasing);

// `message` holds the fields, and must not overlap the destination.
absl::Status DecodeExactInto(const ExactFields& fields,
                             std::string_view message,
                             const MutableTensorView& destination,
                             Aliasing aliasing);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_EXACT_DECODER_H_
