#include "proto/message/reflection.h"

#include "core/base/string_building.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/unknown_field_set.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

absl::Status FindFault(WireReader reader,
                       const google::protobuf::Descriptor& type) {
  for (WireField field; reader.Next(field);) {
    const FieldDescriptor* const known = type.FindFieldByNumber(field.number());
    if (known == nullptr || field.type() != WireType::kBytes) continue;
    if (known->type() == FieldDescriptor::TYPE_STRING) {
      TW_RETURN_IF_ERROR(CheckUtf8(reader, field));
    } else if (known->type() == FieldDescriptor::TYPE_MESSAGE) {
      TW_RETURN_IF_ERROR(
          FindFault(reader.Nested(field), *known->message_type()));
    }
  }
  return reader.status();
}

const google::protobuf::Descriptor* FindTypeInAnyPackage(
    const std::string& name) {
  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  const auto* const named = pool.FindMessageTypeByName(name);
  if (named != nullptr) return named;
  return pool.FindMessageTypeByName(
      Cat("tensorwire.v1.", WithoutPackage(name)));
}

std::string Deterministic(const Message& message) {
  std::string bytes;
  bytes.reserve(message.ByteSizeLong());
  {
    google::protobuf::io::StringOutputStream sink(&bytes);
    google::protobuf::io::CodedOutputStream stream(&sink);
    stream.SetSerializationDeterministic(true);
    message.SerializeWithCachedSizes(&stream);
  }
  return bytes;
}

std::string TypeName(const Message& message) {
  return std::string(message.GetDescriptor()->name());
}

std::string_view WithoutPackage(std::string_view name) {
  for (const std::string_view package :
       {"tensorwire.v1.", "tensorflow.serving.", "tensorflow.", "inference."}) {
    if (name.starts_with(package)) name.remove_prefix(package.size());
  }
  return name;
}

std::string FindUnknownField(const Message& message) {
  const auto& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message);
      !unknown.empty()) {
    return Cat("field ", unknown.field(0).number(), " of ", TypeName(message));
  }
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->type() != FieldDescriptor::TYPE_MESSAGE) continue;
    const bool repeated = field->is_repeated();
    for (int i = 0; i < (repeated ? reflection.FieldSize(message, field) : 1);
         ++i) {
      std::string found = FindUnknownField(
          repeated ? reflection.GetRepeatedMessage(message, field, i)
                   : reflection.GetMessage(message, field));
      if (!found.empty()) return found;
    }
  }
  return {};
}

}  // namespace tensorwire::internal
