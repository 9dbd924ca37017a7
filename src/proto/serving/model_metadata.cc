// Serving's GetModelMetadata call.

#include "core/base/errors.h"
#include "tensorwire/serving.h"

namespace tensorwire {

using internal::Invalid;
using internal::Quote;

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
