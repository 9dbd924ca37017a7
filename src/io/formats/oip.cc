// Serving's messages, written as those of the Open Inference Protocol. They are
// read as any other binary message is.

#include "tensorwire/oip.h"

#include <string>

#include "io/formats/message.h"
#include "proto/message/reflection.h"
#include "proto/serving/model_spec.h"
#include "proto/serving/oip/schema.h"

namespace tensorwire::internal {
namespace {

template <typename Proto>
absl::StatusOr<Segments> CallAsOip(const Document& document,
                                   const WriteOptions& options) {
  const Encoding encoding = options.encode.encoding;
  if (encoding == Encoding::kSmallest ||
      options.encode.payload_alignment != 1 || options.form) {
    return Invalid(
        "the Open Inference Protocol has raw or typed contents, and no "
        "smallest encoding, alignment or form");
  }
  TW_ASSIGN_OR_RETURN(const auto call, FromProto(MessageIn<Proto>(document),
                                                 {.limits = options.limits}));
  if (options.on_omission && !call.other_fields.empty()) {
    options.on_omission(
        "the Open Inference Protocol has no place for Serving's other fields, "
        "such as client_id");
  }
  return EncodeOipSegments(call, encoding == Encoding::kFields
                                     ? OipContents::kTyped
                                     : OipContents::kRaw);
}

absl::StatusOr<Segments> ModelAsOip(const Document& document,
                                    const WriteOptions& options) {
  TW_RETURN_IF_ERROR(CheckCopiedAsIs(document, options));
  TW_ASSIGN_OR_RETURN(const MetaGraph* graph, document.model()->model.Select());
  ModelSpec model;
  if (document.message()->type == "GetModelMetadataResponse") {
    model = NativeModelSpec(
        MessageIn<v1::GetModelMetadataResponse>(document).model_spec());
  }
  v1::ModelMetadataResponse metadata;
  TW_RETURN_IF_ERROR(ToProto(graph->signatures, &metadata, model));
  if (options.on_omission && graph->signatures.size() > 1)
    options.on_omission("only the default signature is written");
  return Segments{SharedBytes::FromString(Deterministic(metadata))};
}

absl::StatusOr<Segments> DocumentAsOip(const Document& document,
                                       const WriteOptions& options) {
  const google::protobuf::Message* const message = ParsedIn(document);
  const std::string type = message != nullptr ? TypeName(*message) : "";
  if (type == "PredictRequest")
    return CallAsOip<v1::PredictRequest>(document, options);
  if (type == "PredictResponse")
    return CallAsOip<v1::PredictResponse>(document, options);
  if (message != nullptr &&
      message->GetDescriptor()->file() == InferFields::descriptor()->file())
    return ToBinaryMessage(document, options);
  if (document.model() != nullptr) return ModelAsOip(document, options);
  return Invalid(
      "the format oip holds a PredictRequest, a PredictResponse or a model's "
      "signature, not ",
      type.empty() ? "bare tensors" : "a " + type);
}

absl::Status WriteOip(const Document& document, Sink& sink,
                      const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const Segments segments,
                      DocumentAsOip(document, options));
  for (const SharedBytes& segment : segments)
    TW_RETURN_IF_ERROR(sink.Write(segment.bytes));
  return absl::OkStatus();
}

absl::StatusOr<Document> ReadOip(const SharedBytes& bytes,
                                 const ReadOptions& options) {
  if (options.type.empty() && RecognizeOip(bytes.bytes) == OipMessage::kNone)
    return Invalid("it has no tensor of the Open Inference Protocol");
  return ReadBinaryMessage(bytes, options);
}

}  // namespace

extern const Format kOipFormat = {
    .name = "oip",
    .summary = "a binary message of the Open Inference Protocol",
    .holds = Holds::kValueOrMessage,
    .read = ReadWhole<ReadOip>,
    .write = WriteOip};

}  // namespace tensorwire::internal
