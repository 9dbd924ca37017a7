#ifndef TENSORWIRE_BATCH_H_
#define TENSORWIRE_BATCH_H_

// Joining and cutting values and Predict calls along their first axis. The
// functions are thread-safe. Results share the owners of their arguments, or
// own new memory.

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/composite.h"
#include "tensorwire/serving.h"

namespace tensorwire {

struct ConcatOptions {
  // Lets the other dims differ: they grow to the largest.
  bool pad = false;
  // A scalar of the values' dtype. The default is zero, or the empty string.
  std::optional<Tensor> padding = {};
  Limits limits = {};  // Padding counts as fill.
};

// The values are all dense, all ragged or all sparse, and of one dtype.
absl::StatusOr<Value> Concat(const std::vector<Value>& values,
                             const ConcatOptions& options = {});
// Along a new first axis.
absl::StatusOr<Value> Stack(const std::vector<Value>& values,
                            const ConcatOptions& options = {});
// Pieces with these numbers of rows. They are views, but for row splits, sparse
// indices, and sparse values that are out of order.
absl::StatusOr<std::vector<Value>> Split(const Value& value, Dims row_counts);

struct MergeOptions {
  int64_t max_rows = 1024;  // A request that has more goes alone.
  // As in ConcatOptions. It also accepts outputs that are as wide as the
  // batch's widest: they are not cut back.
  bool pad = false;
  NamedTensors padding = {};  // By parameter name.
  Limits limits = {};
  std::set<std::string> never_merged = {};  // Signatures, by name.
};

struct RequestBatch {
  PredictRequest request = {};
  std::vector<size_t> indices = {};      // Of the requests that it stands for.
  std::vector<int64_t> row_counts = {};  // None, if it could not be merged.
};

struct MergedRequests {
  std::vector<RequestBatch> batches = {};
  std::map<size_t, absl::Status> refused = {};  // By CheckRequest, by index.
};

// Requests share a batch if they differ only in the inputs whose first dim is
// open, and the outputs that they ask for have such a dim too. Row i of each
// output must come from row i of the inputs alone. No signature shows that, so
// put any that breaks it, as by flat ragged values, in `never_merged`.
MergedRequests MergeRequests(const Signatures& signatures,
                             std::span<const PredictRequest> requests,
                             const MergeOptions& options = {});

// A response for each of the batch's requests, whose tensors are views.
absl::StatusOr<std::vector<PredictResponse>> SplitResponse(
    const RequestBatch& batch, const PredictResponse& response);

using PredictFunction =
    std::function<absl::StatusOr<PredictResponse>(const PredictRequest&)>;

struct BatcherOptions {
  int max_requests = 64;  // In one batch. 1 turns batching off.
  int max_calls = 1;      // To the backend at once.
  // For more requests. Without it, a batch is whatever came during the last
  // call.
  std::chrono::microseconds max_wait = {};
  MergeOptions merge = {};
};

// Merges the requests of many threads. It has no thread of its own: one of the
// callers calls the backend. If a batch fails, and not for a deadline or an
// outage, each of its requests is tried alone. Once an output has had another
// number of rows than the inputs, that signature is never merged again.
class Batcher {
 public:
  Batcher(Signatures signatures, PredictFunction backend,
          BatcherOptions options = {})
      : signatures_(std::move(signatures)),
        backend_(std::move(backend)),
        options_(std::move(options)) {}

  // Blocks until the response is there. Thread-safe.
  absl::StatusOr<PredictResponse> Predict(const PredictRequest& request);

 private:
  struct Caller;
  void Serve(std::span<Caller* const> callers, const MergeOptions& merge);

  const Signatures signatures_;
  const PredictFunction backend_;
  std::mutex mutex_;
  BatcherOptions options_;
  std::deque<Caller*> queue_;
  int calls_ = 0;
};

}  // namespace tensorwire

#endif  // TENSORWIRE_BATCH_H_
