// The rows of type_spec.h, for generated classes of any package.

#include "proto/message/transfer.h"
#include "tensorwire/type_spec.h"

namespace tensorwire::internal {

using google::protobuf::Message;

absl::StatusOr<TensorSpec> TensorSpecProtoRow::Read(
    const Message& message, const NoOptions& /*options*/) {
  return ReadAs<Ours>(message,
                      [](const Ours& ours) { return FromProto(ours); });
}

absl::Status TensorSpecProtoRow::Write(const TensorSpec& value,
                                       const NoOptions& /*options*/,
                                       Message& message) {
  return Transfer(ToProto(value), message);
}

absl::StatusOr<TypeSpec> TypeSpecProtoRow::Read(const Message& message,
                                                const Limits& options) {
  return ReadAs<Ours>(
      message, [&](const Ours& ours) { return FromProto(ours, options); });
}

absl::Status TypeSpecProtoRow::Write(const TypeSpec& value,
                                     const NoOptions& /*options*/,
                                     Message& message) {
  return Transfer(value.proto(), message);
}

absl::StatusOr<ValueSpec> StructuredValueRow::Read(const Message& message,
                                                   const Limits& options) {
  return ReadAs<Ours>(
      message, [&](const Ours& ours) { return FromProto(ours, options); });
}

absl::Status StructuredValueRow::Write(const ValueSpec& value,
                                       const NoOptions& /*options*/,
                                       Message& message) {
  return Transfer(ToStructuredValue(value), message);
}

}  // namespace tensorwire::internal
