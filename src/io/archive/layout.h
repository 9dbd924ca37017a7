#ifndef TENSORWIRE_IO_ARCHIVE_LAYOUT_H_
#define TENSORWIRE_IO_ARCHIVE_LAYOUT_H_

// The fixed parts of a .twa file.

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/type_spec.h"
#include "tensorwire/v1/archive.pb.h"

namespace tensorwire::internal {

inline constexpr std::string_view kArchiveMagic = "\x89TWA\r\n\x1A\n";
inline constexpr uint16_t kArchiveMajorVersion = 1;
inline constexpr uint16_t kArchiveMinorVersion = 1;
inline constexpr int64_t kArchiveAlignment = 64;
inline constexpr int64_t kArchiveHeaderSize = 64;
inline constexpr int64_t kArchiveTrailerSize = 32;

// Checks that a head lists as many members as its spec has components.
absl::StatusOr<TypeSpec> ReadHead(const v1::EntryDescriptor& head,
                                  const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_ARCHIVE_LAYOUT_H_
