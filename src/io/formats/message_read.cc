// Reads a message as its type, and finds out how else it could be read.

#include "absl/strings/str_join.h"
#include "io/document/message_type.h"
#include "io/formats/message.h"
#include "proto/message/reflection.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<Document> ReadAsType(const SharedBytes& bytes,
                                    MessageFormat format, std::string_view name,
                                    const ReadOptions& options) {
  if (const MessageType* type = FindMessageType(name)) {
    return type->read(bytes, format, options);
  }
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<google::protobuf::Message> message,
                      NewMessage(name));
  TW_RETURN_IF_ERROR(ParseMessage(bytes.bytes, format, message.get(),
                                  {.limits = options.limits}));
  return Document{.message = message};
}

std::string UnknownFieldIn(const Document& document) {
  return document.message != nullptr ? FindUnknownField(*document.message) : "";
}

std::vector<std::string> OtherTypesThatFit(const SharedBytes& bytes,
                                           MessageFormat format,
                                           std::string_view tried,
                                           const ReadOptions& options) {
  constexpr size_t kWorthTrying = 16 << 20;
  std::vector<std::string> names;
  for (const MessageType* type : MessageTypeTable()) {
    if (type->name == tried || bytes.bytes.size() > kWorthTrying) continue;
    const absl::StatusOr<Document> read = type->read(bytes, format, options);
    if (read.ok() && UnknownFieldIn(*read).empty() &&
        type->makes_sense(*read)) {
      names.emplace_back(type->name);
    }
  }
  return names;
}

// The format that the bytes resemble, unless that is the one that was tried.
const Format* OtherFormatThatFits(std::string_view bytes, MessageFormat tried) {
  const std::string_view head = bytes.substr(0, 4096);
  const Format* fitting = nullptr;
  for (const Format* format : FormatTable()) {
    if (format->resembles != nullptr && format->resembles(head)) {
      fitting = format;
    }
  }
  const bool is_text =
      tried == MessageFormat::kText || tried == MessageFormat::kJson;
  if (is_text && !head.empty() && LeadingText(head).empty()) {
    return FormatTable()[0];
  }
  const bool same =
      is_text && fitting != nullptr &&
      (fitting->name == "pbtxt") == (tried == MessageFormat::kText);
  return same ? nullptr : fitting;
}

// `fault` with what else the bytes could be; or OK if they could be nothing.
absl::Status SuggestReading(const absl::Status& fault, const SharedBytes& bytes,
                            MessageFormat format, std::string_view tried,
                            const ReadOptions& options) {
  const auto looks_like = [&](std::string_view what) {
    return Invalid(fault.message(), "; it looks like ", what);
  };
  if (const auto what = DescribeUnsupported(bytes.bytes); !what.empty()) {
    return looks_like(what);
  }
  if (const Format* other = OtherFormatThatFits(bytes.bytes, format)) {
    return Advise(looks_like(other->summary), Remedy::Kind::kSetInputFormat,
                  {std::string(other->name)});
  }
  if (format == MessageFormat::kBinary &&
      !LeadingText(bytes.bytes.substr(0, 4096)).empty()) {
    return looks_like("text, not a binary message");
  }
  const auto types = OtherTypesThatFit(bytes, format, tried, options);
  if (types.empty()) return absl::OkStatus();
  return Advise(looks_like("a " + absl::StrJoin(types, " or a ")),
                Remedy::Kind::kSetType, types);
}

}  // namespace

absl::StatusOr<Document> ReadMessage(const SharedBytes& bytes,
                                     MessageFormat format,
                                     const ReadOptions& options) {
  const std::string_view type =
      options.type.empty() ? MessageTypeTable()[0]->name : options.type;
  if (FindMessageType(type) == nullptr) {
    TW_RETURN_IF_ERROR(NewMessage(type).status());
  }
  absl::StatusOr<Document> document = ReadAsType(bytes, format, type, options);
  if (absl::IsInvalidArgument(document.status())) {
    TW_RETURN_IF_ERROR(
        SuggestReading(document.status(), bytes, format, type, options));
  }
  if (!document.ok() || options.lenient) return document;
  // Unknown fields may come from a newer writer, unless another type has them
  // all.
  if (const std::string unknown = UnknownFieldIn(*document); !unknown.empty()) {
    TW_RETURN_IF_ERROR(Advise(SuggestReading(Invalid(unknown, " is unknown"),
                                             bytes, format, type, options),
                              Remedy::Kind::kLenient));
  }
  return document;
}

}  // namespace tensorwire::internal
