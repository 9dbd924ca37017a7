// Serving's GetModelMetadata call.

#include "core/base/errors.h"
#include "proto/message/reflection.h"
#include "proto/serving/model_spec.h"
#include "tensorwire/serving.h"

namespace tensorwire {

using internal::Invalid;
using internal::Quote;

v1::GetModelMetadataResponse MakeModelMetadata(const ModelSpec& model,
                                               const Signatures& signatures) {
  v1::GetModelMetadataResponse response;
  *response.mutable_model_spec() = internal::GeneratedModelSpec(model);
  v1::SignatureDefMap definitions;
  for (const auto& [name, signature] : signatures) {
    (*definitions.mutable_signature_def())[name] = signature.definition;
  }
  google::protobuf::Any& any = (*response.mutable_metadata())["signature_def"];
  any.set_type_url(internal::Cat(internal::kTypeUrlPrefix,
                                 "/tensorflow.serving.SignatureDefMap"));
  any.set_value(internal::Deterministic(definitions));
  return response;
}

absl::StatusOr<Signatures> FromProto(
    const v1::GetModelMetadataResponse& response, const Limits& limits) {
  const auto found = response.metadata().find("signature_def");
  if (found == response.metadata().end()) {
    return absl::NotFoundError(
        "the response has no signature_def; ask for it in metadata_field");
  }
  // Any::UnpackTo would insist on our package in the type URL.
  if (!found->second.type_url().ends_with(".SignatureDefMap")) {
    return Invalid("signature_def holds a ", Quote(found->second.type_url()),
                   ", not a SignatureDefMap");
  }
  v1::SignatureDefMap definitions;
  TW_RETURN_IF_ERROR(ParseMessage(found->second.value(), MessageFormat::kBinary,
                                  &definitions, {.limits = limits}));
  return FromProto(definitions, limits);
}

}  // namespace tensorwire
