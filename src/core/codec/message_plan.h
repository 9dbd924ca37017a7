#ifndef TENSORWIRE_CORE_CODEC_MESSAGE_PLAN_H_
#define TENSORWIRE_CORE_CODEC_MESSAGE_PLAN_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/codec/encoder.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

// A message as small pieces of framing around tensors, whose views it borrows.
// Each payload is copied once into a flat result, and not at all into segments.
class MessagePlan {
 public:
  using Owner = std::shared_ptr<const void>;

  // Framing, after all that was added so far. A small amount needs no heap.
  void AddBytes(std::string_view bytes);
  void AddHeader(int number, int64_t size);
  void AddField(int number, std::string_view bytes) {
    AddHeader(number, std::ssize(bytes));
    AddBytes(bytes);
  }

  // Segments share the borrowed `owner`, which may be null.
  absl::Status AddTensor(const TensorView& view, const EncodeOptions& options,
                         const Owner* owner = nullptr);
  // `encoder` is planned.
  void Add(const TensorEncoder& encoder, const Owner* owner = nullptr);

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
    const Owner* owner;
  };

  // Alternates the two calls, starting and ending with framing. Stops at
  // the first error of `on_tensor`.
  template <typename OnFraming, typename OnTensor>
  absl::Status Walk(OnFraming on_framing, OnTensor on_tensor) const;

  absl::InlinedVector<char, 256> framing_;
  absl::InlinedVector<Part, 4> parts_;
  int64_t tensor_bytes_ = 0;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_MESSAGE_PLAN_H_
