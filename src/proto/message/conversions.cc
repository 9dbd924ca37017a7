// What proto.h declares: tensors, shapes, descriptions and scan mappings to and
// from their generated messages.

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/codec/encoder.h"
#include "core/codec/message_plan.h"
#include "core/codec/typed_field.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/layout.h"
#include "core/tensor/overlap.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/unknown_field_set.h"
#include "proto/message/transfer.h"
#include "tensorwire/proto.h"

namespace tensorwire {
namespace internal {
namespace {

using google::protobuf::Message;

// The first known number among the fields that protobuf set aside, or 0.
template <typename IsKnown>
int FirstSetAside(const Message& message, IsKnown is_known) {
  const auto& unknown = message.GetReflection()->GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i) {
    if (is_known(unknown.field(i).number())) return unknown.field(i).number();
  }
  return 0;
}

// Writes a payload that does not lie in the view straight into its field, which
// is tensor_content or string_val. Parsing it would be a second copy.
absl::Status FillWithoutParsing(const TensorEncoder& encoder,
                                Message& message) {
  const TensorView& view = encoder.view();
  // Strings may point into `message`, so all is read before it is cleared.
  std::vector<std::string> values;
  if (encoder.payload_field() == kContentField) {
    std::string& content = values.emplace_back();
    TW_RETURN_IF_ERROR(Reserve(content, encoder.payload_size()));
    content.resize(encoder.payload_size());
    TW_RETURN_IF_ERROR(encoder.WritePayload(content.data()));
  } else {
    values.reserve(encoder.payload_count());
    for (int64_t i = 0; i < encoder.payload_count(); ++i) {
      values.emplace_back(Load<std::string_view>(AddressAt(view, i)));
    }
  }
  std::string header;
  AppendVarintField(kDTypeField, static_cast<int>(view.dtype()), header);
  AppendBytesField(kShapeField, EncodeShape(view.shape().dims()), header);
  TW_RETURN_IF_ERROR(TransferBytes(header, message));
  const auto& reflection = *message.GetReflection();
  const auto* const field =
      message.GetDescriptor()->FindFieldByNumber(encoder.payload_field());
  for (std::string& value : values) {
    if (field->is_repeated()) {
      reflection.AddString(&message, field, std::move(value));
    } else {
      reflection.SetString(&message, field, std::move(value));
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool PointsInto(const TensorView& view, const void* begin, const void* end) {
  return begin != end && MayOverlap(view, {static_cast<const char*>(begin),
                                           static_cast<const char*>(end)});
}

absl::Status FillTensorMessage(const TensorView& view, bool view_aliases,
                               const EncodeOptions& options, Message& message) {
  namespace io = google::protobuf::io;
  return CatchOutOfMemory([&]() -> absl::Status {
    // Parsing starts by clearing the message.
    TW_ASSIGN_OR_RETURN(const Tensor apart, view_aliases
                                                ? Tensor::CopyOf(view)
                                                : Tensor::Borrow(view));
    TensorEncoder encoder(apart);
    TW_RETURN_IF_ERROR(encoder.Plan(options));
    if (encoder.borrowed_payload() == nullptr &&
        (encoder.payload_field() == kContentField ||
         encoder.payload_field() == kStringField)) {
      return FillWithoutParsing(encoder, message);
    }
    MessagePlan plan;
    plan.Add(encoder);
    TW_ASSIGN_OR_RETURN(const Segments segments, plan.ToSegments());
    const auto stream_of = [](std::string_view bytes) {
      return io::ArrayInputStream(bytes.data(), static_cast<int>(bytes.size()));
    };
    // One tensor is a header and at most one borrowed payload.
    io::ArrayInputStream header = stream_of(segments[0].bytes);
    io::ArrayInputStream payload =
        stream_of(segments.size() > 1 ? segments[1].bytes : "");
    const std::array<io::ZeroCopyInputStream*, 2> streams = {&header, &payload};
    io::ConcatenatingInputStream whole(streams.data(), streams.size());
    if (message.ParseFromZeroCopyStream(&whole)) return absl::OkStatus();
    message.Clear();
    return Invalid("an element of ", view.spec(), " is not a valid message");
  });
}

std::string_view FindMistypedField(const Message& tensor) {
  const int number = FirstSetAside(tensor, [](int candidate) {
    return candidate <= kFloat8Field && candidate != kVersionField;
  });
  if (number >= kFloatField) return GetTypedField(number).name;
  if (number != 0) return "dtype, tensor_shape or tensor_content";
  const Message& shape = tensor.GetReflection()->GetMessage(
      tensor, tensor.GetDescriptor()->FindFieldByNumber(kShapeField));
  if (FirstSetAside(shape, [](int n) { return n == 2; }) != 0) return "a dim";
  const auto* const dims = shape.GetDescriptor()->FindFieldByNumber(2);
  for (int i = 0; i < shape.GetReflection()->FieldSize(shape, dims); ++i) {
    const Message& dim =
        shape.GetReflection()->GetRepeatedMessage(shape, dims, i);
    if (FirstSetAside(dim, [](int n) { return n == 1; }) != 0) {
      return "a dim's size";
    }
  }
  return {};
}

absl::StatusOr<PartialShape> TensorShapeProtoRow::Read(
    const Message& message, const NoOptions& /*options*/) {
  return ReadAs<Ours>(message,
                      [](const Ours& ours) { return FromProto(ours); });
}

absl::Status TensorShapeProtoRow::Write(const PartialShape& value,
                                        const NoOptions& /*options*/,
                                        Message& message) {
  return Transfer(ToProto(value), message);
}

absl::StatusOr<TensorSpec> TensorDescriptionRow::Read(
    const Message& message, const NoOptions& /*options*/) {
  return ReadAs<Ours>(message,
                      [](const Ours& ours) { return FromProto(ours); });
}

absl::Status TensorDescriptionRow::Write(const TensorSpec& value,
                                         const NoOptions& /*options*/,
                                         Message& message) {
  Ours ours;
  ours.set_dtype(static_cast<v1::DataType>(value.dtype));
  *ours.mutable_shape() = ToProto(value.shape);
  return Transfer(ours, message);
}

}  // namespace internal

v1::TensorShapeProto ToProto(const PartialShape& shape) {
  v1::TensorShapeProto message;
  message.set_unknown_rank(!shape.has_rank());
  for (const int64_t dim : shape.dims()) message.add_dim()->set_size(dim);
  return message;
}

absl::StatusOr<PartialShape> FromProto(const v1::TensorShapeProto& shape) {
  if (shape.unknown_rank()) {
    if (shape.dim().empty()) return PartialShape::UnknownRank();
    return internal::Invalid("a shape of unknown rank cannot have dims");
  }
  if (shape.dim_size() > kMaxRank) {
    return internal::Invalid("the shape has ", shape.dim_size(),
                             " dims; a tensor has at most ", kMaxRank);
  }
  internal::DimVector dims;
  for (const auto& dim : shape.dim()) dims.push_back(dim.size());
  if (std::ranges::any_of(dims,
                          [](int64_t dim) { return dim < kUnknownDim; })) {
    return internal::Invalid("shape ", internal::ListToString(dims),
                             " has a dim below -1");
  }
  return PartialShape(dims);
}

v1::TensorDescription Describe(const TensorView& view,
                               const DescribeOptions& options) {
  constexpr int64_t kTensorFlowStringSize = 24;
  v1::TensorDescription description;
  description.set_dtype(static_cast<v1::DataType>(view.dtype()));
  *description.mutable_shape() = ToProto(view.shape());
  auto& allocation = *description.mutable_allocation_description();
  int64_t requested = view.size_bytes();
  if (view.dtype() == DType::kString) {
    requested = view.num_elements() * kTensorFlowStringSize;
  }
  allocation.set_requested_bytes(requested);
  allocation.set_allocated_bytes(
      view.is_contiguous() ? requested : std::ssize(internal::Extent(view)));
  allocation.set_allocator_name(options.allocator_name);
  if (options.include_address) {
    allocation.set_ptr(reinterpret_cast<uintptr_t>(view.data()));
  }
  return description;
}

absl::StatusOr<TensorSpec> FromProto(const v1::TensorDescription& description) {
  TW_ASSIGN_OR_RETURN(const DType dtype, DTypeFromNumber(description.dtype()));
  TW_ASSIGN_OR_RETURN(PartialShape shape, FromProto(description.shape()));
  return TensorSpec{dtype, std::move(shape)};
}

absl::StatusOr<Buffer> ZerosLike(const v1::TensorDescription& description,
                                 const Limits& limits) {
  TW_ASSIGN_OR_RETURN(const TensorSpec spec, FromProto(description));
  TW_ASSIGN_OR_RETURN(const Shape shape, spec.shape.ToShape());
  TW_RETURN_IF_ERROR(
      internal::FillBudget(limits).TakeTensor(spec.dtype, shape.dims(), 0));
  return Buffer::Zeros(spec.dtype, shape.dims());
}

v1::InputMapping ToProto(const InputMapping& mapping) {
  v1::InputMapping message;
  message.set_kind(static_cast<v1::InputMapping::Kind>(mapping.kind));
  message.set_slot(mapping.slot);
  message.set_axis(mapping.axis);
  message.set_chunk(mapping.chunk);
  return message;
}

absl::StatusOr<InputMapping> FromProto(const v1::InputMapping& mapping) {
  if (!v1::InputMapping::Kind_IsValid(mapping.kind())) {
    return internal::Invalid("unknown kind of input mapping: ", mapping.kind());
  }
  return InputMapping{static_cast<InputMapping::Kind>(mapping.kind()),
                      mapping.slot(), mapping.axis(), mapping.chunk()};
}

v1::OutputMapping ToProto(const OutputMapping& mapping) {
  v1::OutputMapping message;
  if (mapping.full_slot) message.set_full_slot(*mapping.full_slot);
  message.set_axis(mapping.axis);
  message.set_chunk(mapping.chunk);
  if (const auto& hint = mapping.full_dim_hint) {
    message.mutable_full_dim_hint()->set_a(hint->a);
    message.mutable_full_dim_hint()->set_b(hint->b);
    message.mutable_full_dim_hint()->set_c(hint->c);
  }
  if (mapping.last_value_slot) {
    message.set_last_value_slot(*mapping.last_value_slot);
  }
  message.set_state(mapping.state);
  return message;
}

absl::StatusOr<OutputMapping> FromProto(const v1::OutputMapping& mapping) {
  OutputMapping native = {.axis = mapping.axis(),
                          .chunk = mapping.chunk(),
                          .state = mapping.state()};
  if (mapping.has_full_slot()) native.full_slot = mapping.full_slot();
  if (mapping.has_last_value_slot()) {
    native.last_value_slot = mapping.last_value_slot();
  }
  if (mapping.has_full_dim_hint()) {
    const v1::StreamDim& hint = mapping.full_dim_hint();
    if (hint.c() <= 0) {
      return internal::Invalid("full_dim_hint divides by ", hint.c(),
                               "; expected a positive c");
    }
    native.full_dim_hint = {hint.a(), hint.b(), hint.c()};
  }
  return native;
}

}  // namespace tensorwire
