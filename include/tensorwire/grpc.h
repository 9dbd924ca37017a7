#ifndef TENSORWIRE_GRPC_H_
#define TENSORWIRE_GRPC_H_

// TensorFlow Serving's PredictionService over your own gRPC, with no generated
// stubs. Header-only: link gRPC yourself. Everything here is thread-safe.

#include <algorithm>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"
#include "grpcpp/impl/service_type.h"
#include "grpcpp/support/method_handler.h"
#include "tensorwire/serving.h"

namespace tensorwire {

inline constexpr char kPredictMethod[] =
    "/tensorflow.serving.PredictionService/Predict";
inline constexpr char kModelMetadataMethod[] =
    "/tensorflow.serving.PredictionService/GetModelMetadata";

// Shares each segment's owner. One that only borrows is copied, as gRPC may
// still hold it after a call has failed.
inline grpc::ByteBuffer ToByteBuffer(const Segments& segments) {
  std::vector<grpc::Slice> slices;
  for (const auto& [bytes, owner] : segments) {
    using Owner = std::shared_ptr<const void>;
    if (owner == nullptr) {
      slices.emplace_back(bytes.data(), bytes.size());
    } else {
      slices.emplace_back(
          const_cast<char*>(bytes.data()), bytes.size(),
          [](void* kept) { delete static_cast<Owner*>(kept); },
          new Owner(owner));
    }
  }
  return {slices.data(), slices.size()};
}

// The segments share the buffer's memory.
inline Segments ToSegments(const grpc::ByteBuffer& buffer) {
  const auto slices = std::make_shared<std::vector<grpc::Slice>>();
  Segments segments;
  if (!buffer.Dump(slices.get()).ok()) return segments;  // It has no bytes.
  for (const grpc::Slice& slice : *slices)
    segments.push_back(
        {{reinterpret_cast<const char*>(slice.begin()), slice.size()}, slices});
  return segments;
}

// The message is cut short, as it travels in a header.
inline grpc::Status ToGrpcStatus(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, 2048))};
}

// For grpc::CreateCustomChannel: gRPC's own limit on a reply is 4 MiB.
inline grpc::ChannelArguments ChannelArgumentsFor(const Limits& limits = {}) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(static_cast<int>(
      std::min(limits.max_message_bytes, Limits().max_message_bytes)));
  return arguments;
}

namespace internal {
inline absl::Status ParseBuffer(const grpc::ByteBuffer& buffer,
                                const Limits& limits,
                                google::protobuf::Message* message) {
  std::string bytes;
  for (const SharedBytes& segment : ToSegments(buffer)) bytes += segment.bytes;
  return ParseMessage(bytes, MessageFormat::kBinary, message,
                      {.limits = limits});
}
}  // namespace internal

struct PredictionClientOptions {
  // For a call that has no context of the caller's.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  EncodeOptions encode = {};
  DecodeOptions decode = {.aliasing = Aliasing::kWhenAligned};
};

// Its calls block. Their results own their memory.
class PredictionClient {
 public:
  explicit PredictionClient(const std::shared_ptr<grpc::Channel>& channel,
                            const PredictionClientOptions& options = {})
      : stub_(channel), options_(options) {}

  // `context` gives a deadline, metadata or cancellation of your own.
  absl::StatusOr<PredictResponse> Predict(
      const PredictRequest& request, grpc::ClientContext* context = nullptr) {
    TW_ASSIGN_OR_RETURN(const Segments segments,
                        EncodeSegments(request, options_.encode));
    TW_ASSIGN_OR_RETURN(const grpc::ByteBuffer reply,
                        Call(kPredictMethod, segments, context));
    return DecodeResponse(ToSegments(reply), options_.decode);
  }

