#include "proto/serving/warmup_rules.h"

#include <algorithm>
#include <string>

#include "core/base/errors.h"
#include "core/wire/wire_format.h"
#include "proto/message/reflection.h"
#include "proto/model/graph.h"
#include "proto/serving/logged_call.h"

namespace tensorwire::internal {
namespace {

absl::Status CheckLoggedExamples(const LoggedCall& call,
                                 const DecodeOptions& options,
                                 RequestChecker& checker) {
  std::string bytes;
  for (const SharedBytes& piece : call.request) bytes += piece.bytes;
  if (call.number == v1::PredictionLog::kMultiInferenceLog) {
    TW_ASSIGN_OR_RETURN(const auto request,
                        DecodeMultiInferenceRequest(bytes, options));
    return checker.Check(request);
  }
  TW_ASSIGN_OR_RETURN(const ExampleRequest request,
                      DecodeExampleRequest(bytes, options));
  return checker.Check(request, call.number == v1::PredictionLog::kClassifyLog
                                    ? ExampleCall::kClassify
                                    : ExampleCall::kRegress);
}

}  // namespace

absl::Status TooManyWarmupRecords() {
  return Invalid("TensorFlow Serving takes at most ", kMaxWarmupRecords,
                 " warmup records");
}

Segments AsWarmupRecord(int log_field, Segments request) {
  return WrapInField(log_field, WrapInField(v1::PredictLog::kRequestFieldNumber,
                                            std::move(request)));
}

bool IsLogOfCall(std::string_view bytes, const Limits& limits) {
  // Every kind of request has its inputs in the field of that number.
  const auto has_inputs = [](const SharedBytes& request) {
    return !LastField(request.bytes, v1::PredictRequest::kInputsFieldNumber)
                .empty();
  };
  return std::ranges::any_of(FindCall(bytes, limits).request, has_inputs) &&
         FindFault(WireReader(bytes, limits.max_depth),
                   *v1::PredictionLog::descriptor())
             .ok();
}

absl::Status CheckWarmupRecord(std::string_view record,
                               const DecodeOptions& options,
                               RequestChecker& checker) {
  using Log = v1::PredictionLog;
  const RequestDecodeOptions in_place = {Aliasing::kAlways, options.lenient,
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
    return checker.Check(request);
  }
  if (call.number == Log::LOG_TYPE_NOT_SET) {
    checker.remarks().Warn("a record holds no call, and Serving skips it");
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
  return Annotate(
      CheckLoggedExamples(
          call, {Aliasing::kAlways, options.lenient, options.limits}, checker),
      name);
}

}  // namespace tensorwire::internal
