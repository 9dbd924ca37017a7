#ifndef TENSORWIRE_CORE_WIRE_WIRE_FORMAT_H_
#define TENSORWIRE_CORE_WIRE_WIRE_FORMAT_H_

// Protobuf's wire format. The reader accepts exactly what libprotobuf accepts.

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/wire/varint.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

inline constexpr int64_t kMaxMessageBytes = (int64_t{2} << 30) - 1;

enum class WireType {
  kVarint = 0,
  kFixed64 = 1,
  kBytes = 2,
  kStartGroup = 3,
  kEndGroup = 4,
  kFixed32 = 5,
};

constexpr uint32_t Tag(int number, WireType type) {
  return static_cast<uint32_t>(number) << 3 | static_cast<uint32_t>(type);
}
constexpr uint32_t BytesTag(int number) {
  return Tag(number, WireType::kBytes);
}
constexpr uint32_t VarintTag(int number) {
  return Tag(number, WireType::kVarint);
}

struct WireField {
  int number() const { return static_cast<int>(tag >> 3); }
  WireType type() const { return static_cast<WireType>(tag & 7); }

  uint32_t tag = 0;
  uint64_t varint = 0;
  std::string_view bytes;       // Of a length-delimited or fixed field.
  const char* start = nullptr;  // Of the tag.
};

// Walks the fields of one message. A group is one field without content.
//
//   for (WireField field; reader.Next(field);) { ... }
//   TW_RETURN_IF_ERROR(reader.status());
class WireReader {
 public:
  WireReader(std::string_view message, int max_depth)
      : WireReader(message, message.data(), 0, max_depth) {}

  // A reader of the message in `field`. Its errors give offsets from the start
  // of the outermost message.
  WireReader Nested(const WireField& field) const {
    WireReader nested(field.bytes, origin_, depth_ + 1, max_depth_);
    if (nested.depth_ > max_depth_) nested.Fail(Fault::kTooDeep, field.start);
    return nested;
  }

  // False at the end of the message, and after a fault.
  bool Next(WireField& field) {
    if (next_ == end_) return false;
    field.start = next_;
    // Most fields have a one-byte tag and a one-byte value or length.
    if (end_ - next_ >= 2) [[likely]] {
      const auto tag = static_cast<uint8_t>(next_[0]);
      const auto value = static_cast<uint8_t>(next_[1]);
      if ((tag | value) < 0x80 && tag >= 8) [[likely]] {
        field.tag = tag;
        if (field.type() == WireType::kVarint) {
          field.varint = value;
          next_ += 2;
          return true;
        }
        if (field.type() == WireType::kBytes && value <= end_ - next_ - 2) {
          field.bytes = {next_ + 2, value};
          next_ += 2 + value;
          return true;
        }
      }
    }
    if (ReadLongBytes(field)) return true;
    // Working on copies lets the caller keep both objects in registers.
    WireReader reader = *this;
    WireField slow;
    const bool read = reader.ReadField(slow, /*open_group=*/0);
    *this = reader;
    field = slow;
    return read;
  }

  // Takes the fields `number` (below 16) that come next and are shorter than
  // 128 bytes, while `take` returns true: the tight loop for strings and dims.
  template <typename Take>
  void ReadShortRun(int number, Take take) {
    const char* in = next_;
    const char* const end = end_;
    while (end - in >= 2 && static_cast<uint8_t>(in[0]) == BytesTag(number)) {
      const size_t size = static_cast<uint8_t>(in[1]);
      if (size >= 0x80 || size + 2 > static_cast<size_t>(end - in)) break;
      if (!take(std::string_view(in + 2, size))) break;
      in += size + 2;
    }
    next_ = in;
  }

  bool can_nest() const { return depth_ < max_depth_; }
  const char* position() const { return next_; }
  int64_t OffsetOf(const char* address) const { return address - origin_; }
  absl::Status status() const {
    return fault_ == Fault::kNone
               ? absl::OkStatus()
               : Describe(fault_, OffsetOf(next_), max_depth_);
  }

 private:
  static constexpr int kMaxTagOrLengthBytes = 5;

  enum class Fault : uint8_t {
    kNone,
    kCutShort,
    kLongVarint,
    kZeroField,
    kWireType,
    kGroup,
    kTooDeep,
  };

  WireReader(std::string_view message, const char* origin, int depth,
             int max_depth)
      : next_(message.data()),
        end_(message.data() + message.size()),
        origin_(origin),
        depth_(depth),
        max_depth_(max_depth) {}

  bool Fail(Fault fault, const char* at) {
    fault_ = fault;
    next_ = end_ = at;
    return false;
  }
  // A payload: a one-byte tag and a longer length.
  bool ReadLongBytes(WireField& field) {
    const auto tag = static_cast<uint8_t>(*next_);
    if (tag >= 0x80 || tag < 8 || tag != BytesTag(tag >> 3)) return false;
    uint64_t size = 0;
    const char* const start =
        ReadVarint(next_ + 1, end_, size, kMaxTagOrLengthBytes);
    if (start == nullptr || size > static_cast<uint64_t>(end_ - start)) {
      return false;
    }
    field.tag = tag;
    field.bytes = {start, size};
    next_ = start + size;
    return true;
  }
  bool ReadField(WireField& field, int open_group);
  bool ReadNumber(uint64_t& value, int max_bytes, const char* field_start);
  bool ReadBytes(uint64_t size, WireField& field);
  bool SkipGroup(const WireField& group);
  static absl::Status Describe(Fault fault, int64_t offset, int max_depth);

  const char* next_;
  const char* end_;
  const char* origin_;
  int depth_;
  int max_depth_;
  Fault fault_ = Fault::kNone;
};

// Refuses a string field that is not UTF-8, as protobuf does.
absl::Status CheckUtf8(const WireReader& reader, const WireField& field);

// Refuses bytes that do not end with a field. The parts of a repeated message
// must pass this before they are joined, or one could complete another's field.
absl::Status CheckWhole(std::string_view message, int max_depth);

constexpr int64_t BytesFieldSize(int number, int64_t size) {
  return VarintSize(BytesTag(number)) + VarintSize(size) + size;
}

// Writes the tag and the length of a length-delimited field.
inline char* WriteBytesHeader(int number, int64_t size, char* out) {
  return WriteVarint(size, WriteVarint(BytesTag(number), out));
}

inline int64_t TotalSize(std::span<const SharedBytes> pieces) {
  int64_t size = 0;
  for (const SharedBytes& piece : pieces) size += std::ssize(piece.bytes);
  return size;
}

void AppendVarint(uint64_t value, std::string& out);
void AppendVarintField(int number, uint64_t value, std::string& out);
void AppendBytesHeader(int number, int64_t size, std::string& out);
void AppendBytesField(int number, std::string_view bytes, std::string& out);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_WIRE_WIRE_FORMAT_H_