  absl::StatusOr<Signatures> GetModelMetadata(
      const ModelSpec& model, grpc::ClientContext* context = nullptr) {
    // It has the model in the same field as a Predict request.
    TW_ASSIGN_OR_RETURN(Segments segments,
                        EncodeSegments(PredictRequest{model}));
    v1::GetModelMetadataRequest fields;
    fields.add_metadata_field("signature_def");
    segments.push_back(SharedBytes::FromString(fields.SerializeAsString()));
    TW_ASSIGN_OR_RETURN(const grpc::ByteBuffer reply,
                        Call(kModelMetadataMethod, segments, context));
    v1::GetModelMetadataResponse response;
    TW_RETURN_IF_ERROR(
        internal::ParseBuffer(reply, options_.decode.limits, &response));
    return FromProto(response, options_.decode.limits);
  }

 private:
  absl::StatusOr<grpc::ByteBuffer> Call(const char* method,
                                        const Segments& request,
                                        grpc::ClientContext* context) {
    grpc::ClientContext own;
    own.set_deadline(std::chrono::system_clock::now() + options_.timeout);
    const grpc::ByteBuffer sent = ToByteBuffer(request);
    grpc::ByteBuffer received;
    const auto done = std::make_shared<std::promise<grpc::Status>>();
    stub_.UnaryCall(
        context != nullptr ? context : &own, method, {}, &sent, &received,
        [done](const grpc::Status& result) { done->set_value(result); });
    const grpc::Status status = done->get_future().get();
    if (status.ok()) return received;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()),
                        status.error_message());
  }

  grpc::GenericStub stub_;
  PredictionClientOptions options_;
};

struct PredictionServiceOptions {
  EncodeOptions encode = {};
  DecodeOptions decode = {.aliasing = Aliasing::kWhenAligned,
                          .limits = kServerLimits};
};

// For grpc::ServerBuilder::RegisterService; it must outlive the server. It
// answers GetModelMetadata itself. `predict` is called on many threads, and may
// block.
class PredictionService : public grpc::Service {
 public:
  using Handler = std::function<absl::StatusOr<PredictResponse>(
      const PredictRequest&, grpc::ServerContext&)>;

  PredictionService(Signatures signatures, Handler predict,
                    const PredictionServiceOptions& options = {})
      : signatures_(std::move(signatures)),
        predict_(std::move(predict)),
        options_(options) {
    Route(kPredictMethod, &PredictionService::Predict);
    Route(kModelMetadataMethod, &PredictionService::GetModelMetadata);
  }

 private:
  using Method = absl::StatusOr<Segments> (PredictionService::*)(
      const grpc::ByteBuffer&, grpc::ServerContext&) const;

  // As gRPC's generated services do it.
  void Route(const char* name, Method method) {
    const auto call =
        [method](PredictionService* service, grpc::ServerContext* context,
                 const grpc::ByteBuffer* request, grpc::ByteBuffer* reply) {
          const absl::StatusOr<Segments> segments =
              (service->*method)(*request, *context);
          if (segments.ok()) *reply = ToByteBuffer(*segments);
          return ToGrpcStatus(segments.status());
        };
    AddMethod(new grpc::internal::RpcServiceMethod(
        name, grpc::internal::RpcMethod::NORMAL_RPC,
        new grpc::internal::RpcMethodHandler<
            PredictionService, grpc::ByteBuffer, grpc::ByteBuffer>(call,
                                                                   this)));
  }

  absl::StatusOr<Segments> Predict(const grpc::ByteBuffer& bytes,
                                   grpc::ServerContext& context) const {
    TW_ASSIGN_OR_RETURN(const PredictRequest request,
                        DecodeRequest(ToSegments(bytes), options_.decode));
    TW_ASSIGN_OR_RETURN(const PredictResponse response,
                        predict_(request, context));
    return EncodeSegments(response, options_.encode);
  }

  absl::StatusOr<Segments> GetModelMetadata(
      const grpc::ByteBuffer& bytes, grpc::ServerContext& /*context*/) const {
    v1::GetModelMetadataRequest request;
    TW_RETURN_IF_ERROR(
        internal::ParseBuffer(bytes, options_.decode.limits, &request));
    return Segments{SharedBytes::FromString(
        MakeModelMetadata({request.model_spec().name()}, signatures_)
            .SerializeAsString())};
  }

  const Signatures signatures_;
  const Handler predict_;
  const PredictionServiceOptions options_;
};

}  // namespace tensorwire

#endif  // TENSORWIRE_GRPC_H_
