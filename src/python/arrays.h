#ifndef TENSORWIRE_PYTHON_ARRAYS_H_
#define TENSORWIRE_PYTHON_ARRAYS_H_

// Between tensors and NumPy's arrays. NumPy is imported at the first call.

#include <optional>

#include "python/errors.h"
#include "tensorwire/tensor.h"

namespace tensorwire::python {

// Of a serialized message: bytes, a buffer of bytes or a scalar string tensor.
// `is_immutable` says whether the bytes stay as they are while the GIL is
// released.
struct BorrowedBytes {
  // Unless `outlives_call` is set, `shared` may have no owner.
  explicit BorrowedBytes(nb::handle object, bool outlives_call = true);

  SharedBytes shared;
  bool is_immutable;
};

// Empty unless `object` is an ndarray of NumPy's own numbers, in this machine's
// byte order. It borrows from the array.
std::optional<TensorView> ViewOfPlainArray(nb::handle object);

// Empty unless `object` is an ndarray. Numbers are not copied.
std::optional<Tensor> TensorOfArray(nb::handle object);
Tensor TensorOfDlpack(nb::handle capsule);

// Of an ndarray of numbers that is given as `out`. It borrows from the array.
MutableTensorView WritableViewOf(nb::handle out);

enum class Memory {
  kCopy,    // Into a new array, which is writable.
  kTake,    // The tensor's, which nothing else uses; writable.
  kBorrow,  // The tensor's; read-only.
};
// Strings become objects of bytes, and are always copied.
nb::object ArrayOf(const Tensor& tensor, Memory memory);

// From a name, a NumPy dtype or type, or TensorFlow's or PyTorch's.
DType DTypeOfObject(nb::handle dtype);

}  // namespace tensorwire::python

#endif  // TENSORWIRE_PYTHON_ARRAYS_H_
