#ifndef TENSORWIRE_CORE_CODEC_TYPED_FIELD_H_
#define TENSORWIRE_CORE_CODEC_TYPED_FIELD_H_

// The typed fields of TensorProto.

#include <array>
#include <string_view>

#include "core/wire/wire_format.h"
#include "tensorwire/internal/tensor_fields.h"

namespace tensorwire::internal {

enum class FieldKind {
  kFixed,   // Packed, the values are the elements' own bytes.
  kVarint,  // Packed varints.
  kViews,   // One length-delimited field for each element.
};

// A repeated field of values, in TensorProto or in another message.
struct TypedField {
  int number;
  std::string_view name;
  FieldKind kind;
  WireType unpacked;  // The wire type of a value that is not packed.
  int value_size;     // Of one value in a generated message.
};

inline const TypedField& GetTypedField(int number) {
  using enum FieldKind;
  static constexpr auto kFields = std::to_array<TypedField>({
      {5, "float_val", kFixed, WireType::kFixed32, 4},
      {6, "double_val", kFixed, WireType::kFixed64, 8},
      {7, "int_val", kVarint, WireType::kVarint, 4},
      {8, "string_val", kViews, WireType::kBytes, sizeof(std::string_view)},
      {9, "scomplex_val", kFixed, WireType::kFixed32, 4},
      {10, "int64_val", kVarint, WireType::kVarint, 8},
      {11, "bool_val", kVarint, WireType::kVarint, 1},
      {12, "dcomplex_val", kFixed, WireType::kFixed64, 8},
      {13, "half_val", kVarint, WireType::kVarint, 4},
      {14, "resource_handle_val", kViews, WireType::kBytes,
       sizeof(std::string_view)},
      {15, "variant_val", kViews, WireType::kBytes, sizeof(std::string_view)},
      {16, "uint32_val", kVarint, WireType::kVarint, 4},
      {17, "uint64_val", kVarint, WireType::kVarint, 8},
      {18, "float8_val", kFixed, WireType::kBytes, 1},
  });
  return kFields[number - kFloatField];
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_TYPED_FIELD_H_
