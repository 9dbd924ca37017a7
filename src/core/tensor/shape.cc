#include "tensorwire/shape.h"

#include "core/base/errors.h"
#include "core/tensor/layout.h"

namespace tensorwire {

absl::StatusOr<Shape> Shape::Make(Dims dims) {
  Shape shape;
  TW_ASSIGN_OR_RETURN(shape.num_elements_, internal::CountElements(dims));
  shape.dims_.assign(dims.begin(), dims.end());
  return shape;
}

PartialShape::PartialShape(Dims dims) : dims_(dims.begin(), dims.end()) {
  for (int64_t& dim : dims_) dim = std::max(dim, kUnknownDim);
}

absl::StatusOr<Shape> PartialShape::ToShape() const {
  if (!has_rank_ || std::ranges::count(dims_, kUnknownDim) > 0) {
    return internal::Invalid("shape ", *this, " is not fully known");
  }
  return Shape::Make(dims_);
}

bool PartialShape::IsCompatibleWith(const PartialShape& other) const {
  if (!has_rank_ || !other.has_rank_) return true;
  return std::ranges::equal(dims_, other.dims_, [](int64_t a, int64_t b) {
    return a == b || a == kUnknownDim || b == kUnknownDim;
  });
}

absl::StatusOr<PartialShape> PartialShape::Merge(
    const PartialShape& other) const {
  if (!IsCompatibleWith(other)) {
    return internal::Invalid("shapes ", *this, " and ", other,
                             " are incompatible");
  }
  if (!has_rank_) return other;
  PartialShape merged = *this;
  for (int axis = 0; axis < rank(); ++axis) {
    merged.dims_[axis] = std::max(dims_[axis], other.dim(axis));
  }
  return merged;
}

std::string ToString(const Shape& shape) {
  return internal::ListToString(shape.dims());
}

std::string ToString(const PartialShape& shape) {
  if (!shape.has_rank()) return "[...]";
  std::string text = "[";
  for (const int64_t dim : shape.dims()) {
    if (text.size() > 1) text += ", ";
    text += dim == kUnknownDim ? "?" : std::to_string(dim);
  }
  return text + "]";
}

}  // namespace tensorwire
