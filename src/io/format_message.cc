// One message, in binary, text or JSON.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/field_values.h"
#include "core/fill_budget.h"
#include "core/layout.h"
#include "core/text.h"
#include "core/wire_format.h"
#include "io/formats.h"
#include "proto/message_tools.h"
#include "tensorwire/proto.h"
#include "tensorwire/v1/saved_model.pb.h"

namespace tensorwire::internal {
namespace {

using google::protobuf::Message;
using TensorMap = google::protobuf::Map<std::string, v1::TensorProto>;

DecodeOptions InPlace(const ReadOptions& options) {
  return {Aliasing::kAlways, options.lenient, options.limits};
}

absl::StatusOr<Tensor> DecodeOwned(const v1::TensorProto& proto,
                                   const std::shared_ptr<const Message>& owner,
                                   const DecodeOptions& options) {
  TW_ASSIGN_OR_RETURN(const Tensor tensor, FromProto(proto, options));
  using Owners = std::pair<Tensor, std::shared_ptr<const Message>>;
  return Tensor(tensor, std::make_shared<Owners>(tensor, owner));
}

// The result of serialize_sparse announces nothing, but a spec can expect it.
bool IsExpectedSparse(const Tensor& tensor, const ReadOptions& options) {
  const auto* const wanted =
      options.spec ? std::get_if<TypeSpec>(&*options.spec) : nullptr;
  return wanted != nullptr && wanted->AsSparse().ok() &&
         HoldsViews(tensor.dtype()) && tensor.shape() == PartialShape{3};
}

absl::StatusOr<Document> TensorDocument(const Tensor& tensor,
                                        const ReadOptions& options) {
  const std::optional<CompositeForm> form = DetectCompositeForm(tensor);
  if (!form && !IsExpectedSparse(tensor, options)) return LoneValue(tensor);
  TW_ASSIGN_OR_RETURN(Composite composite,
                      DeserializeComposite(tensor, InPlace(options)));
  Document document = LoneValue(std::move(composite));
  document.entries[0].form = form;
  return document;
}

int64_t UncarriedBytes(const v1::TensorProto& proto) {
  const PartialShape shape =
      FromProto(proto.tensor_shape()).value_or(PartialShape::UnknownRank());
  const auto dtype = static_cast<DType>(proto.dtype());
  int64_t size = CountBytes(dtype, shape.dims()).value_or(0);
  if (dtype == DType::kString && !proto.string_val().empty()) {
    const int64_t repeats = std::clamp<int64_t>(
        size / GetDTypeInfo(dtype).size - proto.string_val_size(), 0,
        INT32_MAX);
    const int64_t characters =
        repeats * std::ssize(*proto.string_val().rbegin());
    size += std::min(characters, INT64_MAX - size);
  }
  return FillOf(size, proto.ByteSizeLong());
}

void AddTensors(const TensorMap& tensors, const std::string& prefix,
                const ReadOptions& options, Document& document) {
  document.named = true;
  int64_t filled = 0;
  for (const std::string& key : SortedKeys(tensors)) {
    // The tensors of a message share one fill limit.
    DecodeOptions decode = InPlace(options);
    decode.limits.max_fill_bytes -= filled;
    filled +=
        std::min(decode.limits.max_fill_bytes, UncarriedBytes(tensors.at(key)));
    document.entries.push_back(
        {prefix + key,
         [proto = &tensors.at(key), owner = document.message, decode,
          key]() -> absl::StatusOr<Value> {
           return Annotate(DecodeOwned(*proto, owner, decode),
                           "tensor " + Quote(key));
         }});
  }
}

template <typename T>
const T* AsType(const Message& message) {
  return message.GetDescriptor() == T::descriptor()
             ? static_cast<const T*>(&message)
             : nullptr;
}

absl::StatusOr<Document> MessageDocument(
    const std::shared_ptr<const Message>& message, const ReadOptions& options) {
  if (const auto* proto = AsType<v1::TensorProto>(*message)) {
    TW_ASSIGN_OR_RETURN(const Tensor tensor,
                        DecodeOwned(*proto, message, InPlace(options)));
    return TensorDocument(tensor, options);
  }
  Document document = {.message = message};
  std::optional<Signatures> signatures;
  if (const auto* request = AsType<v1::PredictRequest>(*message)) {
    AddTensors(request->inputs(), "", options, document);
  } else if (const auto* response = AsType<v1::PredictResponse>(*message)) {
    AddTensors(response->outputs(), "", options, document);
  } else if (const auto* log = AsType<v1::PredictionLog>(*message)) {
    AddTensors(log->predict_log().request().inputs(), "request/", options,
               document);
    AddTensors(log->predict_log().response().outputs(), "response/", options,
               document);
  } else if (const auto* map = AsType<v1::SignatureDefMap>(*message)) {
    // A message that is no valid model can still be converted.
    if (auto read = FromProto(*map, options.limits); read.ok()) {
      signatures = *std::move(read);
    }
  } else if (const auto* metadata =
                 AsType<v1::GetModelMetadataResponse>(*message)) {
    if (auto read = FromProto(*metadata, options.limits); read.ok()) {
      signatures = *std::move(read);
    }
  }
  if (signatures) {
    MetaGraph graph = {{}, *std::move(signatures), {}};
    for (const auto& [name, signature] : graph.signatures) {
      (*graph.definitions.mutable_signature_def())[name] = signature.definition;
    }
    document.model = Model{{std::move(graph)}};
  }
  return document;
}

absl::StatusOr<Document> ReadAsType(const SharedBytes& bytes,
                                    MessageFormat format, std::string_view type,
                                    const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<Message> message, NewMessage(type));
  if (AsType<v1::SavedModel>(*message) != nullptr) {
    TW_ASSIGN_OR_RETURN(Model model,
                        Model::Parse(bytes.bytes, format, {options.limits}));
    return Document{.model = std::move(model)};
  }
  if (AsType<v1::TensorProto>(*message) != nullptr &&
      format == MessageFormat::kBinary) {
    if (bytes.bytes.empty()) return Invalid("it is empty");
    TW_ASSIGN_OR_RETURN(const Tensor tensor, Decode(bytes, InPlace(options)));
    return TensorDocument(tensor, options);
  }
  TW_RETURN_IF_ERROR(ParseMessage(bytes.bytes, format, message.get(),
                                  {.limits = options.limits}));
  return MessageDocument(message, options);
}

// Binary messages do not name their type, so a type fits if it explains every
// field, and the message says something that makes sense.
bool FitsType(const SharedBytes& bytes, MessageFormat format,
              std::string_view type, const ReadOptions& options) {
  const absl::StatusOr<Document> document =
      ReadAsType(bytes, format, type, options);
  if (!document.ok()) return false;
  if (document->message == nullptr) return true;
  const Message& message = *document->message;
  if (!FindUnknownField(message).empty()) return false;
  if (const auto* info = AsType<v1::TensorInfo>(message)) {
    return FromProto(*info).ok();
  }
  if (const auto* spec = AsType<v1::TypeSpecProto>(message)) {
    return FromProto(*spec).ok();
  }
  if (const auto* description = AsType<v1::TensorDescription>(message)) {
    return FromProto(*description).ok() &&
           description->has_allocation_description();
  }
  if (const auto* spec = AsType<v1::TensorSpecProto>(message)) {
    return spec->has_shape() && DTypeFromNumber(spec->dtype()).ok();
  }
  if (const auto* value = AsType<v1::StructuredValue>(message)) {
    // Only the kinds with high field numbers are too unlikely to be chance.
    return value->kind_case() >= v1::StructuredValue::kTensorSpecValue;
  }
  if (document->model) {
    return std::ranges::any_of(
        document->model->meta_graphs[0].signatures,
        [](const auto& named) { return !named.second.outputs.empty(); });
  }
  return !document->entries.empty() && document->entries[0].load().ok();
}

// How else the bytes could be read, as the end of an error message.
std::string SuggestReading(const SharedBytes& bytes, MessageFormat format,
                           std::string_view tried, const ReadOptions& options) {
  constexpr size_t kWorthTrying = 16 << 20;
  if (const std::string_view foreign = DescribeForeign(bytes.bytes);
      !foreign.empty()) {
    return Cat("; it looks like ", foreign);
  }
  const std::string_view head = bytes.bytes.substr(0, 4096);
  if (format != MessageFormat::kJson && StartsLikeValues(head)) {
    return "; it looks like plain JSON: try --from values";
  }
  if (format != MessageFormat::kJson && StartsLikeJsonObject(head)) {
    return "; it looks like JSON: try --from json";
  }
  if (format != MessageFormat::kText && StartsLikeTextMessage(head)) {
    return "; it looks like a text message: try --from pbtxt";
  }
  if (!head.empty() &&
      LeadingText(head).empty() == (format != MessageFormat::kBinary) &&
      format != MessageFormat::kDelimited) {
    return format == MessageFormat::kBinary
               ? "; it is text, not a binary message"
               : "; it is not text: try --from pb";
  }
  std::vector<std::string> fitting;
  for (const char* type :
       {"TensorProto", "TensorDescription", "TensorInfo", "TypeSpecProto",
        "TensorSpecProto", "StructuredValue", "SignatureDefMap",
        "PredictRequest", "PredictResponse", "PredictionLog",
        "GetModelMetadataResponse", "SavedModel"}) {
    if (type != tried && bytes.bytes.size() <= kWorthTrying &&
        FitsType(bytes, format, type, options)) {
      fitting.push_back(Cat("--type ", type));
    }
  }
  return fitting.empty() ? ""
                         : "\nit looks like another message: try " +
                               absl::StrJoin(fitting, " or ");
}

absl::StatusOr<Document> ReadMessage(const SharedBytes& bytes,
                                     MessageFormat format,
                                     const ReadOptions& options) {
  const std::string type = options.type.empty() ? "TensorProto" : options.type;
  TW_RETURN_IF_ERROR(NewMessage(type).status());
  absl::StatusOr<Document> document = ReadAsType(bytes, format, type, options);
  if (!document.ok()) {
    const absl::Status& status = document.status();
    if (!absl::IsInvalidArgument(status)) return status;
    const std::string suggestion = SuggestReading(bytes, format, type, options);
    std::string_view cause = ToStd(status.message());
    if (!suggestion.empty()) {
      cause = cause.substr(0, cause.find(kLenientAdvice));
    }
    return Invalid(cause, suggestion);
  }
  // Unknown fields may come from a newer writer, unless another type has them
  // all.
  if (document->message != nullptr && !options.lenient) {
    const std::string unknown = FindUnknownField(*document->message);
    const std::string other =
        unknown.empty() ? "" : SuggestReading(bytes, format, type, options);
    if (!other.empty()) {
      return Invalid(unknown, " is unknown", other, " (or --lenient)");
    }
  }
  return document;
}

absl::StatusOr<Tensor> OnlyTensor(const Document& document,
                                  const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const Value value, document.OnlyValue());
  if (const auto* dense = std::get_if<Tensor>(&value)) {
    if (options.form) {
      return Invalid("--form needs a composite, not ", dense->spec());
    }
    return *dense;
  }
  return SerializeComposite(
      std::get<Composite>(value),
      options.form.value_or(
          document.entries[0].form.value_or(CompositeForm::kVariant)));
}

