// The rules that decide what a TensorProto means.

#include "core/codec/decode.h"

#include <algorithm>
#include <bit>

#include "core/base/errors.h"
#include "core/codec/delivery.h"
#include "core/codec/field_values.h"
#include "core/codec/tensor_scan.h"
#include "core/codec/typed_field.h"
#include "core/copy/strided_copy.h"
#include "core/tensor/layout.h"
#include "core/wire/scattered_message.h"
#include "tensorwire/compare.h"
#include "tensorwire/internal/tensor_fields.h"
#include "tensorwire/wire.h"

namespace tensorwire {
namespace internal {
namespace {

// A Decoder for delivery.h.
class Decoder {
 public:
  Decoder(const TensorFields& fields, const DecodeOptions& options)
      : fields_(fields),
        options_(options),
        info_(GetDTypeInfo(static_cast<DType>(fields.dtype))) {}

  absl::Status CheckSpec() {
    if (!options_.lenient && !fields_.mistyped.empty()) {
      return Misread(fields_.mistyped, " has the wrong wire type");
    }
    TW_ASSIGN_OR_RETURN(
        bytes_, CountBytes(static_cast<DType>(fields_.dtype), fields_.dims));
    // Element sizes are powers of two, and a division is slow.
    count_ = bytes_ >> std::countr_zero(static_cast<unsigned>(info_.size));
    if (!options_.lenient && fields_.unknown_rank) {
      return Misread("the shape of a value cannot have unknown_rank");
    }
    return absl::OkStatus();
  }

  // Everything but the range of integers, which shows as they are read.
  absl::Status Check() {
    absl::Status status = CheckAsAsked();
    if (status.ok() || options_.lenient) [[likely]]
      return status;
    return HelpsToBeLenient() ? status : WithoutLenient(status);
  }

  absl::Status CheckAsAsked() {
    TW_RETURN_IF_ERROR(CheckSpec());
    if (fields_.Has(info_.typed_field)) {
      const int64_t values = typed_values().count;
      typed_count_ = info_.kind == DTypeKind::kComplex ? values / 2 : values;
    }
    if (has_content()) TW_RETURN_IF_ERROR(CheckContent());
    if (options_.lenient) return absl::OkStatus();
    if (count_ == 0 && !fields_.content.empty()) return WrongContentSize();
    return fields_.present == 0 ? absl::OkStatus() : CheckTypedFields();
  }

  // The row-major elements, if the message holds them as they are.
  const void* raw_elements() const {
    if (info_.kind == DTypeKind::kBytes || count_ == 0) return nullptr;
    if (has_content()) return fields_.content.data();
    const bool whole =
        typed_count_ >= count_ &&
        GetTypedField(info_.typed_field).kind == FieldKind::kFixed;
    return whole ? typed_values().array : nullptr;
  }

  std::string_view packed_varints() const {
    if (has_content() || count_ == 0 || typed_count_ != count_ ||
        GetTypedField(info_.typed_field).kind != FieldKind::kVarint) {
      return {};
    }
    return OnlyPackedRun(typed_values(), info_.typed_field);
  }

  // String elements view the message.
  absl::Status Read(std::byte* out) const {
    if (!has_content()) return ReadTypedField(out);
    if (info_.kind == DTypeKind::kBytes) {
      return ReadContentStrings(fields_.content, info_.dtype, count_,
                                options_.limits.max_depth, out);
    }
    CopyBytes(out, fields_.content.data(), bytes_);
    return absl::OkStatus();
  }

  absl::StatusOr<Buffer> ReadToBuffer() const {
    TW_RETURN_IF_ERROR(CheckFill(info_.size));
    TW_ASSIGN_OR_RETURN(Buffer buffer,
                        Buffer::Uninitialized(info_.dtype, fields_.dims));
    TW_RETURN_IF_ERROR(Read(buffer.view().data()));
    if (info_.kind == DTypeKind::kBytes && count_ > 0) {
      // Each repeat of a long string costs its characters once it is copied.
      const auto last =
          Load<std::string_view>(buffer.view().data() + bytes_ - info_.size);
      TW_RETURN_IF_ERROR(CheckFill(info_.size + std::ssize(last)));
    }
    return buffer;
  }

