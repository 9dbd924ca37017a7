#include "io/json/element_reader.h"

#include <bit>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/base/errors.h"
#include "core/codec/tensor_scan.h"
#include "core/numeric/scalar.h"
#include "core/numeric/small_float.h"
#include "core/tensor/integer_type.h"

namespace tensorwire::internal {
namespace {

using enum JsonToken::Kind;

std::string SignificantDigits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, number.find_first_of("eE"))) {
    if (absl::ascii_isdigit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  digits.resize(digits.find_last_not_of('0') + 1);
  return digits;
}

// Whether the number in `text` is larger in size than `nearest`, the double
// nearest to it (positive), or smaller (negative), or that very one.
int CompareWithNearest(std::string_view text, double nearest) {
  constexpr int kAllDigits = 767;
  std::array<char, kAllDigits + 16> printed;
  const std::string exact = SignificantDigits(
      {printed.data(), std::to_chars(printed.begin(), printed.end(), nearest,
                                     std::chars_format::scientific, kAllDigits)
                           .ptr});
  const std::string written = SignificantDigits(text);
  // 0.999... has the larger digits, and is the smaller number.
  const bool wraps = !exact.empty() && !written.empty() &&
                     std::abs(written[0] - exact[0]) == 8;
  return wraps ? exact.compare(written) : written.compare(exact);
}

// A double halfway between two narrower floats has no more than 25 bits.
bool MayBeATie(double value) {
  return (std::bit_cast<uint64_t>(value) & ((1 << 28) - 1)) == 0;
}

// A double that rounds to `dtype` as the text would. The nearest does, unless
// it is a tie there and the text is not.
double ForRoundingTo(DType dtype, const JsonToken& token) {
  const double nearest = token.real;
  if (dtype == DType::kFloat64 || !MayBeATie(nearest) ||
      !std::isnormal(nearest))
    return nearest;
  const double inner = std::nextafter(nearest, 0);
  const double outer = std::nextafter(nearest, 2 * nearest);
  std::array<std::array<std::byte, 8>, 2> rounded = {};
  StoreScalar(inner, dtype, rounded[0].data()).IgnoreError();
  StoreScalar(outer, dtype, rounded[1].data()).IgnoreError();
  if (rounded[0] == rounded[1]) return nearest;
  const int side = CompareWithNearest(token.text, nearest);
  return side == 0 ? nearest : side > 0 ? outer : inner;
}

absl::Status CannotHold(DType dtype, const JsonToken& token) {
  const std::string_view text = ToStd(
      absl::StripTrailingAsciiWhitespace(ToAbsl(token.text.substr(0, 100))));
  return Invalid(dtype, " cannot hold ",
                 token.kind == kString ? Quote(text) : Printable(text));
}

// A guess only ever moves to the right.
int GuessRank(DType dtype) {
  constexpr std::array kOrder = {
      DType::kInvalid, DType::kBool,    DType::kString,    DType::kInt64,
      DType::kUInt64,  DType::kFloat64, DType::kComplex128};
  return static_cast<int>(std::ranges::find(kOrder, dtype) - kOrder.begin());
}

}  // namespace

std::optional<double> FloatNamed(std::string_view word) {
  if (word == "NaN") return std::nan("");
  if (word == "Infinity") return HUGE_VAL;
  if (word == "-Infinity") return -HUGE_VAL;
  return std::nullopt;
}

absl::StatusOr<std::string> ReadBase64Object(JsonCursor& cursor) {
  cursor.Next();
  const JsonToken& encoded = cursor.Next();
  std::string bytes;
  if (encoded.kind != kString ||
      !absl::Base64Unescape(ToAbsl(encoded.text), &bytes))
    return Invalid("it is not base64");
  if (cursor.Next().kind != kObjectEnd)
    return Invalid(R"(an object must have "b64" alone)");
  return bytes;
}

ElementReader::ElementReader(DType dtype, bool guessed)
    : dtype_(dtype),
      guessed_(guessed),
      builder_(dtype == DType::kInvalid ? DType::kFloat64 : dtype) {
  const DTypeKind kind = GetDTypeInfo(dtype).kind;
  if (kind != DTypeKind::kSigned && kind != DTypeKind::kUnsigned) return;
  const IntegerType type = IntegerType::Of(dtype);
  least_ = type.min();
  most_ = static_cast<int64_t>(std::min<uint64_t>(type.max(), INT64_MAX));
}

