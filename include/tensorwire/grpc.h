#ifndef TENSORWIRE_GRPC_H_
#define TENSORWIRE_GRPC_H_

// The calls of TensorFlow Serving and of the Open Inference Protocol over your
// own gRPC, with no generated stubs. Header-only: link gRPC yourself.
// Everything here is thread-safe. It also brings ToByteBuffer, ToSegments and
// ToGrpcStatus, for calls of your own.

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "grpcpp/generic/async_generic_service.h"
#include "grpcpp/grpcpp.h"
#include "tensorwire/call.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/internal/bad_reply.h"
#include "tensorwire/internal/grpc_calls.h"
#include "tensorwire/message.h"
#include "tensorwire/model_server.h"
#include "tensorwire/oip.h"
#include "tensorwire/serving.h"

namespace tensorwire {

// Only a call that fails with UNAVAILABLE is sent again, and only within its
// deadline. The model may have run already, so retry only a model that keeps no
// state.
struct RetryOptions {
  int max_attempts = 1;  // With the first. gRPC makes 5 at most.
  // The longest pause before the second attempt. It doubles for each next one.
  std::chrono::milliseconds backoff = std::chrono::milliseconds(100);
};

// For grpc::CreateCustomChannel: gRPC's own limit on a reply is 4 MiB. By
// default no call is retried.
inline grpc::ChannelArguments ChannelArgumentsFor(
    const Limits& limits = {}, const RetryOptions& retry = {}) {
  const int most_bytes = static_cast<int>(
      std::min(limits.max_message_bytes, Limits().max_message_bytes));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(most_bytes);
  if (retry.max_attempts > 1) {
    arguments.SetServiceConfigJSON(
        internal::RetryServiceConfig(retry.max_attempts, retry.backoff));
    // Otherwise gRPC retries no request above 256 KiB.
    arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, most_bytes);
  }
  return arguments;
}

struct PredictionClientOptions {
  // For a call whose context has no deadline.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);
  EncodeOptions encode = {};
  DecodeOptions decode = {.aliasing = Aliasing::kWhenAligned};
  // With kOip, Predict calls ModelInfer, GetModelMetadata calls ModelMetadata,
  // and GetModelStatus calls ModelReady, whose reply has no version: it is 0
  // unless one was asked for. Encoding::kFields sends typed contents. The other
  // calls have no counterpart, and stay Serving's.
  Protocol protocol = Protocol::kServing;
};

// Each call has a form that blocks, and one with a callback that returns at
// once. Neither keeps a reference to its arguments, and results own their
// memory.
//
// Copies of a client share its calls. The last one to be destroyed cancels them
// and waits for their callbacks, so do not destroy it inside a callback.
class PredictionClient {
 public:
  explicit PredictionClient(const std::shared_ptr<grpc::Channel>& channel,
                            const PredictionClientOptions& options = {})
      : calls_(std::make_shared<internal::GrpcCalls>(channel, options.timeout)),
        options_(options) {}

  void Predict(const PredictRequest& request, const CallContext& context,
               Callback<PredictResponse> done) {
    calls_->Start(PredictMethod(), PredictCall(request), context, nullptr,
                  Decoding(std::move(done)));
  }
  void Classify(const ExampleRequest& request, const CallContext& context,
                Callback<v1::ClassificationResponse> done) {
    calls_->Start(internal::kClassifyMethod,
                  OneSegment(EncodeExampleRequest(request)), context, nullptr,
                  Decoding(std::move(done)));
  }
  void Regress(const ExampleRequest& request, const CallContext& context,
               Callback<v1::RegressionResponse> done) {
    calls_->Start(internal::kRegressMethod,
                  OneSegment(EncodeExampleRequest(request)), context, nullptr,
                  Decoding(std::move(done)));
  }
  void MultiInference(const MultiInferenceRequest& request,
                      const CallContext& context,
                      Callback<v1::MultiInferenceResponse> done) {
    calls_->Start(internal::kMultiInferenceMethod,
                  OneSegment(EncodeMultiInferenceRequest(request)), context,
                  nullptr, Decoding(std::move(done)));
  }
  void GetModelStatus(const ModelSpec& model, const CallContext& context,
                      Callback<v1::GetModelStatusResponse> done) {
    calls_->Start(StatusMethod(), StatusRequest(model), context, nullptr,
                  Decoding(std::move(done), model.version));
  }
  // The whole response, which FromProto turns into signatures.
  void GetModelMetadata(const ModelSpec& model, const CallContext& context,
                        Callback<v1::GetModelMetadataResponse> done) {
    calls_->Start(MetadataMethod(), MetadataRequest(model), context, nullptr,
                  Decoding(std::move(done), model.version));
  }

