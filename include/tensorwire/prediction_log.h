#ifndef TENSORWIRE_PREDICTION_LOG_H_
#define TENSORWIRE_PREDICTION_LOG_H_

// A record of a Predict call, as Serving logs it. The functions are
// thread-safe.

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/serving.h"

namespace tensorwire {

struct PredictionLog {
  PredictRequest request = {};
  std::optional<PredictResponse> response = {};
  v1::LogMetadata metadata = {};
};

// The segments share the owners of the tensors.
absl::StatusOr<Segments> EncodeLog(const PredictionLog& log,
                                   const EncodeOptions& options = {});

// Fails for the log of another call. A result that aliases borrows `bytes`.
absl::StatusOr<PredictionLog> DecodeLog(std::string_view bytes,
                                        const DecodeOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_PREDICTION_LOG_H_
