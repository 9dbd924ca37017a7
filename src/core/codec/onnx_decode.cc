// The rules that decide what ONNX's TensorProto means.

#include <bit>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/errors.h"
#include "core/codec/delivery.h"
#include "core/codec/field_values.h"
#include "core/codec/onnx_scan.h"
#include "core/codec/onnx_schema.h"
#include "tensorwire/onnx.h"

namespace tensorwire {
namespace internal {
namespace {

// The high half of each result is zero, as in ml_dtypes.
void UnpackNibbles(const uint8_t* in, int64_t count, uint8_t* out) {
  for (int64_t i = 0; i < count / 2; ++i) {
    const uint8_t pair = in[i];
    out[2 * i] = pair & 15;
    out[2 * i + 1] = pair >> 4;
  }
  if (count % 2 != 0) out[count - 1] = in[count / 2] & 15;
}

// A Decoder for delivery.h.
class OnnxDecoder {
 public:
  explicit OnnxDecoder(const OnnxFields& fields)
      : fields_(fields),
        type_(GetOnnxType(fields.data_type)),
        info_(GetDTypeInfo(type_.dtype)) {}

  absl::Status CheckSpec() {
    if (type_.dtype == DType::kInvalid) return RefuseDataType();
    TW_ASSIGN_OR_RETURN(bytes_, CountBytes(type_.dtype, fields_.dims));
    count_ = bytes_ >> std::countr_zero(static_cast<unsigned>(info_.size));
    return absl::OkStatus();
  }

  // Everything but the range of integers, which shows as they are read.
  absl::Status Check() {
    TW_RETURN_IF_ERROR(CheckSpec());
    if (fields_.is_external || fields_.is_segment) return RefuseIncomplete();
    for (int data = 0; data < std::ssize(fields_.values); ++data) {
      if (fields_.values[data].count > 0 && (data != type_.data || is_raw()))
        return Misplaced(kOnnxTypedFields[data].name, data);
    }
    return is_raw() ? CheckRawData() : CheckTypedCount();
  }

  const void* raw_elements() const {
    if (OnnxPacks(type_.dtype)) return nullptr;
    if (is_raw()) return fields_.raw_data.data();
    return typed().kind == FieldKind::kFixed ? values().array : nullptr;
  }

  absl::Status Read(std::byte* out) const {
    if (count_ == 0) return absl::OkStatus();
    if (OnnxPacks(type_.dtype)) return ReadNibbles(out);
    if (is_raw()) {
      CopyBytes(out, fields_.raw_data.data(), bytes_);
      return absl::OkStatus();
    }
    if (type_.dtype == DType::kBool)
      return ReadNarrowed<int32_t, uint8_t>(0, 1, out);
    if (type_.dtype == DType::kUInt32) {
      return ReadNarrowed<uint64_t, uint32_t>(
          0, std::numeric_limits<uint32_t>::max(), out);
    }
    return ReadAs(info_, count_, out);
  }

  absl::StatusOr<Buffer> ReadToBuffer() const {
    TW_ASSIGN_OR_RETURN(Buffer buffer,
                        Buffer::Uninitialized(type_.dtype, fields_.dims));
    TW_RETURN_IF_ERROR(Read(buffer.view().data()));
    return buffer;
  }

  const DTypeInfo& info() const { return info_; }
  const DimVector& dims() const { return fields_.dims; }
  TensorSpec spec() const { return {type_.dtype, PartialShape(fields_.dims)}; }
  int64_t size_bytes() const { return bytes_; }

 private:
  bool is_raw() const { return !fields_.raw_data.empty(); }
  const TypedField& typed() const { return kOnnxTypedFields[type_.data]; }
  const FieldValues& values() const { return fields_.values[type_.data]; }
  int64_t nibble_pairs() const { return count_ / 2 + count_ % 2; }

  ABSL_ATTRIBUTE_COLD absl::Status RefuseDataType() const {
    if (fields_.data_type == 0)
      return Invalid("it has no data_type, which an ONNX tensor must have");
    if (&type_ == kOnnxTypes.data()) {
      return absl::UnimplementedError(
          Cat("data_type ", fields_.data_type, " is unknown"));
    }
    return absl::UnimplementedError(
        Cat("tensorwire has no dtype for the data_type ", type_.name));
  }

  ABSL_ATTRIBUTE_COLD absl::Status RefuseIncomplete() const {
    if (!fields_.is_external) {
      return absl::UnimplementedError(
          "it is a segment of a larger tensor, which tensorwire does not read");
    }
    return absl::UnimplementedError(
        Cat("its values are external data",
            fields_.location.empty() ? "" : " in " + Quote(fields_.location),
            ", which tensorwire does not read"));
  }

  ABSL_ATTRIBUTE_COLD absl::Status Misplaced(std::string_view field,
                                             int data) const {
    if (data == type_.data)
      return Invalid("both raw_data and ", field, " have values");
    return Invalid(field, " has values, but those of ", info_.name,
                   " belong in ", typed().name);
  }

  absl::Status CheckRawData() const {
    if (type_.dtype == DType::kString) return Misplaced("raw_data", -1);
    const int64_t needed = OnnxPacks(type_.dtype) ? nibble_pairs() : bytes_;
    if (std::ssize(fields_.raw_data) != needed) {
      return Invalid("raw_data has ",
                     Counted(std::ssize(fields_.raw_data), "byte"), ", but ",
                     spec(), " needs ", needed);
    }
    return type_.dtype == DType::kBool ? CheckBools(fields_.raw_data)
                                       : absl::OkStatus();
  }

