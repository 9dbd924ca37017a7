// Reads a message as its type, and finds out how else it could be read.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/wire/wire_format.h"
#include "io/document/message_type.h"
#include "io/formats/message.h"
#include "proto/message/reflection.h"
#include "tensorwire/internal/tensor_fields.h"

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
                                           ReadOptions options) {
  options.type.clear();  // Each type must show that the bytes are its own.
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
// Every kind of JSON counts as one.
const Format* OtherFormatThatFits(std::string_view bytes, MessageFormat tried) {
  const std::string_view head = bytes.substr(0, kHeadSize);
  const Format* fitting = nullptr;
  for (const Format* format : FormatTable()) {
    if (format->resembles != nullptr && format->resembles(head)) {
      fitting = format;
    }
  }
  if (fitting == nullptr) {
    if (head.empty() || !LeadingText(head).empty() ||
        tried == MessageFormat::kDelimited) {
      return nullptr;
    }
    fitting = FormatTable()[0];
  }
  return fitting->encoding.value_or(MessageFormat::kJson) == tried ? nullptr
                                                                   : fitting;
}

absl::Status WithLikeness(const absl::Status& fault, std::string_view what) {
  return Invalid(fault.message(), "; it looks like ", what);
}

// Says what kind of file the bytes are. OK if they may be a message in
// `format`.
absl::Status RefuseOtherFormat(const absl::Status& fault,
                               const SharedBytes& bytes, MessageFormat format,
                               const ReadOptions& options) {
  TW_RETURN_IF_ERROR(RefuseUnsupportedWhole(bytes.bytes));
  if (const Format* other = OtherFormatThatFits(bytes.bytes, format)) {
    Source source(InputFile(bytes), "-");
    // The trial ends there: the bytes resemble no format other than that one.
    const bool works =
        (options.type.empty() || other->holds == Holds::kValueOrMessage) &&
        other->read(source, options).ok();
    const absl::Status error = WithLikeness(fault, other->summary);
    return works ? Advise(error, Remedy::Kind::kSetInputFormat,
                          {std::string(other->name)})
                 : error;
  }
  if (format == MessageFormat::kBinary &&
      !LeadingText(bytes.bytes.substr(0, kHeadSize)).empty()) {
    return WithLikeness(fault, "text, not a binary message");
  }
  return absl::OkStatus();
}

absl::Status AdviseTypes(const absl::Status& fault,
                         const std::vector<std::string>& types) {
  return Advise(WithLikeness(fault, "a " + absl::StrJoin(types, " or a ")),
                Remedy::Kind::kSetType, types);
}

// The words of text or JSON that are outside every nested message.
std::vector<std::string> OutermostWords(std::string_view bytes,
                                        MessageFormat format) {
  std::string outermost;
  int depth = format == MessageFormat::kJson ? -1 : 0;
  for (const char c : LeadingText(bytes.substr(0, kHeadSize))) {
    depth += (c == '{' ? 1 : 0) - (c == '}' ? 1 : 0);
    outermost += depth == 0 && (absl::ascii_isalnum(c) || c == '_') ? c : ' ';
  }
  return absl::StrSplit(outermost, ' ', absl::SkipEmpty());
}

// Of a faulty message that names its fields: the first type that has the most
// of them, whose error is then the one to show.
const MessageType& LikeliestType(std::string_view bytes, MessageFormat format) {
  const std::vector<std::string> words = OutermostWords(bytes, format);
  return **std::ranges::max_element(
      MessageTypeTable(), {}, [&](const MessageType* type) {
        const auto* const schema = FindTypeInAnyPackage(Cat(type->name));
        return std::ranges::count_if(words, [&](const std::string& word) {
          return schema != nullptr &&
                 (schema->FindFieldByName(word) != nullptr ||
                  schema->FindFieldByCamelcaseName(word) != nullptr);
        });
      });
}

absl::StatusOr<Document> ReadAsAnyType(const SharedBytes& bytes,
                                       MessageFormat format,
                                       const ReadOptions& options) {
  const MessageType& usual = *MessageTypeTable()[0];
  absl::StatusOr<Document> document = ReadAsType(bytes, format, usual, options);
  if (!absl::IsInvalidArgument(document.status())) return document;
  if (const MessageType* known = RecognizeMessage(bytes.bytes, format))
    return ReadAsType(bytes, format, *known, options);
  const std::vector<std::string> types =
      OtherTypesThatFit(bytes, format, usual.name, options);
  if (types.size() == 1) return ReadAsType(bytes, format, types[0], options);

  const absl::Status& fault = document.status();
  TW_RETURN_IF_ERROR(RefuseOtherFormat(fault, bytes, format, options));
  if (!types.empty()) return AdviseTypes(fault, types);
  if (format == MessageFormat::kText || format == MessageFormat::kJson) {
    const MessageType& likeliest = LikeliestType(bytes.bytes, format);
    if (&likeliest != &usual)
      TW_RETURN_IF_ERROR(likeliest.read(bytes, format, options).status());
  }
  return fault;
}

absl::StatusOr<Document> ReadAsGivenType(const SharedBytes& bytes,
                                         MessageFormat format,
                                         const ReadOptions& options) {
  if (FindMessageType(options.type) == nullptr)
    TW_RETURN_IF_ERROR(NewMessage(options.type).status());
  absl::StatusOr<Document> document =
      ReadAsType(bytes, format, options.type, options);
  absl::Status fault = document.status();
  if (document.ok() && !options.lenient) {
    const std::string unknown = UnknownFieldIn(*document);
    if (!unknown.empty()) fault = Invalid(unknown, " is unknown");
  }
  if (!absl::IsInvalidArgument(fault)) return document;

  TW_RETURN_IF_ERROR(RefuseOtherFormat(fault, bytes, format, options));
  const std::string_view tried = WithoutPackage(options.type);
  std::vector<std::string> types =
      OtherTypesThatFit(bytes, format, tried, options);
  if (const MessageType* known = RecognizeMessage(bytes.bytes, format);
      known != nullptr && known->name != tried && types.empty()) {
    types.emplace_back(known->name);
  }
  // Unknown fields may come from a newer writer, unless another type has them
  // all.
  if (types.empty()) return document;
  const absl::Status advice = AdviseTypes(fault, types);
  return document.ok() ? Advise(advice, Remedy::Kind::kLenient) : advice;
}

// Any message of one small number is also a TensorProto of one zero.
bool HasOnlyDType(std::string_view binary) {
  return binary.size() == 2 &&
         static_cast<uint8_t>(binary[0]) == VarintTag(kDTypeField);
}

// No writer repeats the dtype, but ONNX has its dimensions in that field.
bool OnlyRepeatsDType(std::string_view binary) {
  WireReader reader(binary, /*max_depth=*/0);
  int count = 0;
  for (WireField field; reader.Next(field); ++count) {
    if (field.tag != VarintTag(kDTypeField)) return false;
  }
  return count > 1;
}

absl::Status OnlyDType(std::string_view verdict) {
  return Invalid(verdict,
                 ", but has neither a shape nor values, and may be a "
                 "message of a type that tensorwire does not know");
}

}  // namespace