  absl::StatusOr<PredictResponse> Predict(const PredictRequest& request,
                                          const CallContext& context = {}) {
    return Wait<PredictResponse>(PredictMethod(), PredictCall(request),
                                 context);
  }
  absl::StatusOr<v1::ClassificationResponse> Classify(
      const ExampleRequest& request, const CallContext& context = {}) {
    return Wait<v1::ClassificationResponse>(
        internal::kClassifyMethod, OneSegment(EncodeExampleRequest(request)),
        context);
  }
  absl::StatusOr<v1::RegressionResponse> Regress(
      const ExampleRequest& request, const CallContext& context = {}) {
    return Wait<v1::RegressionResponse>(
        internal::kRegressMethod, OneSegment(EncodeExampleRequest(request)),
        context);
  }
  absl::StatusOr<v1::MultiInferenceResponse> MultiInference(
      const MultiInferenceRequest& request, const CallContext& context = {}) {
    return Wait<v1::MultiInferenceResponse>(
        internal::kMultiInferenceMethod,
        OneSegment(EncodeMultiInferenceRequest(request)), context);
  }
  absl::StatusOr<v1::GetModelStatusResponse> GetModelStatus(
      const ModelSpec& model, const CallContext& context = {}) {
    return Wait<v1::GetModelStatusResponse>(
        StatusMethod(), StatusRequest(model), context, nullptr, model.version);
  }
  absl::StatusOr<Signatures> GetModelMetadata(const ModelSpec& model,
                                              const CallContext& context = {}) {
    return WaitForSignatures(model, context, nullptr);
  }

  // These take gRPC's own context, for example for call credentials. If it has
  // no deadline, it gets the client's timeout.
  absl::StatusOr<PredictResponse> Predict(const PredictRequest& request,
                                          grpc::ClientContext* context) {
    return Wait<PredictResponse>(PredictMethod(), PredictCall(request), {},
                                 context);
  }
  absl::StatusOr<Signatures> GetModelMetadata(const ModelSpec& model,
                                              grpc::ClientContext* context) {
    return WaitForSignatures(model, {}, context);
  }

 private:
  static absl::StatusOr<Segments> OneSegment(
      absl::StatusOr<std::string> bytes) {
    if (!bytes.ok()) return bytes.status();
    return Segments{SharedBytes::FromString(*std::move(bytes))};
  }

  bool speaks_oip() const { return options_.protocol == Protocol::kOip; }
  const char* PredictMethod() const {
    return speaks_oip() ? internal::kOipInferMethod : internal::kPredictMethod;
  }
  const char* StatusMethod() const {
    return speaks_oip() ? internal::kOipModelReadyMethod
                        : internal::kModelStatusMethod;
  }
  const char* MetadataMethod() const {
    return speaks_oip() ? internal::kOipModelMetadataMethod
                        : internal::kModelMetadataMethod;
  }

  absl::StatusOr<Segments> PredictCall(const PredictRequest& request) const {
    if (speaks_oip()) {
      return EncodeOipSegments(request,
                               options_.encode.encoding == Encoding::kFields
                                   ? OipContents::kTyped
                                   : OipContents::kRaw);
    }
    // They ask for another form of an output, such as its top classes.
    if (!request.oip.output_parameters.empty()) {
      return absl::InvalidArgumentError(
          "a requested output has parameters, which TensorFlow Serving's "
          "protocol cannot carry");
    }
    return EncodeSegments(request, options_.encode);
  }

