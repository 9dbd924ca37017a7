#ifndef TENSORWIRE_IO_FILE_PAYLOAD_READER_H_
#define TENSORWIRE_IO_FILE_PAYLOAD_READER_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "io/file/random_access_file.h"

namespace tensorwire::internal {

// As `payload.Read()`, but `threads` share a large one. `crc32c`, if set, gets
// the checksum of the result: a copy is summed while it is in the cache.
absl::StatusOr<SharedBytes> ReadPayloadBytes(const RandomAccessFile& payload,
                                             int threads,
                                             uint32_t* crc32c = nullptr);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FILE_PAYLOAD_READER_H_
