// The Open Inference Protocol's calls, whose tensors are entries, and its model
// metadata.

#include "tensorwire/oip.h"

#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>

#include "io/document/message_type.h"
#include "proto/message/reflection.h"
#include "proto/serving/oip/schema.h"

namespace tensorwire::internal {
namespace {

template <typename Proto>
absl::StatusOr<NamedTensors> TensorsOfInfer(const SharedBytes& binary,
                                            const Limits& limits) {
  if constexpr (std::is_same_v<Proto, v1::ModelInferRequest>) {
    TW_ASSIGN_OR_RETURN(
        PredictRequest request,
        DecodeOipRequest({&binary, 1}, {Aliasing::kAlways, false, limits}));
    return std::move(request.inputs);
  } else {
    TW_ASSIGN_OR_RETURN(
        PredictResponse response,
        DecodeOipResponse({&binary, 1}, {Aliasing::kAlways, false, limits}));
    return std::move(response.outputs);
  }
}

template <typename Proto>
absl::StatusOr<Document> ReadInfer(const SharedBytes& bytes,
                                   MessageFormat format,
                                   const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Message call,
                      ParseGenerated<Proto>(bytes, format, options));
  const bool is_binary = format == MessageFormat::kBinary;
  // A record is only lent, and the entries outlive it.
  const SharedBytes binary =
      is_binary && bytes.owner != nullptr
          ? bytes
          : SharedBytes::FromString(Deterministic(*call.parsed));
  TW_ASSIGN_OR_RETURN(const NamedTensors tensors,
                      TensorsOfInfer<Proto>(binary, options.limits));
  call.values.named = true;
  for (const auto& [name, tensor] : tensors)
    call.values.entries.push_back(Entry::Of(name, Value(tensor)));
  Document document = std::move(call);
  if (is_binary && options.type.empty() &&
      RecognizeOip(bytes.bytes) == OipMessage::kRequestOrResponse) {
    document.doubt = Advise(Invalid("it was read as a ModelInferRequest, but "
                                    "is also a valid ModelInferResponse"),
                            Remedy::Kind::kSetType, {"ModelInferResponse"});
  }
  return document;
}

// A tensor's parameters are not part of its entry, so they stay.
template <typename Tensors>
void KeepOnlyParameters(Tensors& tensors) {
  Tensors kept;
  for (auto& tensor : tensors) {
    if (tensor.parameters().empty()) continue;
    auto& rest = *kept.Add();
    rest.set_name(tensor.name());
    rest.mutable_parameters()->swap(*tensor.mutable_parameters());
  }
  tensors.Swap(&kept);
}

bool HasInferTensors(const Document& document) {
  return !document.values().entries.empty();
}

absl::StatusOr<Document> ReadOipMetadata(const SharedBytes& bytes,
                                         MessageFormat format,
                                         const ReadOptions& options) {
  using Proto = v1::ModelMetadataResponse;
  TW_ASSIGN_OR_RETURN(Message message,
                      ParseGenerated<Proto>(bytes, format, options));
  TW_ASSIGN_OR_RETURN(Signatures signatures,
                      FromProto(MessageIn<Proto>(message), options.limits));
  MetaGraph graph = {{}, std::move(signatures), {}};
  TW_RETURN_IF_ERROR(ToProto(graph.signatures, &graph.definitions));
  return StoredModel{Model{{std::move(graph)}}, std::move(message)};
}

}  // namespace

extern const MessageType kModelInferRequestType = {
    .name = "ModelInferRequest",
    .read = ReadInfer<v1::ModelInferRequest>,
    .makes_sense = HasInferTensors,
    .clear_entries =
        [](google::protobuf::Message& message) {
          auto& request = static_cast<v1::ModelInferRequest&>(message);
          request.clear_raw_input_contents();
          KeepOnlyParameters(*request.mutable_inputs());
        },
    .recognizes =
        [](std::string_view bytes) {
          const OipMessage kind = RecognizeOip(bytes);
          return kind == OipMessage::kRequest ||
                 kind == OipMessage::kRequestOrResponse;
        }};

extern const MessageType kModelInferResponseType = {
    .name = "ModelInferResponse",
    .read = ReadInfer<v1::ModelInferResponse>,
    .makes_sense = HasInferTensors,
    .clear_entries =
        [](google::protobuf::Message& message) {
          auto& response = static_cast<v1::ModelInferResponse&>(message);
          response.clear_raw_output_contents();
          KeepOnlyParameters(*response.mutable_outputs());
        },
    .recognizes =
        [](std::string_view bytes) {
          return RecognizeOip(bytes) == OipMessage::kResponse;
        }};

extern const MessageType kOipMetadataType = {
    .name = "ModelMetadataResponse",
    .read = ReadOipMetadata,
    .makes_sense =
        [](const Document& document) {
          const auto& metadata = MessageIn<v1::ModelMetadataResponse>(document);
          return !metadata.inputs().empty() && !metadata.outputs().empty();
        },
    .recognizes =
        [](std::string_view bytes) {
          return RecognizeOip(bytes) == OipMessage::kMetadata;
        }};

}  // namespace tensorwire::internal
