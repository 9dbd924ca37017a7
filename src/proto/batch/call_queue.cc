#include "proto/batch/call_queue.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/base/errors.h"

namespace tensorwire::internal {

absl::Status CallQueue::Admit(const PendingCall& call) {
  if (pending_ > 0 &&
      (pending_ >= options_.max_pending ||
       call.bytes > options_.max_pending_bytes - pending_bytes_)) {
    return absl::ResourceExhaustedError(
        Cat("model ", Quote(call.request.model_spec.name), " is busy with ",
            Counted(pending_, "call"), " of ", pending_bytes_,
            " bytes in all; try again later"));
  }
  ++pending_;
  pending_bytes_ += call.bytes;
  return absl::OkStatus();
}

void CallQueue::Release(const PendingCall& call) {
  --pending_;
  pending_bytes_ -= call.bytes;
}

void CallQueue::Push(std::shared_ptr<PendingCall> call) {
  Group& group = groups_[call->rows->key];
  call->is_queued = true;
  group.push_back(std::move(call));
}

void CallQueue::Remove(const std::shared_ptr<PendingCall>& call) {
  const auto group = groups_.find(call->rows->key);
  group->second.erase(std::ranges::find(group->second, call));
  call->is_queued = false;
  if (group->second.empty()) groups_.erase(group);
}

int64_t CallQueue::CountFitting(const Group& group) const {
  int64_t count = 0;
  int64_t room = options_.merge.max_rows;
  for (const auto& call : group) {
    if (count == options_.max_requests || call->rows->count > room) break;
    room -= call->rows->count;
    ++count;
  }
  return count;
}

PendingCalls CallQueue::TakeBatch(TimePoint now, TimePoint& next) {
  auto oldest = groups_.end();
  for (auto entry = groups_.begin(); entry != groups_.end(); ++entry) {
    const Group& group = entry->second;
    const auto sent = batches_.find(group.front()->version);
    if (sent != batches_.end() && sent->second >= options_.max_calls) continue;
    const TimePoint send_by = group.front()->send_by;
    if (send_by > now && std::ssize(group) < options_.max_requests &&
        CountFitting(group) == std::ssize(group)) {
      next = std::min(next, send_by);
    } else if (oldest == groups_.end() ||
               send_by < oldest->second.front()->send_by) {
      oldest = entry;
    }
  }
  if (oldest == groups_.end()) return {};
  Group& group = oldest->second;
  const auto end = std::next(group.begin(), CountFitting(group));
  PendingCalls batch(group.begin(), end);
  for (const auto& call : batch) call->is_queued = false;
  group.erase(group.begin(), end);
  if (group.empty()) groups_.erase(oldest);
  ++batches_[batch[0]->version];
  return batch;
}

void CallQueue::EndBatch(const PendingCalls& batch) {
  const auto sent = batches_.find(batch[0]->version);
  if (--sent->second == 0) batches_.erase(sent);
}

}  // namespace tensorwire::internal
