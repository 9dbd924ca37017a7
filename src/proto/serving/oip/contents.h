#ifndef TENSORWIRE_PROTO_SERVING_OIP_CONTENTS_H_
#define TENSORWIRE_PROTO_SERVING_OIP_CONTENTS_H_

// The elements of one tensor of the Open Inference Protocol. No memory is taken
// until the message has shown as many elements as the shape has.

#include <array>
#include <memory>

#include "absl/status/statusor.h"
#include "core/wire/wire_format.h"
#include "proto/serving/oip/schema.h"
#include "tensorwire/internal/tensor_fields.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

// Where the values of an InferTensorContents are, as in kOipContentsFields.
using TypedContents = std::array<FieldValues, kOipContentsFields.size()>;

absl::StatusOr<TypedContents> LocateContents(WireReader reader);

// Null if there are no values in any field but `except`.
const TypedField* FieldWithValues(const TypedContents& contents,
                                  const TypedField* except = nullptr);

// A result that aliases shares `owner`.
absl::StatusOr<Tensor> ReadTypedContents(
    const OipDatatype& datatype, Dims dims, const TypedContents& contents,
    const std::shared_ptr<const void>& owner, Aliasing aliasing);

absl::StatusOr<Tensor> ReadRawContents(const InferSide& side, DType dtype,
                                       Dims dims, const SharedBytes& raw,
                                       Aliasing aliasing);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_OIP_CONTENTS_H_
