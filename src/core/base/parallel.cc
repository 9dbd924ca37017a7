#include "core/base/parallel.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <mutex>
#include <vector>

#include "core/base/errors.h"
#include "tensorwire/threads.h"

namespace tensorwire::internal {

// Lets a fork happen only between jobs, so that the child finds each job either
// done or not begun.
struct ForkGate {
  std::mutex mutex;  // Also guards every crew and its jobs.
  std::condition_variable changed;
  int running = 0;  // Jobs, on the threads that were started.
  int forks_waiting = 0;
  int64_t generation = 0;  // One more in a child than in its parent.
};

namespace {

ForkGate& TheForkGate();

void BeforeFork() {
  ForkGate& gate = TheForkGate();
  std::unique_lock lock(gate.mutex);
  ++gate.forks_waiting;
  gate.changed.wait(lock, [&] { return gate.running == 0; });
  lock.release();
}

void AfterForkInParent() {
  ForkGate& gate = TheForkGate();
  --gate.forks_waiting;
  gate.mutex.unlock();
  gate.changed.notify_all();
}

void AfterForkInChild() {
  ForkGate& gate = TheForkGate();
  gate.forks_waiting = 0;
  ++gate.generation;
  std::construct_at(&gate.changed);  // The old one counts absent waiters.
  gate.mutex.unlock();
}

ForkGate& TheForkGate() {
  // Never destroyed, as threads may outlive main.
  static ForkGate* const gate = [] {
    auto* const made = new ForkGate;
    pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild);
    return made;
  }();
  return *gate;
}

}  // namespace

struct Workers::Job {
  enum class State { kQueued, kRunning, kDone };

  std::function<void()> work;
  State state = State::kQueued;
  std::exception_ptr exception = nullptr;
};

class Workers::Crew {
 public:
  explicit Crew(int size) : size_(std::max(size, 0)) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() = default;

  void Stop() {
    Lock lock = Enter();
    is_stopping_ = true;
    lock.unlock();
    has_work_.notify_all();
    gate_.changed.notify_all();
    for (const pthread_t thread : threads_) pthread_join(thread, nullptr);
  }

  void Add(Ticket job) {
    Lock lock = Enter();
    queue_.push_back(std::move(job));
    Hire();
    lock.unlock();
    has_work_.notify_one();
    has_news_.notify_all();
  }

  void Finish(const Ticket& job, bool is_wanted) {
    Lock lock = Enter();
    if (job->state == Job::State::kQueued) {
      queue_.erase(std::ranges::find(queue_, job));
      if (is_wanted) {
        Hire();  // A forked child has no threads yet.
        Run(*job, lock);
      }
      job->state = Job::State::kDone;
    }
    while (job->state != Job::State::kDone) {
      if (is_wanted && !queue_.empty()) {
        RunOldest(lock);
      } else {
        has_news_.wait(lock);
      }
    }
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  Lock Enter() {
    Lock lock(gate_.mutex);
    if (std::exchange(generation_, gate_.generation) != gate_.generation) {
      threads_.clear();
      idle_ = 0;
      std::construct_at(&has_work_);
      std::construct_at(&has_news_);
    }
    return lock;
  }

  // If no thread can be started, whoever waits does the work.
  void Hire() {
    if (is_stopping_ || queue_.size() <= idle_ || threads_.size() == size_)
      return;
    // Signals that are sent to the process are for the program's own threads.
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (const int fault : {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGPROF})
      sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_t thread = {};
    if (pthread_create(&thread, nullptr, Work, this) == 0) {
      threads_.push_back(thread);
      ++idle_;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  static void* Work(void* self) {
    Crew& crew = *static_cast<Crew*>(self);
    ForkGate& gate = crew.gate_;
    for (Lock lock(gate.mutex); !crew.is_stopping_;) {
      if (crew.queue_.empty()) {
        crew.has_work_.wait(lock);
      } else if (gate.forks_waiting > 0) {
        gate.changed.wait(lock);
      } else {
        --crew.idle_;
        ++gate.running;
        crew.RunOldest(lock);
        ++crew.idle_;
        if (--gate.running == 0) gate.changed.notify_all();
      }
    }
    return nullptr;
  }

  void RunOldest(Lock& lock) {
    const Ticket job = std::move(queue_.front());
    queue_.pop_front();
    Run(*job, lock);
  }

  void Run(Job& job, Lock& lock) {
    job.state = Job::State::kRunning;
    lock.unlock();
    try {
      job.work();
    } catch (...) {
      job.exception = std::current_exception();
    }
    lock.lock();
    job.state = Job::State::kDone;
    has_news_.notify_all();
  }

  static std::vector<pthread_t> RoomFor(size_t size) {
    std::vector<pthread_t> room;
    room.reserve(size);
    return room;
  }

  ForkGate& gate_ = TheForkGate();
  const size_t size_;
  int64_t generation_ = -1;
  std::deque<Ticket> queue_;
  std::vector<pthread_t> threads_ = RoomFor(size_);  // So Hire cannot throw.
  size_t idle_ = 0;
  bool is_stopping_ = false;
  std::condition_variable has_work_;  // For the crew.
  std::condition_variable has_news_;  // For threads that wait for a job.
};

Workers::Workers(int threads)
    : threads_(std::clamp(threads, 1, kMostThreads)),
      crew_(std::make_unique<Crew>(threads_ - 1)) {}

Workers::~Workers() { crew_->Stop(); }

Workers::Ticket Workers::Start(std::function<void()> work) {
  Ticket job = std::make_shared<Job>(Job{std::move(work)});
  crew_->Add(job);
  return job;
}

void Workers::Wait(const Ticket& job) {
  crew_->Finish(job, /*is_wanted=*/true);
  job->work = nullptr;
  if (job->exception) std::rethrow_exception(std::exchange(job->exception, {}));
}

void Workers::Cancel(const Ticket& job) {
  crew_->Finish(job, /*is_wanted=*/false);
  job->work = nullptr;
}

absl::Status CheckThreads(int threads) {
  if (threads >= 1 && threads <= kMostThreads) return absl::OkStatus();
  return Invalid("threads must be from 1 to ", kMostThreads, ", not ", threads);
}

absl::Status ParallelFor(int64_t count, int threads,
                         absl::FunctionRef<absl::Status(int64_t)> work,
                         const std::function<void(int64_t)>& on_done) {
  std::optional<OrderedTasks<absl::Status>> tasks;
  if (threads > 1 && count > 1)
    tasks.emplace(static_cast<int>(std::min<int64_t>(threads, count)));
  // Far enough ahead that one slow index does not idle the other threads.
  const int64_t window = int64_t{16} * threads;
  for (int64_t done = 0, next = 0; done < count; ++done) {
    for (; tasks && next < std::min(count, done + window); ++next)
      tasks->Push([work, next] { return work(next); });
    TW_RETURN_IF_ERROR(tasks ? tasks->Pop() : work(done));
    if (on_done) on_done(done);
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
