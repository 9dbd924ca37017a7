#include <vector>

#include "core/base/errors.h"
#include "core/wire/wire_format.h"
#include "tensorwire/tfrecord.h"

namespace tensorwire {
namespace {

using internal::BytesTag;
using internal::Cat;
using internal::Invalid;

constexpr int kMaxWarmupRecords = 1000;
constexpr int kPredictLogField = v1::PredictionLog::kPredictLogFieldNumber;
constexpr int kRequestField = v1::PredictLog::kRequestFieldNumber;

absl::Status TooManyRecords() {
  return Invalid("TensorFlow Serving takes at most ", kMaxWarmupRecords,
                 " warmup records");
}

// The occurrences of a message field, which together are its value.
absl::Status CollectField(std::string_view message, int number,
                          const Limits& limits, Segments& found) {
  internal::WireReader reader(message, limits.max_depth);
  for (internal::WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(number)) found.push_back({field.bytes, nullptr});
  }
  return Annotate(reader.status(), "not a PredictionLog");
}

absl::Status CheckRecord(const Signatures& signatures, std::string_view record,
                         const DecodeOptions& options) {
  Segments logs;
  TW_RETURN_IF_ERROR(
      CollectField(record, kPredictLogField, options.limits, logs));
  if (logs.empty()) {
    if (const auto bare = DecodeRequest(record, options);
        bare.ok() && !bare->inputs.empty()) {
      return Invalid("it is a bare PredictRequest; wrap it in a PredictionLog");
    }
    // Classify, Regress and MultiInference.
    for (const int other_call : {2, 3, 4}) {
      TW_RETURN_IF_ERROR(
          CollectField(record, other_call, options.limits, logs));
    }
    if (logs.empty()) {
      return Invalid("not a PredictionLog of a call that can warm up");
    }
    return absl::OkStatus();
  }
  Segments pieces;
  for (const SharedBytes& log : logs) {
    TW_RETURN_IF_ERROR(
        CollectField(log.bytes, kRequestField, options.limits, pieces));
  }
  for (const SharedBytes& piece : pieces) {
    TW_RETURN_IF_ERROR(
        internal::CheckWhole(piece.bytes, options.limits.max_depth));
  }
  TW_ASSIGN_OR_RETURN(const PredictRequest request,
                      DecodeRequest(pieces, options));
  return CheckRequest(signatures, request);
}

}  // namespace

absl::Status WriteWarmup(std::span<const PredictRequest> requests, Sink* sink,
                         const EncodeOptions& options) {
  if (requests.size() > kMaxWarmupRecords) return TooManyRecords();
  RecordWriter writer(sink);
  for (const PredictRequest& request : requests) {
    TW_ASSIGN_OR_RETURN(Segments pieces, EncodeSegments(request, options));
    const int64_t size = internal::TotalSize(pieces);
    std::string framing;
    internal::AppendBytesHeader(kPredictLogField,
                                internal::BytesFieldSize(kRequestField, size),
                                framing);
    internal::AppendBytesHeader(kRequestField, size, framing);
    pieces.insert(pieces.begin(), {framing, nullptr});
    TW_RETURN_IF_ERROR(writer.Write(pieces));
  }
  return writer.Close();
}

absl::Status CheckWarmup(const Signatures& signatures, RecordReader* records,
                         const DecodeOptions& options) {
  internal::Faults faults;
  if (records->compression() != Compression::kNone) {
    faults.Add("the file is compressed, which TensorFlow Serving cannot read");
  }
  DecodeOptions in_place = options;
  in_place.aliasing = Aliasing::kAlways;
  while (true) {
    const auto record = records->Next();
    if (!record.ok()) {
      if (!absl::IsDataLoss(record.status())) return record.status();
      faults.Check(record.status());
    }
    if (!record.ok() || !record->has_value()) break;
    if (records->records_read() > kMaxWarmupRecords) {
      faults.Check(TooManyRecords());
      break;
    }
    const absl::Status status = CheckRecord(signatures, **record, in_place);
    const std::string where = Cat("record ", records->records_read() - 1);
    if (absl::IsResourceExhausted(status)) return Annotate(status, where);
    faults.Check(status, where);
  }
  return faults.status();
}

}  // namespace tensorwire
