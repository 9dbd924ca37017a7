// What the machine's last-level cache can hold.

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

#include "core/copy/kernels.h"

namespace tensorwire::internal::kernels {
namespace {

// Not sysconf: on AMD, glibc adds up the caches of all of a processor's dies.
int64_t ReadLargestCache() {
  constexpr int64_t kIfUnknown = int64_t{32} << 20;
  int64_t largest = 0;
  for (int index = 0;; ++index) {
    std::ifstream file("/sys/devices/system/cpu/cpu0/cache/index" +
                       std::to_string(index) + "/size");
    int32_t kibibytes = 0;
    if (!(file >> kibibytes)) return largest > 0 ? largest : kIfUnknown;
    largest = std::max(largest, int64_t{kibibytes} << 10);
  }
}

}  // namespace

int64_t CachedBytes() {
  // A larger cache is shared by dozens of cores.
  constexpr int64_t kMost = int64_t{64} << 20;
  // Other work needs a part of any cache.
  static const int64_t bytes =
      std::clamp(ReadLargestCache() / 8 * 5, kLeastCachedBytes, kMost);
  return bytes;
}

}  // namespace tensorwire::internal::kernels
