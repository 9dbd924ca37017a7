#ifndef TENSORWIRE_COPY_H_
#define TENSORWIRE_COPY_H_

// Copies between layouts and between dtypes. Thread-safe, and single-threaded.

#include "absl/status/statusor.h"
#include "tensorwire/dtype.h"
#include "tensorwire/tensor.h"
#include "tensorwire/view.h"

namespace tensorwire {

// Copies between any two layouts of one dtype and shape. The two may overlap,
// at the cost of a temporary copy. A destination in which two elements share
// memory, such as a broadcast view, is refused.
//
// The characters of strings are copied into the Buffer that `destination`
// views. Other memory cannot own characters, and is refused. If `strings` is
// not kNever, any destination is accepted, and its strings point to the
// source's characters.
absl::Status Copy(const TensorView& source,
                  const MutableTensorView& destination,
                  Aliasing strings = Aliasing::kNever);

// A new tensor of the same values in another dtype. Floats round to nearest
// even. A value that the dtype cannot hold is an error: 300 as int8, 1.5 as an
// integer, 1e6 as float16. cast.h has other policies.
absl::StatusOr<Tensor> Cast(const TensorView& source, DType dtype);

}  // namespace tensorwire

#endif  // TENSORWIRE_COPY_H_
