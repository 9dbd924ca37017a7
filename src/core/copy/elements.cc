#include "core/copy/elements.h"

#include <cstring>

#include "core/copy/kernels.h"

namespace tensorwire::internal::kernels {
namespace {

// Moves elements of kLeast to 2 * kLeast bytes with fixed-size instructions.
// kLeast == 0 takes any size.
template <int kLeast, bool kExact>
void CopyElementsOf(const std::byte* source, std::byte* destination, Axis rows,
                    Axis columns, int64_t size) {
  for (int64_t row = 0; row < rows.size; ++row) {
    const std::byte* const in = source + row * rows.source;
    std::byte* const out = destination + row * rows.destination;
    for (int64_t column = 0; column < columns.size; ++column) {
      const std::byte* const from = in + column * columns.source;
      std::byte* const to = out + column * columns.destination;
      std::memcpy(to, from, kLeast == 0 ? size : kLeast);
      if (!kExact) {
        std::memcpy(to + size - kLeast, from + size - kLeast, kLeast);
      }
    }
  }
}

auto ChooseElementCopy(int64_t size) {
  if (size == 1) return CopyElementsOf<1, true>;
  if (size == 2) return CopyElementsOf<2, true>;
  if (size == 3) return CopyElementsOf<2, false>;
  if (size == 4) return CopyElementsOf<4, true>;
  if (size < 8) return CopyElementsOf<4, false>;
  if (size == 8) return CopyElementsOf<8, true>;
  if (size < 16) return CopyElementsOf<8, false>;
  if (size == 16) return CopyElementsOf<16, true>;
  if (size <= 32) return CopyElementsOf<16, false>;
  if (size <= 64) return CopyElementsOf<32, false>;
  if (size <= 128) return CopyElementsOf<64, false>;
  return CopyElementsOf<0, true>;
}

}  // namespace

void CopyElements(const std::byte* source, std::byte* destination, Axis rows,
                  Axis columns, int64_t element_size) {
  ChooseElementCopy(element_size)(source, destination, rows, columns,
                                  element_size);
}

void StreamElements(const std::byte* source, std::byte* destination, Axis rows,
                    Axis columns, int64_t element_size) {
  for (int64_t row = 0; row < rows.size; ++row) {
    for (int64_t column = 0; column < columns.size; ++column) {
      StreamBytes(
          destination + row * rows.destination + column * columns.destination,
          source + row * rows.source + column * columns.source, element_size);
    }
  }
}

}  // namespace tensorwire::internal::kernels
