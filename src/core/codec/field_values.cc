#include "core/codec/field_values.h"

#include <algorithm>
#include <limits>

#include "core/base/values_changed.h"
#include "core/codec/tensor_scan.h"
#include "core/codec/typed_field.h"
#include "core/copy/strided_copy.h"
#include "core/tensor/layout.h"
#include "core/wire/packed_varints.h"

namespace tensorwire::internal {
namespace {

// The scanner has checked these bytes, their nesting included.
WireReader Reread(const FieldValues& values) {
  return {AsText(values.wire_begin, values.wire_end - values.wire_begin),
          std::numeric_limits<int>::max()};
}

// Calls `take` with each packed run or single value of `typed`.
template <typename Take>
void ForEachPiece(const FieldValues& values, const TypedField& typed,
                  Take take) {
  const uint32_t packed = BytesTag(typed.number);
  const uint32_t unpacked = Tag(typed.number, typed.unpacked);
  WireReader reader = Reread(values);
  for (WireField field; reader.Next(field);) {
    if (field.tag == packed || field.tag == unpacked) take(field);
  }
}

void ReadFixed(const FieldValues& values, const TypedField& typed, int64_t size,
               std::byte* out) {
  ForEachPiece(values, typed, [&](const WireField& field) {
    const int64_t taken = std::min(size, std::ssize(field.bytes));
    CopyBytes(out, field.bytes.data(), taken);
    out += taken;
    size -= taken;
  });
}

void ReadViews(const FieldValues& values, int number, int64_t count,
               std::byte* out) {
  const std::byte* const end = out + count * sizeof(std::string_view);
  const auto take = [&](std::string_view element) {
    if (out == end) return false;
    Store(out, element);
    out += sizeof(std::string_view);
    return true;
  };
  WireReader reader = Reread(values);
  for (WireField field; reader.Next(field);) {
    if (field.tag != BytesTag(number)) continue;
    if (!take(field.bytes)) return;
    reader.ReadShortRun(number, take);
  }
}

// Calls `take` with each value of a varint field, as 64 bits.
template <typename Take>
void ForEachInteger(const FieldValues& values, const TypedField& typed,
                    Take take) {
  if (values.array != nullptr) {
    WithUnsigned(typed.value_size, [&]<typename T>(T) {
      const auto* const array = static_cast<const std::byte*>(values.array);
      for (int64_t i = 0; i < values.count; ++i) {
        take(uint64_t{Load<T>(array + i * sizeof(T))});
      }
    });
    return;
  }
  ForEachPiece(values, typed, [&](const WireField& field) {
    if (field.type() == WireType::kVarint) return take(field.varint);
    const char* const end = field.bytes.data() + field.bytes.size();
    for (const char* in = field.bytes.data(); in != end;) {
      uint64_t varint = 0;
      in = ReadVarint(in, end, varint);
      take(varint);
    }
  });
}

// Returns whether every value was in range.
template <typename T>
bool ReadIntegers(const FieldValues& values, const TypedField& typed,
                  IntegerType type, int64_t count, std::byte* out) {
  bool in_range = true;
  int64_t done = 0;
  const auto take = [&](uint64_t varint) {
    if (done == count) return;
    in_range &= type.Holds(varint);
    Store(out + done++ * sizeof(T), static_cast<T>(type.Narrow(varint)));
  };
  if (values.array != nullptr) {
    ForEachInteger(values, typed, take);
    return in_range;
  }
  ForEachPiece(values, typed, [&](const WireField& field) {
    if (field.type() == WireType::kVarint) return take(field.varint);
    const kernels::DecodedVarints decoded = kernels::DecodeVarints(
        field.bytes, type, out + done * sizeof(T), count - done);
    done += decoded.count;
    in_range &= decoded.in_range;
  });
  return in_range;
}

absl::Status OutOfRange(const FieldValues& values, const TypedField& typed,
                        const DTypeInfo& info) {
  const IntegerType type = IntegerType::Of(info.dtype);
  absl::Status status;
  int64_t position = 0;
  ForEachInteger(values, typed, [&](uint64_t varint) {
    if (status.ok() && !type.Holds(varint)) {
      status = Misread(typed.name, "[", position, "] is ",
                       static_cast<int32_t>(varint), ", out of the range ",
                       type.min(), " to ", type.max(), " of ", info.name,
                       info.kind == DTypeKind::kFloat ? "'s bit patterns" : "");
    }
    ++position;
  });
  return status;
}

}  // namespace

std::string_view OnlyPackedRun(const FieldValues& values, int number) {
  std::string_view run;
  int64_t pieces = 0;
  ForEachPiece(values, GetTypedField(number), [&](const WireField& field) {
    run = ++pieces == 1 && field.tag == BytesTag(number) ? field.bytes : "";
  });
  return run;
}

absl::Status ReadTypedValues(const FieldValues& values, const TypedField& typed,
                             const DTypeInfo& info, int64_t count, bool lenient,
                             std::byte* out) {
  const bool same_layout =
      typed.kind != FieldKind::kVarint || typed.value_size == info.size;
  if (values.array != nullptr && same_layout) {
    CopyBytes(out, values.array, count * info.size);
  } else if (typed.kind == FieldKind::kFixed) {
    ReadFixed(values, typed, count * info.size, out);
  } else if (typed.kind == FieldKind::kViews) {
    ReadViews(values, typed.number, count, out);
  } else {
    const bool in_range = WithUnsigned(info.size, [&]<typename T>(T) {
      return ReadIntegers<T>(values, typed, IntegerType::Of(info.dtype), count,
                             out);
    });
    if (!in_range && !lenient) return OutOfRange(values, typed, info);
  }
  return absl::OkStatus();
}

absl::Status ReadContentStrings(std::string_view content, DType dtype,
                                int64_t count, int max_depth, std::byte* out) {
  constexpr int kMaxLengthBytes = 5;
  const char* const hint =
      dtype == DType::kString
          ? "; bare bytes, such as an image's, belong in string_val"
          : "";
  const char* const end = content.data() + content.size();
  const char* characters = content.data();
  int64_t total = 0;
  uint64_t size = 0;
  for (int64_t i = 0; i < count; ++i) {
    characters = ReadVarint(characters, end, size, kMaxLengthBytes);
    if (characters == nullptr) {
      return Invalid("tensor_content has ", i, " of the ", count,
                     " lengths that must precede its ", dtype, " elements",
                     hint);
    }
    total += static_cast<uint32_t>(size);
  }
  if (total != end - characters) {
    return Invalid("tensor_content has ", end - characters,
                   " bytes after its lengths, but they add up to ", total,
                   hint);
  }
  if (out == nullptr && dtype == DType::kString) return absl::OkStatus();
  const char* lengths = content.data();
  for (int64_t i = 0; i < count; ++i) {
    lengths = ReadVarint(lengths, end, size);
    const std::string_view element(characters, static_cast<uint32_t>(size));
    characters += element.size();
    if (out != nullptr) {
      Store(out + i * sizeof(std::string_view), element);
    } else if (const absl::Status status =
                   CheckElementMessage(dtype, WireReader(element, max_depth));
               !status.ok()) {
      return Annotate(status, Cat(dtype, " element ", i));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckBools(std::string_view bools, int64_t first) {
  uint8_t seen = 0;
  for (const char byte : bools) seen |= static_cast<uint8_t>(byte);
  if (seen <= 1) return absl::OkStatus();
  const size_t at = bools.find_first_not_of(std::string_view("\0\1", 2));
  if (at == std::string_view::npos) return ValuesChanged();
  return Invalid("bool element ", first + at, " is the byte ",
                 int{static_cast<uint8_t>(bools[at])}, "; expected 0 or 1");
}

}  // namespace tensorwire::internal
