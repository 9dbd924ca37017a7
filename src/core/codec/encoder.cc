#include "core/codec/encoder.h"

#include <algorithm>

#include "absl/base/attributes.h"
#include "core/base/errors.h"
#include "core/base/values_changed.h"
#include "core/codec/field_values.h"
#include "core/codec/payload_writers.h"
#include "core/codec/typed_field.h"
#include "core/tensor/overlap.h"
#include "core/wire/packed_varints.h"

namespace tensorwire::internal {
namespace {

constexpr int kMaxAlignment = 4096;
constexpr int kDimField = 2;

// How many elements the typed field needs when the fill rule gives the rest.
int64_t CountBeforeFill(const TensorView& view) {
  const int64_t count = view.num_elements();
  if (count == 0) return 0;
  const bool views = HoldsViews(view.dtype());
  const auto bytes_at = [&](int64_t position) {
    const std::byte* const element = AddressAt(view, position);
    return views ? Load<std::string_view>(element)
                 : AsText(element, view.element_size());
  };
  const std::string_view last = bytes_at(count - 1);
  const bool zero =
      views ? last.empty() : last.find_first_not_of('\0') == std::string::npos;
  // Variants and resources are not repeated, so only empty ones can go.
  const bool repeats = !views || view.dtype() == DType::kString;
  if (!repeats && !zero) return count;
  // A reader with default limits must be able to fill in what is left out.
  const int64_t bytes_each =
      view.element_size() + (views ? std::ssize(last) : 0);
  const int64_t fewest =
      std::max<int64_t>(0, count - Limits().max_fill_bytes / bytes_each);
  int64_t kept = count;
  while (kept > std::max<int64_t>(fewest, 1) && bytes_at(kept - 2) == last) {
    --kept;
  }
  return kept == 1 && zero && fewest == 0 ? 0 : kept;
}

absl::Status CheckBoolView(const TensorView& view) {
  absl::Status status;
  int64_t position = 0;
  VisitPrefix(view, view.num_elements(),
              [&](const std::byte* bools, int64_t n) {
                status.Update(CheckBools(AsText(bools, n), position));
                position += n;
              });
  return status;
}

absl::Status TooLarge(const TensorView& view) {
  return absl::ResourceExhaustedError(
      Cat(view.spec(),
          " is over the 2 GiB limit of one message; split it into chunks, or "
          "store it in an archive"));
}

// Padding is version_number = 0, over and over: in two bytes, or in three with
// an overlong zero.
char* WritePadding(int64_t size, char* out) {
  for (; size > 0; size -= 2) {
    *out++ = VarintTag(kVersionField);
    if (size % 2 != 0) {
      *out++ = static_cast<char>(0x80);
      --size;
    }
    *out++ = 0;
  }
  return out;
}

}  // namespace

int64_t ShapeSize(Dims dims) {
  int64_t size = 0;
  for (const int64_t dim : dims) size += dim == 0 ? 2 : 3 + VarintSize(dim);
  return size;
}

char* WriteShape(Dims dims, char* out) {
  for (const int64_t dim : dims) {
    *out++ = BytesTag(kDimField);
    *out++ = static_cast<char>(dim == 0 ? 0 : 1 + VarintSize(dim));
    if (dim == 0) continue;
    *out++ = VarintTag(1);
    out = WriteVarint(dim, out);
  }
  return out;
}

std::string EncodeShape(Dims dims) {
  std::string bytes(ShapeSize(dims), '\0');
  WriteShape(dims, bytes.data());
  return bytes;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline TensorEncoder::Payload
TensorEncoder::MeasureContent() const {
  const int64_t count = view_->num_elements();
  if (!HoldsViews(view_->dtype())) {
    return {Form::kRaw, kContentField, count, view_->size_bytes()};
  }
  return {Form::kStringContent, kContentField, count,
          MeasureStrings(*view_, count)};
}

TensorEncoder::Payload TensorEncoder::MeasureFields(const TypedField& typed,
                                                    int64_t count) const {
  const int field = typed.number;
  const FieldKind kind = typed.kind;
  if (kind == FieldKind::kFixed) {
    return {Form::kRaw, field, count, count * view_->element_size()};
  }
  if (kind == FieldKind::kViews) {
    return {Form::kStringFields, field, count,
            count + MeasureStrings(*view_, count)};
  }
  if (varint_bytes_ >= 0) return {Form::kVarints, field, count, varint_bytes_};
  const IntegerType type = IntegerType::Of(view_->dtype());
  int64_t size = 0;
  VisitPrefix(*view_, count, [&](const std::byte* elements, int64_t n) {
    size += kernels::MeasureVarints(elements, n, type);
  });
  return {Form::kVarints, field, count, size};
}

absl::Status TensorEncoder::Plan(const EncodeOptions& options, int64_t offset) {
  const int alignment = options.payload_alignment;
  if (alignment < 1 || alignment > kMaxAlignment ||
      (alignment & (alignment - 1)) != 0) {
    return Invalid("payload_alignment is ", alignment,
                   "; expected a power of two up to ", kMaxAlignment);
  }
  const int64_t count = view_->num_elements();
  // Every element takes a byte, but for the few that kSmallest leaves out.
  if (count > kMaxMessageBytes) return TooLarge(*view_);
  const auto wrapped_size = [](const Payload& payload) {
    return payload.size == 0 || payload.form == Form::kStringFields
               ? payload.size
               : BytesFieldSize(payload.field, payload.size);
  };
  const auto typed = [&]() -> const TypedField& {
    return GetTypedField(GetDTypeInfo(view_->dtype()).typed_field);
  };
  if (options.encoding == Encoding::kSmallest) {
    payload_ = std::min(MeasureContent(),
                        MeasureFields(typed(), CountBeforeFill(*view_)),
                        [&](const Payload& a, const Payload& b) {
                          return wrapped_size(a) < wrapped_size(b);
                        });
  } else if (options.encoding == Encoding::kFields ||
             (options.encoding == Encoding::kDefault &&
              view_->dtype() == DType::kString)) {
    payload_ = MeasureFields(typed(), count);
  } else {
    payload_ = MeasureContent();
  }
  shape_size_ = ShapeSize(view_->shape().dims());
  header_size_ = 2 + BytesFieldSize(kShapeField, shape_size_) +
                 wrapped_size(payload_) - payload_.size;
  padding_ = 0;
  if (alignment > 1 && payload_.form == Form::kRaw && payload_.size > 0) {
    padding_ = -(offset + header_size_) & (alignment - 1);
    if (padding_ == 1) padding_ += alignment;
    header_size_ += padding_;
  }
  return CheckPlanned();
}

absl::Status TensorEncoder::PlanPayload(const TypedField* typed) {
  const int64_t count = view_->num_elements();
  if (count > kMaxMessageBytes) return TooLarge(*view_);
  if (typed != nullptr) {
    payload_ = MeasureFields(*typed, count);
  } else if (HoldsViews(view_->dtype())) {
    payload_ = {Form::kPrefixedStrings, 0, count,
                MeasurePrefixedStrings(*view_, count)};
  } else {
    payload_ = MeasureContent();
  }
  header_size_ = 0;
  return CheckPlanned();
}

absl::Status TensorEncoder::CheckPlanned() const {
  if (size() > kMaxMessageBytes) return TooLarge(*view_);
  return view_->dtype() == DType::kBool ? CheckBoolView(*view_)
                                        : absl::OkStatus();
}

char* TensorEncoder::WriteHeader(char* out) const {
  if (header_size_ == 0) return out;
  *out++ = VarintTag(kDTypeField);
  *out++ = static_cast<char>(view_->dtype());
  out = WriteBytesHeader(kShapeField, shape_size_, out);
  out = WritePadding(padding_, WriteShape(view_->shape().dims(), out));
  if (payload_.size == 0 || payload_.form == Form::kStringFields) return out;
  return WriteBytesHeader(payload_.field, payload_.size, out);
}

absl::Status TensorEncoder::WritePayload(char* out) const {
  const TensorView& view = *view_;
  const int64_t count = payload_.count;
  if (count == 0) return absl::OkStatus();
  if (payload_.form == Form::kRaw) {
    WriteRawPrefix(view, count, out);
    return CheckRawPayload(out);
  }
  const std::span room(out, payload_.size);
  const bool filled =
      payload_.form == Form::kVarints ? FillWithVarints(view, count, room)
      : payload_.form == Form::kPrefixedStrings
          ? FillWithPrefixedStrings(view, count, room)
      : payload_.form == Form::kStringFields
          ? FillWithStringFields(view, count, payload_.field, room)
          : FillWithStringContent(view, count, room);
  return filled ? absl::OkStatus() : ValuesChanged();
}

// Any bytes are valid numbers, but a bool may have become neither 0 nor 1.
absl::Status TensorEncoder::CheckRawPayload(const char* payload) const {
  const bool valid = view_->dtype() != DType::kBool ||
                     CheckBools(AsText(payload, payload_.size)).ok();
  return valid ? absl::OkStatus() : ValuesChanged();
}

const std::byte* TensorEncoder::borrowed_payload() const {
  const bool in_place = payload_.form == Form::kRaw && payload_.size > 0 &&
                        view_->is_contiguous();
  return in_place ? view_->data() : nullptr;
}

absl::Status TensorEncoder::AppendTo(std::string& out) const {
  const size_t start = out.size();
  const std::byte* const payload = borrowed_payload();
  out.resize(start + (payload != nullptr ? header_size_ : size()));
  if (payload == nullptr) return Write(out.data() + start);
  WriteHeader(out.data() + start);
  out += AsText(payload, payload_.size);
  return CheckRawPayload(out.data() + start + header_size_);
}

absl::Status CheckRoom(int64_t size, std::span<char> out) {
  if (size <= std::ssize(out)) return absl::OkStatus();
  return absl::OutOfRangeError(Cat("the message needs ", size,
                                   " bytes, but the buffer has ", out.size()));
}

absl::Status CheckRoom(int64_t size, std::span<char> out,
                       const TensorView& source) {
  TW_RETURN_IF_ERROR(CheckRoom(size, out));
  return MayOverlap(source, AsText(out.data(), size))
             ? Invalid("the buffer overlaps the tensor")
             : absl::OkStatus();
}

}  // namespace tensorwire::internal
