#ifndef TENSORWIRE_SERVING_H_
#define TENSORWIRE_SERVING_H_

// TensorFlow Serving's Predict call, for clients and for servers. Encoding
// copies each tensor once into a string or a buffer, and not at all into
// Segments. Every function is thread-safe. A decoded message owns its memory
// unless you set `aliasing`.

#include <array>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/composite.h"
#include "tensorwire/internal/predict_conversion.h"
#include "tensorwire/signature.h"
#include "tensorwire/tensor.h"
#include "tensorwire/v1/serving.pb.h"
#include "tensorwire/wire.h"

namespace tensorwire {

struct ModelSpec {
  friend bool operator==(const ModelSpec&, const ModelSpec&) = default;

  std::string name = {};
  std::string signature_name = {};  // Empty means serving_default.
  // At most one of these. Without either, the latest version answers.
  std::optional<int64_t> version = {};
  std::string version_label = {};
};

using OipParameter =
    std::variant<std::monostate, bool, int64_t, std::string, double, uint64_t>;
using OipParameters = std::map<std::string, OipParameter>;

// What only the Open Inference Protocol carries; see oip.h. Serving's messages
// leave it out.
struct OipFields {
  friend bool operator==(const OipFields&, const OipFields&) = default;

  std::string id = {};  // A server repeats that of the request.
  OipParameters parameters = {};
  // By tensor. In a request, the outputs are those of output_filter.
  std::map<std::string, OipParameters> input_parameters = {};
  std::map<std::string, OipParameters> output_parameters = {};
};

struct PredictRequest {
  ModelSpec model_spec = {};
  NamedTensors inputs = {};
  std::vector<std::string> output_filter = {};
  // Any other fields, such as client_id, serialized. A proxy passes them on.
  std::string other_fields = {};
  OipFields oip = {};
};

struct PredictResponse {
  ModelSpec model_spec = {};
  NamedTensors outputs = {};
  std::string other_fields = {};
  OipFields oip = {};
};

// One line for the model, and one for each tensor, cut short.
std::string ToString(const PredictRequest& request);
std::string ToString(const PredictResponse& response);

// Like the functions of these names in wire.h, but EncodeTo allocates for more
// than four tensors or for long names.
absl::StatusOr<std::string> Encode(const PredictRequest& request,
                                   const EncodeOptions& options = {});
absl::StatusOr<std::string> Encode(const PredictResponse& response,
                                   const EncodeOptions& options = {});
absl::StatusOr<size_t> EncodedSize(const PredictRequest& request,
                                   const EncodeOptions& options = {});
absl::StatusOr<size_t> EncodedSize(const PredictResponse& response,
                                   const EncodeOptions& options = {});
absl::StatusOr<size_t> EncodeTo(const PredictRequest& request,
                                std::span<char> out,
                                const EncodeOptions& options = {});
absl::StatusOr<size_t> EncodeTo(const PredictResponse& response,
                                std::span<char> out,
                                const EncodeOptions& options = {});
absl::StatusOr<Segments> EncodeSegments(const PredictRequest& request,
                                        const EncodeOptions& options = {});
absl::StatusOr<Segments> EncodeSegments(const PredictResponse& response,
                                        const EncodeOptions& options = {});

// As DecodeOptions, but with the limits of a server by default.
struct RequestDecodeOptions {
  Aliasing aliasing = Aliasing::kNever;
  bool lenient = false;
  ServerLimits limits = {};
};

// These decode one buffer, or pieces that are cut anywhere, as gRPC delivers
// them. With `aliasing`, a buffer must outlive the result, while pieces are
// kept alive by it. A tensor that spans pieces is copied once.
absl::StatusOr<PredictRequest> DecodeRequest(
    std::string_view bytes, const RequestDecodeOptions& options = {});
absl::StatusOr<PredictRequest> DecodeRequest(
    std::span<const SharedBytes> pieces,
    const RequestDecodeOptions& options = {});
absl::StatusOr<PredictResponse> DecodeResponse(
    std::string_view bytes, const DecodeOptions& options = {});
absl::StatusOr<PredictResponse> DecodeResponse(
    std::span<const SharedBytes> pieces, const DecodeOptions& options = {});

// With `aliasing`, the result takes ownership of the temporary string.
template <std::same_as<std::string> Temporary>
absl::StatusOr<PredictRequest> DecodeRequest(
    Temporary&& bytes, const RequestDecodeOptions& options = {}) {
  return DecodeRequest(
      std::array{internal::KeepIfAliased(bytes, {options.aliasing})}, options);
}
template <std::same_as<std::string> Temporary>
absl::StatusOr<PredictResponse> DecodeResponse(
    Temporary&& bytes, const DecodeOptions& options = {}) {
  return DecodeResponse(std::array{internal::KeepIfAliased(bytes, options)},
                        options);
}

// Takes the DecodeOptions of other decoders. If their limits are the defaults,
// kServerLimits apply instead.
template <typename Bytes, std::same_as<DecodeOptions> Options>
absl::StatusOr<PredictRequest> DecodeRequest(Bytes&& bytes,
                                             const Options& options) {
  return DecodeRequest(
      std::forward<Bytes>(bytes),
      {options.aliasing, options.lenient,
       options.limits == Limits() ? kServerLimits : options.limits});
}

// For ToProto and FromProto in message.h: the message, its native type, and the
// options of FromProto and of ToProto. Each tensor is copied once, whatever
// `aliasing` says.
namespace internal {
TW_INTERNAL_USE_ROW(PredictRequest,
                    PredictRow<Message, v1::PredictRequest, PredictRequest,
                               RequestDecodeOptions>);
TW_INTERNAL_USE_ROW(
    PredictResponse,
    PredictRow<Message, v1::PredictResponse, PredictResponse, DecodeOptions>);
TW_INTERNAL_ROW(ModelSpec, ModelSpec, NoOptions, NoOptions);
TW_INTERNAL_ROW(GetModelMetadataResponse, Signatures, Limits, ModelSpec);
}  // namespace internal

// A server's reply to GetModelMetadata, with the type URL that Serving uses.
v1::GetModelMetadataResponse MakeModelMetadata(const ModelSpec& model,
                                               const Signatures& signatures);

// The signatures that a server reports. They have no object graph, so their
// inputs are flat.
absl::StatusOr<Signatures> FromProto(
    const v1::GetModelMetadataResponse& response, const Limits& limits = {});

// Finds an input by its parameter path, or by its first signature key. A name
// that could mean two inputs is refused. The result points into `signature`.
absl::StatusOr<const Parameter*> FindInput(const Signature& signature,
                                           std::string_view name);
void FindInput(const Signature&&, std::string_view) = delete;

// The functions below report every mismatch at once, one on each line.

// Flattens values, named as for FindInput, to their signature keys. An
// ExtensionType can also be given field by field, as in "doc.mask". To give raw
// keys, bind to FromProto(signature.definition).
absl::StatusOr<NamedTensors> BindInputs(const Signature& signature,
                                        const NamedValues& values);

// Returns the tensors of `given`, by key, plus zeros for the missing inputs,
// for example to warm a model up. A missing input that has a default and no
// batch dimension is left out, unless all inputs have defaults. The batch
// dimension gets `batch_size`, or else the size in `given`, and other unknown
// dims get 1. A given batch of one is repeated.
absl::StatusOr<NamedTensors> FillInputs(const Signature& signature,
                                        const NamedTensors& given,
                                        std::optional<int64_t> batch_size = {},
                                        const Limits& limits = {});

// For servers: checks the tensors of a request, and puts composites back
// together under their parameter paths. Omitted defaults stay omitted.
absl::StatusOr<NamedValues> AssembleInputs(const Signature& signature,
                                           const NamedTensors& inputs);

// Checks the tensors of a response. An output may be absent, as an output
// filter leaves it out. A composite is put back together from a serialized
// composite under its key, or from tensors under the names of its components in
// the graph.
absl::StatusOr<NamedValues> AssembleOutputs(const Signature& signature,
                                            const NamedTensors& outputs,
                                            const DecodeOptions& options = {});

// Checks the signature name, the inputs and the output filter.
absl::Status CheckRequest(const Signatures& signatures,
                          const PredictRequest& request);

}  // namespace tensorwire

#endif  // TENSORWIRE_SERVING_H_
