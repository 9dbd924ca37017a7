#ifndef TENSORWIRE_CORE_CODEC_ENCODER_H_
#define TENSORWIRE_CORE_CODEC_ENCODER_H_

// Sizes a TensorProto first, then writes it, so that messages around it can
// write their lengths without a copy. Another thread may change the elements in
// between, so writing never trusts the sizes.

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "core/codec/typed_field.h"
#include "core/tensor/layout.h"
#include "tensorwire/view.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

// Borrows the view.
class TensorEncoder {
 public:
  explicit TensorEncoder(const TensorView& view) : view_(&view) {}
  // For a caller that writes the payload itself, and has measured its varints.
  TensorEncoder(const TensorView& view, int64_t varint_bytes)
      : view_(&view), varint_bytes_(varint_bytes) {}

  // Chooses the encoding and measures it; the other methods need its success.
  // `offset` is where the message will start, for payload_alignment.
  absl::Status Plan(const EncodeOptions& options, int64_t offset = 0);
  // In place of Plan, for another message's framing: only a payload. That is
  // the values of `typed`: packed ones get no tag or length, and each string
  // gets both. Without `typed` it is the raw elements, where each string
  // follows its length in four bytes.
  absl::Status PlanPayload(const TypedField* typed = nullptr);

  const TensorView& view() const { return *view_; }
  int64_t size() const { return header_size_ + payload_.size; }

  // Writes size() bytes, and never more. Fails if the elements no longer make
  // up the payload that was planned.
  absl::Status Write(char* out) const { return WritePayload(WriteHeader(out)); }
  // Returns the end of the header.
  char* WriteHeader(char* out) const;
  absl::Status WritePayload(char* out) const;

  // The payload where it lies in the view, or null if it must be written.
  const std::byte* borrowed_payload() const;
  int64_t header_size() const { return header_size_; }
  int64_t payload_size() const { return payload_.size; }
  int payload_field() const { return payload_.field; }
  int64_t payload_count() const { return payload_.count; }

  // Appends the message, without first zeroing a payload that it can copy.
  absl::Status AppendTo(std::string& out) const;

 private:
  enum class Form {
    kRaw,
    kVarints,
    kStringFields,
    kStringContent,
    kPrefixedStrings
  };
  struct Payload {
    Form form = Form::kRaw;
    int field = 0;
    int64_t count = 0;  // The elements that are written: a row-major prefix.
    int64_t size = 0;
  };

  Payload MeasureContent() const;
  Payload MeasureFields(const TypedField& typed, int64_t count) const;
  absl::Status CheckPlanned() const;
  absl::Status CheckRawPayload(const char* payload) const;

  const TensorView* view_;
  int64_t varint_bytes_ = -1;
  Payload payload_;
  int64_t shape_size_ = 0;
  int64_t padding_ = 0;
  int64_t header_size_ = 0;
};

// A TensorShapeProto, without a tag or length of its own.
int64_t ShapeSize(Dims dims);
char* WriteShape(Dims dims, char* out);
std::string EncodeShape(Dims dims);

// Checks the caller's buffer for a message of `size` bytes.
absl::Status CheckRoom(int64_t size, std::span<char> out);
// Also refuses one that overlaps what it is written from.
absl::Status CheckRoom(int64_t size, std::span<char> out,
                       const TensorView& source);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_ENCODER_H_
