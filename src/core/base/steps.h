#ifndef TENSORWIRE_CORE_BASE_STEPS_H_
#define TENSORWIRE_CORE_BASE_STEPS_H_

#include <cstddef>
#include <deque>
#include <utility>

#include "absl/status/status.h"
#include "core/base/parallel.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {

// ParallelFor for long tasks, such as whole files. They go in short steps,
// between which a fork or Ctrl-C has its turn.
//
// `begin(index)` returns a pointer to a task, whose Step() returns whether it
// has more to do. `end(task)` gets the tasks in order, and its error stops all.
// Only Step runs on other threads.
template <typename Begin, typename End, typename AfterStep>
absl::Status RunInSteps(size_t count, int threads, Begin begin, End end,
                        AfterStep after_step) {
  struct Begun {
    decltype(begin(size_t{0})) task;
    bool has_more = true;
  };
  // Finished tasks wait for earlier ones, with their results.
  const size_t most_begun = 4 * static_cast<size_t>(threads) - 3;
  std::deque<Begun> begun;
  OrderedTasks<std::pair<Begun*, bool>> steps(count > 1 ? threads : 1);
  const auto push = [&steps](Begun* one) {
    steps.Push([one] { return std::pair(one, one->task->Step()); });
  };
  for (size_t next = 0; next < count || !begun.empty();) {
    while (next < count && !steps.full() && begun.size() < most_begun)
      push(&begun.emplace_back(Begun{begin(next++)}));
    const auto [stepped, has_more] = steps.Pop();
    stepped->has_more = has_more;
    if (has_more) push(stepped);
    after_step();
    for (; !begun.empty() && !begun.front().has_more; begun.pop_front())
      TW_RETURN_IF_ERROR(end(*begun.front().task));
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_BASE_STEPS_H_
