#ifndef TENSORWIRE_CORE_MESSAGE_PLAN_H_
#define TENSORWIRE_CORE_MESSAGE_PLAN_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/encoder.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

// A message as small pieces of framing around tensors, whose views it borrows.
// Each payload is copied once into a flat result, and not at all into segments.
class MessagePlan {
 public:
  // Bytes appended here follow all that was added so far.
  std::string& framing() { return framing_; }

  absl::Status AddTensor(const TensorView& view, const EncodeOptions& options);
  // `encoder` is planned. `owner` keeps its view alive, and may be null.
  void Add(const TensorEncoder& encoder, std::shared_ptr<const void> owner);

  int64_t size() const { return std::ssize(framing_) + tensor_bytes_; }

  // These refuse a message of 2 GiB or more.
  absl::StatusOr<size_t> CheckedSize() const;
  absl::StatusOr<size_t> WriteTo(std::span<char> out) const;
  absl::StatusOr<std::string> ToBytes() const;
  absl::StatusOr<Segments> ToSegments() const;

 private:
  struct Part {
    size_t framing_end;  // How much framing precedes the tensor.
    TensorEncoder encoder;
    std::shared_ptr<const void> owner;
  };

  // Alternates the two calls, starting and ending with framing.
  template <typename OnFraming, typename OnTensor>
  void Walk(OnFraming on_framing, OnTensor on_tensor) const;

  std::string framing_;
  absl::InlinedVector<Part, 4> parts_;
  int64_t tensor_bytes_ = 0;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_MESSAGE_PLAN_H_
