#include "core/base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/base/errors.h"

namespace tensorwire::internal {
namespace {

constexpr int64_t kHugePage = int64_t{2} << 20;
// Below this, the unused part of the last huge page would be too large a share.
constexpr int64_t kHugePageThreshold = 2 * kHugePage;
// Beyond any address space, and beyond what sanitizers' allocators survive.
constexpr int64_t kImpossibleSize = int64_t{1} << 47;

void AdviseHugePages([[maybe_unused]] char* data,
                     [[maybe_unused]] int64_t size) {
#ifdef MADV_HUGEPAGE
  if (size < kHugePageThreshold) return;
  const auto address = reinterpret_cast<int64_t>(data);
  const int64_t skipped = RoundUp(address, kHugePage) - address;
  // Only advice: where the kernel declines, small pages serve.
  madvise(data + skipped, (size - skipped) / kHugePage * kHugePage,
          MADV_HUGEPAGE);
#endif
}

}  // namespace

absl::StatusOr<std::shared_ptr<char>> Allocate(int64_t size) {
  // Aligning by hand is cheaper than aligned_alloc, which splits chunks.
  const int64_t alignment = size >= kHugePageThreshold ? kHugePage : kCacheLine;
  void* const block =
      size < kImpossibleSize ? std::malloc(size + alignment) : nullptr;
  if (block == nullptr) {
    return absl::ResourceExhaustedError(
        Cat("out of memory: cannot allocate ", size, " bytes"));
  }
  const auto address = reinterpret_cast<int64_t>(block);
  char* const data =
      static_cast<char*>(block) + (RoundUp(address, alignment) - address);
  AdviseHugePages(data, size);
  return std::shared_ptr<char>(data, [block](char*) { std::free(block); });
}

absl::Status Reserve(std::string& text, size_t size) {
  return CatchOutOfMemory([&] {
    text.reserve(size);
    AdviseHugePages(text.data(), static_cast<int64_t>(size));
    return absl::OkStatus();
  });
}

void MapPagesNow([[maybe_unused]] char* data, [[maybe_unused]] int64_t size) {
#ifdef __linux__
  constexpr int64_t kSmallest = 128 << 10;  // Less is mostly memory in use.
  constexpr int kPopulateWrite = 23;  // Older headers lack MADV_POPULATE_WRITE.
  if (size < kSmallest) return;
  const auto address = reinterpret_cast<int64_t>(data);
  const int64_t skipped = RoundUp(address, getpagesize()) - address;
  // Only advice: where the kernel declines, the faults serve.
  madvise(data + skipped, size - skipped, kPopulateWrite);
#endif
}

absl::StatusOr<std::shared_ptr<char>> MapDescriptor(int descriptor,
                                                    int64_t size,
                                                    bool writable) {
  if (size == 0) return Allocate(0);
  void* const data =
      mmap(nullptr, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED,
           descriptor, 0);
  if (data == MAP_FAILED) return ErrnoError(Cat("map ", size, " bytes"));
  return std::shared_ptr<char>(static_cast<char*>(data),
                               [size](char* mapped) { munmap(mapped, size); });
}

}  // namespace tensorwire::internal