  int64_t filled() const {
    return has_content() ? 0 : std::max<int64_t>(0, count_ - typed_count_);
  }
  TensorSpec spec() const { return {info_.dtype, PartialShape(fields_.dims)}; }
  const DTypeInfo& info() const { return info_; }
  const DimVector& dims() const { return fields_.dims; }
  int64_t size_bytes() const { return bytes_; }

 private:
  ABSL_ATTRIBUTE_COLD bool HelpsToBeLenient() const {
    const DecodeOptions lenient = {.lenient = true, .limits = options_.limits};
    Decoder decoder(fields_, lenient);
    return decoder.CheckAsAsked().ok() && decoder.CheckFill(info_.size).ok();
  }
  static absl::Status WithoutLenient(const absl::Status& status) {
    return Advises(status, Remedy::Kind::kLenient) ? WithoutRemedies(status)
                                                   : status;
  }

  bool has_content() const { return count_ > 0 && !fields_.content.empty(); }
  const FieldValues& typed_values() const {
    return fields_.values[info_.typed_field];
  }

  absl::Status WrongContentSize() const {
    const std::string cause = Cat("tensor_content has ", fields_.content.size(),
                                  " bytes, but ", spec(), " needs ", bytes_);
    return count_ == 0 ? Misread(cause) : Invalid(cause);
  }

  absl::Status CheckContent() const {
    if (info_.kind == DTypeKind::kBytes) {
      return ReadContentStrings(fields_.content, info_.dtype, count_,
                                options_.limits.max_depth, nullptr);
    }
    if (std::ssize(fields_.content) != bytes_) return WrongContentSize();
    return info_.dtype == DType::kBool ? CheckBools(fields_.content)
                                       : absl::OkStatus();
  }

  absl::Status CheckTypedFields() const {
    const std::string_view name = GetTypedField(info_.typed_field).name;
    if (const uint32_t others = fields_.present & ~(1U << info_.typed_field)) {
      return Misread(GetTypedField(std::countr_zero(others)).name,
                     " has values, but those of ", info_.name, " belong in ",
                     name);
    }
    if (info_.kind == DTypeKind::kComplex && typed_values().count % 2 != 0) {
      return Misread(name, " has a real part without an imaginary part");
    }
    if (typed_count_ > count_) {
      return Misread(name, " has ", typed_count_, " values, but ", spec(),
                     " holds ", count_);
    }
    return has_content() ? CheckBothAgree() : absl::OkStatus();
  }

  absl::Status CheckBothAgree() const {
    TW_ASSIGN_OR_RETURN(const Buffer content, ReadToBuffer());
    TW_ASSIGN_OR_RETURN(Buffer typed,
                        Buffer::Uninitialized(info_.dtype, fields_.dims));
    TW_RETURN_IF_ERROR(ReadTypedField(typed.view().data()));
    if (!FindDifference(typed.view(), content.view())) return absl::OkStatus();
    return Misread("tensor_content and ", GetTypedField(info_.typed_field).name,
                   " hold different values");
  }

  absl::Status CheckFill(int64_t bytes_each) const {
    const int64_t missing = filled();
    return FillBudget(options_.limits).Take(missing, bytes_each, [&] {
      return Cat(spec(), " carries ", typed_count_, " values and needs ",
                 missing, " more of ", bytes_each, " bytes each");
    });
  }

  // Too few values repeat the last, or give zeros if there is none. Variants
  // and resources are never repeated: the rest are empty.
  absl::Status ReadTypedField(std::byte* out) const {
    const int64_t given = std::min(typed_count_, count_);
    if (given > 0) {
      TW_RETURN_IF_ERROR(ReadTypedValues(typed_values(),
                                         GetTypedField(info_.typed_field),
                                         info_, given, options_.lenient, out));
    }
    if (given == count_) return absl::OkStatus();
    std::byte* const rest = out + given * info_.size;
    if (given == 0 || info_.dtype == DType::kVariant ||
        info_.dtype == DType::kResource) {
      std::memset(rest, 0, (count_ - given) * info_.size);
      return absl::OkStatus();
    }
    TW_ASSIGN_OR_RETURN(
        const TensorView repeats,
        TensorView::FromBytes(std::span(rest - info_.size, info_.size),
                              info_.dtype, {count_ - given}, {0}));
    Gather(repeats, rest);
    return absl::OkStatus();
  }

