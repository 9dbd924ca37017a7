#ifndef TENSORWIRE_PROTO_EXAMPLE_COLUMNS_H_
#define TENSORWIRE_PROTO_EXAMPLE_COLUMNS_H_

// The rows of dense, ragged and sparse values.

#include <cstdint>

#include "absl/status/statusor.h"
#include "tensorwire/composite.h"

namespace tensorwire::internal {

// The value as a ragged one. A dense value has no splits.
absl::StatusOr<RaggedParts> RowsOf(const Value& column);

absl::StatusOr<int64_t> CountRows(const Value& column);
// Fails unless all columns have as many.
absl::StatusOr<int64_t> CountSharedRows(const NamedValues& columns);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_COLUMNS_H_
