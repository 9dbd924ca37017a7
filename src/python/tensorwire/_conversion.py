"""The many things that stand for an array. The extension calls these."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tensorwire._types import Array

_PLAIN_TYPES = (bool, int, float, complex, str, bytes, list, tuple)


def is_plain(value: Any) -> bool:
    """Whether it is made of Python's own values, which have no dtype."""
    for _ in range(254):  # A list may hold itself.
        if not isinstance(value, list | tuple) or not value:
            break
        value = value[0]
    return type(value) in _PLAIN_TYPES


def _from_plain(value: Any, is_cast: bool) -> Array:
    """Typed as TensorFlow types it, unless it is about to be cast."""
    import numpy as np

    array = np.asarray(value, object)
    if array.size > 0 and isinstance(array.item(0), str | bytes):
        return array
    array = np.asarray(value)
    if array.dtype.kind not in "biufc":
        raise ValueError("the values must be all strings, or all numbers of at most 64 bits")
    if is_cast or array.dtype not in (np.float64, np.int64):
        return array
    if array.dtype == np.float64:
        return array.astype(np.float32)
    narrow = array.astype(np.int32)
    return narrow if np.array_equal(narrow, array) else array


def _dlpack_capsule(value: Any) -> object:
    try:
        return value.__dlpack__(max_version=(1, 0))
    except TypeError:  # The keyword dates from 2023.
        return value.__dlpack__()


def _from_pytorch(tensor: Any) -> object:
    # Such a subclass keeps its elements elsewhere, and exports a null or meaningless pointer.
    if type(tensor).__torch_dispatch__ is not sys.modules["torch"].Tensor.__torch_dispatch__:
        raise ValueError(
            f"a {type(tensor).__name__} has no memory of its own to read; pass a plain tensor, "
            "such as a DTensor's full_tensor() or a MaskedTensor's to_tensor(0)"
        )
    try:
        tensor = tensor.detach().resolve_conj().resolve_neg()
        storage = tensor.untyped_storage()
        last = sum(
            (dim - 1) * step for dim, step in zip(tensor.shape, tensor.stride(), strict=True)
        )
        end = (tensor.storage_offset() + last + 1) * tensor.element_size()
        # FSDP, for one, frees the storage of tensors that live on.
        if tensor.numel() > 0 and (storage.data_ptr() == 0 or storage.nbytes() < end):
            raise ValueError("the tensor has no memory of its own to read")
        return _dlpack_capsule(tensor)
    except (BufferError, RuntimeError) as error:
        raise ValueError(f"cannot read the tensor: {error}") from error


def normalize(value: Any, is_cast: bool) -> object:
    """An ndarray, one of our composites, or a DLPack capsule."""
    import numpy as np

    from tensorwire._values import Composite, Ragged, Sparse

    if isinstance(value, Ragged | Sparse | Composite):
        return value
    if is_plain(value):
        return _from_plain(value, is_cast)
    if hasattr(value, "nested_row_splits"):
        return Ragged.from_tensorflow(value)
    if hasattr(value, "dense_shape") and type(value).__name__.startswith("Sparse"):
        return Sparse.from_tensorflow(value)
    if hasattr(value, "__torch_dispatch__"):
        return _from_pytorch(value)
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return _dlpack_capsule(value)
    if isinstance(value, np.ma.MaskedArray):
        raise ValueError("a tensor has no mask; use the array's filled()")
    return np.asarray(value)
