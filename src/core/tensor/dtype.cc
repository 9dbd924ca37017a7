#include "tensorwire/dtype.h"

#include <array>

#include "absl/strings/match.h"
#include "core/base/errors.h"
#include "core/tensor/layout.h"

namespace tensorwire {
namespace {

constexpr int kViewSize = sizeof(std::string_view);
constexpr int32_t kReferenceOffset = 100;

constexpr auto kDTypes = [] {
  using enum DTypeKind;
  using D = DType;
  // clang-format off
  return std::to_array<DTypeInfo>({
    {D::kInvalid, "invalid", "DT_INVALID", kInvalid, 0, 0, "", -1},
    {D::kFloat32, "float32", "DT_FLOAT", kFloat, 4, 5, "f4", 2},
    {D::kFloat64, "float64", "DT_DOUBLE", kFloat, 8, 6, "f8", 2},
    {D::kInt32, "int32", "DT_INT32", kSigned, 4, 7, "i4", 0},
    {D::kUInt8, "uint8", "DT_UINT8", kUnsigned, 1, 7, "u1", 1},
    {D::kInt16, "int16", "DT_INT16", kSigned, 2, 7, "i2", 0},
    {D::kInt8, "int8", "DT_INT8", kSigned, 1, 7, "i1", 0},
    {D::kString, "string", "DT_STRING", kBytes, kViewSize, 8, "", -1},
    {D::kComplex64, "complex64", "DT_COMPLEX64", kComplex, 8, 9, "c8", 5},
    {D::kInt64, "int64", "DT_INT64", kSigned, 8, 10, "i8", 0},
    {D::kBool, "bool", "DT_BOOL", kBool, 1, 11, "b1", 6},
    {D::kQInt8, "qint8", "DT_QINT8", kSigned, 1, 7, "", -1},
    {D::kQUInt8, "quint8", "DT_QUINT8", kUnsigned, 1, 7, "", -1},
    {D::kQInt32, "qint32", "DT_QINT32", kSigned, 4, 7, "", -1},
    {D::kBFloat16, "bfloat16", "DT_BFLOAT16", kFloat, 2, 13, "", 4},
    {D::kQInt16, "qint16", "DT_QINT16", kSigned, 2, 7, "", -1},
    {D::kQUInt16, "quint16", "DT_QUINT16", kUnsigned, 2, 7, "", -1},
    {D::kUInt16, "uint16", "DT_UINT16", kUnsigned, 2, 7, "u2", 1},
    {D::kComplex128, "complex128", "DT_COMPLEX128", kComplex, 16, 12, "c16", 5},
    {D::kFloat16, "float16", "DT_HALF", kFloat, 2, 13, "f2", 2},
    {D::kResource, "resource", "DT_RESOURCE", kBytes, kViewSize, 14, "", -1},
    {D::kVariant, "variant", "DT_VARIANT", kBytes, kViewSize, 15, "", -1},
    {D::kUInt32, "uint32", "DT_UINT32", kUnsigned, 4, 16, "u4", 1},
    {D::kUInt64, "uint64", "DT_UINT64", kUnsigned, 8, 17, "u8", 1},
    {D::kFloat8E5M2, "float8_e5m2", "DT_FLOAT8_E5M2", kFloat, 1, 18, "", 12},
    {D::kFloat8E4M3Fn, "float8_e4m3fn", "DT_FLOAT8_E4M3FN",
     kFloat, 1, 18, "", 10},
    {D::kFloat8E4M3Fnuz, "float8_e4m3fnuz", "DT_FLOAT8_E4M3FNUZ",
     kFloat, 1, 18, "", 11},
    {D::kFloat8E4M3B11Fnuz, "float8_e4m3b11fnuz", "DT_FLOAT8_E4M3B11FNUZ",
     kFloat, 1, 18, "", 9},
    {D::kFloat8E5M2Fnuz, "float8_e5m2fnuz", "DT_FLOAT8_E5M2FNUZ",
     kFloat, 1, 18, "", 13},
    {D::kInt4, "int4", "DT_INT4", kSigned, 1, 7, "", -1},
    {D::kUInt4, "uint4", "DT_UINT4", kUnsigned, 1, 7, "", -1},
  });
  // clang-format on
}();

bool IsValueNumber(int64_t number) {
  return number > 0 && number < std::ssize(kDTypes);
}

}  // namespace

DType internal::WithoutReference(int32_t number) {
  const bool reference = IsValueNumber(int64_t{number} - kReferenceOffset);
  return static_cast<DType>(reference ? number - kReferenceOffset : number);
}

std::span<const DTypeInfo> AllDTypes() { return std::span(kDTypes).subspan(1); }

const DTypeInfo& GetDTypeInfo(DType dtype) {
  const auto number = static_cast<int32_t>(dtype);
  return kDTypes[IsValueNumber(number) ? number : 0];
}

std::string ToString(DType dtype) {
  const auto number = static_cast<int32_t>(dtype);
  if (number == 0 || IsValueNumber(number)) {
    return std::string(kDTypes[number].name);
  }
  if (const DType referent = internal::WithoutReference(number);
      referent != dtype) {
    return internal::Cat(GetDTypeInfo(referent).name, "_ref");
  }
  return internal::Cat("dtype(", number, ")");
}

absl::StatusOr<DType> ParseDType(std::string_view name) {
  using internal::ToAbsl;
  std::string known;
  for (const DTypeInfo& info : AllDTypes()) {
    if (absl::EqualsIgnoreCase(ToAbsl(name), ToAbsl(info.name)) ||
        absl::EqualsIgnoreCase(ToAbsl(name), ToAbsl(info.tensorflow_name))) {
      return info.dtype;
    }
    known += internal::Cat(known.empty() ? "" : ", ", info.name);
  }
  return internal::Invalid("unknown dtype ", internal::Quote(name),
                           "; expected one of ", known);
}

absl::StatusOr<DType> DTypeFromNumber(int32_t number) {
  const auto dtype = static_cast<DType>(number);
  if (IsValueNumber(number)) return dtype;
  if (number == 0) return internal::Invalid("dtype is missing or DT_INVALID");
  if (internal::WithoutReference(number) != dtype) {
    return internal::Invalid("dtype ", dtype,
                             " is a reference type, which no value can have");
  }
  return internal::Invalid("unknown dtype number ", number, "; expected 1 to ",
                           AllDTypes().size());
}

}  // namespace tensorwire
