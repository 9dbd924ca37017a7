#ifndef TENSORWIRE_PROTO_BATCH_WORKER_POOL_H_
#define TENSORWIRE_PROTO_BATCH_WORKER_POOL_H_

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace tensorwire::internal {

// Runs tasks in lanes. It starts threads as they are needed, so tasks that hang
// delay only their own lane. The caller bounds the lanes. Thread-safe.
class WorkerPool {
 public:
  explicit WorkerPool(int threads_per_lane)
      : threads_per_lane_(std::max(1, threads_per_lane)) {}

  // Throws if no thread can be started.
  void Run(const std::string& lane_name, std::function<void()> task);
  // Waits for the tasks. Run must not be called during or after it.
  void Join();

 private:
  struct Lane {
    std::deque<std::function<void()>> tasks;
    int threads = 0;  // At work on it, or called for.
  };
  using Lanes = std::map<std::string, Lane>;

  void Work();

  const int threads_per_lane_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  Lanes lanes_;
  std::deque<Lanes::iterator> calls_for_a_thread_;
  std::vector<std::thread> threads_;
  size_t busy_threads_ = 0;  // The sum over the lanes.
  bool joining_ = false;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_BATCH_WORKER_POOL_H_
