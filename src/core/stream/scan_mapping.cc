#include "core/base/errors.h"
#include "tensorwire/scan.h"

namespace tensorwire {

using internal::Cat;

absl::StatusOr<int64_t> StreamDim::Evaluate(int64_t stream_length) const {
  int64_t numerator = 0;
  if (c <= 0 || stream_length < 0 ||
      __builtin_mul_overflow(a, stream_length, &numerator) ||
      __builtin_add_overflow(numerator, b, &numerator) || numerator <= -c) {
    return internal::Invalid(*this,
                             " is not a valid length for S = ", stream_length);
  }
  return numerator / c + (numerator % c > 0 ? 1 : 0);
}

absl::StatusOr<OutputMapping> OutputMapping::ConcretizeStreamDim(
    int64_t stream_length) const {
  OutputMapping concrete = *this;
  if (full_dim_hint) {
    TW_ASSIGN_OR_RETURN(const int64_t size,
                        full_dim_hint->Evaluate(stream_length));
    concrete.full_dim_hint = StreamDim::Fixed(size);
  }
  return concrete;
}

std::string ToString(const StreamDim& dim) {
  std::string sum = dim.a == 1 ? "S" : Cat(dim.a, "*S");
  if (dim.a == 0) {
    sum = Cat(dim.b);
  } else if (dim.b != 0) {
    sum += Cat(dim.b > 0 ? "+" : "", dim.b);
  }
  return dim.c == 1 ? sum : Cat("ceil((", sum, ")/", dim.c, ")");
}

std::string ToString(const InputMapping& mapping) {
  if (mapping.kind == InputMapping::Kind::kScan) {
    return Cat("scan of slot ", mapping.slot, " (axis ", mapping.axis,
               ", chunk ", mapping.chunk, ")");
  }
  return Cat(
      mapping.kind == InputMapping::Kind::kState ? "state from" : "whole",
      " slot ", mapping.slot);
}

std::string ToString(const OutputMapping& mapping) {
  std::string text;
  if (mapping.full_slot) {
    text += Cat(
        ", joined into slot ", *mapping.full_slot, " (axis ", mapping.axis,
        ", chunk ", mapping.chunk,
        mapping.full_dim_hint ? Cat(", length ", *mapping.full_dim_hint) : "",
        ")");
  }
  if (mapping.last_value_slot) {
    text += Cat(", last value in slot ", *mapping.last_value_slot);
  }
  if (mapping.state) text += ", state";
  return text.empty() ? "dropped" : text.substr(2);
}

}  // namespace tensorwire
