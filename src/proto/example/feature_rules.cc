#include "proto/example/feature_rules.h"

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/numeric/preview.h"
#include "core/tensor/layout.h"
#include "tensorwire/compare.h"

namespace tensorwire {
namespace internal {
namespace {

absl::Status CheckFeatureSpec(const FeatureSpec& spec, bool is_list) {
  if (ListFieldOf(spec.dtype) == 0)
    return Invalid("an Example holds float32, int64 and string, not ",
                   spec.dtype);
  if (spec.kind != FeatureSpec::Kind::kFixed) return absl::OkStatus();
  const absl::StatusOr<int64_t> count = CountElements(ItemDims(spec));
  if (!spec.shape.has_rank() || !count.ok() ||
      (is_list && IsPadded(spec, /*is_list=*/false))) {
    return Invalid("the shape ", spec.shape, " is not fixed");
  }
  const bool padded = IsPadded(spec, is_list);
  if (padded && *count == 0)
    return Invalid("the shape ", spec.shape, " has no room for values");
  const std::optional<Tensor>& given = spec.default_value;
  if (given && (given->dtype() != spec.dtype ||
                given->view().num_elements() != (padded ? 1 : *count))) {
    return Invalid(
        "the default is ", given->spec(), ", but must be ",
        TensorSpec{spec.dtype, padded ? PartialShape{} : spec.shape});
  }
  return absl::OkStatus();
}

}  // namespace

Dims ItemDims(const FeatureSpec& spec) {
  return spec.shape.dims().subspan(IsPadded(spec, /*is_list=*/false) ? 1 : 0);
}

absl::Status CheckExampleSpec(const ExampleSpec& spec) {
  for (const bool is_list : {false, true}) {
    for (const auto& [name, feature] :
         is_list ? spec.feature_lists : spec.features) {
      if (const absl::Status status = CheckFeatureSpec(feature, is_list);
          !status.ok()) {
        return Annotate(status, FeatureKey{name, is_list}.Label());
      }
    }
  }
  return absl::OkStatus();
}

absl::Status WrongKind(const FeatureKey& key, DType actual, DType expected,
                       bool given) {
  return Invalid(key.Label(), " is ", actual,
                 given ? ", but must be " : ", but was ", expected,
                 given ? "" : " before");
}

}  // namespace internal

std::string ToString(const FeatureSpec& spec) {
  using internal::Cat;
  if (spec.kind == FeatureSpec::Kind::kVariable)
    return Cat("sparse ", spec.dtype);
  if (spec.kind == FeatureSpec::Kind::kRagged)
    return Cat("ragged ", spec.dtype);
  const TensorSpec dense = {spec.dtype, spec.shape};
  if (!spec.default_value) return ToString(dense);
  const std::vector<std::string> first = internal::Preview(*spec.default_value);
  return Cat(dense, ", default {", absl::StrJoin(first, ", "),
             std::ssize(first) < spec.default_value->view().num_elements()
                 ? ", ...}"
                 : "}");
}

}  // namespace tensorwire
