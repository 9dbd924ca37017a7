#ifndef TENSORWIRE_EXAMPLE_CALLS_H_
#define TENSORWIRE_EXAMPLE_CALLS_H_

// TensorFlow Serving's Classify, Regress and MultiInference calls, whose input
// is Examples. Those stay serialized; example.h reads and writes them. Every
// function is thread-safe, and its result owns or shares its memory unless you
// set `aliasing`.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/serving.h"

namespace tensorwire {

struct ExampleInput {
  Tensor examples = {};  // string[N]
  // A serialized Example whose features are added to each Example that lacks
  // them.
  std::optional<std::string> context = {};
};

// A Classify or a Regress request. The two have the same fields.
struct ExampleRequest {
  ModelSpec model_spec = {};
  ExampleInput input = {};
};

struct InferenceTask {
  ModelSpec model_spec = {};
  std::string method_name = {};  // Such as "tensorflow/serving/classify".
};

struct MultiInferenceRequest {
  std::vector<InferenceTask> tasks = {};
  ExampleInput input = {};
};

absl::StatusOr<std::string> EncodeExampleRequest(const ExampleRequest& request);
absl::StatusOr<std::string> EncodeMultiInferenceRequest(
    const MultiInferenceRequest& request);

// These do not parse the Examples. With `aliasing`, `bytes` must outlive the
// result.
absl::StatusOr<ExampleRequest> DecodeExampleRequest(
    std::string_view bytes, const DecodeOptions& options = {});
absl::StatusOr<MultiInferenceRequest> DecodeMultiInferenceRequest(
    std::string_view bytes, const DecodeOptions& options = {});

// What a server feeds the model: each Example with the context merged in. The
// copies of the context count as fill.
absl::StatusOr<Tensor> MergeContext(const ExampleInput& input,
                                    const Limits& limits = kServerLimits);

// These convert between a model's outputs and the result in a reply. Classify
// has "scores" as float32[N, k], "classes" as string[N, k], or both. Regress
// has "outputs" as float32[N] or [N, 1].
absl::StatusOr<v1::ClassificationResult> ToClassificationResult(
    const NamedTensors& outputs);
absl::StatusOr<v1::RegressionResult> ToRegressionResult(
    const NamedTensors& outputs);
absl::StatusOr<NamedTensors> FromProto(const v1::ClassificationResult& result);
absl::StatusOr<NamedTensors> FromProto(const v1::RegressionResult& result);

// Parses a request's Examples, and checks them against Parameter::examples,
// which CheckRequest does not do. An input without a parse spec passes.
absl::Status CheckExamples(const Signatures& signatures,
                           const PredictRequest& request,
                           const Limits& limits = {});
// These also check that the signature is one that the call can use.
absl::Status CheckExamples(const Signatures& signatures,
                           const ExampleRequest& request,
                           const Limits& limits = {});
absl::Status CheckExamples(const Signatures& signatures,
                           const MultiInferenceRequest& request,
                           const Limits& limits = {});

// For ToProto and FromProto in message.h: the message, its native type, and the
// options of FromProto and of ToProto.
// A reply has the outputs that ToClassificationResult or ToRegressionResult
// take.
namespace internal {
TW_INTERNAL_ROW(ClassificationRequest, ExampleRequest, ServerLimits, NoOptions);
TW_INTERNAL_ROW(RegressionRequest, ExampleRequest, ServerLimits, NoOptions);
TW_INTERNAL_ROW(MultiInferenceRequest, MultiInferenceRequest, ServerLimits,
                NoOptions);
TW_INTERNAL_ROW(ClassificationResponse, PredictResponse, NoOptions, NoOptions);
TW_INTERNAL_ROW(RegressionResponse, PredictResponse, NoOptions, NoOptions);
TW_INTERNAL_ROW(MultiInferenceResponse, std::vector<PredictResponse>, NoOptions,
                NoOptions);
}  // namespace internal

}  // namespace tensorwire

#endif  // TENSORWIRE_EXAMPLE_CALLS_H_
