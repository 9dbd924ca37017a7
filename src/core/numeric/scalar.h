#ifndef TENSORWIRE_CORE_NUMERIC_SCALAR_H_
#define TENSORWIRE_CORE_NUMERIC_SCALAR_H_

// One element of any dtype.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "tensorwire/dtype.h"

namespace tensorwire::internal {

// Holds every value of every dtype exactly.
using Scalar = std::variant<bool, int64_t, uint64_t, double,
                            std::complex<double>, std::string_view>;

Scalar LoadScalar(DType dtype, const std::byte* element);

// Floats round to nearest even. Refuses a value that `dtype` cannot hold.
absl::Status StoreScalar(const Scalar& value, DType dtype, std::byte* element);
bool TryStore(const Scalar& value, DType dtype, std::byte* element);

// The shortest text that reads back as `value` in `dtype`. Strings are quoted,
// made printable, and cut short.
std::string FormatScalar(const Scalar& value, DType dtype);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_NUMERIC_SCALAR_H_
