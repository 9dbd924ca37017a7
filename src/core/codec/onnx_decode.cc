// What ONNX's TensorProto adds to the rules of exact_decoder.h.

#include <optional>
#include <string>
#include <string_view>

#include "core/base/errors.h"
#include "core/codec/exact_decoder.h"
#include "core/codec/onnx_scan.h"
#include "core/codec/onnx_schema.h"
#include "tensorwire/onnx.h"

namespace tensorwire {
namespace internal {
namespace {

absl::Status CheckOnnxType(int32_t data_type) {
  const OnnxType& type = GetOnnxType(data_type);
  if (type.dtype != DType::kInvalid) return absl::OkStatus();
  if (data_type == 0)
    return Invalid("it has no data_type, which an ONNX tensor must have");
  return absl::UnimplementedError(
      &type == kOnnxTypes.data()
          ? Cat("data_type ", data_type, " is unknown")
          : Cat("tensorwire has no dtype for the data_type ", type.name));
}

// The result borrows from `fields`.
absl::StatusOr<ExactFields> ExactFieldsOf(const OnnxFields& fields) {
  TW_RETURN_IF_ERROR(CheckOnnxType(fields.data_type));
  if (fields.is_external) {
    return absl::UnimplementedError(
        Cat("its values are external data",
            fields.location.empty() ? "" : " in " + Quote(fields.location),
            ", which tensorwire does not read"));
  }
  if (fields.is_segment) {
    return absl::UnimplementedError(
        "it is a segment of a larger tensor, which tensorwire does not read");
  }
  const OnnxType& type = GetOnnxType(fields.data_type);
  const bool is_raw = !fields.raw_data.empty();
  if (is_raw && type.dtype == DType::kString)
    return Invalid("raw_data has values, but strings belong in string_data");
  return ExactFields{
      .dtype = type.dtype,
      .dims = fields.dims,
      .raw = is_raw ? std::optional(fields.raw_data) : std::nullopt,
      .raw_name = "raw_data",
      .typed_fields = kOnnxTypedFields,
      .values = fields.values,
      .own = &kOnnxTypedFields[type.data]};
}

ABSL_ATTRIBUTE_COLD absl::Status WithOnnxName(const absl::Status& error,
                                              const OnnxFields& fields) {
  return fields.name.empty() ? error
                             : Annotate(error, "tensor " + Quote(fields.name));
}

}  // namespace

absl::StatusOr<Tensor> DecodeOnnxFields(
    const OnnxFields& fields, const std::shared_ptr<const void>& owner,
    const DecodeOptions& options) {
  const absl::StatusOr<ExactFields> exact = ExactFieldsOf(fields);
  absl::StatusOr<Tensor> tensor =
      exact.ok() ? DecodeExact(*exact, owner, options.aliasing)
                 : exact.status();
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
  const absl::Status status = [&]() -> absl::Status {
    TW_RETURN_IF_ERROR(internal::ScanOnnx(bytes, options.limits, fields));
    TW_ASSIGN_OR_RETURN(const auto exact, internal::ExactFieldsOf(fields));
    return internal::DecodeExactInto(exact, bytes, destination,
                                     options.aliasing);
  }();
  return status.ok() ? status : internal::WithOnnxName(status, fields);
}

absl::StatusOr<TensorSpec> PeekOnnxSpec(std::string_view bytes,
                                        const DecodeOptions& options) {
  internal::OnnxFields fields;
  absl::Status status = internal::ScanOnnx(bytes, options.limits, fields);
  const DType dtype = internal::GetOnnxType(fields.data_type).dtype;
  status.Update(internal::CheckOnnxType(fields.data_type));
  status.Update(internal::CountBytes(dtype, fields.dims).status());
  if (!status.ok()) return internal::WithOnnxName(status, fields);
  return TensorSpec{dtype, PartialShape(fields.dims), std::string(fields.name)};
}

}  // namespace tensorwire
