#ifndef TENSORWIRE_IO_FORMATS_CHECKPOINT_TABLE_H_
#define TENSORWIRE_IO_FORMATS_CHECKPOINT_TABLE_H_

// A checkpoint's index, which is a table in LevelDB's format.

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/file.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

using IndexTable = std::map<std::string, std::string>;

// Verifies the checksum of each block.
absl::StatusOr<IndexTable> ReadIndexTable(std::string_view file,
                                          const Limits& limits);

absl::Status WriteIndexTable(const IndexTable& table, Sink& sink);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_CHECKPOINT_TABLE_H_
