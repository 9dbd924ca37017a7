#ifndef TENSORWIRE_CORE_CODEC_ONNX_SCHEMA_H_
#define TENSORWIRE_CORE_CODEC_ONNX_SCHEMA_H_

// The fields and dtypes of ONNX's TensorProto, as of ONNX 1.21.

#include <array>
#include <string_view>

#include "core/codec/typed_field.h"
#include "tensorwire/dtype.h"
#include "tensorwire/internal/onnx_fields.h"

namespace tensorwire::internal {

// The numbers of the fields that are not typed fields.
enum OnnxField : int {
  kOnnxDims = 1,
  kOnnxDataType = 2,
  kOnnxSegment = 3,
  kOnnxName = 8,
  kOnnxRawData = 9,
  kOnnxDocString = 12,
  kOnnxExternalData = 13,
  kOnnxDataLocation = 14,
  kOnnxMetadata = 16,
};

// By OnnxData.
inline constexpr auto kOnnxTypedFields = std::to_array<TypedField>({
    {4, "float_data", FieldKind::kFixed, WireType::kFixed32, 4},
    {5, "int32_data", FieldKind::kVarint, WireType::kVarint, 4},
    {6, "string_data", FieldKind::kViews, WireType::kBytes,
     sizeof(std::string_view)},
    {7, "int64_data", FieldKind::kVarint, WireType::kVarint, 8},
    {10, "double_data", FieldKind::kFixed, WireType::kFixed64, 8},
    {11, "uint64_data", FieldKind::kVarint, WireType::kVarint, 8},
});

struct OnnxType {
  std::string_view name;
  DType dtype;  // kInvalid if we lack it.
  OnnxData data;
};

// By the number in data_type.
inline constexpr auto kOnnxTypes = std::to_array<OnnxType>({
    {"UNDEFINED", DType::kInvalid, kInt32Data},
    {"FLOAT", DType::kFloat32, kFloatData},
    {"UINT8", DType::kUInt8, kInt32Data},
    {"INT8", DType::kInt8, kInt32Data},
    {"UINT16", DType::kUInt16, kInt32Data},
    {"INT16", DType::kInt16, kInt32Data},
    {"INT32", DType::kInt32, kInt32Data},
    {"INT64", DType::kInt64, kInt64Data},
    {"STRING", DType::kString, kStringData},
    {"BOOL", DType::kBool, kInt32Data},
    {"FLOAT16", DType::kFloat16, kInt32Data},
    {"DOUBLE", DType::kFloat64, kDoubleData},
    {"UINT32", DType::kUInt32, kUInt64Data},
    {"UINT64", DType::kUInt64, kUInt64Data},
    {"COMPLEX64", DType::kComplex64, kFloatData},
    {"COMPLEX128", DType::kComplex128, kDoubleData},
    {"BFLOAT16", DType::kBFloat16, kInt32Data},
    {"FLOAT8E4M3FN", DType::kFloat8E4M3Fn, kInt32Data},
    {"FLOAT8E4M3FNUZ", DType::kFloat8E4M3Fnuz, kInt32Data},
    {"FLOAT8E5M2", DType::kFloat8E5M2, kInt32Data},
    {"FLOAT8E5M2FNUZ", DType::kFloat8E5M2Fnuz, kInt32Data},
    {"UINT4", DType::kUInt4, kInt32Data},
    {"INT4", DType::kInt4, kInt32Data},
    {"FLOAT4E2M1", DType::kInvalid, kInt32Data},
    {"FLOAT8E8M0", DType::kInvalid, kInt32Data},
    {"UINT2", DType::kInvalid, kInt32Data},
    {"INT2", DType::kInvalid, kInt32Data},
});

// A number that ONNX has not given out gets the row of UNDEFINED.
inline const OnnxType& GetOnnxType(int32_t number) {
  return kOnnxTypes[number > 0 && number < std::ssize(kOnnxTypes) ? number : 0];
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_ONNX_SCHEMA_H_
