#ifndef TENSORWIRE_CORE_CODEC_TENSOR_SCAN_H_
#define TENSORWIRE_CORE_CODEC_TENSOR_SCAN_H_

// Locates the fields of a serialized TensorProto.

#include <string_view>

#include "absl/status/status.h"
#include "core/codec/typed_field.h"
#include "core/tensor/layout.h"
#include "core/wire/wire_format.h"
#include "tensorwire/internal/tensor_fields.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

enum class ScanDepth { kWhole, kSpecOnly };

// kWhole accepts exactly the bytes that libprotobuf parses as a TensorProto.
absl::Status ScanTensor(std::string_view bytes, const Limits& limits,
                        ScanDepth depth, TensorFields& fields);

// Adds `field`, which `reader` has just read, to `values`, which starts as {}.
// Like libprotobuf, it passes over a field of the wrong wire type.
absl::Status LocateValues(const WireReader& reader, const WireField& field,
                          const TypedField& typed, FieldValues& values);

// The same, but faster, for a string and those that follow it. Returns the
// reader after them. The field's number is below 16.
WireReader LocateStrings(WireReader reader, WireField first,
                         FieldValues& values);

// Appends the dims of a TensorShapeProto to `fields`.
absl::Status ScanShape(WireReader reader, TensorFields& fields);

// Checks that an element of a variant or resource tensor is a message of its
// type.
absl::Status CheckElementMessage(DType dtype, WireReader reader);

absl::Status CheckMessageSize(int64_t size, const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_TENSOR_SCAN_H_
