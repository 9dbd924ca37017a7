#include "core/codec/exact_decoder.h"

#include <bit>
#include <cstdint>
#include <limits>
#include <string_view>

#include "core/base/errors.h"
#include "core/codec/delivery.h"
#include "core/codec/field_values.h"

namespace tensorwire::internal {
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
class ExactDecoder {
 public:
  explicit ExactDecoder(const ExactFields& fields)
      : fields_(fields), info_(GetDTypeInfo(fields.dtype)) {}

  // Everything but the range of integers and the lengths of strings, which show
  // as they are read.
  absl::Status Check() {
    TW_ASSIGN_OR_RETURN(bytes_, CountBytes(info_.dtype, dims()));
    count_ = bytes_ >> std::countr_zero(static_cast<unsigned>(info_.size));
    for (size_t i = 0; i < fields_.values.size(); ++i) {
      const TypedField& field = fields_.typed_fields[i];
      if (fields_.values[i].count > 0 && (fields_.raw || &field != fields_.own))
        return Misplaced(field);
    }
    return fields_.raw ? CheckRaw(*fields_.raw) : CheckTypedCount();
  }

  const void* raw_elements() const {
    if (count_ == 0 || is_paired() || is_string()) return nullptr;
    if (fields_.raw) return fields_.raw->data();
    return fields_.own->kind == FieldKind::kFixed ? values().array : nullptr;
  }

  absl::Status Read(std::byte* out) const {
    if (fields_.raw && is_string()) return SplitStrings(*fields_.raw, out);
    if (count_ == 0) return absl::OkStatus();
    if (is_paired()) return ReadNibbles(out);
    if (fields_.raw) {
      CopyBytes(out, fields_.raw->data(), bytes_);
      return absl::OkStatus();
    }
    const bool is_wider = fields_.own->value_size > info_.size;
    if (is_wider && info_.dtype == DType::kBool)
      return ReadNarrowed<int32_t, uint8_t>(0, 1, out);
    if (is_wider && info_.dtype == DType::kUInt32) {
      return ReadNarrowed<uint64_t, uint32_t>(
          0, std::numeric_limits<uint32_t>::max(), out);
    }
    return ReadAs(info_, count_, out);
  }

  absl::StatusOr<Buffer> ReadToBuffer() const {
    TW_ASSIGN_OR_RETURN(Buffer buffer,
                        Buffer::Uninitialized(info_.dtype, dims()));
    TW_RETURN_IF_ERROR(Read(buffer.view().data()));
    return buffer;
  }

  const DTypeInfo& info() const { return info_; }
  std::span<const int64_t> dims() const { return fields_.dims; }
  TensorSpec spec() const { return {info_.dtype, PartialShape(dims())}; }
  int64_t size_bytes() const { return bytes_; }

 private:
  static constexpr int64_t kPrefix = sizeof(uint32_t);
  static constexpr std::string_view kPrefixRule =
      "; each string must follow its length in 4 bytes";

  bool is_string() const { return info_.dtype == DType::kString; }
  bool is_paired() const { return IsPackedInPairs(info_.dtype); }
  int64_t pairs() const { return count_ / 2 + count_ % 2; }
  const FieldValues& values() const {
    return fields_.values[fields_.own - fields_.typed_fields.data()];
  }

  ABSL_ATTRIBUTE_COLD absl::Status Misplaced(const TypedField& field) const {
    if (fields_.raw) {
      return Invalid("both ", fields_.raw_name, " and ", field.name,
                     " have values");
    }
    return Invalid(
        field.name, " has values, but those of ", info_.name, " belong in ",
        fields_.own != nullptr ? fields_.own->name : fields_.raw_name);
  }

  absl::Status CheckRaw(std::string_view raw) const {
    const int64_t size = std::ssize(raw);
    if (is_string()) {
      if (count_ <= size / kPrefix) return absl::OkStatus();
      return Invalid(fields_.raw_name, " has ", Counted(size, "byte"),
                     ", too few for ", Counted(count_, "string"), kPrefixRule);
    }
    if (const int64_t needed = is_paired() ? pairs() : bytes_; size != needed) {
      return Invalid(fields_.raw_name, " has ", Counted(size, "byte"), ", but ",
                     spec(), " needs ", needed);
    }
    return info_.dtype == DType::kBool ? CheckBools(raw) : absl::OkStatus();
  }

