#include "tensorwire/spec.h"

#include "core/base/errors.h"

namespace tensorwire {

bool TensorSpec::IsCompatibleWith(const TensorSpec& other) const {
  return dtype == other.dtype && shape.IsCompatibleWith(other.shape);
}

absl::StatusOr<TensorSpec> TensorSpec::Merge(const TensorSpec& other) const {
  if (!IsCompatibleWith(other)) {
    return internal::Invalid(*this, " and ", other, " are incompatible");
  }
  TW_ASSIGN_OR_RETURN(PartialShape merged, shape.Merge(other.shape));
  return TensorSpec{dtype, std::move(merged), name.empty() ? other.name : name};
}

std::string ToString(const TensorSpec& spec) {
  return ToString(spec.dtype) + ToString(spec.shape);
}

}  // namespace tensorwire
