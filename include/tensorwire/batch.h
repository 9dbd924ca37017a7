#ifndef TENSORWIRE_BATCH_H_
#define TENSORWIRE_BATCH_H_

// Joining and cutting values and Predict calls along their first axis. The
// functions are thread-safe. A result shares ownership of its arguments'
// memory, or owns new memory.

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/call.h"
#include "tensorwire/composite.h"
#include "tensorwire/serving.h"

namespace tensorwire {

struct ConcatOptions {
  // If set, the inner dims may differ, and are padded to the largest. If not,
  // they must be equal.
  bool pad = false;
  // A scalar of the values' dtype. The default is zero, or the empty string.
  std::optional<Tensor> padding = {};
  Limits limits = {};  // Padding counts as fill.
};

// Joins values along their first axis. They must be all dense, all ragged or
// all sparse, and have one dtype.
absl::StatusOr<Value> Concat(const std::vector<Value>& values,
                             const ConcatOptions& options = {});
// Joins values along a new first axis.
absl::StatusOr<Value> Stack(const std::vector<Value>& values,
                            const ConcatOptions& options = {});
// Cuts a value into pieces with these numbers of rows. The pieces share its
// memory, except for row splits, sparse indices, and sparse values that are out
// of order.
absl::StatusOr<std::vector<Value>> Split(const Value& value, Dims row_counts);

struct MergeOptions {
  int64_t max_rows = 1024;  // A larger request is sent alone.
  // Pads inputs whose other dims differ, as in ConcatOptions. Set it only if
  // the model ignores the padding.
  bool pad = false;
  NamedTensors padding = {};  // By parameter name.
  ServerLimits limits = {};   // Padding counts as fill.
};

struct RequestBatch {
  PredictRequest request = {};
  std::vector<size_t> indices = {};      // Of the merged requests.
  std::vector<int64_t> row_counts = {};  // Empty if it was not merged.
};

struct MergedRequests {
  std::vector<RequestBatch> batches = {};
  std::map<size_t, absl::Status> refused = {};  // By CheckRequest, by index.
};

// Groups requests into batches. Use it only for row-wise signatures, where row
// i of each output depends on row i of the inputs alone. Requests share a batch
// if they differ only in inputs that have a batch dimension (an unknown first
// dim), and each output that they ask for has a batch dimension and no other
// unknown dim.
MergedRequests MergeRequests(const Signatures& signatures,
                             std::span<const PredictRequest> requests,
                             const MergeOptions& options = {});

// A response for each of the batch's requests, whose tensors are views.
absl::StatusOr<std::vector<PredictResponse>> SplitResponse(
    const RequestBatch& batch, const PredictResponse& response);

struct BatcherOptions {
  // The signatures whose requests are merged; "" is serving_default. Name one
  // only if row i of each output comes from row i of the inputs alone, and the
  // model keeps no state. By default nothing is merged.
  std::set<std::string> row_wise = {};
  int max_requests = 64;  // The most in one batch.
  int max_calls = 1;      // Batches of one model that may run at once.
  // How long a request waits for others. By default it does not, and a batch is
  // whatever arrived while the last one ran.
  std::chrono::microseconds max_wait = {};
  MergeOptions merge = {};
  // If set, each request of a failed batch is sent again alone, so that one bad
  // request fails only its own caller. By default they all fail. Failures that
  // no request causes, such as kUnavailable and kResourceExhausted, are never
  // retried.
  bool retry_alone = false;
  // Requests share a batch only if their headers are equal, except for these,
  // which a batch of several requests is sent without.
  std::set<std::string> tracing_headers = {"traceparent", "tracestate",
                                           "x-request-id"};

  // Limits on the calls of one model that are waiting or running, and on the
  // number of models that have such calls. The versions and labels of one name
  // share them. A call over a limit fails at once with kResourceExhausted.
  int max_pending = 512;
  int64_t max_pending_bytes = int64_t{256} << 20;  // One call may be larger.
  int max_models = 64;
  // How many calls of one model a blocking backend runs at once. The others
  // wait.
  int max_threads = 64;
};

namespace internal {
class BatchScheduler;
}  // namespace internal

// A queue in front of a backend. It checks each request against its signature,
// limits the open calls of each model, and merges requests for the `row_wise`
// signatures. Other requests go straight to the backend, concurrently.
//
// A call ends as soon as its deadline passes or it is cancelled. If it is still
// queued, the backend never sees it. A batch has the latest deadline of its
// callers, and is cancelled once they have all gone. An exception from the
// backend becomes kInternal for the callers of that batch.
//
// Thread-safe. It has one thread for timers. A backend that blocks also takes
// one thread for each running call, up to `max_threads` for each model.
class Batcher {
 public:
  Batcher(Signatures signatures, PredictFunction backend,
          BatcherOptions options = {});
  Batcher(Signatures signatures, PredictFunctionWithContext backend,
          BatcherOptions options = {});
  Batcher(Signatures signatures, AsyncPredictFunction backend,
          BatcherOptions options = {});
  Batcher(const Batcher&) = delete;
  Batcher& operator=(const Batcher&) = delete;
  // Shuts down with no time to drain. Waits for a blocking backend to return.
  ~Batcher();

  // An error if `row_wise` names an unknown signature. Every call then fails
  // with it.
  absl::Status status() const;

  // Tensors that only borrow their memory are copied, because the backend may
  // still read them after the call has ended.
  absl::StatusOr<PredictResponse> Predict(const PredictRequest& request,
                                          const CallContext& context = {});
  void Predict(const PredictRequest& request, const CallContext& context,
               Callback<PredictResponse> done);

  // Refuses new calls, and waits at most `drain` for the others. Those that are
  // left then fail with kUnavailable, and are cancelled at the backend. Every
  // callback has run when it returns, so do not call it from one.
  void Shutdown(std::chrono::milliseconds drain);

 private:
  std::shared_ptr<internal::BatchScheduler> scheduler_;
};

}  // namespace tensorwire

#endif  // TENSORWIRE_BATCH_H_
