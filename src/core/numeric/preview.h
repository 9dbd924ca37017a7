#ifndef TENSORWIRE_CORE_NUMERIC_PREVIEW_H_
#define TENSORWIRE_CORE_NUMERIC_PREVIEW_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tensorwire/view.h"

namespace tensorwire::internal {

// The first `count` elements in row-major order, printed and safe on a
// terminal.
std::vector<std::string> Preview(const TensorView& view, int64_t count = 8);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_NUMERIC_PREVIEW_H_
