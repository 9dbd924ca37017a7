// A ModelServer's calls as they arrive from gRPC.

#include <algorithm>
#include <concepts>
#include <string>
#include <utility>

#include "core/base/errors.h"
#include "core/codec/tensor_scan.h"
#include "proto/batch/server/models.h"
#include "proto/serving/model_spec.h"
#include "tensorwire/message.h"
#include "tensorwire/model_server.h"

namespace tensorwire {
namespace internal {
namespace {

template <typename Request>
absl::StatusOr<ModelSpec> ModelAskedAbout(std::span<const SharedBytes> pieces,
                                          const Limits& limits) {
  Request request;
  TW_RETURN_IF_ERROR(ParseLookup(pieces, limits, request));
  if constexpr (std::same_as<Request, v1::GetModelMetadataRequest>) {
    if (request.metadata_field().empty())
      return Invalid("metadata_field is empty; ask for 'signature_def'");
    for (const auto& field : request.metadata_field()) {
      if (field != "signature_def")
        return Invalid("metadata_field has ", Quote(field),
                       "; only 'signature_def' is known");
    }
  }
  return NativeModelSpec(request.model_spec());
}

// Calls `method` if the request was decoded, and serializes its response.
template <typename Request, typename Response>
void AnswerDecoded(ModelServer& server,
                   void (ModelServer::*method)(const Request&,
                                               const CallContext&,
                                               Callback<Response>),
                   const absl::StatusOr<Request>& request,
                   const CallContext& context, const EncodeOptions& options,
                   Callback<Segments> done) {
  if (!request.ok()) return done(request.status());
  const auto encode =
      [=](const Response& response) -> absl::StatusOr<Segments> {
    if constexpr (std::same_as<Response, PredictResponse>) {
      return EncodeSegments(response, options);
    } else {
      return SerializedReply(response);
    }
  };
  (server.*method)(*request, context, Then<Response>(encode, std::move(done)));
}

}  // namespace

absl::Status ParseLookup(std::span<const SharedBytes> pieces, Limits limits,
                         google::protobuf::Message& request) {
  // Without tensors, all of it counts as its index.
  limits.max_message_bytes =
      std::min(limits.max_message_bytes, limits.max_index_bytes);
  TW_RETURN_IF_ERROR(CheckMessageSize(TotalSize(pieces), limits));
  return CatchOutOfMemory([&] {
    return ParseMessage(JoinSegments(pieces), MessageFormat::kBinary, &request,
                        {.limits = limits});
  });
}

absl::StatusOr<Segments> SerializedReply(
    const google::protobuf::Message& response) {
  TW_ASSIGN_OR_RETURN(std::string bytes,
                      SerializeMessage(response, MessageFormat::kBinary));
  return Segments{SharedBytes::FromString(std::move(bytes))};
}

}  // namespace internal

void ModelServer::Answer(std::string_view method,
                         std::span<const SharedBytes> request,
                         const CallContext& context, Callback<Segments> done) {
  if (method.starts_with(internal::kOipService))
    return AnswerOip(method, request, context, std::move(done));
  const auto answer = [&](auto member, const auto& decoded) {
    internal::AnswerDecoded(*this, member, decoded, context, options_.encode,
                            std::move(done));
  };
  if (method == internal::kPredictMethod)
    return answer(&ModelServer::Predict,
                  DecodeRequest(request, options_.decode));

  const auto bytes = internal::CatchOutOfMemory([&] {
    return absl::StatusOr<std::string>(internal::JoinSegments(request));
  });
  if (!bytes.ok()) return done(bytes.status());
  const DecodeOptions decode = {.limits = limits()};
  if (method == internal::kClassifyMethod)
    return answer(&ModelServer::Classify, DecodeExampleRequest(*bytes, decode));
  if (method == internal::kRegressMethod)
    return answer(&ModelServer::Regress, DecodeExampleRequest(*bytes, decode));
  if (method == internal::kMultiInferenceMethod)
    return answer(&ModelServer::MultiInference,
                  DecodeMultiInferenceRequest(*bytes, decode));
  if (method == internal::kModelMetadataMethod)
    return answer(&ModelServer::GetModelMetadata,
                  internal::ModelAskedAbout<v1::GetModelMetadataRequest>(
                      request, limits()));
  if (method == internal::kModelStatusMethod)
    return answer(&ModelServer::GetModelStatus,
                  internal::ModelAskedAbout<v1::GetModelStatusRequest>(
                      request, limits()));
  done(absl::UnimplementedError("no method " + internal::Quote(method)));
}

}  // namespace tensorwire
