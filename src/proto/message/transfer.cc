#include "proto/message/transfer.h"

#include <set>
#include <string>

#include "core/base/errors.h"
#include "proto/message/reflection.h"
#include "tensorwire/message.h"

namespace tensorwire {
namespace internal {
namespace {

using google::protobuf::FieldDescriptor;

// The first field of `a`, at any depth, whose number has another type in `b`.
const FieldDescriptor* FindRetypedField(
    const google::protobuf::Descriptor& a,
    const google::protobuf::Descriptor& b,
    std::set<const google::protobuf::Descriptor*>& seen) {
  if (&a == &b || !seen.insert(&a).second) return nullptr;
  for (int i = 0; i < a.field_count(); ++i) {
    const FieldDescriptor& field = *a.field(i);
    const FieldDescriptor* const other = b.FindFieldByNumber(field.number());
    if (other == nullptr) continue;
    if (field.type() != other->type() ||
        field.is_repeated() != other->is_repeated()) {
      return &field;
    }
    if (field.message_type() == nullptr) continue;
    if (const FieldDescriptor* const inner = FindRetypedField(
            *field.message_type(), *other->message_type(), seen)) {
      return inner;
    }
  }
  return nullptr;
}

}  // namespace

absl::Status CheckSameSchema(const google::protobuf::Descriptor& a,
                             const google::protobuf::Descriptor& b) {
  const auto mismatch = [&](const auto&... why) {
    return Invalid(ToStd(a.full_name()), " is another type than ",
                   ToStd(b.full_name()), why...);
  };
  if (a.name() != b.name()) return mismatch();
  bool shares_a_field = &a == &b;
  for (int i = 0; i < a.field_count(); ++i) {
    const FieldDescriptor& field = *a.field(i);
    const FieldDescriptor* const other = b.FindFieldByNumber(field.number());
    if (other != b.FindFieldByName(field.name())) {
      return mismatch(": they disagree about field ", field.number());
    }
    shares_a_field |= other != nullptr;
  }
  if (!shares_a_field) return mismatch(": they have no field in common");
  std::set<const google::protobuf::Descriptor*> seen;
  const FieldDescriptor* const retyped = FindRetypedField(a, b, seen);
  if (retyped == nullptr) return absl::OkStatus();
  return mismatch(": they disagree about the type of ",
                  ToStd(retyped->full_name()));
}

absl::StatusOr<std::string> BytesOf(const google::protobuf::Message& message) {
  return SerializeMessage(message, MessageFormat::kBinary);
}

absl::Status TransferBytes(std::string_view bytes,
                           google::protobuf::Message& to) {
  constexpr int kProtobufDepth = 100;
  TW_RETURN_IF_ERROR(
      FindFault(WireReader(bytes, kProtobufDepth), *to.GetDescriptor()));
  return CatchOutOfMemory([&] {
    return to.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))
               ? absl::OkStatus()
               : Invalid("not a valid ", TypeName(to));
  });
}

absl::Status Transfer(const google::protobuf::Message& from,
                      google::protobuf::Message& to) {
  TW_ASSIGN_OR_RETURN(const std::string bytes, BytesOf(from));
  return TransferBytes(bytes, to);
}

}  // namespace internal

absl::Status ConvertMessage(const google::protobuf::Message& from,
                            google::protobuf::Message* to) {
  TW_RETURN_IF_ERROR(
      internal::CheckSameSchema(*from.GetDescriptor(), *to->GetDescriptor()));
  return internal::Transfer(from, *to);
}

}  // namespace tensorwire
