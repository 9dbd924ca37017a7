#ifndef TENSORWIRE_CORE_COPY_ELEMENTS_H_
#define TENSORWIRE_CORE_COPY_ELEMENTS_H_

// Two-dimensional copies of any layout, one element at a time.

#include <cstddef>
#include <cstdint>

namespace tensorwire::internal::kernels {

// A count, and the bytes that each side moves from one position to the next.
struct Axis {
  int64_t size = 1;
  int64_t source = 0;
  int64_t destination = 0;
};

// `columns` is the inner loop.
void CopyElements(const std::byte* source, std::byte* destination, Axis rows,
                  Axis columns, int64_t element_size);

// The same through StreamBytes, for elements of many cache lines.
void StreamElements(const std::byte* source, std::byte* destination, Axis rows,
                    Axis columns, int64_t element_size);

}  // namespace tensorwire::internal::kernels

#endif  // TENSORWIRE_CORE_COPY_ELEMENTS_H_
