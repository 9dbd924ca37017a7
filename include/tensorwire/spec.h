#ifndef TENSORWIRE_SPEC_H_
#define TENSORWIRE_SPEC_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "tensorwire/dtype.h"
#include "tensorwire/shape.h"

namespace tensorwire {

// What is known of a dense tensor without its values. A plain value that is
// safe to read from many threads.
struct TensorSpec {
  DType dtype = DType::kInvalid;
  PartialShape shape = PartialShape::UnknownRank();
  std::string name = {};

  // Whether some tensor fits both. Names play no part.
  bool IsCompatibleWith(const TensorSpec& other) const;
  // All that the two specs know together, under the first name that is set.
  absl::StatusOr<TensorSpec> Merge(const TensorSpec& other) const;

  friend bool operator==(const TensorSpec&, const TensorSpec&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const TensorSpec& spec) {
    return H::combine(std::move(state), spec.dtype, spec.shape, spec.name);
  }
};

// "float32[?, 3]", without the name.
std::string ToString(const TensorSpec& spec);

}  // namespace tensorwire

#endif  // TENSORWIRE_SPEC_H_
