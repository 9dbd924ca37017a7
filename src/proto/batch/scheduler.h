#ifndef TENSORWIRE_PROTO_BATCH_SCHEDULER_H_
#define TENSORWIRE_PROTO_BATCH_SCHEDULER_H_

// What a Batcher does. The backend's callbacks share it, so it may outlive the
// Batcher.
//
// A call goes Submit, Schedule, Send, Receive, Answer. A deadline, cancellation
// or shutdown can Answer it at any earlier point. No code of the user's runs
// while the mutex is held.

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "proto/batch/call_queue.h"
#include "proto/batch/merge.h"
#include "proto/batch/worker_pool.h"

namespace tensorwire::internal {

// One call to the backend, for one caller or several.
struct Flight {
  PendingCalls calls;
  bool from_queue = false;
  // These two change under the mutex.
  bool has_ended = false;
  size_t callers_waiting = 0;
  std::stop_source cancellation;
};

class BatchScheduler : public std::enable_shared_from_this<BatchScheduler> {
 public:
  BatchScheduler(Signatures signatures, AsyncPredictFunction backend,
                 bool backend_blocks, BatcherOptions options);

  const absl::Status& status() const { return status_; }
  void Submit(const PredictRequest& request, const CallContext& context,
              Callback<PredictResponse> done);
  void Shutdown(std::chrono::milliseconds drain);
  // After Shutdown, and before the Batcher lets go of it.
  void JoinThreads();

 private:
  using Flights = std::vector<std::shared_ptr<Flight>>;

  absl::Status Prepare(const PredictRequest& request, PendingCall& call) const;

  // These need the mutex. They add to `flights` what is to be sent once it has
  // been released.
  absl::Status Admit(const std::shared_ptr<PendingCall>& call,
                     Flights& flights);
  void AddFlight(PendingCalls calls, bool from_queue, Flights& flights);
  void Schedule(CallQueue& queue, Flights& flights);
  void WakeTimerBy(TimePoint time);
  bool MayMerge(const PendingCall& call) const;
  void StopMerging(const PendingCall& call);

  void Send(const Flights& flights);
  void SendOne(const std::shared_ptr<Flight>& flight);
  void Receive(Flight& flight, const PendingCalls& sent,
               absl::StatusOr<PredictResponse> response);
  // Frees the flight's place. With `again`, each of its calls that is still
  // awaited is sent alone.
  void EndFlight(Flight& flight, bool again);
  // Does nothing if the call has its answer already.
  void Answer(const std::shared_ptr<PendingCall>& call,
              absl::StatusOr<PredictResponse> result) noexcept;
  void EndTask();
  void RunTimer();

  const Signatures signatures_;
  const AsyncPredictFunction backend_;
  const bool backend_blocks_;
  const BatcherOptions options_;
  const RequestMerger merger_;
  const absl::Status status_;

  std::mutex mutex_;
  std::map<std::string, CallQueue> queues_;  // Of the models that have calls.
  // The calls without an answer, by deadline.
  std::set<std::pair<TimePoint, std::shared_ptr<PendingCall>>> awaited_;
  // Each model, version and signature whose outputs have shown that it is not
  // row-wise. Callers choose the names, so only their hashes are kept.
  std::set<size_t> not_row_wise_;
  // Callbacks that have not returned, and flights that have not been sent.
  int64_t open_tasks_ = 0;
  std::condition_variable drained_;
  bool shutting_down_ = false;
  bool timer_ends_ = false;
  TimePoint timer_due_ = TimePoint::max();
  std::condition_variable timer_changed_;

  WorkerPool workers_;
  std::thread timer_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_BATCH_SCHEDULER_H_
