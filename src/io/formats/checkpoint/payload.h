#ifndef TENSORWIRE_IO_FORMATS_CHECKPOINT_PAYLOAD_H_
#define TENSORWIRE_IO_FORMATS_CHECKPOINT_PAYLOAD_H_

// The bytes of one tensor in a checkpoint's data file.

#include <cstdint>

#include "io/file/payload_writer.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

struct StoredTensor {
  SharedBytes bytes;
  DType dtype;
  Shape shape;
  uint32_t masked_crc;
  bool big_endian;
  uint32_t crc_of_bytes = 0;  // Only numbers need it.
};

// Verifies the checksum. The result aliases the bytes.
absl::StatusOr<Tensor> ReadStoredTensor(const StoredTensor& stored);

// Returns the masked checksum.
absl::StatusOr<uint32_t> WriteStoredTensor(const TensorView& view,
                                           PayloadWriter& out);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_CHECKPOINT_PAYLOAD_H_
