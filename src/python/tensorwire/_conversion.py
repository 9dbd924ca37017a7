"""The many things that stand for an array. The extension calls these."""

from __future__ import annotations

import sys
from typing import Any

from tensorwire import _columns
from tensorwire._lists import exact_array, is_plain, is_string_tensor, typed_as_tensorflow
from tensorwire._values import Composite, Ragged, Sparse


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


def normalize(value: Any, dtype: str | None) -> object:
    """An ndarray, one of our composites, or a DLPack capsule. It is to be cast to `dtype`."""
    import numpy as np

    if isinstance(value, Ragged | Sparse | Composite):
        return value
    if is_plain(value):
        return exact_array(value, dtype) if dtype else typed_as_tensorflow(value)
    if hasattr(value, "nested_row_splits"):
        return Ragged.from_tensorflow(value)
    if hasattr(value, "dense_shape") and type(value).__name__.startswith("Sparse"):
        return Sparse.from_tensorflow(value)
    if isinstance(value, list | tuple | range) or is_string_tensor(value):
        return exact_array(value, dtype)
    if _columns.library_of(value):
        return _columns.array_of(value)
    if hasattr(value, "__torch_dispatch__"):
        return _from_pytorch(value)
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return _dlpack_capsule(value)
    if isinstance(value, np.ma.MaskedArray):
        raise ValueError("a tensor has no mask; use the array's filled()")
    return np.asarray(value)
