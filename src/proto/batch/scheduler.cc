#include "proto/batch/scheduler.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "proto/batch/backend_call.h"
#include "proto/serving/fields.h"

namespace tensorwire::internal {
namespace {

// Whether the content of one request can make a whole batch fail in this way.
bool MayComeFromOneRequest(const absl::Status& failure) {
  switch (failure.code()) {
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kDeadlineExceeded:
    case absl::StatusCode::kPermissionDenied:
    case absl::StatusCode::kResourceExhausted:
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kUnavailable:
      return false;
    default:
      return true;
  }
}

// Copies of a status share a count that an installed abseil changes out of
// ThreadSanitizer's sight. Handing one to another thread would look like a
// race.
absl::Status Unshared(const absl::Status& status) {
  absl::Status own(status.code(), status.message());
  status.ForEachPayload([&](absl::string_view url, const absl::Cord& payload) {
    own.SetPayload(url, payload);
  });
  return own;
}

absl::Status ShuttingDown() {
  return absl::UnavailableError("the server is shutting down");
}

// With this many, nothing is merged any more: to forget one would be unsafe.
constexpr size_t kMostNotRowWise = size_t{1} << 16;

size_t HashOfServable(const PendingCall& call) {
  return std::hash<std::string>()(Cat(call.model.size(), ":", call.model,
                                      call.version.size(), ":", call.version,
                                      SignatureNameOf(call.request)));
}

void ApplyOutputFilter(const std::vector<std::string>& filter,
                       NamedTensors& outputs) {
  if (filter.empty()) return;
  std::erase_if(outputs, [&](const auto& output) {
    return std::ranges::find(filter, output.first) == filter.end();
  });
}

}  // namespace

bool BatchScheduler::MayMerge(const PendingCall& call) const {
  return not_row_wise_.empty() ||
         (not_row_wise_.size() < kMostNotRowWise &&
          !not_row_wise_.contains(HashOfServable(call)));
}

void BatchScheduler::StopMerging(const PendingCall& call) {
  if (not_row_wise_.size() < kMostNotRowWise)
    not_row_wise_.insert(HashOfServable(call));
}

void BatchScheduler::Submit(const PredictRequest& request,
                            const CallContext& context,
                            Callback<PredictResponse> done) {
  const auto call = std::make_shared<PendingCall>();
  call->context = context;
  call->done = std::move(done);
  absl::Status status =
      CatchOutOfMemory([&] { return Prepare(request, *call); });
  Flights flights;
  if (status.ok()) {
    const std::lock_guard lock(mutex_);
    status = Admit(call, flights);
  }
  if (!status.ok()) return call->done(std::move(status));
  call->on_cancel.emplace(context.cancellation, [self = weak_from_this(),
                                                 weak = std::weak_ptr(call)] {
    const std::shared_ptr<PendingCall> cancelled = weak.lock();
    const std::shared_ptr<BatchScheduler> scheduler = self.lock();
    if (cancelled && scheduler)
      scheduler->Answer(cancelled, cancelled->context.status());
  });
  Send(flights);
}

absl::Status BatchScheduler::Admit(const std::shared_ptr<PendingCall>& call,
                                   Flights& flights) {
  if (shutting_down_) return ShuttingDown();
  if (std::ssize(queues_) >= options_.max_models &&
      !queues_.contains(call->model)) {
    return absl::ResourceExhaustedError(
        Cat("the server is busy with ",
            Counted(std::ssize(queues_), "other model"), "; try again later"));
  }
  CallQueue& queue = queues_.try_emplace(call->model, options_).first->second;
  TW_RETURN_IF_ERROR(queue.Admit(*call));
  awaited_.emplace(call->context.deadline, call);
  ++open_tasks_;
  WakeTimerBy(call->context.deadline);
  if (call->rows && MayMerge(*call)) {
    queue.Push(call);
    Schedule(queue, flights);
  } else {
    AddFlight({call}, /*from_queue=*/false, flights);
  }
  return absl::OkStatus();
}

void BatchScheduler::AddFlight(PendingCalls calls, bool from_queue,
                               Flights& flights) {
  const auto& flight = flights.emplace_back(std::make_shared<Flight>());
  for (const auto& call : calls) call->flight = flight;
  flight->callers_waiting = calls.size();
  flight->calls = std::move(calls);
  flight->from_queue = from_queue;
  ++open_tasks_;
}

void BatchScheduler::Schedule(CallQueue& queue, Flights& flights) {
  const TimePoint now =
      shutting_down_ ? TimePoint::max() : CallContext::Clock::now();
  TimePoint next = TimePoint::max();
  for (PendingCalls batch; !(batch = queue.TakeBatch(now, next)).empty();) {
    if (MayMerge(*batch[0])) {
      AddFlight(std::move(batch), /*from_queue=*/true, flights);
      continue;
    }
    queue.EndBatch(batch);
    for (const auto& call : batch)
      AddFlight({call}, /*from_queue=*/false, flights);
  }
  WakeTimerBy(next);
}

void BatchScheduler::WakeTimerBy(TimePoint time) {
  if (time >= timer_due_) return;
  timer_due_ = time;
  timer_changed_.notify_one();
}

// A backend that answers before it returns leads back here with the next batch.
// That waits for the outer call, or steady load would overflow the stack.
void BatchScheduler::Send(const Flights& flights) {
  struct Outbox {
    const BatchScheduler* owner;
    Flights flights;
  };
  thread_local Outbox* open = nullptr;
  if (open != nullptr && open->owner == this) {
    open->flights.insert(open->flights.end(), flights.begin(), flights.end());
    return;
  }
  Outbox outbox = {this, flights};
  Outbox* const outer = std::exchange(open, &outbox);
  const absl::Cleanup restore = [outer] { open = outer; };
  while (!outbox.flights.empty()) {
    for (const auto& flight : std::exchange(outbox.flights, {})) {
      SendOne(flight);
      EndTask();
    }
  }
}

void BatchScheduler::SendOne(const std::shared_ptr<Flight>& flight) {
  PendingCalls sent;
  std::vector<const RequestRows*> parts;
  CallContext context = {.deadline = TimePoint::min(),
                         .cancellation = flight->cancellation.get_token()};
  for (const auto& call : flight->calls) {
    if (const absl::Status status = call->context.status(); !status.ok()) {
      Answer(call, status);
      continue;
    }
    sent.push_back(call);
    if (call->rows) parts.push_back(&*call->rows);
    context.deadline = std::max(context.deadline, call->context.deadline);
  }
  if (sent.empty() || context.cancellation.stop_requested())
    return EndFlight(*flight, /*again=*/false);
  absl::StatusOr<PredictRequest> request =
      sent.size() == 1 ? sent[0]->request
                       : merger_.Join(sent[0]->request, parts);
  // The backend has not seen them yet, so this is no retry.
  if (!request.ok()) return EndFlight(*flight, /*again=*/true);
  context.headers = sent[0]->context.headers;
  if (sent.size() > 1) {
    for (const std::string& name : options_.tracing_headers)
      context.headers.erase(name);
  }
  CallBackend<PredictResponse>(
      [&](Callback<PredictResponse> done) {
        if (!backend_blocks_)
          return backend_(*request, context, std::move(done));
        workers_.Run(
            sent[0]->model, [this, own = *std::move(request), context, done] {
              if (const absl::Status status = context.status(); !status.ok())
                return done(status);
              CallBackend<PredictResponse>(
                  [&](Callback<PredictResponse> give) {
                    backend_(own, context, std::move(give));
                  },
                  done);
            });
      },
      [self = shared_from_this(), flight,
       sent](absl::StatusOr<PredictResponse> response) {
        self->Receive(*flight, sent, std::move(response));
      });
}

void BatchScheduler::Receive(Flight& flight, const PendingCalls& sent,
                             absl::StatusOr<PredictResponse> response) {
  RequestBatch batch;
  for (const auto& call : sent) {
    if (call->rows) batch.row_counts.push_back(call->rows->count);
  }
  if (response.ok())
    ApplyOutputFilter(sent[0]->request.output_filter, response->outputs);
  absl::Status failure = response.status();
  if (response.ok() && !batch.row_counts.empty()) {
    failure = merger_.CheckOutputs(
        sent[0]->request,
        std::reduce(batch.row_counts.begin(), batch.row_counts.end()),
        *response);
    if (!failure.ok()) {
      // Another batch could have the right shape by chance, and be cut wrongly.
      const std::lock_guard lock(mutex_);
      StopMerging(*sent[0]);
    }
  }
  if (sent.size() == 1) {
    EndFlight(flight, /*again=*/false);
    return Answer(sent[0], std::move(response));
  }
  const bool may_be_one = !failure.ok() && MayComeFromOneRequest(failure);
  EndFlight(flight, /*again=*/may_be_one && options_.retry_alone);
  if (may_be_one && options_.retry_alone) return;
  if (may_be_one && !response.ok()) {
    failure = {failure.code(), Cat("the model failed a batch of ", sent.size(),
                                   " requests; its message is withheld, as it "
                                   "may quote another caller's data")};
  }
  auto pieces =
      failure.ok()
          ? CatchOutOfMemory([&] { return SplitResponse(batch, *response); })
          : failure;
  for (size_t i = 0; i < sent.size(); ++i) {
    if (pieces.ok()) {
      Answer(sent[i], std::move((*pieces)[i]));
    } else {
      Answer(sent[i], pieces.status());
    }
  }
}

void BatchScheduler::EndFlight(Flight& flight, bool again) {
  Flights flights;
  {
    const std::lock_guard lock(mutex_);
    flight.has_ended = true;
    const auto queue = queues_.find(flight.calls[0]->model);
    if (flight.from_queue) queue->second.EndBatch(flight.calls);
    for (const auto& call : flight.calls) {
      if (again && awaited_.contains({call->context.deadline, call})) {
        AddFlight({call}, /*from_queue=*/false, flights);
      } else {
        queue->second.Release(*call);
      }
    }
    Schedule(queue->second, flights);
    if (queue->second.is_idle()) queues_.erase(queue);
  }
  Send(flights);
}

void BatchScheduler::Answer(const std::shared_ptr<PendingCall>& call,
                            absl::StatusOr<PredictResponse> result) noexcept {
  std::shared_ptr<Flight> abandoned;
  {
    const std::lock_guard lock(mutex_);
    if (awaited_.erase({call->context.deadline, call}) == 0) return;
    if (call->is_queued) {
      const auto queue = queues_.find(call->model);
      queue->second.Remove(call);
      queue->second.Release(*call);
      if (queue->second.is_idle()) queues_.erase(queue);
    } else if (auto flight = call->flight.lock();
               flight && !flight->has_ended && --flight->callers_waiting == 0) {
      abandoned = std::move(flight);
    }
  }
  if (!result.ok()) result = Unshared(result.status());
  std::exchange(call->done, nullptr)(std::move(result));
  if (abandoned != nullptr) abandoned->cancellation.request_stop();
  EndTask();
}

void BatchScheduler::EndTask() {
  const std::lock_guard lock(mutex_);
  if (--open_tasks_ == 0) drained_.notify_all();
}

void BatchScheduler::RunTimer() {
  std::unique_lock lock(mutex_);
  while (!timer_ends_) {
    const TimePoint now = CallContext::Clock::now();
    if (now < timer_due_) {
      // A copy, and a near one: waiting until TimePoint::max() can overflow.
      timer_changed_.wait_until(
          lock, TimePoint(std::min(timer_due_, now + std::chrono::hours(1))));
      continue;
    }
    timer_due_ = TimePoint::max();
    PendingCalls expired;
    for (const auto& [deadline, call] : awaited_) {
      if (deadline > now) {
        timer_due_ = deadline;
        break;
      }
      expired.push_back(call);
    }
    Flights flights;
    for (auto& [model, queue] : queues_) Schedule(queue, flights);
    lock.unlock();
    for (const auto& call : std::exchange(expired, {}))
      Answer(call,
             absl::DeadlineExceededError("the call's deadline has passed"));
    Send(std::exchange(flights, {}));
    lock.lock();
  }
}

void BatchScheduler::Shutdown(std::chrono::milliseconds drain) {
  const auto is_drained = [&] { return open_tasks_ == 0; };
  PendingCalls left;
  std::unique_lock lock(mutex_);
  shutting_down_ = true;
  if (drain.count() > 0) {
    WakeTimerBy(TimePoint::min());  // Queued calls stop waiting for others.
    drained_.wait_for(
        lock, std::min<std::chrono::milliseconds>(drain, std::chrono::years(1)),
        is_drained);
  }
  for (const auto& [deadline, call] : awaited_) left.push_back(call);
  // Queued calls go first, or the end of a flight would send them.
  std::ranges::partition(left,
                         [](const auto& call) { return call->is_queued; });
  lock.unlock();
  for (const auto& call : std::exchange(left, {})) Answer(call, ShuttingDown());
  lock.lock();
  drained_.wait(lock, is_drained);
}

void BatchScheduler::JoinThreads() {
  {
    const std::lock_guard lock(mutex_);
    timer_ends_ = true;
  }
  timer_changed_.notify_one();
  timer_.join();
  workers_.Join();
}

}  // namespace tensorwire::internal
