#include "io/records/warmup.h"

#include "core/base/errors.h"
#include "proto/example/scanner.h"
#include "core/tensor/layout.h"
#include "core/wire/wire_format.h"
#include "proto/message/reflection.h"
#include "proto/serving/logged_call.h"
#include "proto/serving/serving_rules.h"

namespace tensorwire {
namespace internal {
namespace {

using Log = v1::PredictionLog;

constexpr const char* kUnknownFeatures =
    "the features of the Examples: the model does not show which it parses";

bool StartsWithExample(const TensorView& strings) {
  return strings.dtype() == DType::kString && strings.num_elements() > 0 &&
         LooksLikeExample(Load<std::string_view>(AddressAt(strings, 0)));
}

void AddOnce(std::string remark, std::vector<std::string>& remarks) {
  if (std::ranges::count(remarks, remark) == 0) {
    remarks.push_back(std::move(remark));
  }
}

absl::Status CheckLoggedExamples(const Signatures& signatures,
                                 const LoggedCall& call,
                                 const DecodeOptions& options,
                                 Remarks& remarks) {
  std::string bytes;
  for (const SharedBytes& piece : call.request) bytes += piece.bytes;
  if (call.number == Log::kMultiInferenceLog) {
    TW_ASSIGN_OR_RETURN(const auto request,
                        DecodeMultiInferenceRequest(bytes, options));
    for (const InferenceTask& task : request.tasks)
      AddRemarks(signatures, task.model_spec, remarks);
    return CheckExamples(signatures, request, options.limits);
  }
  TW_ASSIGN_OR_RETURN(const ExampleRequest request,
                      DecodeExampleRequest(bytes, options));
  AddRemarks(signatures, request.model_spec, remarks);
  return CheckExampleCall(signatures, request,
                          call.number == Log::kClassifyLog
                              ? ExampleCall::kClassify
                              : ExampleCall::kRegress,
                          options.limits);
}

}  // namespace

absl::Status TooManyWarmupRecords() {
  return Invalid("TensorFlow Serving takes at most ", kMaxWarmupRecords,
                 " warmup records");
}

absl::Status WriteLoggedCall(int log_field, Segments request,
                             RecordWriter& writer) {
  return writer.Write(WrapInField(
      log_field,
      WrapInField(v1::PredictLog::kRequestFieldNumber, std::move(request))));
}

absl::Status CheckWarmingCall(const Signatures& signatures,
                              const PredictRequest& request,
                              const Limits& limits) {
  Faults faults;
  if (faults.Check(CheckRequest(signatures, request)))
    faults.Check(CheckExamples(signatures, request, limits));
  faults.Check(CheckFetchable(signatures, request));
  return faults.status();
}

void AddRemarks(const Signatures& signatures, const PredictRequest& request,
                Remarks& remarks) {
  for (std::string& warning : FindUnorderedInputs(signatures, request)) {
    AddOnce(std::move(warning), remarks.warnings);
  }
  const auto signature =
      FindSignature(signatures, request.model_spec.signature_name);
  if (!signature.ok()) return;
  for (const Parameter& input : (*signature)->inputs) {
    if (input.examples || input.keys.empty()) continue;
    const auto given = request.inputs.find(input.keys[0]);
    if (given != request.inputs.end() && StartsWithExample(given->second))
      AddOnce(kUnknownFeatures, remarks.unchecked);
  }
  if (!(*signature)->inputs_recovered && request.inputs.size() > 1) {
    AddOnce(
        "whether inputs that make up a ragged or sparse value agree: the model "
        "has flat keys only",
        remarks.unchecked);
  }
}

void AddRemarks(const Signatures& signatures, const ModelSpec& example_call,
                Remarks& remarks) {
  const auto signature = FindSignature(signatures, example_call.signature_name);
  if (signature.ok() && !(*signature)->inputs.empty() &&
      !(*signature)->inputs[0].examples) {
    AddOnce(kUnknownFeatures, remarks.unchecked);
  }
}

absl::Status CheckWarmupRecord(const Signatures& signatures,
                               std::string_view record,
                               const DecodeOptions& options, Remarks& remarks) {
  const DecodeOptions in_place = {Aliasing::kAlways, options.lenient,
                                  options.limits};
  const LoggedCall call = FindCall(record, options.limits);
  if (call.number != Log::kPredictLog) {
    if (const auto bare = DecodeRequest(record, in_place);
        bare.ok() && !bare->inputs.empty()) {
      return Invalid("it is a bare PredictRequest; wrap it in a PredictionLog");
    }
  }
  TW_RETURN_IF_ERROR(
      Annotate(FindFault(WireReader(record, options.limits.max_depth),
                         *Log::descriptor()),
               "not a PredictionLog"));
  if (call.number == Log::kPredictLog) {
    TW_ASSIGN_OR_RETURN(const PredictRequest request,
                        DecodeRequest(call.request, in_place));
    AddRemarks(signatures, request, remarks);
    return CheckWarmingCall(signatures, request, options.limits);
  }
  if (call.number == Log::LOG_TYPE_NOT_SET) {
    AddOnce("a record holds no call, and Serving skips it", remarks.warnings);
    return absl::OkStatus();
  }
  const std::string name(Log::descriptor()
                             ->FindFieldByNumber(call.number)
                             ->message_type()
                             ->name());
  if (call.number == Log::kSessionRunLog ||
      call.number == Log::kPredictStreamedLog) {
    return Invalid("it is a ", name, ", which cannot warm a model up");
  }
  return Annotate(CheckLoggedExamples(signatures, call, in_place, remarks),
                  name);
}

absl::Status CheckWarmupRecords(const Signatures& signatures,
                                RecordReader& records,
                                const DecodeOptions& options,
                                Remarks& remarks) {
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
    const absl::Status status =
        CheckWarmupRecord(signatures, **record, options, remarks);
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
    TW_RETURN_IF_ERROR(internal::WriteLoggedCall(v1::PredictionLog::kPredictLog,
                                                 std::move(pieces), writer));
  }
  return writer.Close();
}

absl::Status CheckWarmup(const Signatures& signatures, RecordReader* records,
                         const DecodeOptions& options) {
  return internal::CatchOutOfMemory([&] {
    internal::Remarks ignored;
    return internal::CheckWarmupRecords(signatures, *records, options, ignored);
  });
}

}  // namespace tensorwire
