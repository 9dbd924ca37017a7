#ifndef TENSORWIRE_IO_DOCUMENT_SHARDED_OUTPUT_H_
#define TENSORWIRE_IO_DOCUMENT_SHARDED_OUTPUT_H_

#include <string>

#include "absl/status/status.h"
#include "io/document/format.h"
#include "tensorwire/document.h"

namespace tensorwire::internal {

// Writes the shards of NAME@N, all or none. Each gets an equal run of the
// records, which wait in a temporary file until their number is known.
absl::Status WriteShards(const Document& document, const Format& format,
                         const std::string& path, const WriteOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DOCUMENT_SHARDED_OUTPUT_H_
