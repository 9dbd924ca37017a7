#include "proto/batch/worker_pool.h"

#include <utility>

namespace tensorwire::internal {

void WorkerPool::Run(const std::string& lane_name, std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (busy_threads_ == threads_.size())
    threads_.emplace_back([this] { Work(); });
  const auto lane = lanes_.try_emplace(lane_name).first;
  lane->second.tasks.push_back(std::move(task));
  if (lane->second.threads == threads_per_lane_) return;
  calls_for_a_thread_.push_back(lane);
  ++lane->second.threads;
  ++busy_threads_;
  has_work_.notify_one();
}

void WorkerPool::Join() {
  {
    const std::lock_guard lock(mutex_);
    joining_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_work_.wait(lock,
                   [&] { return joining_ || !calls_for_a_thread_.empty(); });
    if (calls_for_a_thread_.empty()) return;
    const Lanes::iterator lane = calls_for_a_thread_.front();
    calls_for_a_thread_.pop_front();
    for (auto& tasks = lane->second.tasks; !tasks.empty();) {
      std::function<void()> task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
    }
    --busy_threads_;
    if (--lane->second.threads == 0) lanes_.erase(lane);
  }
}

}  // namespace tensorwire::internal