  absl::Status CheckTypedCount() const {
    const int64_t needed = is_paired()                         ? pairs()
                           : info_.kind == DTypeKind::kComplex ? 2 * count_
                                                               : count_;
    const int64_t given = fields_.own != nullptr ? values().count : 0;
    if (given == needed) return absl::OkStatus();
    if (fields_.own == nullptr)
      return Invalid(spec(), " needs its values in ", fields_.raw_name);
    if (given == 0 && !is_string()) {
      return Invalid(spec(), " has values in neither ", fields_.raw_name,
                     " nor ", fields_.own->name);
    }
    return Invalid(fields_.own->name, " has ", Counted(given, "value"),
                   ", but ", spec(), " needs ", needed);
  }

  absl::Status SplitStrings(std::string_view raw, std::byte* out) const {
    for (int64_t i = 0; i < count_; ++i) {
      const int64_t left = std::ssize(raw) - kPrefix;
      const int64_t size = left < 0 ? 0 : Load<uint32_t>(raw.data());
      if (size > left) {
        return Invalid(fields_.raw_name, " ends inside string ", i,
                       kPrefixRule);
      }
      Store(out + i * sizeof(std::string_view), raw.substr(kPrefix, size));
      raw.remove_prefix(kPrefix + size);
    }
    if (raw.empty()) return absl::OkStatus();
    return Invalid(fields_.raw_name, " has ", Counted(std::ssize(raw), "byte"),
                   " after its ", Counted(count_, "string"));
  }

  absl::Status ReadAs(const DTypeInfo& info, int64_t count,
                      std::byte* out) const {
    // Being lenient, which the error advises, is for TensorFlow's messages.
    return WithoutRemedies(ReadTypedValues(values(), *fields_.own, info, count,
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
        return Invalid(fields_.own->name, "[", i, "] is ", value,
                       ", out of the range ", min, " to ", max, " of ",
                       is_paired() ? "a packed pair of " : "", info_.name);
      }
      Store(out + i * sizeof(Narrow), static_cast<Narrow>(value));
    }
    return absl::OkStatus();
  }

  absl::Status ReadNibbles(std::byte* out) const {
    const auto unpack = [&](const void* packed) {
      UnpackNibbles(static_cast<const uint8_t*>(packed), count_,
                    reinterpret_cast<uint8_t*>(out));
      return absl::OkStatus();
    };
    if (fields_.raw) return unpack(fields_.raw->data());
    TW_ASSIGN_OR_RETURN(Buffer narrowed,
                        Buffer::Uninitialized(DType::kUInt8, {pairs()}));
    // ONNX does not say whether the byte has a sign.
    TW_RETURN_IF_ERROR(
        (ReadNarrowed<int32_t, uint8_t>(-128, 255, narrowed.view().data())));
    return unpack(narrowed.view().data());
  }

  const ExactFields& fields_;
  const DTypeInfo& info_;
  int64_t count_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace

absl::Status ScanDims(const WireReader& reader, const WireField& field,
                      DimVector& dims) {
  // One dim too many is enough for the rules to refuse the shape.
  const auto add = [&](uint64_t dim) {
    if (dims.size() <= kMaxRank) dims.push_back(static_cast<int64_t>(dim));
  };
  if (field.type() == WireType::kVarint) add(field.varint);
  if (field.type() != WireType::kBytes) return absl::OkStatus();
  const char* const end = field.bytes.data() + field.bytes.size();
  for (const char* in = field.bytes.data(); in != end;) {
    uint64_t dim = 0;
    in = ReadVarint(in, end, dim);
    if (in == nullptr) {
      return Invalid("malformed message at byte ", reader.OffsetOf(field.start),
                     ": a dim is truncated or overlong");
    }
    add(dim);
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> DecodeExact(const ExactFields& fields,
                                   const std::shared_ptr<const void>& owner,
                                   Aliasing aliasing) {
  ExactDecoder decoder(fields);
  TW_RETURN_IF_ERROR(decoder.Check());
  return DeliverTensor(decoder, owner, aliasing);
}

absl::Status DecodeExactInto(const ExactFields& fields,
                             std::string_view message,
                             const MutableTensorView& destination,
                             Aliasing aliasing) {
  ExactDecoder decoder(fields);
  TW_RETURN_IF_ERROR(decoder.Check());
  return DeliverInto(decoder, message, destination, aliasing);
}

}  // namespace tensorwire::internal
