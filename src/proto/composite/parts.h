#ifndef TENSORWIRE_PROTO_COMPOSITE_PARTS_H_
#define TENSORWIRE_PROTO_COMPOSITE_PARTS_H_

// The one place that knows in which order TensorFlow flattens each class. The
// lists have as many components as their spec says.

#include <span>
#include <vector>

#include "tensorwire/composite.h"

namespace tensorwire::internal {

inline SparseParts SparseIn(std::span<const Tensor> flat) {
  return {flat[0], flat[1], flat[2]};
}
inline std::vector<Tensor> InOrder(const SparseParts& parts) {
  return {parts.indices, parts.values, parts.dense_shape};
}

inline RaggedParts RaggedIn(std::span<const Tensor> flat) {
  return {flat[0], {flat.begin() + 1, flat.end()}};
}
inline std::vector<Tensor> InOrder(RaggedParts parts) {
  parts.row_splits.insert(parts.row_splits.begin(), std::move(parts.values));
  return std::move(parts.row_splits);
}

inline IndexedSlicesParts IndexedSlicesIn(std::span<const Tensor> flat) {
  return {flat[0], flat[1],
          flat.size() > 2 ? std::optional(flat[2]) : std::nullopt};
}
inline std::vector<Tensor> InOrder(const IndexedSlicesParts& parts) {
  std::vector<Tensor> flat = {parts.values, parts.indices};
  if (parts.dense_shape) flat.push_back(*parts.dense_shape);
  return flat;
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_COMPOSITE_PARTS_H_
