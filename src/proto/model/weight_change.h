#ifndef TENSORWIRE_PROTO_MODEL_WEIGHT_CHANGE_H_
#define TENSORWIRE_PROTO_MODEL_WEIGHT_CHANGE_H_

// How a variable or a constant differs between two versions of a model.

#include <optional>
#include <string>

#include "tensorwire/compare.h"

namespace tensorwire::internal {

struct WeightChange {
  // In the order in which they are reported.
  enum class Kind { kNotFinite, kStructure, kValues };

  Kind kind;
  std::string description;
  double largest_error = 0;
};

// For a weight that has no counterpart of its dtype and shape, so that each of
// its NaNs is new.
WeightChange NewWeight(const TensorView& weight, std::string description);

// Empty if the two are the same within the tolerance.
std::optional<WeightChange> FindWeightChange(const TensorView& before,
                                             const TensorView& after,
                                             const Tolerance& tolerance);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_WEIGHT_CHANGE_H_
