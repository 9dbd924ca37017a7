#ifndef TENSORWIRE_PROTO_H_
#define TENSORWIRE_PROTO_H_

// Between native types and generated messages. Every function is thread-safe,
// and its result owns its contents unless DecodeOptions::aliasing says not.

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "tensorwire/internal/tensor_fields.h"
#include "tensorwire/scan.h"
#include "tensorwire/v1/description.pb.h"
#include "tensorwire/v1/stream.pb.h"
#include "tensorwire/v1/tensor.pb.h"
#include "tensorwire/wire.h"

namespace tensorwire {

// v1::TensorProto, or your own tensorflow::TensorProto.
template <typename Message>
concept TensorMessage = std::derived_from<Message, google::protobuf::Message> &&
                        requires(const Message& message) {
                          message.tensor_content();
                          message.tensor_shape();
                        };

namespace internal {
absl::Status FillTensorMessage(const TensorView& view,
                               const EncodeOptions& options,
                               google::protobuf::Message& message);
std::string_view FindMistypedField(const google::protobuf::Message& tensor);
}  // namespace internal

// Replaces the contents of `message`, which `view` may alias. On failure
// `message` is unchanged.
template <TensorMessage Message>
absl::Status ToProto(const TensorView& view, Message* message,
                     const EncodeOptions& options = {}) {
  return internal::FillTensorMessage(view, options, *message);
}

// Decodes by the same rules as Decode. A result that aliases borrows `message`.
template <TensorMessage Message>
absl::StatusOr<Tensor> FromProto(const Message& message,
                                 DecodeOptions options = {}) {
  internal::TensorFields fields;
  fields.dtype = message.dtype();
  for (const auto& dim : message.tensor_shape().dim()) {
    fields.dims.push_back(dim.size());
  }
  fields.unknown_rank = message.tensor_shape().unknown_rank();
  fields.content = message.tensor_content();
  fields.mistyped = internal::FindMistypedField(message);
  const auto set = [&](internal::TensorField field, const auto& values) {
    fields.SetArray(field, values.data(), static_cast<int64_t>(values.size()));
  };
  set(internal::kFloatField, message.float_val());
  set(internal::kDoubleField, message.double_val());
  set(internal::kIntField, message.int_val());
  set(internal::kComplex64Field, message.scomplex_val());
  set(internal::kInt64Field, message.int64_val());
  set(internal::kBoolField, message.bool_val());
  set(internal::kComplex128Field, message.dcomplex_val());
  set(internal::kHalfField, message.half_val());
  set(internal::kUInt32Field, message.uint32_val());
  set(internal::kUInt64Field, message.uint64_val());
  if constexpr (requires { message.float8_val(); }) {
    set(internal::kFloat8Field, message.float8_val());
  }
  const std::vector<std::string_view> strings(message.string_val().begin(),
                                              message.string_val().end());
  set(internal::kStringField, strings);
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
  set(internal::kVariantField, variants);
  set(internal::kResourceField, resources);
  return internal::DecodeFields(fields, nullptr, options);
}

v1::TensorShapeProto ToProto(const PartialShape& shape);
absl::StatusOr<PartialShape> FromProto(const v1::TensorShapeProto& shape);

struct DescribeOptions {
  std::string allocator_name = "tensorwire";
  // Off by default, so that the same tensor always gets the same description.
  bool include_address = false;
};

// Requested bytes are what TensorFlow would request for the tensor. Allocated
// bytes are those that the view spans, which differ if it is strided.
v1::TensorDescription Describe(const TensorView& view,
                               const DescribeOptions& options = {});

// Reports a dtype that no value can have.
absl::StatusOr<TensorSpec> FromProto(const v1::TensorDescription& description);

// The size counts against Limits::max_fill_bytes.
absl::StatusOr<Buffer> ZerosLike(const v1::TensorDescription& description,
                                 const Limits& limits = {});

v1::InputMapping ToProto(const InputMapping& mapping);
absl::StatusOr<InputMapping> FromProto(const v1::InputMapping& mapping);
v1::OutputMapping ToProto(const OutputMapping& mapping);
absl::StatusOr<OutputMapping> FromProto(const v1::OutputMapping& mapping);

}  // namespace tensorwire

#endif  // TENSORWIRE_PROTO_H_
