#include "core/codec/tensor_scan.h"

#include <optional>

#include "core/base/errors.h"
#include "core/codec/typed_field.h"
#include "core/wire/packed_varints.h"

namespace tensorwire::internal {
namespace {

absl::Status ScanFields(WireReader reader, ScanDepth depth,
                        TensorFields& fields);

void AddDim(int64_t size, TensorFields& fields) {
  // One dim too many is enough for the rules to refuse the shape.
  if (fields.dims.size() <= kMaxRank) fields.dims.push_back(size);
}

absl::Status ScanDim(WireReader reader, TensorFields& fields) {
  int64_t size = 0;
  for (WireField field; reader.Next(field);) {
    if (field.tag == VarintTag(1)) {
      size = static_cast<int64_t>(field.varint);
    } else if (field.tag == BytesTag(2)) {
      TW_RETURN_IF_ERROR(CheckUtf8(reader, field));
    } else if (field.number() == 1) {
      fields.mistyped = "a dim's size";
    }
  }
  AddDim(size, fields);
  return reader.status();
}

// Takes a dim that has a size and nothing more, as nearly all have.
bool TakePlainDim(std::string_view dim, TensorFields& fields) {
  const char* const end = dim.data() + dim.size();
  uint64_t size = 0;
  if (dim.empty() || dim[0] != VarintTag(1) ||
      ReadVarint(dim.data() + 1, end, size) != end) {
    return false;
  }
  AddDim(static_cast<int64_t>(size), fields);
  return true;
}

absl::Status CheckVariant(WireReader reader) {
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(1)) {
      TW_RETURN_IF_ERROR(CheckUtf8(reader, field));
    } else if (field.tag == BytesTag(3)) {
      TensorFields ignored;
      TW_RETURN_IF_ERROR(
          ScanFields(reader.Nested(field), ScanDepth::kWhole, ignored));
    }
  }
  return reader.status();
}

absl::Status CheckDTypeAndShape(WireReader reader) {
  for (WireField field; reader.Next(field);) {
    if (field.tag != BytesTag(2)) continue;
    TensorFields ignored;
    TW_RETURN_IF_ERROR(ScanShape(reader.Nested(field), ignored));
  }
  return reader.status();
}

absl::Status CheckResource(WireReader reader) {
  for (WireField field; reader.Next(field);) {
    if (field.type() != WireType::kBytes) continue;
    if (field.number() <= 3 || field.number() == 5) {
      TW_RETURN_IF_ERROR(CheckUtf8(reader, field));
    } else if (field.number() == 6) {
      TW_RETURN_IF_ERROR(CheckDTypeAndShape(reader.Nested(field)));
    }
  }
  return reader.status();
}

void AddValues(int64_t count, const char* begin, const char* end,
               FieldValues& values) {
  values = {values.count + count, nullptr,
            values.count > 0 ? values.wire_begin : begin, end};
}

// An entry of `fields.values` is uninitialized until it has values.
FieldValues& ValuesOf(TensorFields& fields, int number) {
  if (!fields.Has(number)) fields.values[number] = {};
  return fields.values[number];
}

absl::Status ScanValues(const WireReader& reader, const WireField& field,
                        TensorFields& fields) {
  const int number = field.number();
  const TypedField& typed = GetTypedField(number);
  if (field.type() != WireType::kBytes) {
    if (field.type() != typed.unpacked) fields.mistyped = typed.name;
  } else if (number == kFloat8Field) {
    fields.SetArray(number, field.bytes.data(), std::ssize(field.bytes));
    return absl::OkStatus();
  } else if (typed.kind == FieldKind::kViews) {
    TW_RETURN_IF_ERROR(CheckElementMessage(
        number == kVariantField ? DType::kVariant : DType::kResource,
        reader.Nested(field)));
  }
  FieldValues& values = ValuesOf(fields, number);
  TW_RETURN_IF_ERROR(LocateValues(reader, field, typed, values));
  if (values.count > 0) fields.present |= 1U << number;
  return absl::OkStatus();
}

