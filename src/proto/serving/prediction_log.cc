#include "tensorwire/prediction_log.h"

#include "core/base/errors.h"
#include "core/codec/tensor_scan.h"
#include "core/wire/wire_format.h"
#include "proto/message/reflection.h"
#include "proto/model/graph.h"
#include "proto/serving/logged_call.h"

namespace tensorwire {
namespace internal {

LoggedCall FindCall(std::string_view record, const Limits& limits) {
  LoggedCall call;
  WireReader log(record, limits.max_depth);
  for (WireField member; log.Next(member);) {
    const auto* const known =
        v1::PredictionLog::descriptor()->FindFieldByNumber(member.number());
    if (known == nullptr || known->containing_oneof() == nullptr ||
        member.type() != WireType::kBytes)
      continue;
    if (member.number() != call.number) call = {member.number()};
    WireReader inner = log.Nested(member);
    for (WireField field; inner.Next(field);) {
      if (field.tag == BytesTag(v1::PredictLog::kRequestFieldNumber))
        call.request.push_back({field.bytes, nullptr});
      if (field.tag == BytesTag(v1::PredictLog::kResponseFieldNumber))
        call.response.push_back({field.bytes, nullptr});
    }
  }
  return call;
}

Segments WrapInField(int number, Segments message) {
  std::string header;
  AppendBytesHeader(number, TotalSize(message), header);
  message.insert(message.begin(), SharedBytes::FromString(std::move(header)));
  return message;
}

}  // namespace internal

absl::StatusOr<Segments> EncodeLog(const PredictionLog& log,
                                   const EncodeOptions& options) {
  using internal::WrapInField;
  TW_ASSIGN_OR_RETURN(Segments call, EncodeSegments(log.request, options));
  call = WrapInField(v1::PredictLog::kRequestFieldNumber, std::move(call));
  if (log.response) {
    TW_ASSIGN_OR_RETURN(Segments response,
                        EncodeSegments(*log.response, options));
    std::ranges::move(
        WrapInField(v1::PredictLog::kResponseFieldNumber, std::move(response)),
        std::back_inserter(call));
  }
  Segments segments;
  if (log.metadata.ByteSizeLong() > 0) {
    segments = WrapInField(
        v1::PredictionLog::kLogMetadataFieldNumber,
        {SharedBytes::FromString(internal::Deterministic(log.metadata))});
  }
  std::ranges::move(
      WrapInField(v1::PredictionLog::kPredictLog, std::move(call)),
      std::back_inserter(segments));
  TW_RETURN_IF_ERROR(
      internal::CheckMessageSize(internal::TotalSize(segments), {}));
  return segments;
}

absl::StatusOr<PredictionLog> DecodeLog(std::string_view bytes,
                                        const DecodeOptions& options) {
  TW_RETURN_IF_ERROR(Annotate(
      internal::FindFault(internal::WireReader(bytes, options.limits.max_depth),
                          *v1::PredictionLog::descriptor()),
      "not a PredictionLog"));
  const internal::LoggedCall call = internal::FindCall(bytes, options.limits);
  if (call.number != v1::PredictionLog::kPredictLog)
    return internal::Invalid("the log holds no Predict call");
  PredictionLog log;
  TW_ASSIGN_OR_RETURN(
      log.request,
      Annotate(DecodeRequest(call.request, {options.aliasing, options.lenient,
                                            options.limits}),
               "request"));
  if (!call.response.empty()) {
    TW_ASSIGN_OR_RETURN(
        log.response,
        Annotate(DecodeResponse(call.response, options), "response"));
  }
  for (const std::string_view part : internal::RepeatedField(
           bytes, v1::PredictionLog::kLogMetadataFieldNumber)) {
    TW_RETURN_IF_ERROR(ParseMessage(part, MessageFormat::kBinary, &log.metadata,
                                    {.merge = true, .limits = options.limits}));
  }
  return log;
}

}  // namespace tensorwire
