#ifndef TENSORWIRE_PROTO_BATCH_CALL_QUEUE_H_
#define TENSORWIRE_PROTO_BATCH_CALL_QUEUE_H_

// The calls of one model name: their bounds, and which make the next batch.

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "proto/batch/merge.h"

namespace tensorwire::internal {

using TimePoint = CallContext::Clock::time_point;
struct Flight;

// One caller's call, from when it is accepted until the backend is done with
// it.
struct PendingCall {
  PredictRequest request;
  CallContext context;
  Callback<PredictResponse> done;
  std::string model;    // Its name.
  std::string version;  // Its version and label.
  int64_t bytes = 0;
  // Unset if it goes alone. The key covers the headers too.
  std::optional<RequestRows> rows;
  TimePoint send_by;  // When it stops waiting for others.
  // These two change under the scheduler's mutex.
  bool is_queued = false;
  std::weak_ptr<Flight> flight;
  std::optional<std::stop_callback<std::function<void()>>> on_cancel;
};
using PendingCalls = std::vector<std::shared_ptr<PendingCall>>;

// Not thread-safe. It borrows the options.
class CallQueue {
 public:
  explicit CallQueue(const BatcherOptions& options) : options_(options) {}

  // A call counts against the bounds from Admit to Release.
  absl::Status Admit(const PendingCall& call);
  void Release(const PendingCall& call);
  bool is_idle() const { return pending_ == 0; }

  // For an admitted call that has rows.
  void Push(std::shared_ptr<PendingCall> call);
  void Remove(const std::shared_ptr<PendingCall>& call);

  // Takes the oldest batch that is full, or whose wait is over by `now`. It
  // counts against its version's max_calls until EndBatch. If there is none, it
  // returns no calls, and lowers `next` to when there will be one.
  PendingCalls TakeBatch(TimePoint now, TimePoint& next);
  void EndBatch(const PendingCalls& batch);

 private:
  using Group = std::list<std::shared_ptr<PendingCall>>;

  // How many calls from the front of `group` fit in one batch.
  int64_t CountFitting(const Group& group) const;

  const BatcherOptions& options_;
  std::map<std::string, Group> groups_;  // By key, each in order of arrival.
  int pending_ = 0;
  int64_t pending_bytes_ = 0;
  // By version, so that a hung one does not hold up the batches of another.
  std::map<std::string, int> batches_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_BATCH_CALL_QUEUE_H_
