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

// The segments share ownership of the tensors' memory.
absl::StatusOr<Segments> EncodeLog(const PredictionLog& log,
                                   const EncodeOptions& options = {});

// Fails unless the log is of a Predict call. With `aliasing`, `bytes` must
// outlive the result.
absl::StatusOr<PredictionLog> DecodeLog(std::string_view bytes,
                                        const DecodeOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_PREDICTION_LOG_H_
