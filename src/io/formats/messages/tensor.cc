// TensorProto, which is a dense value or a serialized composite.

#include "io/formats/messages/tensor.h"

#include "core/tensor/layout.h"

namespace tensorwire::internal {
namespace {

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

absl::StatusOr<Document> ReadTensorProto(const SharedBytes& bytes,
                                         MessageFormat format,
                                         const ReadOptions& options) {
  if (format == MessageFormat::kBinary) {
    if (bytes.bytes.empty()) return Invalid("it is empty");
    TW_ASSIGN_OR_RETURN(const Tensor tensor, Decode(bytes, InPlace(options)));
    return TensorDocument(tensor, options);
  }
  TW_ASSIGN_OR_RETURN(const Document parsed,
                      ReadGenerated<v1::TensorProto>(bytes, format, options));
  TW_ASSIGN_OR_RETURN(const Tensor tensor,
                      DecodeOwned(MessageIn<v1::TensorProto>(parsed),
                                  parsed.message, InPlace(options)));
  return TensorDocument(tensor, options);
}

}  // namespace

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
