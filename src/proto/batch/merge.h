#ifndef TENSORWIRE_PROTO_BATCH_MERGE_H_
#define TENSORWIRE_PROTO_BATCH_MERGE_H_

// The rules by which Predict calls share a batch.

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "tensorwire/batch.h"

namespace tensorwire::internal {

// The part of a request that is joined with others.
struct RequestRows {
  std::string key;  // Requests can share a batch if their keys are equal.
  int64_t count;
  NamedValues values;  // The inputs whose first dim is open.
};

// Thread-safe. It borrows its arguments.
class RequestMerger {
 public:
  RequestMerger(const Signatures& signatures, const MergeOptions& options);

  // Fails if the request does not fit its signature. Empty if it must go alone.
  absl::StatusOr<std::optional<RequestRows>> FindRows(
      const PredictRequest& request) const;

  // The parts have one key, and `first` is the request of the first of them.
  absl::StatusOr<PredictRequest> Join(
      const PredictRequest& first,
      std::span<const RequestRows* const> parts) const;

  // Fails unless every output has `rows` rows and its declared, fixed other
  // dims.
  absl::Status CheckOutputs(const PredictRequest& request, int64_t rows,
                            const PredictResponse& response) const;

 private:
  const Signatures& signatures_;
  const MergeOptions& options_;
  Signatures by_field_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_BATCH_MERGE_H_
