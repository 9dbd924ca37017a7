#ifndef TENSORWIRE_IO_BYTES_H_
#define TENSORWIRE_IO_BYTES_H_

// What the binary formats share: checksums, little-endian fields, and payloads.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/layout.h"
#include "tensorwire/file.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

// Continues the CRC32C `so_far` of the bytes before these.
uint32_t Crc32c(std::string_view bytes, uint32_t so_far = 0);

template <typename T>
void AppendNumber(T value, std::string& out) {
  out += AsText(&value, sizeof(value));
}

// Reads fields in order. Past the end it gives zeros, and remembers that.
class FieldCursor {
 public:
  explicit FieldCursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view TakeBytes(uint64_t size) {
    overran_ |= size > rest_.size();
    const std::string_view taken = overran_ ? "" : rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  template <typename T>
  T Take() {
    const std::string_view bytes = TakeBytes(sizeof(T));
    return bytes.empty() ? T{} : Load<T>(bytes.data());
  }

  bool overran() const { return overran_; }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  bool overran_ = false;
};

inline bool IsAllZero(std::string_view bytes) {
  return bytes.find_first_not_of('\0') == std::string_view::npos;
}

// Refuses a header or an index that is too large.
absl::Status CheckIndexSize(uint64_t size, const Limits& limits);

// Refuses a decompression bomb: real data rarely shrinks a hundredfold, so
// what goes beyond that counts as fill.
absl::Status CheckExpansion(uint64_t compressed, uint64_t expanded,
                            const Limits& limits);

// A row-major tensor that aliases `bytes`.
absl::StatusOr<Tensor> AliasTensor(const SharedBytes& bytes, DType dtype,
                                   Dims dims);

// The same elements with the order of the axes reversed, for column-major data.
absl::StatusOr<Tensor> ReverseAxes(const Tensor& tensor);

// Counts what it passes on to a sink.
class PayloadWriter {
 public:
  explicit PayloadWriter(Sink& sink) : sink_(&sink) {}

  absl::Status Write(std::string_view bytes);
  absl::Status PadTo(int64_t alignment);

  // Hands the row-major bytes of `view` to `consume`, through a bounded buffer.
  absl::Status ForEachBlock(
      const TensorView& view,
      absl::FunctionRef<absl::Status(std::string_view)> consume);
  // Calls `observe` with each block first, which brings it into the cache for
  // the kernel's copy.
  absl::Status WriteElements(
      const TensorView& view,
      absl::FunctionRef<void(std::string_view)> observe = [](std::string_view) {
      });

  int64_t position() const { return position_; }

 private:
  Sink* sink_;
  int64_t position_ = 0;
  std::shared_ptr<char> scratch_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_BYTES_H_
