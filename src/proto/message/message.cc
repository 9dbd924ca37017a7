#include "tensorwire/message.h"

#include "core/base/errors.h"
#include "core/codec/tensor_scan.h"
#include "google/protobuf/io/coded_stream.h"
#include "proto/message/message_text.h"
#include "proto/message/reflection.h"
#include "tensorwire/v1/archive.pb.h"
#include "tensorwire/v1/oip.pb.h"
#include "tensorwire/v1/saved_model.pb.h"
#include "tensorwire/v1/serving.pb.h"
#include "tensorwire/v1/stream.pb.h"
#include "tensorwire/v1/training.pb.h"

namespace tensorwire {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

namespace internal {
namespace {

absl::Status ParseBinary(std::string_view bytes, const Limits& limits,
                         Message& message) {
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(bytes.data()),
      static_cast<int>(bytes.size()));
  stream.SetRecursionLimit(limits.max_depth);
  if (message.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage()) {
    return absl::OkStatus();
  }
  TW_RETURN_IF_ERROR(
      FindFault(WireReader(bytes, limits.max_depth), *message.GetDescriptor()));
  return Invalid("malformed message: a packed field is truncated");
}

absl::StatusOr<std::string_view> ConsumeFrame(std::string_view& stream) {
  uint64_t size = 0;
  const char* const end = stream.data() + stream.size();
  const char* const start = ReadVarint(stream.data(), end, size);
  if (start == nullptr || size > static_cast<uint64_t>(end - start)) {
    return Invalid("the length-delimited message is truncated");
  }
  stream = {start + size, end};
  return std::string_view(start, size);
}

absl::Status ParseAs(std::string_view bytes, MessageFormat format,
                     const Limits& limits, Message& message) {
  if (format == MessageFormat::kDelimited) {
    TW_ASSIGN_OR_RETURN(const std::string_view frame, ConsumeFrame(bytes));
    if (!bytes.empty()) {
      return Invalid(bytes.size(),
                     " bytes follow the length-delimited message");
    }
    return ParseAs(frame, MessageFormat::kBinary, limits, message);
  }
  TW_RETURN_IF_ERROR(CheckMessageSize(std::ssize(bytes), limits));
  if (format == MessageFormat::kBinary) {
    return ParseBinary(bytes, limits, message);
  }
  if (format == MessageFormat::kJson) return ParseJson(bytes, limits, message);
  return ParseText(bytes, UnknownFields::kRefuse, limits, message);
}

absl::StatusOr<std::string> PrintAs(const Message& message,
                                    MessageFormat format,
                                    const SerializeOptions& options) {
  const auto size = static_cast<int64_t>(message.ByteSizeLong());
  TW_RETURN_IF_ERROR(CheckMessageSize(size, {}));
  std::string out;
  if (format == MessageFormat::kBinary) return Deterministic(message);
  if (format == MessageFormat::kDelimited) {
    AppendVarint(size, out);
    return out + Deterministic(message);
  }
  if (const std::string unknown = FindUnknownField(message);
      !unknown.empty() && !options.drop_unknown_fields) {
    return Advise(
        Invalid(unknown, " is unknown, and only a binary message can keep it"),
        Remedy::Kind::kDropUnknownFields);
  }
  return format == MessageFormat::kJson ? PrintJson(message)
                                        : PrintText(message);
}

}  // namespace

}  // namespace internal

absl::StatusOr<std::string> SerializeMessage(const Message& message,
                                             MessageFormat format,
                                             const SerializeOptions& options) {
  return internal::CatchOutOfMemory(
      [&] { return internal::PrintAs(message, format, options); });
}

absl::Status ParseMessage(std::string_view bytes, MessageFormat format,
                          Message* message, const ParseOptions& options) {
  return internal::CatchOutOfMemory([&] {
    const std::unique_ptr<Message> parsed(message->New());
    const absl::Status status =
        internal::ParseAs(bytes, format, options.limits, *parsed);
    if (!status.ok()) {
      return Annotate(status, "not a valid " + internal::TypeName(*message));
    }
    if (options.merge) {
      message->MergeFrom(*parsed);
    } else {
      message->GetReflection()->Swap(message, parsed.get());
    }
    return absl::OkStatus();
  });
}

absl::Status ConsumeDelimited(std::string_view* stream, Message* message,
                              const ParseOptions& options) {
  std::string_view rest = *stream;
  TW_ASSIGN_OR_RETURN(const std::string_view frame,
                      internal::ConsumeFrame(rest));
  TW_RETURN_IF_ERROR(
      ParseMessage(frame, MessageFormat::kBinary, message, options));
  *stream = rest;
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Message>> internal::NewMessage(
    std::string_view type_name) {
  const std::string_view name = internal::WithoutPackage(type_name);
  // Naming a message of each file also keeps the linker from dropping it.
  for (const google::protobuf::Descriptor* sibling :
       {v1::TensorProto::descriptor(), v1::TensorDescription::descriptor(),
        v1::TypeSpecProto::descriptor(), v1::TensorInfo::descriptor(),
        v1::SavedModel::descriptor(), v1::PredictRequest::descriptor(),
        v1::TensorChunk::descriptor(), v1::ArchiveIndex::descriptor(),
        v1::Example::descriptor(), v1::Event::descriptor(),
        v1::ModelInferRequest::descriptor()}) {
    if (const google::protobuf::Descriptor* type =
            sibling->file()->FindMessageTypeByName(std::string(name))) {
      return std::unique_ptr<Message>(
          google::protobuf::MessageFactory::generated_factory()
              ->GetPrototype(type)
              ->New());
    }
  }
  return internal::Invalid(
      "unknown message type ", internal::Quote(type_name),
      "; expected one such as TensorProto, TensorDescription, TensorInfo, "
      "TypeSpecProto, SignatureDefMap, PredictRequest or PredictResponse");
}

}  // namespace tensorwire
