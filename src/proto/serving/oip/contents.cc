#include "proto/serving/oip/contents.h"

#include <cstdint>
#include <string_view>
#include <utility>

#include "core/base/errors.h"
#include "core/codec/field_values.h"
#include "core/codec/tensor_scan.h"
#include "core/tensor/layout.h"
#include "core/tensor/string_elements.h"

namespace tensorwire::internal {
namespace {

// Numbers as they lie are a tensor_content, with its rules for bools and for
// aliasing.
absl::StatusOr<Tensor> TensorOfPlainBytes(DType dtype, Dims dims,
                                          const SharedBytes& bytes,
                                          Aliasing aliasing) {
  TensorFields fields;
  fields.dtype = static_cast<int32_t>(dtype);
  fields.dims.assign(dims.begin(), dims.end());
  fields.content = bytes.bytes;
  return DecodeFields(fields, bytes.owner, {aliasing});
}

// The strings in `buffer` view the message.
absl::StatusOr<Tensor> TensorOfElements(
    Buffer buffer, const std::shared_ptr<const void>& owner,
    Aliasing aliasing) {
  if (aliasing == Aliasing::kNever || !HoldsViews(buffer.view().dtype()))
    return std::move(buffer).Freeze();
  return ViewsInto(std::move(buffer), owner);
}

// Each string follows its length, in four little-endian bytes.
absl::StatusOr<Buffer> SplitPrefixedStrings(std::string_view raw, Dims dims,
                                            std::string_view field) {
  constexpr int64_t kPrefix = sizeof(uint32_t);
  constexpr std::string_view kRule =
      "; each string must follow its length in 4 bytes";
  TW_ASSIGN_OR_RETURN(const int64_t count, CountElements(dims));
  if (count > std::ssize(raw) / kPrefix) {
    return Invalid(field, " has ", Counted(std::ssize(raw), "byte"),
                   ", too few for ", Counted(count, "string"), kRule);
  }
  TW_ASSIGN_OR_RETURN(Buffer buffer,
                      Buffer::Uninitialized(DType::kString, dims));
  int64_t position = 0;
  for (std::string_view& element : StringsOf(buffer)) {
    const int64_t left = std::ssize(raw) - kPrefix;
    const int64_t size = left < 0 ? 0 : Load<uint32_t>(raw.data());
    if (size > left)
      return Invalid(field, " ends inside string ", position, kRule);
    element = AsText(raw.data() + kPrefix, size);
    raw.remove_prefix(kPrefix + size);
    ++position;
  }
  if (raw.empty()) return buffer;
  return Invalid(field, " has ", Counted(std::ssize(raw), "byte"),
                 " after its ", Counted(count, "string"));
}

}  // namespace

absl::StatusOr<TypedContents> LocateContents(WireReader reader) {
  TypedContents contents = {};
  for (WireField field; reader.Next(field);) {
    if (field.number() > std::ssize(contents)) continue;
    const TypedField& typed = kOipContentsFields[field.number() - 1];
    FieldValues& values = contents[field.number() - 1];
    if (typed.kind == FieldKind::kViews && field.type() == WireType::kBytes) {
      reader = LocateStrings(reader, field, values);
    } else {
      TW_RETURN_IF_ERROR(LocateValues(reader, field, typed, values));
    }
  }
  TW_RETURN_IF_ERROR(reader.status());
  return contents;
}

const TypedField* FieldWithValues(const TypedContents& contents,
                                  const TypedField* except) {
  for (const TypedField& field : kOipContentsFields) {
    if (&field != except && contents[field.number - 1].count > 0) return &field;
  }
  return nullptr;
}

absl::StatusOr<Tensor> ReadTypedContents(
    const OipDatatype& datatype, Dims dims, const TypedContents& contents,
    const std::shared_ptr<const void>& owner, Aliasing aliasing) {
  const DType dtype = datatype.dtype;
  const TypedField* const typed = datatype.contents;
  TW_ASSIGN_OR_RETURN(const int64_t bytes, CountBytes(dtype, dims));
  const DTypeInfo& info = GetDTypeInfo(dtype);
  const int64_t count = bytes / info.size;
  const TypedField* const other = FieldWithValues(contents, typed);
  if (typed == nullptr) {
    if (count == 0 && other == nullptr)
      return TensorOfPlainBytes(dtype, dims, {}, aliasing);
    return Invalid(datatype.name, " needs raw contents");
  }
  if (other != nullptr) {
    return Invalid(other->name, " has values, but those of ", datatype.name,
                   " belong in ", typed->name);
  }
  const FieldValues& values = contents[typed->number - 1];
  if (values.count != count) {
    return Invalid(typed->name, " has ", Counted(values.count, "value"),
                   ", but ", TensorSpec{dtype, PartialShape(dims)}, " needs ",
                   count);
  }
  if (count == 0 || values.array != nullptr) {
    return TensorOfPlainBytes(dtype, dims, {AsText(values.array, bytes), owner},
                              aliasing);
  }
  TW_ASSIGN_OR_RETURN(Buffer buffer, Buffer::Uninitialized(dtype, dims));
  // No reader's leniency is worth copying here, so none is advised.
  TW_RETURN_IF_ERROR(WithoutRemedies(ReadTypedValues(
      values, *typed, info, count, /*lenient=*/false, buffer.view().data())));
  return TensorOfElements(std::move(buffer), owner, aliasing);
}

absl::StatusOr<Tensor> ReadRawContents(const InferSide& side, DType dtype,
                                       Dims dims, const SharedBytes& raw,
                                       Aliasing aliasing) {
  if (dtype == DType::kString) {
    TW_ASSIGN_OR_RETURN(Buffer strings,
                        SplitPrefixedStrings(raw.bytes, dims, side.raw_name));
    return TensorOfElements(std::move(strings), raw.owner, aliasing);
  }
  TW_ASSIGN_OR_RETURN(const int64_t bytes, CountBytes(dtype, dims));
  if (std::ssize(raw.bytes) == bytes)
    return TensorOfPlainBytes(dtype, dims, raw, aliasing);
  return Invalid(side.raw_name, " has ", Counted(std::ssize(raw.bytes), "byte"),
                 ", but ", TensorSpec{dtype, PartialShape(dims)}, " needs ",
                 bytes);
}

}  // namespace tensorwire::internal
