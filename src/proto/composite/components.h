#ifndef TENSORWIRE_PROTO_COMPOSITE_COMPONENTS_H_
#define TENSORWIRE_PROTO_COMPOSITE_COMPONENTS_H_

// The rules that the components of a composite must follow.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor/layout.h"
#include "tensorwire/composite.h"

namespace tensorwire::internal {

// Element `position` of an int32 or int64 tensor, in row-major order.
inline int64_t IndexAt(const TensorView& view, int64_t position) {
  const std::byte* const element = AddressAt(view, position);
  return view.element_size() == 4 ? Load<int32_t>(element)
                                  : Load<int64_t>(element);
}

std::vector<int64_t> ReadIndices(const TensorView& view);

// A tensor of int32 or int64 with `values` in row-major order.
absl::StatusOr<Tensor> MakeIndices(std::span<const int64_t> values, Dims dims,
                                   DType dtype = DType::kInt64);

// "values", or the position if the spec does not name its components, or names
// them in an order that they do not have.
std::vector<std::string> ComponentNames(const TypeSpec& spec,
                                        std::span<const Tensor> components);

// For each component, whether it holds positions (indices, splits or a dense
// shape) and not values.
std::vector<bool> MarkPositions(const Composite& composite);

// The components in the order of TypeSpec::components. An ExtensionType with
// its own __init__ may flatten in another, which only dtypes and shapes can
// reveal. Empty if they do not.
std::optional<std::vector<Tensor>> InSpecOrder(
    const TypeSpec& spec, std::span<const Tensor> components);

absl::Status ValidateComponents(const TypeSpec& spec,
                                std::span<const Tensor> components);

// Whether it has the dtype and shape that serialize_sparse and
// serialize_many_sparse give.
inline bool MayBeSerializedSparse(const TensorView& view) {
  return (view.dtype() == DType::kString || view.dtype() == DType::kVariant) &&
         view.num_elements() > 0 && view.rank() > 0 &&
         view.shape().dims().back() == 3;
}

// A field of an ExtensionType, or a replica, with its components.
struct NestedValue {
  std::string path;
  ValueSpec spec;
  std::vector<Tensor> components;
};

// `ordered` is the result of InSpecOrder.
absl::StatusOr<std::vector<NestedValue>> SplitNested(
    const TypeSpec& spec, std::span<const Tensor> ordered);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_COMPOSITE_COMPONENTS_H_
