#ifndef TENSORWIRE_PROTO_SPEC_STRUCTURED_VALUE_H_
#define TENSORWIRE_PROTO_SPEC_STRUCTURED_VALUE_H_

// Walks over StructuredValue.

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/spec.h"
#include "tensorwire/type_spec.h"

namespace tensorwire::internal {

// A spec inside a structure, under a path such as "feats.ids".
struct SpecLeaf {
  std::string path;
  const v1::StructuredValue* value;
};

// Appends the specs of `value` in TensorFlow's flattening order.
void CollectSpecs(const v1::StructuredValue& value, std::string_view path,
                  std::vector<SpecLeaf>& leaves);

// The specs in an ExtensionType's fields or a PerReplica's replicas.
std::vector<SpecLeaf> NestedSpecs(const v1::TypeSpecProto& proto);

// As FromProto, but a dtype that no value can have is carried as its number.
absl::StatusOr<ValueSpec> ReadSpec(const v1::StructuredValue& value,
                                   const Limits& limits);

absl::Status CheckNesting(const v1::TypeSpecProto& proto, const Limits& limits);

// Adds what `other` knows to `into`. False if they are incompatible.
bool MergeSpecs(v1::TypeSpecProto& into, const v1::TypeSpecProto& other);

// Clears what does not change the meaning of a spec.
void Canonicalize(v1::TypeSpecProto& proto);

// As Python would print it, roughly.
std::string PrintStructure(const v1::StructuredValue& value);

// Whether every value that fits `narrow` fits `wide`.
bool Accepts(const ValueSpec& wide, const ValueSpec& narrow);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_SPEC_STRUCTURED_VALUE_H_
