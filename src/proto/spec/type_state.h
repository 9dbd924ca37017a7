#ifndef TENSORWIRE_PROTO_SPEC_TYPE_STATE_H_
#define TENSORWIRE_PROTO_SPEC_TYPE_STATE_H_

// The type_state tuple of each built-in class. Dtypes are carried as their
// numbers, known or not.

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/type_spec.h"

namespace tensorwire::internal {

absl::StatusOr<SparseSpec> ReadSparse(const v1::TypeSpecProto& proto);
absl::StatusOr<RaggedSpec> ReadRagged(const v1::TypeSpecProto& proto);
absl::StatusOr<IndexedSlicesSpec> ReadIndexedSlices(
    const v1::TypeSpecProto& proto);
absl::StatusOr<RowPartitionSpec> ReadRowPartition(
    const v1::TypeSpecProto& proto);
absl::StatusOr<OptionalSpec> ReadOptional(const v1::TypeSpecProto& proto);
absl::StatusOr<ExtensionSpec> ReadExtension(const v1::TypeSpecProto& proto);

// Validates the state, and derives TypeSpec::components.
absl::StatusOr<std::optional<std::vector<TensorSpec>>> DeriveComponents(
    const v1::TypeSpecProto& proto, const Limits& limits);

// How many flat components a value of `spec` has, if that is known.
std::optional<size_t> CountComponents(const ValueSpec& spec);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SPEC_TYPE_STATE_H_
