// What a warmup record must be. One that fails keeps the model from loading.

#ifndef TENSORWIRE_PROTO_SERVING_WARMUP_RULES_H_
#define TENSORWIRE_PROTO_SERVING_WARMUP_RULES_H_

#include <string_view>

#include "proto/serving/request_checker.h"

namespace tensorwire::internal {

inline constexpr int kMaxWarmupRecords = 1000;

absl::Status TooManyWarmupRecords();

// A serialized request as that member of a PredictionLog.
Segments AsWarmupRecord(int log_field, Segments request);

// Whether the bytes are a PredictionLog with a request that has inputs.
bool IsLogOfCall(std::string_view bytes, const Limits& limits);

// `checker` is for Route::kWarmup.
absl::Status CheckWarmupRecord(std::string_view record,
                               const DecodeOptions& options,
                               RequestChecker& checker);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SERVING_WARMUP_RULES_H_
