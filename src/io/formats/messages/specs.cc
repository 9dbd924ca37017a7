// The messages that describe a value without holding it.

#include "core/tensor/layout.h"
#include "io/document/message_type.h"
#include "tensorwire/proto.h"

namespace tensorwire::internal {
namespace {

// `kIsTelling` takes what is too particular to be another message by chance.
template <typename Proto, auto kIsTelling>
constexpr MessageType SpecType(std::string_view name) {
  return {.name = name,
          .read = ReadGenerated<Proto>,
          .makes_sense =
              [](const Document& document) {
                const auto& proto = MessageIn<Proto>(document);
                return kIsTelling(proto) && FromProto(proto).ok();
              },
          .describe =
              [](const google::protobuf::Message& message) {
                const auto spec = FromProto(static_cast<const Proto&>(message));
                return spec.ok() ? ToString(*spec)
                                 : std::string(spec.status().message());
              }};
}

bool HasAllocation(const v1::TensorDescription& description) {
  const v1::AllocationDescription& allocation =
      description.allocation_description();
  if (!allocation.allocator_name().empty()) return true;
  // Without a name, a faulty tensor's content could pass for an allocation.
  const TensorSpec spec = FromProto(description).value_or(TensorSpec());
  return allocation.requested_bytes() ==
             CountBytes(spec.dtype, spec.shape.dims()).value_or(-1) &&
         allocation.requested_bytes() > 0;
}
bool HasAnyEncoding(const v1::TensorInfo& /*info*/) { return true; }
bool HasTupleState(const v1::TypeSpecProto& spec) {
  return spec.type_state().has_tuple_value();
}
bool HasShape(const v1::TensorSpecProto& spec) { return spec.has_shape(); }

}  // namespace

extern const MessageType kTensorDescriptionType =
    SpecType<v1::TensorDescription, HasAllocation>("TensorDescription");
extern const MessageType kTensorInfoType =
    SpecType<v1::TensorInfo, HasAnyEncoding>("TensorInfo");
extern const MessageType kTypeSpecProtoType =
    SpecType<v1::TypeSpecProto, HasTupleState>("TypeSpecProto");
extern const MessageType kTensorSpecProtoType =
    SpecType<v1::TensorSpecProto, HasShape>("TensorSpecProto");

extern const MessageType kStructuredValueType = {
    .name = "StructuredValue",
    .read = ReadGenerated<v1::StructuredValue>,
    .makes_sense = [](const Document& document) {
      // Only the kinds with high field numbers are too unlikely to be chance.
      return MessageIn<v1::StructuredValue>(document).kind_case() >=
             v1::StructuredValue::kTensorSpecValue;
    }};

}  // namespace tensorwire::internal