  // These requests have the model in the same fields as that of Predict.
  absl::StatusOr<Segments> StatusRequest(ModelSpec model) const {
    if (speaks_oip()) model.signature_name.clear();
    return PredictCall({std::move(model)});
  }
  absl::StatusOr<Segments> MetadataRequest(const ModelSpec& model) const {
    if (speaks_oip()) return StatusRequest(model);
    v1::GetModelMetadataRequest rest;
    rest.add_metadata_field("signature_def");
    return EncodeSegments(PredictRequest{
        .model_spec = model, .other_fields = rest.SerializeAsString()});
  }

  template <typename Response>
  static absl::StatusOr<Response> ParseReply(const Segments& reply,
                                             const Limits& limits) {
    Response response;
    TW_RETURN_IF_ERROR(ParseMessage(internal::JoinSegments(reply),
                                    MessageFormat::kBinary, &response,
                                    {.limits = limits}));
    return response;
  }

  // `version` is the one that was asked about.
  template <typename Response>
  static absl::StatusOr<Response> DecodeReply(
      const Segments& reply, const PredictionClientOptions& options,
      [[maybe_unused]] std::optional<int64_t> version) {
    [[maybe_unused]] const bool is_oip = options.protocol == Protocol::kOip;
    constexpr bool kIsStatus =
        std::same_as<Response, v1::GetModelStatusResponse>;
    if constexpr (kIsStatus ||
                  std::same_as<Response, v1::GetModelMetadataResponse>) {
      using Theirs = std::conditional_t<kIsStatus, v1::ModelReadyResponse,
                                        v1::ModelMetadataResponse>;
      if (is_oip) {
        TW_ASSIGN_OR_RETURN(const Theirs theirs,
                            ParseReply<Theirs>(reply, options.decode.limits));
        return internal::AsServingReply(theirs, version);
      }
    }
    if constexpr (std::same_as<Response, PredictResponse>) {
      return is_oip ? DecodeOipResponse(reply, options.decode)
                    : DecodeResponse(reply, options.decode);
    } else {
      return ParseReply<Response>(reply, options.decode.limits);
    }
  }

  template <typename Response>
  Callback<Segments> Decoding(Callback<Response> done,
                              std::optional<int64_t> version = {}) const {
    return internal::Then<Segments>(
        [options = options_, version](const Segments& reply) {
          return internal::BlameReply(
              DecodeReply<Response>(reply, options, version));
        },
        std::move(done));
  }

  // The caller's thread decodes, as gRPC has few of its own.
  template <typename Response>
  absl::StatusOr<Response> Wait(const char* method,
                                const absl::StatusOr<Segments>& request,
                                const CallContext& context,
                                grpc::ClientContext* given = nullptr,
                                std::optional<int64_t> version = {}) {
    TW_ASSIGN_OR_RETURN(const Segments reply,
                        internal::Await<Segments>([&](Callback<Segments> done) {
                          calls_->Start(method, request, context, given,
                                        std::move(done));
                        }));
    return internal::BlameReply(
        DecodeReply<Response>(reply, options_, version));
  }

  absl::StatusOr<Signatures> WaitForSignatures(const ModelSpec& model,
                                               const CallContext& context,
                                               grpc::ClientContext* given) {
    TW_ASSIGN_OR_RETURN(
        const v1::GetModelMetadataResponse response,
        Wait<v1::GetModelMetadataResponse>(
            MetadataMethod(), MetadataRequest(model), context, given));
    return internal::BlameReply(FromProto(response, options_.decode.limits));
  }

  std::shared_ptr<internal::GrpcCalls> calls_;
  PredictionClientOptions options_;
};

// A ModelServer on gRPC, as Serving's PredictionService and ModelService and
// the Open Inference Protocol's GRPCInferenceService. Give it to
// grpc::ServerBuilder::RegisterCallbackGenericService; it must outlive the
// server. A call that waits holds no thread. Its deadline, headers and
// cancellation are in the CallContext.
class PredictionService : public ModelServer,
                          public grpc::CallbackGenericService {
 public:
  using ModelServer::ModelServer;

 private:
  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    return new internal::GrpcAnswer(*this, *context);
  }
};

}  // namespace tensorwire

#endif  // TENSORWIRE_GRPC_H_
