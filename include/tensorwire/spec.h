#ifndef TENSORWIRE_SPEC_H_
#define TENSORWIRE_SPEC_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "tensorwire/dtype.h"
#include "tensorwire/shape.h"

namespace tensorwire {

// The dtype, shape and name of a dense tensor, without its values. A plain
// value that is safe to read from many threads.
struct TensorSpec {
  DType dtype = DType::kInvalid;
  PartialShape shape = PartialShape::UnknownRank();
  std::string name = {};

  // Whether some tensor fits both. Names are ignored.
  bool IsCompatibleWith(const TensorSpec& other) const;
  // The spec with every dim that either one knows, and the first name that is
  // set. Fails if they are incompatible.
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
