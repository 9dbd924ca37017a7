#ifndef TENSORWIRE_IO_RECORDS_WARMUP_H_
#define TENSORWIRE_IO_RECORDS_WARMUP_H_

#include <string>
#include <vector>

#include "tensorwire/tfrecord.h"

namespace tensorwire::internal {

inline constexpr int kMaxWarmupRecords = 1000;

absl::Status TooManyWarmupRecords();

// Wraps a serialized request in that member of a PredictionLog.
absl::Status WriteLoggedCall(int log_field, Segments request,
                             RecordWriter& writer);

// What a check finds that is no fault.
struct Remarks {
  std::vector<std::string> warnings;
  std::vector<std::string> unchecked;
};

void AddRemarks(const Signatures& signatures, const PredictRequest& request,
                Remarks& remarks);

void AddRemarks(const Signatures& signatures, const ModelSpec& example_call,
                Remarks& remarks);

// A Predict call that fails while it warms a model up keeps that from loading.
absl::Status CheckWarmingCall(const Signatures& signatures,
                              const PredictRequest& request,
                              const Limits& limits);

absl::Status CheckWarmupRecord(const Signatures& signatures,
                               std::string_view record,
                               const DecodeOptions& options, Remarks& remarks);
absl::Status CheckWarmupRecords(const Signatures& signatures,
                                RecordReader& records,
                                const DecodeOptions& options, Remarks& remarks);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_RECORDS_WARMUP_H_
