// The calls of a ModelServer that run the model.

#include <memory>
#include <optional>
#include <utility>

#include "core/base/errors.h"
#include "proto/batch/backend_call.h"
#include "proto/batch/server/models.h"
#include "proto/serving/fields.h"
#include "proto/serving/model_spec.h"
#include "proto/serving/serving_rules.h"
#include "tensorwire/internal/bad_reply.h"

namespace tensorwire {
namespace internal {

// One Classify or Regress, as a Predict call.
struct ExampleTask {
  PredictRequest request;
  ExampleCall call;
};

namespace {

// The version that will answer, if the server lists its models.
absl::StatusOr<std::optional<int64_t>> ServedVersionOf(
    const ModelServerOptions& options, const ModelSpec& spec) {
  if (options.models.empty()) return std::nullopt;
  TW_ASSIGN_OR_RETURN(const ServedModel* model,
                      FindServedModel(options.models, spec));
  return model->version;
}

absl::StatusOr<Tensor> ExamplesToFeed(const ExampleInput& input,
                                      const Limits& limits) {
  TW_ASSIGN_OR_RETURN(Tensor examples, MergeContext(input, limits));
  if (examples.shape().dim(0) == 0) return Invalid("the call has no Examples");
  // Later tasks run after the caller's memory may have gone.
  if (examples.owner() != nullptr) return examples;
  return Tensor::CopyOf(examples.view());
}

absl::StatusOr<ExampleTask> PlanExampleTask(const Signatures& signatures,
                                            const ModelServerOptions& options,
                                            const ModelSpec& model,
                                            const Tensor& examples,
                                            ExampleCall call) {
  TW_RETURN_IF_ERROR(ServedVersionOf(options, model).status());
  const auto signature = FindSignature(signatures, model.signature_name);
  if (!signature.ok()) return Invalid(signature.status().message());
  TW_RETURN_IF_ERROR(FindExampleInput(**signature, call).status());
  return ExampleTask{{model, {{"inputs", examples}}}, call};
}

absl::StatusOr<std::vector<ExampleTask>> PlanInference(
    const Signatures& signatures, const ModelServerOptions& options,
    const MultiInferenceRequest& request) {
  TW_ASSIGN_OR_RETURN(const std::vector<ExampleCall> calls,
                      CallsOfTasks(request.tasks));
  TW_ASSIGN_OR_RETURN(const Tensor examples,
                      ExamplesToFeed(request.input, options.decode.limits));
  std::vector<ExampleTask> tasks;
  for (size_t i = 0; i < calls.size(); ++i) {
    ModelSpec model = request.tasks[0].model_spec;
    model.signature_name = request.tasks[i].model_spec.signature_name;
    TW_ASSIGN_OR_RETURN(
        tasks.emplace_back(),
        PlanExampleTask(signatures, options, model, examples, calls[i]));
  }
  return tasks;
}

absl::StatusOr<v1::InferenceResult> ResultOfTask(
    const ExampleTask& task, const PredictResponse& response) {
  v1::InferenceResult result;
  *result.mutable_model_spec() = GeneratedModelSpec(response.model_spec);
  int64_t rows = 0;
  if (task.call == ExampleCall::kClassify) {
    TW_ASSIGN_OR_RETURN(*result.mutable_classification_result(),
                        ToClassificationResult(response.outputs));
    rows = result.classification_result().classifications_size();
  } else {
    TW_ASSIGN_OR_RETURN(*result.mutable_regression_result(),
                        ToRegressionResult(response.outputs));
    rows = result.regression_result().regressions_size();
  }
  const int64_t examples = task.request.inputs.at("inputs").shape().dim(0);
  if (rows == examples) return result;
  return Invalid("the model gave ", Counted(rows, "result"), " for ",
                 Counted(examples, "Example"));
}

}  // namespace
}  // namespace internal

void ModelServer::Predict(const PredictRequest& request,
                          const CallContext& context,
                          Callback<PredictResponse> done) {
  const auto version = internal::ServedVersionOf(options_, request.model_spec);
  if (!version.ok()) return done(version.status());
  const auto signature =
      FindSignature(signatures_, request.model_spec.signature_name);
  if (!signature.ok())
    return done(absl::FailedPreconditionError(signature.status().message()));

  absl::StatusOr<PredictRequest> owned = internal::WithOwnedInputs(request);
  if (!owned.ok()) return done(owned.status());
  const auto shared = std::make_shared<const PredictRequest>(*std::move(owned));
  const auto finish = [this, shared,
                       served = *version](PredictResponse response) {
    response.oip.id = shared->oip.id;
    ModelSpec& model = response.model_spec;
    if (model.name.empty()) model.name = shared->model_spec.name;
    if (model.signature_name.empty())
      model.signature_name = internal::SignatureNameOf(*shared);
    if (!model.version && served) {
      model.version = served;
      model.version_label.clear();
    }
    if (options_.on_response) options_.on_response(*shared, response);
    return response;
  };
  batcher_.Predict(*shared, context,
                   internal::Then<PredictResponse>(finish, std::move(done)));
}

// One thread at a time has it: that of the last task's callback.
struct ModelServer::Inference {
  std::vector<internal::ExampleTask> tasks;
  CallContext context;
  Callback<v1::MultiInferenceResponse> done;
  v1::MultiInferenceResponse response = {};
};

void ModelServer::RunNextTask(const std::shared_ptr<Inference>& inference) {
  const int index = inference->response.results_size();
  if (index == std::ssize(inference->tasks))
    return inference->done(std::move(inference->response));
  PredictRequest& request = inference->tasks[index].request;
  if (index > 0 && inference->response.results(0).model_spec().has_version()) {
    request.model_spec.version =
        inference->response.results(0).model_spec().version().value();
    request.model_spec.version_label.clear();
  }
  Predict(request, inference->context,
          [this, inference, index](absl::StatusOr<PredictResponse> response) {
            if (!response.ok())
              return inference->done(std::move(response).status());
            auto result = internal::CatchOutOfMemory([&] {
              return internal::BlameReply(
                  internal::ResultOfTask(inference->tasks[index], *response));
            });
            if (!result.ok())
              return inference->done(std::move(result).status());
            *inference->response.add_results() = *std::move(result);
            RunNextTask(inference);
          });
}

void ModelServer::MultiInference(const MultiInferenceRequest& request,
                                 const CallContext& context,
                                 Callback<v1::MultiInferenceResponse> done) {
  auto tasks = internal::PlanInference(signatures_, options_, request);
  if (!tasks.ok()) return done(tasks.status());
  RunNextTask(std::make_shared<Inference>(
      Inference{*std::move(tasks), context, std::move(done)}));
}

void ModelServer::Classify(const ExampleRequest& request,
                           const CallContext& context,
                           Callback<v1::ClassificationResponse> done) {
  const auto unwrap = [](v1::MultiInferenceResponse all) {
    v1::InferenceResult& only = *all.mutable_results(0);
    v1::ClassificationResponse response;
    response.mutable_model_spec()->Swap(only.mutable_model_spec());
    response.mutable_result()->Swap(only.mutable_classification_result());
    return response;
  };
  MultiInference(
      {{{request.model_spec, "tensorflow/serving/classify"}}, request.input},
      context,
      internal::Then<v1::MultiInferenceResponse>(unwrap, std::move(done)));
}

void ModelServer::Regress(const ExampleRequest& request,
                          const CallContext& context,
                          Callback<v1::RegressionResponse> done) {
  const auto unwrap = [](v1::MultiInferenceResponse all) {
    v1::InferenceResult& only = *all.mutable_results(0);
    v1::RegressionResponse response;
    response.mutable_model_spec()->Swap(only.mutable_model_spec());
    response.mutable_result()->Swap(only.mutable_regression_result());
    return response;
  };
  MultiInference(
      {{{request.model_spec, "tensorflow/serving/regress"}}, request.input},
      context,
      internal::Then<v1::MultiInferenceResponse>(unwrap, std::move(done)));
}

}  // namespace tensorwire
