#include "io/formats/message.h"

#include "absl/strings/ascii.h"
#include "core/wire/wire_format.h"
#include "tensorwire/proto.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<Tensor> OnlyTensor(const Values& values,
                                  const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const Value value, OnlyPlainValue(values));
  if (const auto* dense = std::get_if<Tensor>(&value)) {
    if (options.form) {
      return Invalid("a serialized form needs a composite, not ",
                     dense->spec());
    }
    return *dense;
  }
  const auto& composite = std::get<Composite>(value);
  const CompositeForm form = options.form.value_or(
      values.entries[0].form.value_or(CompositeForm::kVariant));
  TW_ASSIGN_OR_RETURN(Tensor serialized, SerializeComposite(composite, form));
  if (form != CompositeForm::kRaggedRows || !options.on_omission)
    return serialized;
  if (serialized.view().num_elements() == 0) {
    options.on_omission(
        "the value has no rows, so the output does not record its dtype or "
        "that it was ragged");
  } else if (const RaggedSpec spec = *composite.spec().AsRagged();
             spec.ragged_rank == 1 && spec.splits_dtype == DType::kInt32) {
    options.on_omission(
        "this form cannot record that the splits were int32; they read back as "
        "int64");
  }
  return serialized;
}

absl::StatusOr<std::string> PrintDocument(const Document& document,
                                          MessageFormat format,
                                          const WriteOptions& options) {
  if (HoldsMessage(document)) {
    TW_RETURN_IF_ERROR(CheckCopiedAsIs(document, options));
  }
  const SerializeOptions serialize = {options.drop_unknown_fields};
  if (const google::protobuf::Message* parsed = ParsedIn(document)) {
    return SerializeMessage(*parsed, format, serialize);
  }
  if (document.model() != nullptr) {
    TW_ASSIGN_OR_RETURN(const MetaGraph* graph,
                        document.model()->model.Select());
    return SerializeMessage(graph->definitions, format, serialize);
  }
  TW_ASSIGN_OR_RETURN(const Tensor tensor,
                      OnlyTensor(document.values(), options));
  v1::TensorProto message;
  TW_RETURN_IF_ERROR(ToProto(tensor, &message, options.encode));
  return SerializeMessage(message, format, serialize);
}

bool StartsLikeJsonObject(std::string_view head) {
  return LeadingText(head).starts_with('{');
}

bool StartsLikeTextMessage(std::string_view head) {
  const std::string text = LeadingText(head);
  const size_t after_name =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_ ");
  return text.starts_with('#') ||
         (after_name != std::string::npos && absl::ascii_islower(text[0]) &&
          std::string_view(":{<").find(text[after_name]) != std::string::npos);
}

template <MessageFormat kFormat>
constexpr Format Encoded(Format format) {
  format.encoding = kFormat;
  format.read = [](Source& source,
                   const ReadOptions& options) -> absl::StatusOr<Document> {
    TW_ASSIGN_OR_RETURN(const SharedBytes bytes, source.ReadAll());
    TW_ASSIGN_OR_RETURN(Document document,
                        ReadMessage(bytes, kFormat, options));
    if (options.type.empty() && document.kind() == Document::Kind::kValue) {
      document.doubt = DoubtType(bytes, kFormat, options);
    }
    return document;
  };
  format.write = [](const Document& document, Sink& sink,
                    const WriteOptions& options) {
    return WriteMessage(document, kFormat, sink, options);
  };
  return format;
}

}  // namespace

absl::StatusOr<Segments> ToBinaryMessage(const Document& document,
                                         const WriteOptions& options) {
  if (HoldsMessage(document)) {
    TW_ASSIGN_OR_RETURN(
        std::string bytes,
        PrintDocument(document, MessageFormat::kBinary, options));
    return Segments{SharedBytes::FromString(std::move(bytes))};
  }
  TW_ASSIGN_OR_RETURN(const Tensor tensor,
                      OnlyTensor(document.values(), options));
  return EncodeSegments(tensor, options.encode);
}

absl::Status CheckCopiedAsIs(const Document& document,
                             const WriteOptions& options) {
  if (options.encode.encoding == Encoding::kDefault &&
      options.encode.payload_alignment == 1 && !options.form) {
    return absl::OkStatus();
  }
  const absl::Status error =
      Invalid("an encoding, an alignment or a form applies to one value");
  return document.kind() == Document::Kind::kRecords
             ? Advise(error, Remedy::Kind::kChooseRecord)
             : OfferEntries(error, document.values());
}

absl::Status WriteMessage(const Document& document, MessageFormat format,
                          Sink& sink, const WriteOptions& options) {
  if (format == MessageFormat::kText || format == MessageFormat::kJson) {
    TW_ASSIGN_OR_RETURN(const std::string text,
                        PrintDocument(document, format, options));
    return sink.Write(text);
  }
  TW_ASSIGN_OR_RETURN(const Segments segments,
                      ToBinaryMessage(document, options));
  if (format == MessageFormat::kDelimited) {
    std::string length;
    AppendVarint(TotalSize(segments), length);
    TW_RETURN_IF_ERROR(sink.Write(length));
  }
  for (const SharedBytes& segment : segments) {
    TW_RETURN_IF_ERROR(sink.Write(segment.bytes));
  }
  return absl::OkStatus();
}

extern const Format kBinaryFormat =
    Encoded<MessageFormat::kBinary>({.name = "pb",
                                     .extensions = {".pb", ".binpb"},
                                     .summary = "a binary message",
                                     .holds = Holds::kValueOrMessage});

extern const Format kDelimitedFormat = Encoded<MessageFormat::kDelimited>(
    {.name = "delimited",
     .summary = "a binary message after its length",
     .holds = Holds::kValueOrMessage});

extern const Format kTextFormat = Encoded<MessageFormat::kText>(
    {.name = "pbtxt",
     .extensions = {".pbtxt", ".txtpb", ".textproto"},
     .summary = "a text message",
     .holds = Holds::kValueOrMessage,
     .resembles = StartsLikeTextMessage});

extern const Format kJsonFormat =
    Encoded<MessageFormat::kJson>({.name = "json",
                                   .extensions = {".json"},
                                   .summary = "a message in proto3 JSON",
                                   .holds = Holds::kValueOrMessage,
                                   .resembles = StartsLikeJsonObject});

}  // namespace tensorwire::internal
