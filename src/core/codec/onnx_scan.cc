#include "core/codec/onnx_scan.h"

#include <algorithm>
#include <cstdint>

#include "core/base/errors.h"
#include "core/codec/exact_decoder.h"
#include "core/codec/onnx_schema.h"
#include "core/codec/tensor_scan.h"
#include "tensorwire/onnx.h"

namespace tensorwire {
namespace internal {
namespace {

constexpr int kOnnxExternal = 1;  // A data_location. The only other is 0.

// Null unless `number` is that of a typed field.
const TypedField* FindOnnxTypedField(int number) {
  const auto* const found =
      std::ranges::find(kOnnxTypedFields, number, &TypedField::number);
  return found != kOnnxTypedFields.end() ? found : nullptr;
}

// The fields that a tensor in raw_data lacks.
absl::Status ScanOtherOnnxField(const WireReader& reader,
                                const WireField& field, OnnxFields& fields) {
  if (const TypedField* typed = FindOnnxTypedField(field.number())) {
    return LocateValues(reader, field, *typed,
                        fields.values[typed - kOnnxTypedFields.data()]);
  }
  if (field.tag == VarintTag(kOnnxDataLocation)) {
    // Protobuf sets aside a number that the enum lacks.
    if (const auto location = static_cast<uint32_t>(field.varint);
        location <= kOnnxExternal) {
      fields.is_external = location == kOnnxExternal;
    }
  } else if (field.tag == BytesTag(kOnnxSegment) ||
             field.tag == BytesTag(kOnnxExternalData) ||
             field.tag == BytesTag(kOnnxMetadata)) {
    // A segment has only numbers, so this just checks that it is well-formed.
    TW_ASSIGN_OR_RETURN(const OnnxProperty property,
                        ScanOnnxProperty(reader.Nested(field)));
    fields.is_segment |= field.number() == kOnnxSegment;
    if (field.number() == kOnnxExternalData && property.key == "location")
      fields.location = property.value;
  }
  return absl::OkStatus();
}

// Whether ONNX's TensorProto has the field, or a later version could.
bool FitsOnnx(const WireField& field) {
  const bool has_length = field.type() == WireType::kBytes;
  if (const TypedField* typed = FindOnnxTypedField(field.number()))
    return has_length || field.type() == typed->unpacked;
  if (field.number() == kOnnxDataType || field.number() == kOnnxDataLocation)
    return field.type() == WireType::kVarint;
  return has_length || field.tag == VarintTag(kOnnxDims) ||
         field.number() > kOnnxMetadata;
}

}  // namespace

absl::StatusOr<OnnxProperty> ScanOnnxProperty(WireReader reader) {
  OnnxProperty property;
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(1)) property.key = field.bytes;
    if (field.tag == BytesTag(2)) property.value = field.bytes;
  }
  TW_RETURN_IF_ERROR(reader.status());
  return property;
}

absl::Status ScanOnnx(std::string_view bytes, const Limits& limits,
                      OnnxFields& fields) {
  TW_RETURN_IF_ERROR(CheckMessageSize(std::ssize(bytes), limits));
  WireReader reader(bytes, limits.max_depth);
  for (WireField field; reader.Next(field);) {
    if (field.number() == kOnnxDims) {
      TW_RETURN_IF_ERROR(ScanDims(reader, field, fields.dims));
    } else if (field.tag == VarintTag(kOnnxDataType)) {
      fields.data_type = static_cast<int32_t>(field.varint);
    } else if (field.tag == BytesTag(kOnnxName)) {
      fields.name = field.bytes;
    } else if (field.tag == BytesTag(kOnnxRawData)) {
      fields.raw_data = field.bytes;
    } else if (field.tag == BytesTag(kOnnxTypedFields[kStringData].number)) {
      reader = LocateStrings(reader, field, fields.values[kStringData]);
    } else {
      TW_RETURN_IF_ERROR(ScanOtherOnnxField(reader, field, fields));
    }
  }
  return reader.status();
}

}  // namespace internal

// data_type is a number where TensorFlow has the shape, but many small messages
// have a number there. So the bytes must also hold values or a name.
bool IsOnnxTensor(std::string_view head) {
  using namespace internal;  // NOLINT(google-build-using-namespace)
  constexpr uint64_t kMostDataTypes = 64;
  uint32_t numbers = 0;
  uint64_t data_type = 0;
  const auto take = [&](const WireField& field) {
    if (field.number() <= kOnnxMetadata) numbers |= 1U << field.number();
    if (field.number() == kOnnxDataType) data_type = field.varint;
    return FitsOnnx(field);
  };
  WireReader reader(head, /*max_depth=*/0);
  for (WireField field; reader.Next(field);) {
    if (!take(field)) return false;
  }
  // The head may end inside a field.
  const char* const end = head.data() + head.size();
  const bool is_cut = reader.position() != end;
  if (uint64_t tag = 0;
      is_cut && ReadVarint(reader.position(), end, tag) &&
      !take({.tag = static_cast<uint32_t>(tag), .bytes = {}})) {
    return false;
  }
  if (data_type == 0 || data_type > kMostDataTypes) return false;
  const auto has = [&](int number) { return (numbers >> number & 1) != 0; };
  if (has(kOnnxRawData) || has(kOnnxExternalData)) return true;
  // Values in the wrong field, or none, are faults to report as ONNX's.
  if (has(kOnnxDims) &&
      (has(kOnnxName) ||
       std::ranges::any_of(kOnnxTypedFields, has, &TypedField::number))) {
    return true;
  }
  if (GetOnnxType(static_cast<int32_t>(data_type)).data == kStringData &&
      has(kOnnxTypedFields[kStringData].number)) {
    return true;
  }
  // A scalar or an empty tensor shows so little that it must also be valid.
  return DecodeOnnx(head).ok();
}

}  // namespace tensorwire
