#ifndef TENSORWIRE_IO_FILE_BINARY_FIELDS_H_
#define TENSORWIRE_IO_FILE_BINARY_FIELDS_H_

// What the binary formats share: checksums, little-endian fields, and sizes.

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/tensor/layout.h"
#include "tensorwire/file.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

// The end of a checkpoint's index, and of a whole checkpoint of format V1.
inline constexpr std::string_view kTableMagic =
    "\x57\xFB\x80\x8B\x24\x75\x47\xDB";

// Continues the CRC32C `so_far` of the bytes before these.
uint32_t Crc32c(std::string_view bytes, uint32_t so_far = 0);

// As TensorFlow stores a checksum.
constexpr uint32_t MaskCrc(uint32_t crc) {
  return std::rotr(crc, 15) + 0xA282EAD8;
}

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

// A copy of big-endian numbers, of which `data` has exactly the shape's.
absl::StatusOr<Tensor> ReadSwapped(std::string_view data, DType dtype,
                                   Dims dims);

// The same elements with the order of the axes reversed, for column-major data.
absl::StatusOr<Tensor> ReverseAxes(const Tensor& tensor);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FILE_BINARY_FIELDS_H_
