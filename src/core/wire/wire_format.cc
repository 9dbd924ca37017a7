#include "core/wire/wire_format.h"

#include <array>

#include "core/base/errors.h"
#include "core/base/unicode.h"

namespace tensorwire::internal {
bool WireReader::ReadNumber(uint64_t& value, int max_bytes,
                            const char* field_start) {
  const char* const after = ReadVarint(next_, end_, value, max_bytes);
  if (after == nullptr) {
    return Fail(
        end_ - next_ < max_bytes ? Fault::kCutShort : Fault::kLongVarint,
        field_start);
  }
  next_ = after;
  return true;
}

bool WireReader::ReadBytes(uint64_t size, WireField& field) {
  if (size > static_cast<uint64_t>(end_ - next_)) {
    return Fail(Fault::kCutShort, field.start);
  }
  field.bytes = {next_, size};
  next_ += size;
  return true;
}

bool WireReader::SkipGroup(const WireField& group) {
  if (++depth_ > max_depth_) return Fail(Fault::kTooDeep, group.start);
  WireField inner;
  do {
    if (next_ == end_) return Fail(Fault::kGroup, group.start);
    if (!ReadField(inner, group.number())) return false;
  } while (inner.type() != WireType::kEndGroup);
  --depth_;
  return true;
}

bool WireReader::ReadField(WireField& field, int open_group) {
  field.start = next_;
  uint64_t number = 0;
  if (!ReadNumber(number, kMaxTagOrLengthBytes, field.start)) return false;
  field.tag = static_cast<uint32_t>(number);
  if (field.number() == 0) return Fail(Fault::kZeroField, field.start);
  switch (field.type()) {
    case WireType::kVarint:
      return ReadNumber(field.varint, kMaxVarintBytes, field.start);
    case WireType::kFixed64:
      return ReadBytes(8, field);
    case WireType::kFixed32:
      return ReadBytes(4, field);
    case WireType::kBytes:
      return ReadNumber(number, kMaxTagOrLengthBytes, field.start) &&
             ReadBytes(number, field);
    case WireType::kStartGroup:
      return SkipGroup(field);
    case WireType::kEndGroup:
      return field.number() == open_group || Fail(Fault::kGroup, field.start);
  }
  return Fail(Fault::kWireType, field.start);
}

absl::Status WireReader::Describe(Fault fault, int64_t offset, int max_depth) {
  if (fault == Fault::kTooDeep) {
    return OverLimit(Cat("at byte ", offset, ", messages nest too deeply"),
                     "max_depth", max_depth);
  }
  constexpr std::array<std::string_view, 6> kCauses = {
      "",
      "the field is truncated",
      "a varint is too long",
      "0 is not a valid field number",
      "the wire type does not exist",
      "a group's start and end do not match"};
  return Invalid("malformed message at byte ", offset, ": ",
                 kCauses[static_cast<size_t>(fault)]);
}

absl::Status CheckUtf8(const WireReader& reader, const WireField& field) {
  if (IsUtf8(field.bytes)) return absl::OkStatus();
  return Invalid("malformed message at byte ", reader.OffsetOf(field.start),
                 ": string field ", field.number(), " is not UTF-8");
}

absl::Status CheckWhole(std::string_view message, int max_depth) {
  WireReader reader(message, max_depth);
  WireField field;
  while (reader.Next(field)) {
  }
  return reader.status();
}

void AppendVarint(uint64_t value, std::string& out) {
  std::array<char, kMaxVarintBytes> bytes;
  out.append(bytes.data(), WriteVarint(value, bytes.data()));
}

void AppendVarintField(int number, uint64_t value, std::string& out) {
  AppendVarint(VarintTag(number), out);
  AppendVarint(value, out);
}

void AppendBytesHeader(int number, int64_t size, std::string& out) {
  AppendVarint(BytesTag(number), out);
  AppendVarint(size, out);
}

void AppendBytesField(int number, std::string_view bytes, std::string& out) {
  AppendBytesHeader(number, std::ssize(bytes), out);
  out += bytes;
}

}  // namespace tensorwire::internal
