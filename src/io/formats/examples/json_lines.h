#ifndef TENSORWIRE_IO_FORMATS_EXAMPLES_JSON_LINES_H_
#define TENSORWIRE_IO_FORMATS_EXAMPLES_JSON_LINES_H_

// JSON Lines: one object of features on each line.

#include "io/document/format.h"

namespace tensorwire::internal {

// The lines become a stream of Examples.
absl::StatusOr<Document> ReadJsonLines(Source& source,
                                       const ReadOptions& options);
absl::Status WriteJsonLines(const Document& document, Sink& sink,
                            const WriteOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_EXAMPLES_JSON_LINES_H_