absl::StatusOr<Document> ReadMessage(const SharedBytes& bytes,
                                     MessageFormat format,
                                     const ReadOptions& options) {
  if (!options.type.empty()) return ReadAsGivenType(bytes, format, options);
  if (format == MessageFormat::kBinary && OnlyRepeatsDType(bytes.bytes)) {
    return Invalid(
        "it holds only a list of numbers, as a truncated ONNX tensor or a "
        "message of an unknown type does");
  }
  return ReadAsAnyType(bytes, format, options);
}

absl::StatusOr<Document> ReadBinaryMessage(const SharedBytes& bytes,
                                           const ReadOptions& options) {
  if (options.type.empty() && HasOnlyDType(bytes.bytes))
    return OnlyDType("it starts as a TensorProto");
  return ReadMessage(bytes, MessageFormat::kBinary, options);
}

absl::Status DoubtType(const SharedBytes& bytes, MessageFormat format,
                       const ReadOptions& options) {
  if (bytes.bytes.size() > kLargestLookalike) return absl::OkStatus();
  const std::string_view usual = MessageTypeTable()[0]->name;
  const std::string verdict = Cat("it was read as a ", usual);
  if (HasOnlyDType(bytes.bytes)) return OnlyDType(verdict);
  const auto types = OtherTypesThatFit(bytes, format, usual, options);
  if (types.empty()) return absl::OkStatus();
  return Advise(
      Invalid(verdict, ", but is also a valid ", absl::StrJoin(types, " or ")),
      Remedy::Kind::kSetType, types);
}

}  // namespace tensorwire::internal
