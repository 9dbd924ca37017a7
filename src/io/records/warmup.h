// A warmup file as a whole.

#ifndef TENSORWIRE_IO_RECORDS_WARMUP_H_
#define TENSORWIRE_IO_RECORDS_WARMUP_H_

#include "proto/serving/request_checker.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire::internal {

// As CheckWarmup. `checker` is for Route::kWarmup.
absl::Status CheckWarmupRecords(RecordReader& records,
                                const DecodeOptions& options,
                                RequestChecker& checker);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_RECORDS_WARMUP_H_
