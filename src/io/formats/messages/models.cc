// The messages that hold a model's signatures.

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "io/document/message_type.h"
#include "io/json/json.h"

namespace tensorwire::internal {
namespace {

template <typename Proto>
absl::StatusOr<Document> ReadSignaturesIn(const SharedBytes& bytes,
                                          MessageFormat format,
                                          const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Message message,
                      ParseGenerated<Proto>(bytes, format, options));
  auto signatures = FromProto(MessageIn<Proto>(message), options.limits);
  // A message that is no valid model can still be converted.
  if (!signatures.ok()) return message;
  MetaGraph graph = {{}, *std::move(signatures), {}};
  for (const auto& [name, signature] : graph.signatures) {
    (*graph.definitions.mutable_signature_def())[name] = signature.definition;
  }
  return StoredModel{Model{{std::move(graph)}}, std::move(message)};
}

// Serving's REST API leaves the type out of its Any.
absl::StatusOr<Document> ReadModelMetadata(const SharedBytes& bytes,
                                           MessageFormat format,
                                           const ReadOptions& options) {
  using Response = v1::GetModelMetadataResponse;
  absl::StatusOr<Document> document =
      ReadSignaturesIn<Response>(bytes, format, options);
  if (format != MessageFormat::kJson ||
      (document.ok() && document->model() != nullptr))
    return document;
  absl::StatusOr<Json> json = ParsePlainJson(bytes.bytes, options.limits);
  const Json::json_pointer any("/metadata/signature_def");
  if (!json.ok() || !json->contains(any) || !json->at(any).is_object())
    return document;
  json->at(any).emplace(
      "@type", "type.googleapis.com/tensorflow.serving.SignatureDefMap");
  return ReadSignaturesIn<Response>({json->dump(), nullptr}, format, options);
}

bool HasOutputs(const Document& document) {
  return document.kind() == Document::Kind::kModel &&
         std::ranges::any_of(
             document.model()->model.meta_graphs[0].signatures,
             [](const auto& named) { return !named.second.outputs.empty(); });
}

absl::StatusOr<Document> ReadSavedModel(const SharedBytes& bytes,
                                        MessageFormat format,
                                        const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Model model,
                      Model::Parse(bytes.bytes, format, {options.limits}));
  return StoredModel{std::move(model), {.type = "SavedModel"}};
}

}  // namespace

extern const MessageType kSignatureDefMapType = {
    .name = "SignatureDefMap",
    .read = ReadSignaturesIn<v1::SignatureDefMap>,
    .makes_sense = HasOutputs};

extern const MessageType kModelMetadataType = {
    .name = "GetModelMetadataResponse",
    .read = ReadModelMetadata,
    .makes_sense = HasOutputs};

extern const MessageType kSavedModelType = {
    .name = "SavedModel",
    .read = ReadSavedModel,
    // A SavedModel starts with the very bytes of a float32 tensor.
    .names_file =
        [](std::string_view path) {
          return absl::EqualsIgnoreCase(
              std::filesystem::path(path).stem().string(), "saved_model");
        },
    .makes_sense =
        [](const Document& document) {
          return std::ranges::any_of(
              document.model()->model.meta_graphs, [](const MetaGraph& graph) {
                return !graph.tags.empty() || !graph.signatures.empty();
              });
        }};

}  // namespace tensorwire::internal
