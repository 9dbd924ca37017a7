#ifndef TENSORWIRE_MODEL_SERVER_H_
#define TENSORWIRE_MODEL_SERVER_H_

// All the calls of TensorFlow Serving and of the Open Inference Protocol,
// answered with one Predict function. grpc.h puts them on gRPC, and AnswerRest
// in rest.h puts Serving's on any HTTP server.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/batch.h"
#include "tensorwire/call.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/serving.h"

namespace tensorwire {

namespace internal {
inline constexpr char kPredictMethod[] =
    "/tensorflow.serving.PredictionService/Predict";
inline constexpr char kClassifyMethod[] =
    "/tensorflow.serving.PredictionService/Classify";
inline constexpr char kRegressMethod[] =
    "/tensorflow.serving.PredictionService/Regress";
inline constexpr char kMultiInferenceMethod[] =
    "/tensorflow.serving.PredictionService/MultiInference";
inline constexpr char kModelMetadataMethod[] =
    "/tensorflow.serving.PredictionService/GetModelMetadata";
inline constexpr char kModelStatusMethod[] =
    "/tensorflow.serving.ModelService/GetModelStatus";
inline constexpr char kOipService[] = "/inference.GRPCInferenceService/";
inline constexpr char kOipInferMethod[] =
    "/inference.GRPCInferenceService/ModelInfer";
inline constexpr char kOipModelMetadataMethod[] =
    "/inference.GRPCInferenceService/ModelMetadata";
inline constexpr char kOipModelReadyMethod[] =
    "/inference.GRPCInferenceService/ModelReady";

class OpenLookups;
std::shared_ptr<OpenLookups> MakeOpenLookups();
}  // namespace internal

struct ServedModel {
  std::string name;
  int64_t version = 1;
  std::set<std::string> labels = {};
};

struct ModelServerOptions {
  // If set, a call for any other name or version is kNotFound, and the server
  // gives the status and metadata of these. If not, the Predict function
  // decides which models exist, and the server describes none.
  std::vector<ServedModel> models = {};
  // If set, these answer GetModelStatus and GetModelMetadata instead, as a
  // proxy needs.
  AsyncFunction<ModelSpec, v1::GetModelStatusResponse> get_model_status = {};
  AsyncFunction<ModelSpec, v1::GetModelMetadataResponse> get_model_metadata =
      {};

  // The limits of each model's queue, and which signatures are merged.
  BatcherOptions batching = {};
  // Called with each successful Predict before its caller gets the response, on
  // many threads. It must not block for long, or throw.
  std::function<void(const PredictRequest&, const PredictResponse&)>
      on_response = {};

  EncodeOptions encode = {};
  RequestDecodeOptions decode = {.aliasing = Aliasing::kWhenAligned};
};

// Classify, Regress and each task of MultiInference become a Predict call, so
// they share its queue, its batches and its log. Errors have Serving's codes.
//
// Thread-safe. No method but Shutdown blocks, and none keeps a reference to its
// arguments.
class ModelServer {
 public:
  // `predict` has any of the three forms in call.h.
  template <typename Function>
  ModelServer(Signatures signatures, Function predict,
              ModelServerOptions options = {})
      : signatures_(std::move(signatures)),
        options_(std::move(options)),
        batcher_(signatures_, std::move(predict), options_.batching) {}

  // See Batcher::status and Batcher::Shutdown.
  absl::Status status() const { return batcher_.status(); }
  void Shutdown(std::chrono::milliseconds drain) {
    closing_ = true;
    batcher_.Shutdown(drain);
  }

  const Signatures& signatures() const { return signatures_; }
  const ServerLimits& limits() const { return options_.decode.limits; }

  void Predict(const PredictRequest& request, const CallContext& context,
               Callback<PredictResponse> done);
  void Classify(const ExampleRequest& request, const CallContext& context,
                Callback<v1::ClassificationResponse> done);
  void Regress(const ExampleRequest& request, const CallContext& context,
               Callback<v1::RegressionResponse> done);
  // The tasks run in turn, all on the version that answered the first.
  void MultiInference(const MultiInferenceRequest& request,
                      const CallContext& context,
                      Callback<v1::MultiInferenceResponse> done);
  void GetModelMetadata(const ModelSpec& model, const CallContext& context,
                        Callback<v1::GetModelMetadataResponse> done);
  void GetModelStatus(const ModelSpec& model, const CallContext& context,
                      Callback<v1::GetModelStatusResponse> done);

  // Answers any of those calls in serialized form. `method` is its gRPC name,
  // such as "/tensorflow.serving.PredictionService/Predict". It also takes the
  // calls of the Open Inference Protocol, which it answers with the methods
  // above.
  void Answer(std::string_view method, std::span<const SharedBytes> request,
              const CallContext& context, Callback<Segments> done);

 private:
  void AnswerOip(std::string_view method, std::span<const SharedBytes> request,
                 const CallContext& context, Callback<Segments> done);

  struct Inference;
  void RunNextTask(const std::shared_ptr<Inference>& inference);

  const Signatures signatures_;
  const ModelServerOptions options_;
  // Calls of get_model_status and get_model_metadata, which may end after us.
  const std::shared_ptr<internal::OpenLookups> open_lookups_ =
      internal::MakeOpenLookups();
  std::atomic<bool> closing_ = false;
  Batcher batcher_;  // Last: its destructor runs callbacks that use the others.
};

}  // namespace tensorwire

#endif  // TENSORWIRE_MODEL_SERVER_H_
