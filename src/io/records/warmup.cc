#include "io/records/warmup.h"

#include "core/base/errors.h"
#include "proto/serving/warmup_rules.h"

namespace tensorwire {
namespace internal {

absl::Status CheckWarmupRecords(RecordReader& records,
                                const DecodeOptions& options,
                                RequestChecker& checker) {
  Faults faults;
  if (records.compression() != Compression::kNone) {
    faults.Add("the file is compressed, which TensorFlow Serving cannot read");
  }
  while (true) {
    const auto record = records.Next();
    if (!record.ok() && !absl::IsDataLoss(record.status())) {
      return record.status();
    }
    if (!faults.Check(record.status()) || !record->has_value()) break;
    if (records.records_read() > kMaxWarmupRecords) {
      faults.Check(TooManyWarmupRecords());
      break;
    }
    const absl::Status status = CheckWarmupRecord(**record, options, checker);
    const std::string where = Cat("record ", records.records_read() - 1);
    if (absl::IsResourceExhausted(status)) return Annotate(status, where);
    faults.Check(status, where);
  }
  return faults.status();
}

}  // namespace internal

absl::Status WriteWarmup(std::span<const PredictRequest> requests, Sink* sink,
                         const EncodeOptions& options) {
  if (requests.size() > internal::kMaxWarmupRecords) {
    return internal::TooManyWarmupRecords();
  }
  RecordWriter writer(sink);
  for (const PredictRequest& request : requests) {
    TW_ASSIGN_OR_RETURN(Segments pieces, EncodeSegments(request, options));
    TW_RETURN_IF_ERROR(writer.Write(internal::AsWarmupRecord(
        v1::PredictionLog::kPredictLog, std::move(pieces))));
  }
  return writer.Close();
}

absl::Status CheckWarmup(const Signatures& signatures, RecordReader* records,
                         const DecodeOptions& options) {
  return internal::CatchOutOfMemory([&] {
    internal::RequestChecker checker(signatures, internal::Route::kWarmup,
                                     options.limits);
    return internal::CheckWarmupRecords(*records, options, checker);
  });
}

}  // namespace tensorwire
