// The rows of example_calls.h, for generated classes of any package.

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "proto/message/transfer.h"
#include "proto/serving/model_spec.h"
#include "tensorwire/example_calls.h"

namespace tensorwire::internal {
namespace {

using google::protobuf::Message;

// The Examples point into the serialized request, so they are copied only once.
template <typename Request, typename Options>
absl::StatusOr<Request> ReadExampleCall(
    const Message& message, const Limits& limits,
    absl::StatusOr<Request> (*decode)(std::string_view, const Options&)) {
  const auto memory = std::make_shared<std::pair<std::string, Tensor>>();
  TW_ASSIGN_OR_RETURN(memory->first, BytesOf(message));
  TW_ASSIGN_OR_RETURN(
      Request request,
      decode(memory->first, {.aliasing = Aliasing::kAlways, .limits = limits}));
  memory->second = request.input.examples;
  request.input.examples = Tensor(memory->second.view(), memory);
  return request;
}

absl::Status TransferEncoded(const absl::StatusOr<std::string>& bytes,
                             Message& message) {
  return bytes.ok() ? TransferBytes(*bytes, message) : bytes.status();
}

template <typename Result>
absl::StatusOr<PredictResponse> ResponseOfResult(const v1::ModelSpec& model,
                                                 const Result& result) {
  TW_ASSIGN_OR_RETURN(NamedTensors outputs, FromProto(result));
  return PredictResponse{NativeModelSpec(model), std::move(outputs)};
}

template <typename Ours>
absl::StatusOr<PredictResponse> ReadExampleReply(const Message& message) {
  return ReadAs<Ours>(message, [](const Ours& ours) {
    return ResponseOfResult(ours.model_spec(), ours.result());
  });
}

template <typename Ours, typename Result>
absl::Status WriteExampleReply(const ModelSpec& model,
                               absl::StatusOr<Result> result,
                               Message& message) {
  Ours ours;
  TW_ASSIGN_OR_RETURN(*ours.mutable_result(), std::move(result));
  *ours.mutable_model_spec() = GeneratedModelSpec(model);
  return Transfer(ours, message);
}

}  // namespace

absl::StatusOr<ExampleRequest> ClassificationRequestRow::Read(
    const Message& message, const ServerLimits& options) {
  return ReadExampleCall<ExampleRequest>(message, options,
                                         DecodeExampleRequest);
}

absl::Status ClassificationRequestRow::Write(const ExampleRequest& value,
                                             const NoOptions& /*options*/,
                                             Message& message) {
  return TransferEncoded(EncodeExampleRequest(value), message);
}

absl::StatusOr<ExampleRequest> RegressionRequestRow::Read(
    const Message& message, const ServerLimits& options) {
  return ClassificationRequestRow::Read(message, options);
}

absl::Status RegressionRequestRow::Write(const ExampleRequest& value,
                                         const NoOptions& options,
                                         Message& message) {
  return ClassificationRequestRow::Write(value, options, message);
}

absl::StatusOr<MultiInferenceRequest> MultiInferenceRequestRow::Read(
    const Message& message, const ServerLimits& options) {
  return ReadExampleCall<MultiInferenceRequest>(message, options,
                                                DecodeMultiInferenceRequest);
}

absl::Status MultiInferenceRequestRow::Write(const MultiInferenceRequest& value,
                                             const NoOptions& /*options*/,
                                             Message& message) {
  return TransferEncoded(EncodeMultiInferenceRequest(value), message);
}

absl::StatusOr<PredictResponse> ClassificationResponseRow::Read(
    const Message& message, const NoOptions& /*options*/) {
  return ReadExampleReply<Ours>(message);
}

absl::Status ClassificationResponseRow::Write(const PredictResponse& value,
                                              const NoOptions& /*options*/,
                                              Message& message) {
  return WriteExampleReply<Ours>(
      value.model_spec, ToClassificationResult(value.outputs), message);
}

absl::StatusOr<PredictResponse> RegressionResponseRow::Read(
    const Message& message, const NoOptions& /*options*/) {
  return ReadExampleReply<Ours>(message);
}

absl::Status RegressionResponseRow::Write(const PredictResponse& value,
                                          const NoOptions& /*options*/,
                                          Message& message) {
  return WriteExampleReply<Ours>(value.model_spec,
                                 ToRegressionResult(value.outputs), message);
}

absl::StatusOr<std::vector<PredictResponse>> MultiInferenceResponseRow::Read(
    const Message& message, const NoOptions& /*options*/) {
  return ReadAs<Ours>(message, [](const Ours& ours) -> absl::StatusOr<Native> {
    Native responses;
    for (const v1::InferenceResult& one : ours.results()) {
      if (one.result_case() == v1::InferenceResult::RESULT_NOT_SET) {
        return Invalid("result ", responses.size(), " is empty");
      }
      TW_ASSIGN_OR_RETURN(
          responses.emplace_back(),
          one.has_regression_result()
              ? ResponseOfResult(one.model_spec(), one.regression_result())
              : ResponseOfResult(one.model_spec(),
                                 one.classification_result()));
    }
    return responses;
  });
}

absl::Status MultiInferenceResponseRow::Write(
    const std::vector<PredictResponse>& value, const NoOptions& /*options*/,
    Message& message) {
  Ours ours;
  for (const PredictResponse& response : value) {
    v1::InferenceResult& result = *ours.add_results();
    *result.mutable_model_spec() = GeneratedModelSpec(response.model_spec);
    if (response.outputs.contains("outputs")) {
      TW_ASSIGN_OR_RETURN(*result.mutable_regression_result(),
                          ToRegressionResult(response.outputs));
    } else {
      TW_ASSIGN_OR_RETURN(*result.mutable_classification_result(),
                          ToClassificationResult(response.outputs));
    }
  }
  return Transfer(ours, message);
}

}  // namespace tensorwire::internal
