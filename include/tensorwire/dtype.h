#ifndef TENSORWIRE_DTYPE_H_
#define TENSORWIRE_DTYPE_H_

// Element types. Everything here is constant data, and thread-safe.

#include <complex>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/statusor.h"
#include "tensorwire/internal/print.h"

namespace tensorwire {

// The values are TensorFlow's DataType numbers.
//
// A kString element is a std::string_view. So is a kVariant or kResource
// element: it views the serialized VariantTensorDataProto or
// ResourceHandleProto. A 4-bit integer is the low nibble of one byte.
enum class DType : int32_t {
  kInvalid = 0,
  kFloat32 = 1,
  kFloat64 = 2,
  kInt32 = 3,
  kUInt8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kComplex64 = 8,
  kInt64 = 9,
  kBool = 10,
  kQInt8 = 11,
  kQUInt8 = 12,
  kQInt32 = 13,
  kBFloat16 = 14,
  kQInt16 = 15,
  kQUInt16 = 16,
  kUInt16 = 17,
  kComplex128 = 18,
  kFloat16 = 19,
  kResource = 20,
  kVariant = 21,
  kUInt32 = 22,
  kUInt64 = 23,
  kFloat8E5M2 = 24,
  kFloat8E4M3Fn = 25,
  kFloat8E4M3Fnuz = 26,
  kFloat8E4M3B11Fnuz = 27,
  kFloat8E5M2Fnuz = 28,
  kInt4 = 29,
  kUInt4 = 30,
};

enum class DTypeKind {
  kInvalid,
  kBool,
  kSigned,
  kUnsigned,
  kFloat,
  kComplex,
  kBytes,  // Elements are std::string_view.
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;             // "float32"
  std::string_view tensorflow_name;  // "DT_FLOAT"
  DTypeKind kind;
  int size;                     // Bytes of one element in memory.
  int typed_field;              // Number of its field in TensorProto.
  std::string_view numpy_code;  // "f4"; empty if NumPy has no such type.
  int dlpack_code;              // A DLDataTypeCode, or -1.
};

// The dtypes that a tensor can have, in numeric order.
std::span<const DTypeInfo> AllDTypes();

// A dtype that is not in AllDTypes() gives the info of kInvalid. The result
// lives as long as the program.
const DTypeInfo& GetDTypeInfo(DType dtype);

// NumPy's name for the dtype. A number that no tensor can have prints as
// "float32_ref" or "dtype(33)".
std::string ToString(DType dtype);

// Accepts "float32" and "DT_FLOAT".
absl::StatusOr<DType> ParseDType(std::string_view name);

// Refuses DT_INVALID, reference types and unknown numbers.
absl::StatusOr<DType> DTypeFromNumber(int32_t number);

// Specialize it for your own type of float16, bfloat16 or a float8:
//   template <>
//   inline constexpr tw::DType tw::kCustomDType<Half> = tw::DType::kFloat16;
template <typename T>
inline constexpr DType kCustomDType = DType::kInvalid;

// The dtype of a C++ type. To view a dtype that has no C++ type, use
// TensorView::Reinterpret.
template <typename T>
consteval DType DTypeOf() {
  using U = std::remove_cv_t<T>;
  if constexpr (constexpr DType kCustom = kCustomDType<U>;
                kCustom != DType::kInvalid) {
    constexpr bool kHalf =
        kCustom == DType::kFloat16 || kCustom == DType::kBFloat16;
    static_assert(kHalf ? sizeof(U) == 2
                        : sizeof(U) == 1 && kCustom >= DType::kFloat8E5M2,
                  "the type cannot stand for that dtype");
    static_assert(std::is_trivially_copyable_v<U>);
    return kCustom;
  }
  if (std::is_same_v<U, bool>) return DType::kBool;
  if (std::is_same_v<U, float>) return DType::kFloat32;
  if (std::is_same_v<U, double>) return DType::kFloat64;
  if (std::is_same_v<U, std::complex<float>>) return DType::kComplex64;
  if (std::is_same_v<U, std::complex<double>>) return DType::kComplex128;
  if (std::is_same_v<U, std::string_view>) return DType::kString;
  if (!std::is_integral_v<U> || std::is_same_v<U, char>) return DType::kInvalid;
  constexpr bool kSigned = std::is_signed_v<U>;
  if (sizeof(U) == 1) return kSigned ? DType::kInt8 : DType::kUInt8;
  if (sizeof(U) == 2) return kSigned ? DType::kInt16 : DType::kUInt16;
  if (sizeof(U) == 4) return kSigned ? DType::kInt32 : DType::kUInt32;
  if (sizeof(U) == 8) return kSigned ? DType::kInt64 : DType::kUInt64;
  return DType::kInvalid;
}

template <typename T>
concept Element = (DTypeOf<T>() != DType::kInvalid);

}  // namespace tensorwire

#endif  // TENSORWIRE_DTYPE_H_