absl::StatusOr<std::string> PrintDocument(const Document& document,
                                          MessageFormat format,
                                          const WriteOptions& options) {
  if (document.message != nullptr || document.model) {
    TW_RETURN_IF_ERROR(CheckCopiedAsIs(options));
  }
  const SerializeOptions serialize = {options.drop_unknown_fields};
  if (document.message != nullptr) {
    return SerializeMessage(*document.message, format, serialize);
  }
  if (document.model) {
    TW_ASSIGN_OR_RETURN(const MetaGraph* graph, document.model->Select());
    return SerializeMessage(graph->definitions, format, serialize);
  }
  TW_ASSIGN_OR_RETURN(const Tensor tensor, OnlyTensor(document, options));
  v1::TensorProto message;
  TW_RETURN_IF_ERROR(ToProto(tensor, &message, options.encode));
  return SerializeMessage(message, format, serialize);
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

}  // namespace

absl::StatusOr<Segments> ToBinaryMessage(const Document& document,
                                         const WriteOptions& options) {
  if (document.message != nullptr || document.model) {
    TW_ASSIGN_OR_RETURN(
        std::string bytes,
        PrintDocument(document, MessageFormat::kBinary, options));
    return Segments{SharedBytes::FromString(std::move(bytes))};
  }
  TW_ASSIGN_OR_RETURN(const Tensor tensor, OnlyTensor(document, options));
  return EncodeSegments(tensor, options.encode);
}