// By way of float32, which is on the same side of every tie as the number,
// unless it is that tie.
bool ElementReader::TryAppendSmallFloat(PlainNumber number) {
  float wide = 0;
  if (!IsSmallFloat(builder_.info()) || !RoundToFloat(number, wide))
    return false;
  const FloatLayout layout = LayoutOf(dtype_);
  const uint32_t size = std::bit_cast<uint32_t>(wide) & INT32_MAX;
  const int exponent = static_cast<int>(size >> 23) - 127 + layout.bias;
  const int below_normal = std::max(0, 1 - exponent);
  const int dropped = std::min(23 - layout.mantissa_bits + below_normal, 31);
  const uint32_t significand = size == 0 ? 0 : (size & 0x7FFFFF) | 1 << 23;
  const uint32_t half = 1U << (dropped - 1);
  // The leading bit adds one to the exponent, and so may a carry.
  const uint32_t magnitude = ((significand + half) >> dropped) +
                             (static_cast<uint32_t>(exponent + below_normal - 1)
                              << layout.mantissa_bits);
  if ((significand & (2 * half - 1)) == half || magnitude > layout.largest())
    return false;
  const bool has_sign =
      number.negative &
      (magnitude != 0 || layout.specials != Specials::kUnsignedZero);
  Store(builder_.elements().Reserve(sizeof(uint32_t)),
        magnitude | layout.sign() * uint32_t{has_sign});
  builder_.elements().Advance(builder_.info().size);
  return true;
}

bool ElementReader::ReadPlain(const JsonToken& token) {
  if (token.kind == kReal && dtype_ == DType::kFloat32) {
    const auto narrow = static_cast<float>(token.real);
    if (!std::isfinite(narrow) ||
        (narrow != token.real && MayBeATie(token.real)))
      return false;
    builder_.Append(narrow);
  } else if (token.kind == kReal && dtype_ == DType::kFloat64) {
    has_float_ = true;
    builder_.Append(token.real);
  } else if (token.kind == kInteger && dtype_ == DType::kFloat32) {
    builder_.Append(static_cast<float>(token.integer));
  } else if (token.kind == kBool && dtype_ == DType::kBool) {
    builder_.Append(token.integer != 0);
  } else if (token.kind == kUnsigned && dtype_ == DType::kUInt64) {
    builder_.Append(token.integer);
  } else {
    return token.kind == kInteger && TryAppend(token.integer);
  }
  return true;
}

absl::Status ElementReader::Guess(DType wanted) {
  // Strings among numbers can only be "NaN" and its like.
  if (dtype_ != wanted && std::min(GuessRank(dtype_), GuessRank(wanted)) ==
                              GuessRank(DType::kString)) {
    wanted = std::max({DType::kFloat64, wanted}, [](DType a, DType b) {
      return GuessRank(a) < GuessRank(b);
    });
  }
  if (!guessed_ || GuessRank(wanted) <= GuessRank(dtype_))
    return absl::OkStatus();
  better_guess_ = wanted;
  return absl::AbortedError("");
}

absl::Status ElementReader::ReadNumber(const JsonToken& token, DType dtype,
                                       char* out) {
  const DTypeKind kind = GetDTypeInfo(dtype).kind;
  std::optional<Scalar> value;
  bool exact = true;  // As a double.
  if (token.kind == kInteger || token.kind == kUnsigned) {
    const auto bits = static_cast<uint64_t>(token.integer);
    const uint64_t size =
        token.kind == kInteger && token.integer < 0 ? -bits : bits;
    value = token.kind == kInteger ? Scalar(token.integer) : Scalar(bits);
    exact = std::bit_width(size) - std::countr_zero(size) <= 53 || size == 0;
  } else if (token.kind == kBool && kind == DTypeKind::kBool) {
    value = token.integer != 0;
  } else if (token.kind == kString && kind == DTypeKind::kFloat) {
    value = FloatNamed(token.text);
    has_float_ = true;
  } else if ((token.kind == kReal || token.kind == kHugeInteger) &&
             kind == DTypeKind::kFloat) {
    value = ForRoundingTo(dtype, token);
    exact =
        token.kind == kReal || CompareWithNearest(token.text, token.real) == 0;
    has_float_ |= token.kind == kReal;
    if (token.kind == kHugeInteger && guessed_)
      if_no_float_.Update(CannotHold(DType::kInt64, token));
  } else if (token.kind == kReal && std::abs(token.real) < 0x1p53 &&
             (token.text.size() < 16 ||
              CompareWithNearest(token.text, token.real) == 0)) {
    value = token.real;
  }
  if (guessed_ && kind == DTypeKind::kFloat && !exact) {
    const absl::Status error =
        CannotHold(token.kind == kHugeInteger ? DType::kInt64 : dtype, token);
    return Advise(Invalid(error.message(), token.kind == kHugeInteger
                                               ? ", and float64 would round it"
                                               : " exactly"),
                  Remedy::Kind::kSetDType, {"float64"});
  }
  if (value &&
      StoreScalar(*value, dtype, reinterpret_cast<std::byte*>(out)).ok())
    return absl::OkStatus();
  return CannotHold(dtype_, token);
}

