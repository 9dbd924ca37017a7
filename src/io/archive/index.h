#ifndef TENSORWIRE_IO_ARCHIVE_INDEX_H_
#define TENSORWIRE_IO_ARCHIVE_INDEX_H_

// The validated index of a .twa file.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "io/file/random_access_file.h"
#include "tensorwire/archive.h"

namespace tensorwire::internal {

struct StoredBuffer {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t crc32c = 0;
};

struct StoredEntry {
  std::string_view name;
  std::string_view descriptor;  // A serialized EntryDescriptor.
  std::array<StoredBuffer, 2> buffers;
  uint8_t buffer_count = 0;  // 0 for a head.
  bool is_member = false;    // Of a composite, or as a mask.
  v1::EntryDescriptor::Role role = v1::EntryDescriptor::VALUE;
};

struct StoredIndex {
  SharedBytes bytes;  // What the names and descriptors point into.
  std::vector<StoredEntry> entries;
  absl::flat_hash_map<std::string_view, size_t> positions;
  Metadata metadata;
  std::optional<int64_t> rows;
};

absl::StatusOr<StoredIndex> ReadArchiveIndex(const RandomAccessFile& file,
                                             const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_ARCHIVE_INDEX_H_
