// ONNX's TensorProto, as in the input_0.pb of a model's test data.

#include <string>
#include <string_view>
#include <utility>

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "core/codec/onnx_scan.h"
#include "core/codec/onnx_schema.h"
#include "core/codec/tensor_scan.h"
#include "core/wire/wire_format.h"
#include "io/document/format.h"
#include "tensorwire/onnx.h"

namespace tensorwire::internal {
namespace {

// The key of the metadata under which that field travels.
constexpr std::string_view kDocStringKey = "doc_string";

// The name and the metadata. Protobuf does not check that they are UTF-8.
absl::Status ReadOnnxLabels(WireReader reader, Values& values) {
  const auto text = [](std::string_view bytes) {
    return IsUtf8(bytes) ? std::string(bytes) : Printable(bytes);
  };
  Entry& entry = values.entries[0];
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(kOnnxName)) {
      entry.name = entry.full_name = text(field.bytes);
    } else if (field.tag == BytesTag(kOnnxDocString) && !field.bytes.empty()) {
      values.metadata[std::string(kDocStringKey)] = text(field.bytes);
    } else if (field.tag == BytesTag(kOnnxMetadata)) {
      TW_ASSIGN_OR_RETURN(const OnnxProperty property,
                          ScanOnnxProperty(reader.Nested(field)));
      values.metadata[text(property.key)] = text(property.value);
    }
  }
  return reader.status();
}

absl::StatusOr<std::string> EncodeOnnxMetadata(const Metadata& metadata) {
  std::string doc_string;
  std::string properties;
  for (const auto& [key, value] : metadata) {
    if (!IsUtf8(key) || !IsUtf8(value))
      return Invalid("metadata ", Quote(key), " is not UTF-8");
    if (key == kDocStringKey && !value.empty()) {
      AppendBytesField(kOnnxDocString, value, doc_string);
      continue;
    }
    std::string property;
    AppendBytesField(1, key, property);
    AppendBytesField(2, value, property);
    AppendBytesField(kOnnxMetadata, property, properties);
  }
  return doc_string + properties;
}

absl::StatusOr<Document> ReadOnnxTensor(const SharedBytes& bytes,
                                        const ReadOptions& options) {
  const absl::StatusOr<Tensor> tensor = DecodeOnnx(
      bytes, {.aliasing = Aliasing::kAlways, .limits = options.limits});
  if (!tensor.ok()) {
    TW_RETURN_IF_ERROR(RefuseOtherOnnxMessage(bytes.bytes));
    return tensor.status();
  }
  Values lone = LoneValue(*tensor);
  TW_RETURN_IF_ERROR(
      ReadOnnxLabels(WireReader(bytes.bytes, options.limits.max_depth), lone));
  return lone;
}

absl::Status WriteOnnxTensor(const Document& document, Sink& sink,
                             const WriteOptions& options) {
  if (options.encode.payload_alignment != 1 || options.form)
    return Invalid("an alignment or a form does not apply to an ONNX tensor");
  const Values& values = document.values();
  TW_ASSIGN_OR_RETURN(const Value value, OnlyPlainValue(values));
  const std::string name = HasOwnNames(values) ? values.entries[0].name : "";
  const std::string label = name.empty() ? "" : EntryLabel(name);
  const auto* const dense = std::get_if<Tensor>(&value);
  if (dense == nullptr) {
    return Annotate(Invalid("an ONNX tensor is dense, and cannot hold ",
                            SpecOf(value), "; use .twa or .pb"),
                    label);
  }
  TW_ASSIGN_OR_RETURN(
      Segments segments,
      Annotate(EncodeOnnxSegments(*dense, {options.encode.encoding, name}),
               label));
  TW_ASSIGN_OR_RETURN(std::string metadata,
                      EncodeOnnxMetadata(values.metadata));
  segments.push_back(SharedBytes::FromString(std::move(metadata)));
  TW_RETURN_IF_ERROR(CheckMessageSize(TotalSize(segments), {}));
  for (const SharedBytes& segment : segments)
    TW_RETURN_IF_ERROR(sink.Write(segment.bytes));
  return absl::OkStatus();
}

}  // namespace

extern const Format kOnnxTensorFormat = {.name = "onnx-tensor",
                                         .extensions = {".pb", ".binpb"},
                                         .summary = "an ONNX tensor",
                                         .holds = Holds::kValue,
                                         .resembles = IsOnnxTensor,
                                         .read = ReadWhole<ReadOnnxTensor>,
                                         .write = WriteOnnxTensor,
                                         .keeps_metadata = true};

}  // namespace tensorwire::internal
