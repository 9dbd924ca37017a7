#ifndef TENSORWIRE_CORE_BASE_MEMORY_H_
#define TENSORWIRE_CORE_BASE_MEMORY_H_

// Raw memory, and files mapped into it.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

inline constexpr int64_t kCacheLine = 64;

constexpr int64_t RoundUp(int64_t value, int64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

inline int64_t BytesToLineEnd(const void* address) {
  return -reinterpret_cast<int64_t>(address) & (kCacheLine - 1);
}

// Uninitialized and aligned to a cache line; on huge pages if it is large.
absl::StatusOr<std::shared_ptr<char>> Allocate(int64_t size);

// Reserves `size` bytes in `text`, on huge pages if it is large: page faults
// cost more than the copy that fills a fresh buffer.
absl::Status Reserve(std::string& text, size_t size);

// Has the kernel supply the pages of new memory in one call, not a fault each.
void MapPagesNow(char* data, int64_t size);

// Maps `size` bytes of an open file, read-only unless `writable`.
absl::StatusOr<std::shared_ptr<char>> MapDescriptor(int descriptor,
                                                    int64_t size,
                                                    bool writable = false);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_BASE_MEMORY_H_
