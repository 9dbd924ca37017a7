#ifndef TENSORWIRE_INTERNAL_TENSOR_FIELDS_H_
#define TENSORWIRE_INTERNAL_TENSOR_FIELDS_H_

// Not part of the API: the template in proto.h needs these declarations.

#include <array>
#include <cstdint>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "tensorwire/tensor.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

// The field numbers of TensorProto.
enum TensorField : int {
  kDTypeField = 1,
  kShapeField = 2,
  kVersionField = 3,
  kContentField = 4,
  kFloatField = 5,
  kDoubleField = 6,
  kIntField = 7,
  kStringField = 8,
  kComplex64Field = 9,
  kInt64Field = 10,
  kBoolField = 11,
  kComplex128Field = 12,
  kHalfField = 13,
  kResourceField = 14,
  kVariantField = 15,
  kUInt32Field = 16,
  kUInt64Field = 17,
  kFloat8Field = 18,
};

// Where the values of one typed field are: in `array`, as the field's C++ type
// (std::string_view for bytes and messages), or else still encoded among the
// fields between `wire_begin` and `wire_end`.
struct FieldValues {
  int64_t count;
  const void* array;
  const char* wire_begin;
  const char* wire_end;
};

// A TensorProto whose fields have been located, but not yet judged. It borrows
// from the bytes or the message that it was made from.
struct TensorFields {
  bool Has(int field) const { return (present >> field & 1) != 0; }
  void SetArray(int field, const void* array, int64_t count) {
    values[field] = {count, array, nullptr, nullptr};
    present = count > 0 ? present | 1U << field : present & ~(1U << field);
  }

  int32_t dtype = 0;
  absl::InlinedVector<int64_t, 8> dims;
  bool unknown_rank = false;
  std::string_view content;
  // A field that came with the wrong wire type, which protobuf sets aside.
  std::string_view mistyped;
  // Bit n is set if typed field n has values. The other entries of `values`
  // are left uninitialized, which matters for small messages.
  uint32_t present = 0;
  std::array<FieldValues, kFloat8Field + 1> values;
};

// The one set of decoding rules. A result that aliases is kept alive by
// `owner`.
absl::StatusOr<Tensor> DecodeFields(const TensorFields& fields,
                                    const std::shared_ptr<const void>& owner,
                                    const DecodeOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_INTERNAL_TENSOR_FIELDS_H_