absl::Status ScanFields(WireReader reader, ScanDepth depth,
                        TensorFields& fields) {
  for (WireField field; reader.Next(field);) {
    if (field.tag == VarintTag(kDTypeField)) {
      fields.dtype = static_cast<int32_t>(field.varint);
    } else if (field.tag == BytesTag(kShapeField)) {
      TW_RETURN_IF_ERROR(ScanShape(reader.Nested(field), fields));
    } else if (field.tag == BytesTag(kContentField)) {
      fields.content = field.bytes;
    } else if (field.tag == BytesTag(kStringField)) {
      reader = LocateStrings(reader, field, ValuesOf(fields, kStringField));
      fields.present |= 1U << kStringField;
    } else if (field.number() == kDTypeField) {
      fields.mistyped = "dtype";
    } else if (field.number() == kShapeField) {
      fields.mistyped = "tensor_shape";
    } else if (field.number() == kContentField) {
      fields.mistyped = "tensor_content";
    } else if (field.number() >= kFloatField &&
               field.number() <= kFloat8Field && depth == ScanDepth::kWhole) {
      TW_RETURN_IF_ERROR(
          ScanValues(WireReader(reader), WireField(field), fields));
    }
  }
  return reader.status();
}

}  // namespace

absl::Status LocateValues(const WireReader& reader, const WireField& field,
                          const TypedField& typed, FieldValues& values) {
  const int64_t size = std::ssize(field.bytes);
  std::optional<int64_t> count = 1;
  if (field.type() != WireType::kBytes) {
    if (field.type() != typed.unpacked) return absl::OkStatus();
  } else if (typed.kind == FieldKind::kVarint) {
    count = kernels::CountVarints(field.bytes);
  } else if (typed.kind == FieldKind::kFixed) {
    count = size / typed.value_size;
    if (size % typed.value_size != 0) count = std::nullopt;
  }
  if (!count) {
    return Invalid("malformed message at byte ", reader.OffsetOf(field.start),
                   ": ", typed.name, " has a truncated or overlong value");
  }
  if (*count == 0) return absl::OkStatus();
  AddValues(*count, field.start, reader.position(), values);
  if (values.count == *count && typed.kind == FieldKind::kFixed) {
    values.array = field.bytes.data();
  }
  return absl::OkStatus();
}

WireReader LocateStrings(WireReader reader, WireField first,
                         FieldValues& values) {
  int64_t count = 1;
  reader.ReadShortRun(first.number(), [&](std::string_view) {
    ++count;
    return true;
  });
  AddValues(count, first.start, reader.position(), values);
  return reader;
}

absl::Status ScanShape(WireReader reader, TensorFields& fields) {
  if (reader.can_nest()) {
    reader.ReadShortRun(
        2, [&](std::string_view dim) { return TakePlainDim(dim, fields); });
  }
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(2)) {
      TW_RETURN_IF_ERROR(ScanDim(reader.Nested(field), fields));
    } else if (field.tag == VarintTag(3)) {
      fields.unknown_rank = field.varint != 0;
    } else if (field.number() == 2) {
      fields.mistyped = "a dim";
    }
  }
  return reader.status();
}

absl::Status CheckElementMessage(DType dtype, WireReader reader) {
  return dtype == DType::kVariant ? CheckVariant(reader)
                                  : CheckResource(reader);
}

absl::Status CheckMessageSize(int64_t size, const Limits& limits) {
  if (size > kMaxMessageBytes) {
    return absl::ResourceExhaustedError(Cat(
        "the message has ", size, " bytes, over protobuf's limit of 2 GiB"));
  }
  if (size <= limits.max_message_bytes) return absl::OkStatus();
  return OverLimit(Cat("the message has ", size, " bytes"), "max_message_bytes",
                   limits.max_message_bytes);
}

absl::Status ScanTensor(std::string_view bytes, const Limits& limits,
                        ScanDepth depth, TensorFields& fields) {
  TW_RETURN_IF_ERROR(CheckMessageSize(std::ssize(bytes), limits));
  return ScanFields(WireReader(bytes, limits.max_depth), depth, fields);
}

}  // namespace tensorwire::internal
