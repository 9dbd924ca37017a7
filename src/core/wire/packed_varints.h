#ifndef TENSORWIRE_CORE_WIRE_PACKED_VARINTS_H_
#define TENSORWIRE_CORE_WIRE_PACKED_VARINTS_H_

// Packed varints to and from elements, on the instruction set that Highway
// picks at run time.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/tensor/integer_type.h"
#include "core/wire/varint.h"

namespace tensorwire::internal::kernels {

// The size of `count` elements as packed varints.
int64_t MeasureVarints(const std::byte* elements, int64_t count,
                       IntegerType type);

// Returns the end of the output, and may scribble between there and `limit`.
// Returns null if the varints do not fit, as when another thread has changed
// the elements since they were measured. Nothing is written beyond `limit`.
char* EncodeVarints(const std::byte* elements, int64_t count, IntegerType type,
                    char* out, const char* limit);

// Empty if a varint is cut short or has more than ten bytes.
std::optional<int64_t> CountVarints(std::string_view packed);

struct DecodedVarints {
  int64_t count;
  bool in_range;
};

// Decodes at most `capacity` values from bytes that CountVarints accepts. May
// scribble on the rest of the capacity.
DecodedVarints DecodeVarints(std::string_view packed, IntegerType type,
                             std::byte* out, int64_t capacity);

}  // namespace tensorwire::internal::kernels

#endif  // TENSORWIRE_CORE_WIRE_PACKED_VARINTS_H_