absl::Status CheckCopiedAsIs(const WriteOptions& options) {
  if (options.encode.encoding == Encoding::kDefault &&
      options.encode.payload_alignment == 1 && !options.form) {
    return absl::OkStatus();
  }
  return Invalid(
      "--encoding, --align and --form apply to one value; choose it with "
      "--name or --index");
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

absl::StatusOr<Document> ReadBinaryMessage(const SharedBytes& bytes,
                                           const ReadOptions& options) {
  return ReadMessage(bytes, MessageFormat::kBinary, options);
}
absl::StatusOr<Document> ReadDelimitedMessage(const SharedBytes& bytes,
                                              const ReadOptions& options) {
  return ReadMessage(bytes, MessageFormat::kDelimited, options);
}
absl::StatusOr<Document> ReadTextMessage(const SharedBytes& bytes,
                                         const ReadOptions& options) {
  return ReadMessage(bytes, MessageFormat::kText, options);
}
absl::StatusOr<Document> ReadJsonMessage(const SharedBytes& bytes,
                                         const ReadOptions& options) {
  return ReadMessage(bytes, MessageFormat::kJson, options);
}

absl::Status WriteBinaryMessage(const Document& document, Sink& sink,
                                const WriteOptions& options) {
  return WriteMessage(document, MessageFormat::kBinary, sink, options);
}
absl::Status WriteDelimitedMessage(const Document& document, Sink& sink,
                                   const WriteOptions& options) {
  return WriteMessage(document, MessageFormat::kDelimited, sink, options);
}
absl::Status WriteTextMessage(const Document& document, Sink& sink,
                              const WriteOptions& options) {
  return WriteMessage(document, MessageFormat::kText, sink, options);
}
absl::Status WriteJsonMessage(const Document& document, Sink& sink,
                              const WriteOptions& options) {
  return WriteMessage(document, MessageFormat::kJson, sink, options);
}

}  // namespace tensorwire::internal
