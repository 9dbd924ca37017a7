#include <algorithm>
#include <condition_variable>
#include <numeric>

#include "absl/cleanup/cleanup.h"
#include "proto/serving/fields.h"
#include "tensorwire/batch.h"

namespace tensorwire {
namespace {

bool KeepsRows(const RequestBatch& batch, const PredictResponse& response) {
  const int64_t rows =
      std::reduce(batch.row_counts.begin(), batch.row_counts.end());
  return batch.row_counts.empty() ||
         std::ranges::all_of(response.outputs, [&](const auto& output) {
           const Shape& shape = output.second.shape();
           return shape.rank() > 0 && shape.dim(0) == rows;
         });
}

}  // namespace

struct Batcher::Caller {
  const PredictRequest* request;
  absl::StatusOr<PredictResponse> result =
      absl::InternalError("the backend threw an exception");
  bool done = false;
  std::condition_variable wake = {};
};

absl::StatusOr<PredictResponse> Batcher::Predict(
    const PredictRequest& request) {
  const auto most = static_cast<size_t>(std::max(1, options_.max_requests));
  Caller me = {&request};
  std::unique_lock lock(mutex_);
  queue_.push_back(&me);
  if (queue_.size() == most) queue_.front()->wake.notify_one();
  me.wake.wait(lock, [&] {
    return me.done || (!queue_.empty() && queue_.front() == &me &&
                       calls_ < std::max(1, options_.max_calls));
  });
  if (me.done) return std::move(me.result);

  // The first in the queue serves those behind it.
  ++calls_;
  me.wake.wait_for(lock, options_.max_wait,
                   [&] { return queue_.size() >= most; });
  const std::vector callers(queue_.begin(),
                            queue_.begin() + std::min(most, queue_.size()));
  queue_.erase(queue_.begin(), queue_.begin() + std::ssize(callers));
  if (!queue_.empty()) queue_.front()->wake.notify_one();
  const MergeOptions merge = options_.merge;
  lock.unlock();
  const absl::Cleanup finish = [&] {
    lock.lock();
    --calls_;
    for (Caller* caller : callers) {
      caller->done = true;
      caller->wake.notify_one();
    }
    if (!queue_.empty()) queue_.front()->wake.notify_one();
  };
  Serve(callers, merge);
  return std::move(me.result);
}

void Batcher::Serve(std::span<Caller* const> callers,
                    const MergeOptions& merge) {
  std::vector<PredictRequest> requests;
  for (const Caller* caller : callers) requests.push_back(*caller->request);
  const MergedRequests merged = MergeRequests(signatures_, requests, merge);
  for (const auto& [index, fault] : merged.refused)
    callers[index]->result = fault;
  for (const RequestBatch& batch : merged.batches) {
    const absl::StatusOr<PredictResponse> response = backend_(batch.request);
    if (response.ok() && !KeepsRows(batch, *response)) {
      // Another batch could have the right total by chance, and be cut wrongly.
      const std::lock_guard lock(mutex_);
      options_.merge.never_merged.insert(
          internal::SignatureNameOf(batch.request));
    }
    auto pieces =
        response.ok() ? SplitResponse(batch, *response) : response.status();
    const bool retries = batch.indices.size() > 1 &&
                         !absl::IsUnavailable(pieces.status()) &&
                         !absl::IsDeadlineExceeded(pieces.status());
    for (size_t i = 0; i < batch.indices.size(); ++i) {
      const size_t index = batch.indices[i];
      if (pieces.ok()) {
        callers[index]->result = std::move((*pieces)[i]);
      } else {
        callers[index]->result =
            retries ? backend_(requests[index]) : pieces.status();
      }
    }
  }
}

}  // namespace tensorwire
