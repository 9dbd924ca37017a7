#include "io/file/buffer_pool.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/base/memory.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {
namespace {

// No one waits for its lock, which a forked child may find taken for good.
class BufferPool {
 public:
  struct Spare {
    std::shared_ptr<char> memory;
    int64_t size = 0;
  };

  absl::StatusOr<Spare> Take(int64_t size) {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
      const auto fit =
          std::find_if(spares_.rbegin(), spares_.rend(), [&](const Spare& one) {
            return one.size >= size && one.size / 2 <= size;
          });
      if (fit != spares_.rend()) {
        Spare taken = std::move(*fit);
        spares_.erase(std::next(fit).base());
        return taken;
      }
      // One leaves for each new one, so they do not pile up as sizes change.
      if (!spares_.empty()) spares_.erase(spares_.begin());
      spares_.reserve(std::bit_ceil(++made_));
    }
    // With some to spare, it also fits a slightly larger record.
    size += size / 8;
    TW_ASSIGN_OR_RETURN(std::shared_ptr<char> memory, Allocate(size));
    return Spare{std::move(memory), size};
  }

  // It runs in a destructor, so it does not allocate.
  void Return(Spare spare) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock && spares_.size() < spares_.capacity())
      spares_.push_back(std::move(spare));
  }

 private:
  std::mutex mutex_;
  std::vector<Spare> spares_;  // The one that was used last is last.
  size_t made_ = 0;
};

}  // namespace

InputFile::Allocator MakeBufferPool() {
  return [pool = std::make_shared<BufferPool>()](
             int64_t size) -> absl::StatusOr<std::shared_ptr<char>> {
    TW_ASSIGN_OR_RETURN(BufferPool::Spare spare, pool->Take(size));
    char* const data = spare.memory.get();
    return std::shared_ptr<char>(
        data,
        [home = std::weak_ptr(pool), lent = std::move(spare)](char*) mutable {
          if (const auto alive = home.lock()) alive->Return(std::move(lent));
        });
  };
}

}  // namespace tensorwire::internal