  absl::Status CheckTypedCount() const {
    const int64_t needed = OnnxPacks(type_.dtype)              ? nibble_pairs()
                           : info_.kind == DTypeKind::kComplex ? 2 * count_
                                                               : count_;
    if (values().count == needed) return absl::OkStatus();
    if (values().count == 0 && type_.dtype != DType::kString) {
      return Invalid(spec(), " has values in neither raw_data nor ",
                     typed().name);
    }
    return Invalid(typed().name, " has ", Counted(values().count, "value"),
                   ", but ", spec(), " needs ", needed);
  }

  absl::Status ReadAs(const DTypeInfo& info, int64_t count,
                      std::byte* out) const {
    // Being lenient, which the error advises, is for TensorFlow's messages.
    return WithoutRemedies(ReadTypedValues(values(), typed(), info, count,
                                           /*lenient=*/false, out));
  }

  // For the ranges that ReadTypedValues does not check.
  template <typename Wide, typename Narrow>
  absl::Status ReadNarrowed(Wide min, Wide max, std::byte* out) const {
    const int64_t count = values().count;
    TW_ASSIGN_OR_RETURN(Buffer wide,
                        Buffer::Uninitialized(DTypeOf<Wide>(), {count}));
    std::byte* const in = wide.view().data();
    TW_RETURN_IF_ERROR(ReadAs(GetDTypeInfo(DTypeOf<Wide>()), count, in));
    for (int64_t i = 0; i < count; ++i) {
      const auto value = Load<Wide>(in + i * sizeof(Wide));
      if (value < min || value > max) {
        return Invalid(typed().name, "[", i, "] is ", value,
                       ", out of the range ", min, " to ", max, " of ",
                       OnnxPacks(type_.dtype) ? "a packed pair of " : "",
                       info_.name);
      }
      Store(out + i * sizeof(Narrow), static_cast<Narrow>(value));
    }
    return absl::OkStatus();
  }

  absl::Status ReadNibbles(std::byte* out) const {
    const auto unpack = [&](const void* pairs) {
      UnpackNibbles(static_cast<const uint8_t*>(pairs), count_,
                    reinterpret_cast<uint8_t*>(out));
      return absl::OkStatus();
    };
    if (is_raw()) return unpack(fields_.raw_data.data());
    TW_ASSIGN_OR_RETURN(Buffer pairs,
                        Buffer::Uninitialized(DType::kUInt8, {nibble_pairs()}));
    // The specification does not say whether the byte has a sign.
    TW_RETURN_IF_ERROR(
        (ReadNarrowed<int32_t, uint8_t>(-128, 255, pairs.view().data())));
    return unpack(pairs.view().data());
  }

  const OnnxFields& fields_;
  const OnnxType& type_;
  const DTypeInfo& info_;
  int64_t count_ = 0;
  int64_t bytes_ = 0;
};

ABSL_ATTRIBUTE_COLD absl::Status WithOnnxName(const absl::Status& error,
                                              const OnnxFields& fields) {
  return fields.name.empty() ? error
                             : Annotate(error, "tensor " + Quote(fields.name));
}

}  // namespace

absl::StatusOr<Tensor> DecodeOnnxFields(
    const OnnxFields& fields, const std::shared_ptr<const void>& owner,
    const DecodeOptions& options) {
  OnnxDecoder decoder(fields);
  const absl::Status checked = decoder.Check();
  absl::StatusOr<Tensor> tensor =
      checked.ok() ? DeliverTensor(decoder, owner, options.aliasing) : checked;
  if (!tensor.ok()) tensor = WithOnnxName(tensor.status(), fields);
  return tensor;
}

}  // namespace internal

absl::StatusOr<Tensor> DecodeOnnx(const SharedBytes& message,
                                  const DecodeOptions& options) {
  internal::OnnxFields fields;
  const absl::Status scanned =
      internal::ScanOnnx(message.bytes, options.limits, fields);
  if (!scanned.ok()) return internal::WithOnnxName(scanned, fields);
  return internal::DecodeOnnxFields(fields, message.owner, options);
}

absl::StatusOr<Tensor> DecodeOnnx(std::string_view bytes,
                                  const DecodeOptions& options) {
  return DecodeOnnx(SharedBytes{bytes, nullptr}, options);
}

absl::Status DecodeOnnxInto(std::string_view bytes,
                            const MutableTensorView& destination,
                            const DecodeOptions& options) {
  internal::OnnxFields fields;
  absl::Status status = [&] {
    TW_RETURN_IF_ERROR(internal::ScanOnnx(bytes, options.limits, fields));
    internal::OnnxDecoder decoder(fields);
    TW_RETURN_IF_ERROR(decoder.Check());
    return internal::DeliverInto(decoder, bytes, destination, options.aliasing);
  }();
  if (!status.ok()) status = internal::WithOnnxName(status, fields);
  return status;
}

absl::StatusOr<TensorSpec> PeekOnnxSpec(std::string_view bytes,
                                        const DecodeOptions& options) {
  internal::OnnxFields fields;
  absl::Status status = internal::ScanOnnx(bytes, options.limits, fields);
  internal::OnnxDecoder decoder(fields);
  if (status.ok()) status = decoder.CheckSpec();
  if (!status.ok()) return internal::WithOnnxName(status, fields);
  TensorSpec spec = decoder.spec();
  spec.name = fields.name;
  return spec;
}

}  // namespace tensorwire
