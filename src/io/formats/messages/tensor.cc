// TensorProto, which is a dense value or a serialized composite.

#include "io/formats/messages/tensor.h"

#include "core/codec/decode.h"
#include "core/codec/tensor_scan.h"
#include "core/wire/wire_format.h"
#include "proto/composite/components.h"

namespace tensorwire::internal {
namespace {

// The result of serialize_sparse announces nothing, but a spec can expect it.
bool IsExpectedSparse(const Tensor& tensor, const ReadOptions& options) {
  const auto* const wanted =
      options.spec ? std::get_if<TypeSpec>(&*options.spec) : nullptr;
  return wanted != nullptr && wanted->AsSparse().ok() &&
         MayBeSerializedSparse(tensor);
}

absl::StatusOr<Document> TensorDocument(const Tensor& tensor, int64_t filled,
                                        const ReadOptions& options) {
  const std::optional<CompositeForm> form = DetectCompositeForm(tensor);
  if (!form && !IsExpectedSparse(tensor, options)) {
    Values lone = LoneValue(tensor);
    lone.entries[0].filled = filled;
    return lone;
  }
  TW_ASSIGN_OR_RETURN(Composite composite,
                      DeserializeComposite(tensor, InPlace(options)));
  Values lone = LoneValue(std::move(composite));
  lone.entries[0].form = form;
  return lone;
}

// Many messages start with a small number, which passes for a dtype. So a
// scalar that lacks its shape or its value must have nothing that TensorFlow
// would not write.
absl::Status RefuseChanceTensor(std::string_view bytes,
                                const TensorFields& fields) {
  if (!fields.dims.empty() || fields.unknown_rank) return absl::OkStatus();
  bool has_shape = false;
  bool is_odd = !fields.mistyped.empty();
  WireReader reader(bytes, Limits().max_depth);
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(kShapeField)) {
      has_shape = true;
      is_odd |= !field.bytes.empty();
    } else if (field.tag == VarintTag(kVersionField)) {
      is_odd |= field.varint != 0;
    } else {
      is_odd |= field.number() > kFloat8Field;
    }
  }
  const bool has_value = fields.present != 0 || !fields.content.empty();
  if (!is_odd || (has_shape && has_value)) return absl::OkStatus();
  return Invalid(
      "it is a message of a type that tensorwire does not know: it "
      "lacks the ",
      has_shape ? "values" : "shape",
      " of a TensorProto, and has other fields");
}

absl::StatusOr<Document> ReadTensorProto(const SharedBytes& bytes,
                                         MessageFormat format,
                                         const ReadOptions& options) {
  if (bytes.bytes.empty()) return Invalid("it is empty");
  if (format == MessageFormat::kBinary) {
    TensorFields fields;
    TW_RETURN_IF_ERROR(
        ScanTensor(bytes.bytes, options.limits, ScanDepth::kWhole, fields));
    if (options.type.empty())
      TW_RETURN_IF_ERROR(RefuseChanceTensor(bytes.bytes, fields));
    TW_ASSIGN_OR_RETURN(const Tensor tensor,
                        DecodeFields(fields, bytes.owner, InPlace(options)));
    return TensorDocument(
        tensor, fields.content.empty() ? CountFilled(fields) : 0, options);
  }
  TW_ASSIGN_OR_RETURN(const Message message,
                      ParseGenerated<v1::TensorProto>(bytes, format, options));
  TW_ASSIGN_OR_RETURN(const Tensor tensor,
                      DecodeOwned(MessageIn<v1::TensorProto>(message),
                                  message.parsed, InPlace(options)));
  return TensorDocument(
      tensor, CountFilled(MessageIn<v1::TensorProto>(message)), options);
}

}  // namespace

int64_t CountFilled(const v1::TensorProto& proto) {
  if (!proto.tensor_content().empty()) return 0;
  TensorFields fields;
  fields.dtype = proto.dtype();
  for (const auto& dim : proto.tensor_shape().dim())
    fields.dims.push_back(dim.size());
  const auto count = [&](TensorField field, const auto& values) {
    fields.SetArray(field, nullptr, std::ssize(values));
  };
  ForEachArray(proto, count);
  count(kStringField, proto.string_val());
  count(kVariantField, proto.variant_val());
  count(kResourceField, proto.resource_handle_val());
  return CountFilled(fields);
}

absl::StatusOr<Tensor> DecodeOwned(
    const v1::TensorProto& proto,
    const std::shared_ptr<const google::protobuf::Message>& owner,
    const DecodeOptions& options) {
  TW_ASSIGN_OR_RETURN(const Tensor tensor, FromProto(proto, options));
  using Owners = std::pair<Tensor, std::shared_ptr<const void>>;
  return Tensor(tensor, std::make_shared<Owners>(tensor, owner));
}

extern const MessageType kTensorProtoType = {
    .name = "TensorProto",
    .read = ReadTensorProto,
    .makes_sense = [](const Document&) { return true; }};

}  // namespace tensorwire::internal
