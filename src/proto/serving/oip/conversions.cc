// The rows of oip.h, for generated classes of any package.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/errors.h"
#include "proto/message/transfer.h"
#include "proto/serving/oip/schema.h"
#include "tensorwire/oip.h"

namespace tensorwire::internal {
namespace {

using OipTensorList = google::protobuf::RepeatedPtrField<
    v1::ModelMetadataResponse::TensorMetadata>;

// A shape in this protocol has a rank. For an unknown one it is [-1], and this
// property tells our own clients the truth.
std::string UnknownRankProperty(const InferSide& side,
                                const std::string& name) {
  return Cat("unknown_rank/", side.tensors_name, "/", name);
}

absl::Status AddOipTensor(const InferSide& side, const Parameter& parameter,
                          OipTensorList& list,
                          v1::ModelMetadataResponse& metadata) {
  const auto* const spec = std::get_if<TensorSpec>(&parameter.spec);
  if (spec == nullptr) {
    return Invalid("it is ", parameter.spec,
                   ", and the Open Inference Protocol has dense tensors only");
  }
  TW_ASSIGN_OR_RETURN(const OipDatatype* datatype,
                      FindOipDatatype(spec->dtype));
  v1::ModelMetadataResponse::TensorMetadata& tensor = *list.Add();
  tensor.set_name(parameter.name);
  tensor.set_datatype(std::string(datatype->name));
  if (!spec->shape.has_rank()) {
    tensor.add_shape(kUnknownDim);
    (*metadata
          .mutable_properties())[UnknownRankProperty(side, parameter.name)] =
        "true";
  }
  for (int axis = 0; axis < spec->shape.rank(); ++axis)
    tensor.add_shape(spec->shape.dim(axis));
  return absl::OkStatus();
}

absl::Status AddOipTensors(const InferSide& side,
                           const std::vector<Parameter>& parameters,
                           OipTensorList& list,
                           v1::ModelMetadataResponse& metadata) {
  for (const Parameter& parameter : parameters) {
    TW_RETURN_IF_ERROR(
        Annotate(AddOipTensor(side, parameter, list, metadata),
                 Cat(side.tensors_name, " ", Quote(parameter.name))));
  }
  return absl::OkStatus();
}

absl::Status ReadOipTensorList(
    const InferSide& side, const OipTensorList& list,
    const v1::ModelMetadataResponse& metadata,
    google::protobuf::Map<std::string, v1::TensorInfo>& infos) {
  for (const v1::ModelMetadataResponse::TensorMetadata& tensor : list) {
    const std::string label = Cat(side.tensors_name, " ", Quote(tensor.name()));
    if (infos.contains(tensor.name()))
      return Invalid(label, ": the name is used twice");
    TW_ASSIGN_OR_RETURN(const OipDatatype* datatype,
                        Annotate(FindOipDatatype(tensor.datatype()), label));
    v1::TensorInfo& info = infos[tensor.name()];
    info.set_dtype(static_cast<v1::DataType>(datatype->dtype));
    v1::TensorShapeProto& shape = *info.mutable_tensor_shape();
    if (metadata.properties().contains(
            UnknownRankProperty(side, tensor.name()))) {
      shape.set_unknown_rank(true);
      continue;
    }
    for (const int64_t dim : tensor.shape()) shape.add_dim()->set_size(dim);
  }
  return absl::OkStatus();
}

absl::StatusOr<Signatures> SignaturesOfOip(
    const v1::ModelMetadataResponse& metadata, const Limits& limits) {
  v1::SignatureDef definition;
  definition.set_method_name("tensorflow/serving/predict");
  TW_RETURN_IF_ERROR(ReadOipTensorList(kInferRequest, metadata.inputs(),
                                       metadata, *definition.mutable_inputs()));
  TW_RETURN_IF_ERROR(ReadOipTensorList(kInferResponse, metadata.outputs(),
                                       metadata,
                                       *definition.mutable_outputs()));
  TW_ASSIGN_OR_RETURN(Signature signature, FromProto(definition, limits));
  return Signatures{{"serving_default", std::move(signature)}};
}

}  // namespace

// The serialized copy is nobody else's, so the tensors may point into it.

absl::StatusOr<PredictRequest> ModelInferRequestRow::Read(
    const google::protobuf::Message& message,
    const RequestDecodeOptions& options) {
  TW_ASSIGN_OR_RETURN(std::string bytes, BytesOf(message));
  return DecodeOipRequest(std::move(bytes), {.aliasing = Aliasing::kWhenAligned,
                                             .limits = options.limits});
}

absl::StatusOr<PredictResponse> ModelInferResponseRow::Read(
    const google::protobuf::Message& message, const DecodeOptions& options) {
  TW_ASSIGN_OR_RETURN(std::string bytes, BytesOf(message));
  return DecodeOipResponse(
      std::move(bytes),
      {.aliasing = Aliasing::kWhenAligned, .limits = options.limits});
}

absl::Status ModelInferRequestRow::Write(const PredictRequest& value,
                                         const OipContents& options,
                                         google::protobuf::Message& message) {
  TW_ASSIGN_OR_RETURN(const std::string bytes, EncodeOip(value, options));
  return TransferBytes(bytes, message);
}

absl::Status ModelInferResponseRow::Write(const PredictResponse& value,
                                          const OipContents& options,
                                          google::protobuf::Message& message) {
  TW_ASSIGN_OR_RETURN(const std::string bytes, EncodeOip(value, options));
  return TransferBytes(bytes, message);
}

absl::StatusOr<Signatures> ModelMetadataResponseRow::Read(
    const google::protobuf::Message& message, const Limits& options) {
  return ReadAs<Ours>(message, [&](const Ours& ours) {
    return SignaturesOfOip(ours, options);
  });
}

absl::Status ModelMetadataResponseRow::Write(
    const Signatures& value, const ModelSpec& options,
    google::protobuf::Message& message) {
  TW_ASSIGN_OR_RETURN(const Signature* signature,
                      FindSignature(value, options.signature_name));
  TW_ASSIGN_OR_RETURN(const Signature flat, FromProto(signature->definition));
  TW_ASSIGN_OR_RETURN(const std::string version, OipVersionOf(options));
  Ours ours;
  ours.set_name(options.name);
  if (!version.empty()) ours.add_versions(version);
  ours.set_platform("tensorflow_savedmodel");
  TW_RETURN_IF_ERROR(
      AddOipTensors(kInferRequest, flat.inputs, *ours.mutable_inputs(), ours));
  TW_RETURN_IF_ERROR(AddOipTensors(kInferResponse, flat.outputs,
                                   *ours.mutable_outputs(), ours));
  return Transfer(ours, message);
}

absl::StatusOr<v1::GetModelMetadataResponse> AsServingReply(
    const v1::ModelMetadataResponse& reply, std::optional<int64_t> version) {
  TW_ASSIGN_OR_RETURN(const Signatures signatures, SignaturesOfOip(reply, {}));
  std::optional<int64_t> latest;
  for (const std::string& text : reply.versions())
    latest = std::max(latest, ModelSpecOfOip("", text).version);
  return MakeModelMetadata(
      {.name = reply.name(), .version = version ? version : latest},
      signatures);
}

v1::GetModelStatusResponse AsServingReply(const v1::ModelReadyResponse& reply,
                                          std::optional<int64_t> version) {
  v1::GetModelStatusResponse response;
  v1::ModelVersionStatus& one = *response.add_model_version_status();
  one.set_version(version.value_or(0));
  v1::StatusProto& status = *one.mutable_status();
  if (reply.ready()) {
    one.set_state(v1::ModelVersionStatus::AVAILABLE);
  } else {
    status.set_error_code(v1::StatusProto::UNAVAILABLE);
    status.set_error_message("the server says that the model is not ready");
  }
  return response;
}

}  // namespace tensorwire::internal
