#include "core/base/parallel.h"

#include <atomic>
#include <latch>
#include <memory>
#include <new>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace tensorwire::internal {
namespace {

TEST(OrderedTasksTest, GivesResultsInTheOrderOfTheirTasks) {
  for (const int threads : {1, 2, 8}) {
    OrderedTasks<int> tasks(threads);
    for (int pushed = 0, popped = 0; popped < 500; ++popped) {
      for (; !tasks.full(); ++pushed)
        tasks.Push([own = std::make_unique<int>(pushed)] { return *own; });
      ASSERT_EQ(tasks.Pop(), popped);
    }
  }
}

TEST(OrderedTasksTest, ThrowsWhatItsTaskThrew) {
  OrderedTasks<int> tasks(2);
  tasks.Push([]() -> int { throw std::bad_alloc(); });
  tasks.Push([] { return 7; });
  EXPECT_THROW(tasks.Pop(), std::bad_alloc);
  EXPECT_EQ(tasks.Pop(), 7);
}

TEST(OrderedTasksTest, DropsTasksThatHaveNotBegun) {
  bool has_run = false;
  OrderedTasks<bool>(1).Push([&] { return has_run = true; });
  EXPECT_FALSE(has_run);
}

TEST(ParallelForTest, RunsOnAsManyThreadsAsItIsGiven) {
  std::latch all_are_in(4);
  const auto meet = [&](int64_t) {
    all_are_in.arrive_and_wait();
    return absl::OkStatus();
  };
  EXPECT_EQ(ParallelFor(4, 4, meet), absl::OkStatus());
}

TEST(ParallelForTest, ReturnsTheErrorOfTheLowestIndex) {
  const auto fail_from_40 = [](int64_t index) {
    return index < 40 ? absl::OkStatus()
                      : absl::DataLossError(std::to_string(index));
  };
  for (const int threads : {1, 2, 8})
    EXPECT_EQ(ParallelFor(100, threads, fail_from_40).message(), "40");
}

TEST(ParallelForTest, ReportsEachIndexInTurnOnTheCallersThread) {
  const std::thread::id caller = std::this_thread::get_id();
  std::vector<int64_t> reported;
  const absl::Status status = ParallelFor(
      300, 8, [](int64_t) { return absl::OkStatus(); },
      [&](int64_t index) {
        if (std::this_thread::get_id() == caller) reported.push_back(index);
      });
  std::vector<int64_t> all(300);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(status, absl::OkStatus());
  EXPECT_EQ(reported, all);
}

}  // namespace
}  // namespace tensorwire::internal
