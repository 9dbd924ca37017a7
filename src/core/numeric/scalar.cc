#include "core/numeric/scalar.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/base/errors.h"
#include "core/numeric/small_float.h"
#include "core/tensor/integer_type.h"
#include "core/tensor/layout.h"

namespace tensorwire::internal {
namespace {

uint64_t LoadBits(const std::byte* element, int size) {
  return WithUnsigned(
      size, [&]<typename T>(T) -> uint64_t { return Load<T>(element); });
}

void StoreBits(uint64_t bits, std::byte* element, int size) {
  WithUnsigned(size,
               [&]<typename T>(T) { Store(element, static_cast<T>(bits)); });
}

// An integer as a double that rounds correctly once more, to any narrower
// float: bits that do not fit are kept as one sticky bit.
double RoundToOdd(uint64_t magnitude) {
  const int excess =
      std::max(0, static_cast<int>(std::bit_width(magnitude)) - 53);
  const uint64_t dropped = magnitude & ((uint64_t{1} << excess) - 1);
  return static_cast<double>((magnitude - dropped) |
                             (dropped != 0 ? uint64_t{1} << excess : 0));
}

// An integer of either sign.
struct Integer {
  uint64_t magnitude;
  bool negative;
};

std::optional<Integer> AsInteger(const Scalar& value) {
  if (const auto* flag = std::get_if<bool>(&value)) {
    return Integer{*flag ? 1U : 0U, false};
  }
  if (const auto* number = std::get_if<uint64_t>(&value)) {
    return Integer{*number, false};
  }
  if (const auto* number = std::get_if<int64_t>(&value)) {
    const auto bits = static_cast<uint64_t>(*number);
    return Integer{*number < 0 ? -bits : bits, *number < 0};
  }
  return std::nullopt;
}

bool StoreInteger(const Scalar& value, DType dtype, std::byte* element) {
  std::optional<Integer> integer = AsInteger(value);
  if (const auto* real = std::get_if<double>(&value);
      real != nullptr && std::trunc(*real) == *real &&
      std::abs(*real) < 0x1p64) {
    integer = {static_cast<uint64_t>(std::abs(*real)), *real < 0};
  }
  const IntegerType type = IntegerType::Of(dtype);
  const uint64_t most_negative = type.is_signed ? type.max() + 1 : 0;
  if (!integer ||
      integer->magnitude > (integer->negative ? most_negative : type.max())) {
    return false;
  }
  StoreBits(integer->negative ? -integer->magnitude : integer->magnitude,
            element, type.size);
  return true;
}

bool StoreFloat(const Scalar& value, DType dtype, std::byte* element) {
  double real = 0;
  if (const std::optional<Integer> integer = AsInteger(value)) {
    real = dtype == DType::kFloat64 ? static_cast<double>(integer->magnitude)
                                    : RoundToOdd(integer->magnitude);
    if (integer->negative) real = -real;
  } else if (const auto* number = std::get_if<double>(&value)) {
    real = *number;
  } else {
    return false;
  }
  if (dtype == DType::kFloat64) {
    Store(element, real);
  } else if (dtype == DType::kFloat32) {
    Store(element, static_cast<float>(real));
  } else {
    StoreBits(SmallFloatFromDouble(dtype, real), element,
              GetDTypeInfo(dtype).size);
  }
  const double stored = std::get<double>(LoadScalar(dtype, element));
  return std::fpclassify(stored) == std::fpclassify(real) ||
         (std::isfinite(stored) && std::isfinite(real));
}

std::string FormatFloat(double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> text;
  const bool wide = dtype == DType::kFloat64 || dtype == DType::kComplex128;
  char* const end =
      wide ? std::to_chars(text.begin(), text.end(), value).ptr
           : std::to_chars(text.begin(), text.end(), static_cast<float>(value))
                 .ptr;
  return {text.begin(), end};
}

}  // namespace

Scalar LoadScalar(DType dtype, const std::byte* element) {
  const DTypeInfo& info = GetDTypeInfo(dtype);
  switch (info.kind) {
    case DTypeKind::kBool:
      return *element != std::byte{0};
    case DTypeKind::kSigned:
      return static_cast<int64_t>(
          IntegerType::Of(dtype).Widen(LoadBits(element, info.size)));
    case DTypeKind::kUnsigned:
      return IntegerType::Of(dtype).Widen(LoadBits(element, info.size));
    case DTypeKind::kFloat:
      if (info.size == 8) return Load<double>(element);
      if (info.size == 4) return double{Load<float>(element)};
      return SmallFloatToDouble(
          dtype, static_cast<uint32_t>(LoadBits(element, info.size)));
    case DTypeKind::kComplex:
      if (info.size == 16) return Load<std::complex<double>>(element);
      return std::complex<double>(Load<std::complex<float>>(element));
    default:
      return Load<std::string_view>(element);
  }
}

bool TryStore(const Scalar& value, DType dtype, std::byte* element) {
  const DTypeInfo& info = GetDTypeInfo(dtype);
  const auto* complex = std::get_if<std::complex<double>>(&value);
  if (info.kind == DTypeKind::kComplex) {
    const DType part = info.size == 8 ? DType::kFloat32 : DType::kFloat64;
    return StoreFloat(complex != nullptr ? complex->real() : value, part,
                      element) &&
           StoreFloat(complex != nullptr ? complex->imag() : 0.0, part,
                      element + info.size / 2);
  }
  if (complex != nullptr) {
    return complex->imag() == 0 && TryStore(complex->real(), dtype, element);
  }
  if (info.kind == DTypeKind::kBytes) {
    const auto* text = std::get_if<std::string_view>(&value);
    if (text != nullptr) Store(element, *text);
    return text != nullptr;
  }
  return info.kind == DTypeKind::kFloat ? StoreFloat(value, dtype, element)
                                        : StoreInteger(value, dtype, element);
}

absl::Status StoreScalar(const Scalar& value, DType dtype, std::byte* element) {
  if (TryStore(value, dtype, element)) return absl::OkStatus();
  return Invalid(dtype, " cannot hold ", FormatScalar(value, DType::kFloat64));
}

std::string FormatScalar(const Scalar& value, DType dtype) {
  if (const auto* flag = std::get_if<bool>(&value)) {
    return *flag ? "true" : "false";
  }
  if (const std::optional<Integer> integer = AsInteger(value)) {
    return Cat(integer->negative ? "-" : "", integer->magnitude);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return FormatFloat(*real, dtype);
  }
  if (const auto* complex = std::get_if<std::complex<double>>(&value)) {
    const std::string imaginary = FormatFloat(complex->imag(), dtype);
    return Cat(FormatFloat(complex->real(), dtype),
               imaginary.starts_with('-') ? "" : "+", imaginary, "j");
  }
  const auto text = std::get<std::string_view>(value);
  if (dtype == DType::kVariant || dtype == DType::kResource) {
    return Cat("<", dtype, " of ", text.size(), " bytes>");
  }
  return Quote(text);
}

}  // namespace tensorwire::internal
