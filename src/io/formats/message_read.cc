// Reads a message as its type, and finds out how else it could be read.

#include "absl/strings/str_join.h"
#include "core/wire/wire_format.h"
#include "io/document/message_type.h"
#include "io/formats/message.h"
#include "proto/message/reflection.h"

namespace tensorwire::internal {
namespace {

// Also records what the message was read from, unless its type has.
absl::StatusOr<Document> ReadAsType(const SharedBytes& bytes,
                                    MessageFormat format,
                                    const MessageType& type,
                                    const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(Document document, type.read(bytes, format, options));
  auto* const model = std::get_if<StoredModel>(&document.content);
  Message* const message = model != nullptr
                               ? &model->message
                               : std::get_if<Message>(&document.content);
  if (message != nullptr && message->bytes.bytes.empty()) {
    message->bytes = bytes;
    message->encoding = format;
  }
  return document;
}

absl::StatusOr<Document> ReadAsType(const SharedBytes& bytes,
                                    MessageFormat format, std::string_view name,
                                    const ReadOptions& options) {
  if (const MessageType* type = FindMessageType(name))
    return ReadAsType(bytes, format, *type, options);
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<google::protobuf::Message> parsed,
                      NewMessage(name));
  TW_RETURN_IF_ERROR(ParseMessage(bytes.bytes, format, parsed.get(),
                                  {.limits = options.limits}));
  return Message{.type = TypeName(*parsed),
                 .parsed = parsed,
                 .bytes = bytes,
                 .encoding = format};
}

std::string UnknownFieldIn(const Document& document) {
  const google::protobuf::Message* const parsed = ParsedIn(document);
  return parsed != nullptr ? FindUnknownField(*parsed) : "";
}

// Rules out most types without a copy of a large message.
bool MayBeOfType(const MessageType& type, std::string_view bytes,
                 const Limits& limits) {
  const auto* const schema = FindTypeInAnyPackage(std::string(type.name));
  WireReader reader(bytes, /*max_depth=*/0);
  for (WireField field; schema != nullptr && reader.Next(field);) {
    const auto* const known = schema->FindFieldByNumber(field.number());
    if (known == nullptr) return false;
    const bool has_length = known->message_type() != nullptr ||
                            known->cpp_type() == known->CPPTYPE_STRING;
    if (!known->is_packable() &&
        has_length != (field.type() == WireType::kBytes))
      return false;
  }
  // A recent protobuf would log each string that is not UTF-8.
  return schema == nullptr ||
         FindFault(WireReader(bytes, limits.max_depth), *schema).ok();
}

std::vector<std::string> OtherTypesThatFit(const SharedBytes& bytes,
                                           MessageFormat format,
                                           std::string_view tried,
                                           const ReadOptions& options) {
  std::vector<std::string> names;
  for (const MessageType* type : MessageTypeTable()) {
    if (type->name == tried || type->makes_sense == nullptr ||
        (format == MessageFormat::kBinary &&
         !MayBeOfType(*type, bytes.bytes, options.limits))) {
      continue;
    }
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
  if (fitting == nullptr && (head.empty() || !LeadingText(head).empty()))
    return nullptr;
  const bool is_json = fitting != nullptr && fitting->name != "pbtxt";
  const bool same =
      fitting == nullptr
          ? tried == MessageFormat::kBinary ||
                tried == MessageFormat::kDelimited
          : tried == (is_json ? MessageFormat::kJson : MessageFormat::kText);
  return same ? nullptr : fitting != nullptr ? fitting : FormatTable()[0];
}

// `fault` with what else the bytes could be; or OK if they could be nothing.
absl::Status SuggestReading(const absl::Status& fault, const SharedBytes& bytes,
                            MessageFormat format, std::string_view tried,
                            const ReadOptions& options) {
  const auto looks_like = [&](std::string_view what) {
    return Invalid(fault.message(), "; it looks like ", what);
  };
  TW_RETURN_IF_ERROR(RefuseUnsupportedWhole(bytes.bytes));
  if (const Format* other = OtherFormatThatFits(bytes.bytes, format)) {
    Source source(InputFile(bytes), "-");
    // The trial ends there: the bytes resemble no format other than that one.
    const bool works =
        (options.type.empty() || other->holds == Holds::kValueOrMessage) &&
        other->read(source, options).ok();
    if (!works) return looks_like(other->summary);
    return Advise(looks_like(other->summary), Remedy::Kind::kSetInputFormat,
                  {std::string(other->name)});
  }
  if (format == MessageFormat::kBinary &&
      !LeadingText(bytes.bytes.substr(0, 4096)).empty()) {
    return looks_like("text, not a binary message");
  }
  auto types = OtherTypesThatFit(bytes, format, tried, options);
  if (const MessageType* known = RecognizeMessage(bytes.bytes, format);
      known != nullptr && known->name != tried && types.empty()) {
    types.emplace_back(known->name);
  }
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
    const MessageType* const known = RecognizeMessage(bytes.bytes, format);
    if (known != nullptr && options.type.empty())
      return ReadAsType(bytes, format, *known, options);
    const absl::Status advice =
        SuggestReading(document.status(), bytes, format, type, options);
    const std::vector<Remedy> remedies = RemediesOf(advice);
    if (options.type.empty() && remedies.size() == 1 &&
        remedies[0].kind == Remedy::Kind::kSetType &&
        remedies[0].choices.size() == 1) {
      return ReadAsType(bytes, format, remedies[0].choices[0], options);
    }
    TW_RETURN_IF_ERROR(advice);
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

absl::Status DoubtType(const SharedBytes& bytes, MessageFormat format,
                       const ReadOptions& options) {
  // What passes for a tensor by chance is metadata, which is small.
  constexpr size_t kLargestLookalike = 4096;
  if (bytes.bytes.size() > kLargestLookalike) return absl::OkStatus();
  const std::string_view read_as = MessageTypeTable()[0]->name;
  const auto types = OtherTypesThatFit(bytes, format, read_as, options);
  if (types.empty()) return absl::OkStatus();
  return Advise(Invalid("it was read as a ", read_as, ", but is as sound a ",
                        absl::StrJoin(types, " or ")),
                Remedy::Kind::kSetType, types);
}

}  // namespace tensorwire::internal
