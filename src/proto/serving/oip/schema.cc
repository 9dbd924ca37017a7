#include "proto/serving/oip/schema.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/wire/wire_format.h"

namespace tensorwire::internal {
namespace {

using InferContents = v1::InferTensorContents;

constexpr const TypedField* ContentsField(int number) {
  return &kOipContentsFields[number - 1];
}

constexpr auto kOipDatatypes = std::to_array<OipDatatype>({
    {DType::kFloat32, "FP32",
     ContentsField(InferContents::kFp32ContentsFieldNumber)},
    {DType::kInt64, "INT64",
     ContentsField(InferContents::kInt64ContentsFieldNumber)},
    {DType::kInt32, "INT32",
     ContentsField(InferContents::kIntContentsFieldNumber)},
    {DType::kString, "BYTES",
     ContentsField(InferContents::kBytesContentsFieldNumber)},
    {DType::kBool, "BOOL",
     ContentsField(InferContents::kBoolContentsFieldNumber)},
    {DType::kFloat16, "FP16", nullptr},
    {DType::kBFloat16, "BF16", nullptr},
    {DType::kFloat64, "FP64",
     ContentsField(InferContents::kFp64ContentsFieldNumber)},
    {DType::kInt8, "INT8",
     ContentsField(InferContents::kIntContentsFieldNumber)},
    {DType::kInt16, "INT16",
     ContentsField(InferContents::kIntContentsFieldNumber)},
    {DType::kUInt8, "UINT8",
     ContentsField(InferContents::kUintContentsFieldNumber)},
    {DType::kUInt16, "UINT16",
     ContentsField(InferContents::kUintContentsFieldNumber)},
    {DType::kUInt32, "UINT32",
     ContentsField(InferContents::kUintContentsFieldNumber)},
    {DType::kUInt64, "UINT64",
     ContentsField(InferContents::kUint64ContentsFieldNumber)},
});

struct OipTensorSigns {
  bool has_datatype = false;
  bool has_contents = false;
};

// An unknown datatype counts too, so that the error can name it.
OipTensorSigns SignsOfOipTensor(std::string_view message) {
  OipTensorSigns signs;
  WireReader reader(message, /*max_depth=*/0);
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(InferTensorFields::kDatatypeFieldNumber)) {
      signs.has_datatype =
          field.bytes.size() >= 3 && absl::ascii_isupper(field.bytes[0]) &&
          std::ranges::all_of(field.bytes, [](char c) {
            return absl::ascii_isupper(c) || absl::ascii_isdigit(c) || c == '_';
          });
    } else if (field.tag == BytesTag(InferTensorFields::kContentsFieldNumber)) {
      signs.has_contents |= !field.bytes.empty();
    }
  }
  return reader.status().ok() ? signs : OipTensorSigns();
}

}  // namespace

absl::StatusOr<const OipDatatype*> FindOipDatatype(DType dtype) {
  const auto* const found =
      std::ranges::find(kOipDatatypes, dtype, &OipDatatype::dtype);
  if (found != kOipDatatypes.end()) return found;
  return Invalid("the Open Inference Protocol has no datatype for ", dtype);
}

absl::StatusOr<const OipDatatype*> FindOipDatatype(std::string_view name) {
  const auto* const found =
      std::ranges::find(kOipDatatypes, name, &OipDatatype::name);
  if (found != kOipDatatypes.end()) return found;
  return Invalid(
      "the datatype is ", Quote(name), "; expected one of ",
      QuoteAll(kOipDatatypes | std::views::transform(&OipDatatype::name)));
}

absl::StatusOr<std::string> OipVersionOf(const ModelSpec& model) {
  if (!model.version) return model.version_label;
  if (model.version_label.empty()) return std::to_string(*model.version);
  return Invalid("a ModelSpec has a version or a version_label, not both");
}

ModelSpec ModelSpecOfOip(std::string_view name, std::string_view version) {
  int64_t number = 0;
  std::from_chars(version.data(), version.data() + version.size(), number);
  // Text such as "01" stays a label, so that a proxy passes it on as it came.
  if (std::to_string(number) == version)
    return {.name = std::string(name), .version = number};
  return {.name = std::string(name), .version_label = std::string(version)};
}

OipMessage RecognizeOip(std::string_view bytes) {
  bool has_tensor = false;
  bool has_contents = false;
  bool has_sixth = false;
  bool has_raw_input = false;
  WireReader reader(bytes, /*max_depth=*/0);
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(v1::ModelMetadataResponse::kInputsFieldNumber)) {
      if (SignsOfOipTensor(field.bytes).has_datatype)
        return OipMessage::kMetadata;
    } else if (field.tag == BytesTag(InferFields::kInputsFieldNumber)) {
      const OipTensorSigns signs = SignsOfOipTensor(field.bytes);
      has_tensor |= signs.has_datatype;
      has_contents |= signs.has_contents;
    }
    has_sixth |= field.tag == BytesTag(kInferResponse.raw);
    has_raw_input |= field.tag == BytesTag(kInferRequest.raw);
  }
  if (!has_tensor) return OipMessage::kNone;
  if (has_raw_input) return OipMessage::kRequest;
  if (!has_sixth) return OipMessage::kRequestOrResponse;
  // That field has a request's outputs, or a response's raw contents.
  return has_contents ? OipMessage::kRequest : OipMessage::kResponse;
}

}  // namespace tensorwire::internal
