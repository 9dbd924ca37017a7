#ifndef TENSORWIRE_PROTO_EXAMPLE_FEATURE_RULES_H_
#define TENSORWIRE_PROTO_EXAMPLE_FEATURE_RULES_H_

// What a FeatureSpec means, and the errors of features that do not fit one.

#include <cstdint>

#include "absl/status/status.h"
#include "proto/example/scanner.h"
#include "tensorwire/feature.h"

namespace tensorwire::internal {

// Whether the column is padded to its longest record.
inline bool IsPadded(const FeatureSpec& spec, bool is_list) {
  return spec.kind == FeatureSpec::Kind::kFixed &&
         (is_list ||
          (spec.shape.rank() > 0 && spec.shape.dim(0) == kUnknownDim));
}

// For kFixed: the dims that are known, which make one record, item or step.
Dims ItemDims(const FeatureSpec& spec);

absl::Status CheckExampleSpec(const ExampleSpec& spec);

// `given` is the spec's dtype, and not that of earlier records.
absl::Status WrongKind(const FeatureKey& key, DType actual, DType expected,
                       bool given);

// A feature list that shares its name with a feature gets this before it.
inline constexpr std::string_view kListPrefix = "feature_lists/";
inline std::string ColumnName(const FeatureKey& key, bool has_such_feature) {
  return key.is_list && has_such_feature ? std::string(kListPrefix) + key.name
                                         : key.name;
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_FEATURE_RULES_H_
