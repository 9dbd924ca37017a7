// The rows of serving.h, for generated classes of any package.

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "core/codec/tensor_scan.h"
#include "core/tensor/fill_budget.h"
#include "google/protobuf/field_mask.pb.h"
#include "google/protobuf/unknown_field_set.h"
#include "google/protobuf/util/field_mask_util.h"
#include "proto/message/transfer.h"
#include "proto/serving/model_spec.h"
#include "tensorwire/serving.h"

namespace tensorwire::internal {
namespace {

using google::protobuf::Message;

NamedTensors& TensorsOfCall(PredictRequest& call) { return call.inputs; }
NamedTensors& TensorsOfCall(PredictResponse& call) { return call.outputs; }

// `message` without its tensors, serialized.
absl::StatusOr<std::string> AllButTensors(const Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  google::protobuf::FieldMask others;
  for (const auto* field : fields) {
    if (field->name() != "inputs" && field->name() != "outputs") {
      others.add_paths(std::string(field->name()));
    }
  }
  const std::unique_ptr<Message> rest(message.New());
  google::protobuf::util::FieldMaskUtil::MergeMessageTo(message, others, {},
                                                        rest.get());
  reflection.MutableUnknownFields(rest.get())
      ->MergeFrom(reflection.GetUnknownFields(message));
  return BytesOf(*rest);
}

}  // namespace

template <typename Native>
absl::StatusOr<Native> ReadPredict(const Message& message,
                                   const TensorsInMessage& tensors,
                                   const DecodeOptions& options) {
  return CatchOutOfMemory([&]() -> absl::StatusOr<Native> {
    TW_RETURN_IF_ERROR(CheckMessageSize(
        static_cast<int64_t>(message.ByteSizeLong()), options.limits));
    TW_ASSIGN_OR_RETURN(const std::string rest, AllButTensors(message));
    Native call;
    if constexpr (std::is_same_v<Native, PredictRequest>) {
      TW_ASSIGN_OR_RETURN(call, DecodeRequest(std::string_view(rest),
                                              {.limits = options.limits}));
    } else {
      TW_ASSIGN_OR_RETURN(call,
                          DecodeResponse(std::string_view(rest), options));
    }
    FillBudget budget(options.limits);
    for (const auto& [name, proto] : tensors.by_name) {
      absl::StatusOr<Tensor> tensor = tensors.decode(
          *proto, {options.aliasing, options.lenient, budget.left()});
      if (!tensor.ok()) {
        return Annotate(tensor.status(), "tensor " + Quote(name));
      }
      TW_RETURN_IF_ERROR(
          budget.TakeDecoded({&*tensor, 1}, proto->ByteSizeLong()));
      TensorsOfCall(call).emplace(name, *std::move(tensor));
    }
    return call;
  });
}

template <typename Native>
absl::Status WritePredict(const Native& call, const EncodeOptions& options,
                          AddTensor add, Message& message) {
  return CatchOutOfMemory([&]() -> absl::Status {
    Native rest = call;
    const NamedTensors tensors = std::exchange(TensorsOfCall(rest), {});
    TW_ASSIGN_OR_RETURN(const std::string bytes, Encode(rest));
    // The tensors may point into `message`, so it is replaced last. On one
    // arena, that swaps pointers.
    Message* const fresh = message.New(message.GetArena());
    const std::unique_ptr<Message> unless_on_arena(
        message.GetArena() == nullptr ? fresh : nullptr);
    TW_RETURN_IF_ERROR(TransferBytes(bytes, *fresh));
    for (const auto& [name, tensor] : tensors) {
      if (!IsUtf8(name)) {
        return Invalid("the name ", Quote(name), " is not UTF-8");
      }
      TW_RETURN_IF_ERROR(
          Annotate(FillTensorMessage(tensor, /*view_aliases=*/false, options,
                                     add(*fresh, name)),
                   Quote(name)));
    }
    message.GetReflection()->Swap(&message, fresh);
    return absl::OkStatus();
  });
}

template absl::StatusOr<PredictRequest> ReadPredict(const Message&,
                                                    const TensorsInMessage&,
                                                    const DecodeOptions&);
template absl::StatusOr<PredictResponse> ReadPredict(const Message&,
                                                     const TensorsInMessage&,
                                                     const DecodeOptions&);
template absl::Status WritePredict(const PredictRequest&, const EncodeOptions&,
                                   AddTensor, Message&);
template absl::Status WritePredict(const PredictResponse&, const EncodeOptions&,
                                   AddTensor, Message&);

absl::StatusOr<ModelSpec> ModelSpecRow::Read(const Message& message,
                                             const NoOptions& /*options*/) {
  Ours ours;
  TW_RETURN_IF_ERROR(Transfer(message, ours));
  return NativeModelSpec(ours);
}

absl::Status ModelSpecRow::Write(const ModelSpec& value,
                                 const NoOptions& /*options*/,
                                 Message& message) {
  if (value.version && !value.version_label.empty()) {
    return Invalid("a ModelSpec has a version or a version_label, not both");
  }
  return Transfer(GeneratedModelSpec(value), message);
}

absl::StatusOr<Signatures> GetModelMetadataResponseRow::Read(
    const Message& message, const Limits& options) {
  return ReadAs<Ours>(
      message, [&](const Ours& ours) { return FromProto(ours, options); });
}

absl::Status GetModelMetadataResponseRow::Write(const Signatures& value,
                                                const ModelSpec& options,
                                                Message& message) {
  return Transfer(MakeModelMetadata(options, value), message);
}

}  // namespace tensorwire::internal
