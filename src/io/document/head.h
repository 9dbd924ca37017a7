#ifndef TENSORWIRE_IO_DOCUMENT_HEAD_H_
#define TENSORWIRE_IO_DOCUMENT_HEAD_H_

#include <cstdint>

#include "absl/status/status.h"
#include "tensorwire/document.h"

namespace tensorwire::internal {

// ReadOptions::head, for a document that is not a stream.
absl::Status KeepFirstRows(int64_t rows, Document& document);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DOCUMENT_HEAD_H_
