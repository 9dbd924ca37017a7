#ifndef TENSORWIRE_OIP_H_
#define TENSORWIRE_OIP_H_

// The Open Inference Protocol over gRPC, as Triton, KServe and OpenVINO's
// server speak it. A PredictRequest is its ModelInferRequest, a PredictResponse
// its ModelInferResponse, and a Signature its model metadata. Every function is
// thread-safe. Ownership is as for Encode and DecodeRequest in serving.h.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/serving.h"
#include "tensorwire/v1/oip.pb.h"

namespace tensorwire {

// What a client speaks. A server answers both.
enum class Protocol { kServing, kOip };

enum class OipContents {
  kRaw,    // raw_input_contents or raw_output_contents, as Triton writes.
  kTyped,  // Fields such as fp32_contents. 16-bit floats have none.
};

// The version, or else the label, becomes model_version. `other_fields` are
// Serving's, and are left out. These are refused: a dtype that the protocol
// lacks, and a request for a signature other than the default.
absl::StatusOr<std::string> EncodeOip(const PredictRequest& request,
                                      OipContents contents = OipContents::kRaw);
absl::StatusOr<std::string> EncodeOip(const PredictResponse& response,
                                      OipContents contents = OipContents::kRaw);
absl::StatusOr<size_t> EncodedOipSize(const PredictRequest& request,
                                      OipContents contents = OipContents::kRaw);
absl::StatusOr<size_t> EncodedOipSize(const PredictResponse& response,
                                      OipContents contents = OipContents::kRaw);
absl::StatusOr<size_t> EncodeOipTo(const PredictRequest& request,
                                   std::span<char> out,
                                   OipContents contents = OipContents::kRaw);
absl::StatusOr<size_t> EncodeOipTo(const PredictResponse& response,
                                   std::span<char> out,
                                   OipContents contents = OipContents::kRaw);
absl::StatusOr<Segments> EncodeOipSegments(
    const PredictRequest& request, OipContents contents = OipContents::kRaw);
absl::StatusOr<Segments> EncodeOipSegments(
    const PredictResponse& response, OipContents contents = OipContents::kRaw);

// These read raw or typed contents. A model_version that is not a number
// becomes the label. There is no fill rule, and `lenient` has no effect.
absl::StatusOr<PredictRequest> DecodeOipRequest(
    std::string_view bytes, const RequestDecodeOptions& options = {});
absl::StatusOr<PredictRequest> DecodeOipRequest(
    std::span<const SharedBytes> pieces,
    const RequestDecodeOptions& options = {});
absl::StatusOr<PredictResponse> DecodeOipResponse(
    std::string_view bytes, const DecodeOptions& options = {});
absl::StatusOr<PredictResponse> DecodeOipResponse(
    std::span<const SharedBytes> pieces, const DecodeOptions& options = {});

// With `aliasing`, the result takes ownership of the temporary string.
template <std::same_as<std::string> Temporary>
absl::StatusOr<PredictRequest> DecodeOipRequest(
    Temporary&& bytes, const RequestDecodeOptions& options = {}) {
  return DecodeOipRequest(
      std::array{internal::KeepIfAliased(bytes, {options.aliasing})}, options);
}
template <std::same_as<std::string> Temporary>
absl::StatusOr<PredictResponse> DecodeOipResponse(
    Temporary&& bytes, const DecodeOptions& options = {}) {
  return DecodeOipResponse(std::array{internal::KeepIfAliased(bytes, options)},
                           options);
}

// For ToProto and FromProto in message.h: the message, its native type, and the
// options of FromProto and of ToProto. Model metadata has one signature, the
// default, with flat keys.
namespace internal {
TW_INTERNAL_ROW(ModelInferRequest, PredictRequest, RequestDecodeOptions,
                OipContents);
TW_INTERNAL_ROW(ModelInferResponse, PredictResponse, DecodeOptions,
                OipContents);
TW_INTERNAL_ROW(ModelMetadataResponse, Signatures, Limits, ModelSpec);

// For the clients: a reply of this protocol as Serving would give it. `version`
// is the one that was asked about.
absl::StatusOr<v1::GetModelMetadataResponse> AsServingReply(
    const v1::ModelMetadataResponse& reply, std::optional<int64_t> version);
v1::GetModelStatusResponse AsServingReply(const v1::ModelReadyResponse& reply,
                                          std::optional<int64_t> version);
}  // namespace internal

}  // namespace tensorwire

#endif  // TENSORWIRE_OIP_H_
