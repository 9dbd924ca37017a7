#ifndef TENSORWIRE_PROTO_H_
#define TENSORWIRE_PROTO_H_

// Converts between tensorwire's types and generated messages. Every function is
// thread-safe, and its result owns its memory unless you set
// DecodeOptions::aliasing.

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "tensorwire/internal/tensor_fields.h"
#include "tensorwire/message.h"
#include "tensorwire/scan.h"
#include "tensorwire/v1/description.pb.h"
#include "tensorwire/v1/stream.pb.h"
#include "tensorwire/v1/tensor.pb.h"
#include "tensorwire/wire.h"

namespace tensorwire {
namespace internal {

// v1::TensorProto, or your own tensorflow::TensorProto.
template <typename Message>
concept TensorMessage = std::derived_from<Message, google::protobuf::Message> &&
                        requires(const Message& message) {
                          message.tensor_content();
                          message.tensor_shape();
                        };

// Calls `visit(field, values)` for each field that is an array of numbers.
template <typename Message, typename Visit>
void ForEachArray(const Message& message, Visit visit) {
  visit(kFloatField, message.float_val());
  visit(kDoubleField, message.double_val());
  visit(kIntField, message.int_val());
  visit(kComplex64Field, message.scomplex_val());
  visit(kInt64Field, message.int64_val());
  visit(kBoolField, message.bool_val());
  visit(kComplex128Field, message.dcomplex_val());
  visit(kHalfField, message.half_val());
  visit(kUInt32Field, message.uint32_val());
  visit(kUInt64Field, message.uint64_val());
  if constexpr (requires { message.float8_val(); }) {
    visit(kFloat8Field, message.float8_val());
  }
}

bool PointsInto(const TensorView& view, const void* begin, const void* end);
absl::Status FillTensorMessage(const TensorView& view, bool view_aliases,
                               const EncodeOptions& options,
                               google::protobuf::Message& message);
std::string_view FindMistypedField(const google::protobuf::Message& tensor);

// A result that aliases is kept alive by `owner`.
template <typename Message>
absl::StatusOr<Tensor> DecodeMessage(const Message& message,
                                     const std::shared_ptr<const void>& owner,
                                     DecodeOptions options) {
  TensorFields fields;
  fields.dtype = message.dtype();
  for (const auto& dim : message.tensor_shape().dim()) {
    fields.dims.push_back(dim.size());
  }
  fields.unknown_rank = message.tensor_shape().unknown_rank();
  fields.content = message.tensor_content();
  fields.mistyped = FindMistypedField(message);
  const auto set = [&](TensorField field, const auto& values) {
    fields.SetArray(field, values.data(), static_cast<int64_t>(values.size()));
  };
  ForEachArray(message, set);
  const std::vector<std::string_view> strings(message.string_val().begin(),
                                              message.string_val().end());
  set(kStringField, strings);
  // Elements that are messages are held serialized, which cannot be aliased.
  std::vector<std::string> serialized;
  serialized.reserve(message.variant_val().size() +
                     message.resource_handle_val().size());
  const auto serialize = [&](const auto& elements) {
    std::vector<std::string_view> views;
    for (const auto& element : elements) {
      views.push_back(serialized.emplace_back(element.SerializeAsString()));
      options.aliasing = Aliasing::kNever;
    }
    return views;
  };
  const auto variants = serialize(message.variant_val());
  const auto resources = serialize(message.resource_handle_val());
  set(kVariantField, variants);
  set(kResourceField, resources);
  return DecodeFields(fields, owner, options);
}

}  // namespace internal

// These take a v1::TensorProto, or your own tensorflow::TensorProto.

// Replaces the contents of `message`, which `view` may alias.
template <internal::TensorMessage Message>
absl::Status ToProto(const TensorView& view, Message* message,
                     const EncodeOptions& options = {}) {
  bool aliases = false;
  const auto check = [&](internal::TensorField, const auto& values) {
    aliases |= internal::PointsInto(view, values.data(),
                                    values.data() + values.size());
  };
  check(internal::kContentField, message->tensor_content());
  internal::ForEachArray(*message, check);
  return internal::FillTensorMessage(view, aliases, options, *message);
}

// Decodes by the same rules as Decode. With `aliasing`, `message` must outlive
// the result.
template <internal::TensorMessage Message>
absl::StatusOr<Tensor> FromProto(const Message& message,
                                 DecodeOptions options = {}) {
  return internal::DecodeMessage(message, nullptr, options);
}

// With `aliasing`, the result takes ownership of the temporary message.
template <internal::TensorMessage Temporary>
  requires(!std::is_const_v<Temporary>)
absl::StatusOr<Tensor> FromProto(Temporary&& message,
                                 const DecodeOptions& options = {}) {
  if (options.aliasing == Aliasing::kNever) return FromProto(message, options);
  const auto kept =
      std::make_shared<Temporary>(std::forward<Temporary>(message));
  return internal::DecodeMessage(*kept, kept, options);
}

v1::TensorShapeProto ToProto(const PartialShape& shape);
absl::StatusOr<PartialShape> FromProto(const v1::TensorShapeProto& shape);

// For ToProto and FromProto in message.h: the message, its native type, and the
// options of FromProto and of ToProto.
namespace internal {
TW_INTERNAL_ROW(TensorShapeProto, PartialShape, NoOptions, NoOptions);
TW_INTERNAL_ROW(TensorDescription, TensorSpec, NoOptions, NoOptions);

template <typename Message>
concept DescriptionMessage =
    std::derived_from<Conversion<Message>, TensorDescriptionRow>;
}  // namespace internal

struct DescribeOptions {
  std::string allocator_name = "tensorwire";
  // Off by default, so that the same tensor always gets the same description.
  bool include_address = false;
};

// Requested bytes are what TensorFlow would request for the tensor. Allocated
// bytes are those that the view spans, which differ if it is strided.
v1::TensorDescription Describe(const TensorView& view,
                               const DescribeOptions& options = {});

// The same, into a TensorDescription of ours or of your own.
template <internal::DescriptionMessage Message>
absl::Status Describe(const TensorView& view, Message* description,
                      const DescribeOptions& options = {}) {
  return ConvertMessage(Describe(view, options), description);
}

// Fails for a dtype that no tensor can have.
absl::StatusOr<TensorSpec> FromProto(const v1::TensorDescription& description);

// Allocates zeros of the described dtype and shape. The size counts against
// Limits::max_fill_bytes.
absl::StatusOr<Buffer> ZerosLike(const v1::TensorDescription& description,
                                 const Limits& limits = {});
template <internal::DescriptionMessage Message>
absl::StatusOr<Buffer> ZerosLike(const Message& description,
                                 const Limits& limits = {}) {
  v1::TensorDescription ours;
  TW_RETURN_IF_ERROR(ConvertMessage(description, &ours));
  return ZerosLike(ours, limits);
}

v1::InputMapping ToProto(const InputMapping& mapping);
absl::StatusOr<InputMapping> FromProto(const v1::InputMapping& mapping);
v1::OutputMapping ToProto(const OutputMapping& mapping);
absl::StatusOr<OutputMapping> FromProto(const v1::OutputMapping& mapping);

}  // namespace tensorwire

#endif  // TENSORWIRE_PROTO_H_
