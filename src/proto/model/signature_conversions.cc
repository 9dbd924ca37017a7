// The rows of signature.h, for generated classes of any package.

#include <utility>
#include <variant>

#include "proto/message/transfer.h"
#include "tensorwire/signature.h"

namespace tensorwire::internal {

using google::protobuf::Message;

absl::StatusOr<ValueSpec> TensorInfoRow::Read(const Message& message,
                                              const Limits& options) {
  return ReadAs<Ours>(
      message, [&](const Ours& ours) { return FromProto(ours, options); });
}

absl::Status TensorInfoRow::Write(const ValueSpec& value,
                                  const TensorInfoOptions& options,
                                  Message& message) {
  return Transfer(ToTensorInfo(value, options), message);
}

absl::StatusOr<TypeSpec> TensorInfo_CompositeTensorRow::Read(
    const Message& message, const Limits& options) {
  v1::TensorInfo info;
  TW_RETURN_IF_ERROR(Transfer(message, *info.mutable_composite_tensor()));
  TW_ASSIGN_OR_RETURN(ValueSpec spec, FromProto(info, options));
  return std::get<TypeSpec>(std::move(spec));
}

absl::Status TensorInfo_CompositeTensorRow::Write(
    const TypeSpec& value, const TensorInfoOptions& options, Message& message) {
  TW_ASSIGN_OR_RETURN(
      const v1::TensorInfo info,
      ToTensorInfo(value, {options.tensor_names, /*coo_sparse=*/false}));
  return Transfer(info.composite_tensor(), message);
}

absl::StatusOr<Signature> SignatureDefRow::Read(const Message& message,
                                                const Limits& options) {
  return ReadAs<Ours>(
      message, [&](const Ours& ours) { return FromProto(ours, options); });
}

absl::Status SignatureDefRow::Write(const Signature& value,
                                    const NoOptions& /*options*/,
                                    Message& message) {
  return Transfer(value.definition, message);
}

absl::StatusOr<Signatures> SignatureDefMapRow::Read(const Message& message,
                                                    const Limits& options) {
  return ReadAs<Ours>(
      message, [&](const Ours& ours) { return FromProto(ours, options); });
}

absl::Status SignatureDefMapRow::Write(const Signatures& value,
                                       const NoOptions& /*options*/,
                                       Message& message) {
  Ours ours;
  for (const auto& [name, signature] : value) {
    (*ours.mutable_signature_def())[name] = signature.definition;
  }
  return Transfer(ours, message);
}

}  // namespace tensorwire::internal