  const TensorFields& fields_;
  const DecodeOptions& options_;
  const DTypeInfo& info_;
  int64_t count_ = 0;
  int64_t bytes_ = 0;
  int64_t typed_count_ = 0;
};

}  // namespace

absl::StatusOr<Tensor> DecodeFields(const TensorFields& fields,
                                    const std::shared_ptr<const void>& owner,
                                    const DecodeOptions& options) {
  Decoder decoder(fields, options);
  TW_RETURN_IF_ERROR(decoder.Check());
  return DeliverTensor(decoder, owner, options.aliasing);
}

int64_t CountFilled(const TensorFields& fields) {
  const DecodeOptions lenient = {.lenient = true};
  Decoder decoder(fields, lenient);
  return decoder.Check().ok() ? decoder.filled() : 0;
}

std::string_view WholePackedVarints(const TensorFields& fields,
                                    const DecodeOptions& options) {
  Decoder decoder(fields, options);
  return decoder.Check().ok() ? decoder.packed_varints() : "";
}

absl::StatusOr<Tensor> DecodeWithin(FillBudget& budget,
                                    const SharedBytes& message,
                                    DecodeOptions options) {
  options.limits = budget.left();
  TW_ASSIGN_OR_RETURN(Tensor tensor, Decode(message, options));
  TW_RETURN_IF_ERROR(budget.TakeDecoded({&tensor, 1}, message.bytes.size()));
  return tensor;
}

}  // namespace internal

absl::StatusOr<Tensor> Decode(std::span<const SharedBytes> pieces,
                              const DecodeOptions& options) {
  if (pieces.size() == 1) return Decode(pieces[0], options);
  TW_RETURN_IF_ERROR(
      internal::CheckMessageSize(internal::TotalSize(pieces), options.limits));
  TW_ASSIGN_OR_RETURN(const SharedBytes joined, internal::JoinPieces(pieces));
  return Decode(joined, {std::max(options.aliasing, Aliasing::kWhenAligned),
                         options.lenient, options.limits});
}

absl::StatusOr<Tensor> Decode(const SharedBytes& message,
                              const DecodeOptions& options) {
  internal::TensorFields fields;
  TW_RETURN_IF_ERROR(internal::ScanTensor(message.bytes, options.limits,
                                          internal::ScanDepth::kWhole, fields));
  return internal::DecodeFields(fields, message.owner, options);
}

absl::StatusOr<Tensor> Decode(std::string_view bytes,
                              const DecodeOptions& options) {
  return Decode(SharedBytes{bytes, nullptr}, options);
}

absl::Status DecodeInto(std::string_view bytes,
                        const MutableTensorView& destination,
                        const DecodeOptions& options) {
  internal::TensorFields fields;
  TW_RETURN_IF_ERROR(internal::ScanTensor(bytes, options.limits,
                                          internal::ScanDepth::kWhole, fields));
  internal::Decoder decoder(fields, options);
  TW_RETURN_IF_ERROR(decoder.Check());
  return internal::DeliverInto(decoder, bytes, destination, options.aliasing);
}

absl::StatusOr<TensorSpec> PeekSpec(std::string_view bytes,
                                    const DecodeOptions& options) {
  internal::TensorFields fields;
  TW_RETURN_IF_ERROR(internal::ScanTensor(
      bytes, options.limits, internal::ScanDepth::kSpecOnly, fields));
  internal::Decoder decoder(fields, options);
  TW_RETURN_IF_ERROR(decoder.CheckSpec());
  return decoder.spec();
}

}  // namespace tensorwire
