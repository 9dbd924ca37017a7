// The threads behind every `threads` option.
//
// Work that is given to them must be short, and must not wait for a pipe or
// call a callback of the user: a fork and a destructor both wait for it.

#ifndef TENSORWIRE_CORE_BASE_PARALLEL_H_
#define TENSORWIRE_CORE_BASE_PARALLEL_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace tensorwire::internal {

// Fails unless `threads` is from 1 to kMostThreads.
absl::Status CheckThreads(int threads);

// Runs jobs, oldest first, on `threads` - 1 threads that it starts as they are
// needed, and on a thread that waits. Thread-safe.
class Workers {
 public:
  struct Job;
  using Ticket = std::shared_ptr<Job>;

  explicit Workers(int threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  // Waits for the jobs that have begun, and drops the others.
  ~Workers();

  int threads() const { return threads_; }

  // A job may call this too.
  Ticket Start(std::function<void()> work);
  // Runs the job, or other jobs, until it is done. Then destroys its function,
  // and throws what that threw.
  void Wait(const Ticket& job);
  // Drops the job if it has not begun, and otherwise waits for it.
  void Cancel(const Ticket& job);

 private:
  class Crew;

  const int threads_;
  const std::unique_ptr<Crew> crew_;
};

// A parallel map: results come out in the order in which their tasks went in.
// For one thread at a time. Declare it after whatever its tasks borrow.
//
//   while (!tasks.full() && HasInput()) tasks.Push([piece = Read()] { ... });
//   if (!tasks.empty()) Use(tasks.Pop());
template <typename T>
class OrderedTasks {
 public:
  explicit OrderedTasks(int threads)
      : OrderedTasks(std::make_shared<Workers>(threads)) {}
  explicit OrderedTasks(std::shared_ptr<Workers> workers)
      : workers_(std::move(workers)) {}
  OrderedTasks(const OrderedTasks&) = delete;
  OrderedTasks& operator=(const OrderedTasks&) = delete;
  ~OrderedTasks() {
    for (; !empty(); slots_.pop_back()) workers_->Cancel(slots_.back().job);
  }

  bool empty() const { return slots_.empty(); }
  size_t size() const { return slots_.size(); }
  // Whether enough tasks are in to keep every thread busy.
  bool full() const {
    return std::ssize(slots_) >= 2 * workers_->threads() - 1;
  }

  // `task` returns a T, and may be move-only. It is destroyed on this thread.
  template <typename Task>
  void Push(Task task) {
    auto result = std::make_shared<std::optional<T>>();
    std::function<void()> work =
        [result, kept = std::make_shared<Task>(std::move(task))] {
          result->emplace((*kept)());
        };
    slots_.push_back({nullptr, std::move(result)});
    try {
      slots_.back().job = workers_->Start(std::move(work));
    } catch (...) {
      slots_.pop_back();
      throw;
    }
  }

  // The result of the oldest task, or its exception. It must not be empty.
  T Pop() {
    const Slot slot = std::move(slots_.front());
    slots_.pop_front();
    workers_->Wait(slot.job);
    return std::move(**slot.result);
  }

 private:
  struct Slot {
    Workers::Ticket job;
    std::shared_ptr<std::optional<T>> result;
  };

  std::shared_ptr<Workers> workers_;
  std::deque<Slot> slots_;
};

// Calls `work` with 0 to `count` - 1, and returns the error of the lowest index
// that fails. Higher ones may or may not have run. `on_done`, if set, is called
// on this thread with each index in turn, and may throw to stop the loop.
absl::Status ParallelFor(int64_t count, int threads,
                         absl::FunctionRef<absl::Status(int64_t)> work,
                         const std::function<void(int64_t)>& on_done = nullptr);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_BASE_PARALLEL_H_
