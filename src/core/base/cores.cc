#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>

#include "tensorwire/threads.h"

namespace tensorwire {
namespace {

// The container's quota of CPU time, in cores and rounded up.
int64_t CoresOfQuota() {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : kMostThreads;
}

}  // namespace

int AvailableCores() {
  static const int64_t quota = CoresOfQuota();
  cpu_set_t allowed;
  const int64_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                            ? CPU_COUNT(&allowed)
                            : sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<int>(
      std::clamp<int64_t>(std::min(cores, quota), 1, kMostThreads));
}

}  // namespace tensorwire