absl::Status ElementReader::ReadBytes(std::string_view bytes) {
  builder_.AppendCopy(bytes);
  if (dtype_ == DType::kString) return absl::OkStatus();
  return CheckElementMessage(dtype_, WireReader(bytes, Limits().max_depth));
}

absl::Status ElementReader::ReadObject(JsonCursor& cursor) {
  const DTypeInfo& info = builder_.info();
  const auto refuse = [] {
    return Invalid(R"(an object must have "b64" alone, or "real" and "imag")");
  };
  if (cursor.Peek().kind == kKey && cursor.Peek().text == "b64") {
    TW_RETURN_IF_ERROR(Guess(DType::kString));
    TW_ASSIGN_OR_RETURN(const std::string bytes, ReadBase64Object(cursor));
    return info.kind == DTypeKind::kBytes
               ? ReadBytes(bytes)
               : Invalid(dtype_, " cannot hold a string");
  }
  TW_RETURN_IF_ERROR(Guess(DType::kComplex128));
  const bool narrow = dtype_ == DType::kComplex64;
  std::array<std::optional<double>, 2> parts;
  for (int i = 0; i < 2; ++i) {
    const JsonToken& key = cursor.Next();
    std::optional<double>& part = parts[key.text == "imag" ? 1 : 0];
    if (key.kind != kKey || (key.text != "real" && key.text != "imag") || part)
      return refuse();
    std::array<char, 8> stored;
    TW_RETURN_IF_ERROR(ReadNumber(cursor.Next(),
                                  narrow ? DType::kFloat32 : DType::kFloat64,
                                  stored.data()));
    part = narrow ? Load<float>(stored.data()) : Load<double>(stored.data());
  }
  if (cursor.Next().kind != kObjectEnd) return refuse();
  has_float_ = true;
  auto* const out =
      reinterpret_cast<std::byte*>(builder_.elements().Reserve(info.size));
  builder_.elements().Advance(info.size);
  return StoreScalar(std::complex(*parts[0], *parts[1]), dtype_, out);
}

absl::Status ElementReader::ReadAny(const JsonToken& token,
                                    JsonCursor& cursor) {
  if (token.kind == kObjectStart) return ReadObject(cursor);
  if (token.kind == kNull) return Invalid("no tensor can hold null");
  TW_RETURN_IF_ERROR(Guess(token.kind == kBool       ? DType::kBool
                           : token.kind == kString   ? DType::kString
                           : token.kind == kInteger  ? DType::kInt64
                           : token.kind == kUnsigned ? DType::kUInt64
                                                     : DType::kFloat64));
  const DTypeInfo& info = builder_.info();
  if (info.kind == DTypeKind::kBytes)
    return token.kind == kString ? ReadBytes(token.text)
                                 : CannotHold(dtype_, token);
  char* const out = builder_.elements().Reserve(info.size);
  builder_.elements().Advance(info.size);
  if (info.kind != DTypeKind::kComplex) return ReadNumber(token, dtype_, out);
  std::memset(out, 0, info.size);
  return ReadNumber(token, info.size == 8 ? DType::kFloat32 : DType::kFloat64,
                    out);
}

absl::StatusOr<Tensor> ElementReader::Finish(Dims dims) && {
  // Integers never turn into floats for their size alone.
  if (!has_float_)
    TW_RETURN_IF_ERROR(
        Advise(if_no_float_, Remedy::Kind::kSetDType, {"float64"}));
  return std::move(builder_).Finish(dims);
}

}  // namespace tensorwire::internal
