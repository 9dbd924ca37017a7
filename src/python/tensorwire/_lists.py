"""Python's own numbers, strings and lists, which have no dtype, as arrays."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any

from tensorwire import _native

if TYPE_CHECKING:
    from tensorwire._types import Array

_PLAIN_TYPES = (bool, int, float, complex, str, bytes, list, tuple)
_MAX_RANK = 254


def _first_leaf(value: Any) -> Any:
    for _ in range(_MAX_RANK):  # A list may hold itself.
        if not isinstance(value, list | tuple) or not value:
            break
        value = value[0]
    return value


def is_plain(value: Any) -> bool:
    """Whether it is made of Python's own values."""
    return type(_first_leaf(value)) in _PLAIN_TYPES


def is_string_tensor(value: Any) -> bool:
    """Whether it is a tensor or a variable of TensorFlow's that holds strings."""
    dtype = getattr(value, "dtype", None)
    return hasattr(value, "numpy") and str(getattr(dtype, "name", dtype)) == "string"


def _with_plain_strings(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_with_plain_strings(item) for item in value]
    return value.numpy() if is_string_tensor(value) else value


def _integer_array(objects: Array) -> Array:
    import numpy as np

    items = [int(item) for item in objects.flat]
    low, high = min(items), max(items)
    for dtype in (np.int64, np.uint64):
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return np.array(items, dtype).reshape(objects.shape)
    raise ValueError(f"no integer dtype of 64 bits holds the range from {low} to {high}")


def _refuse_rounded_integers(value: Any, floats: Array) -> None:
    """One float or NaN in a list of ids must not round the ids."""
    import numpy as np

    with np.errstate(invalid="ignore"):
        suspects = np.flatnonzero(abs(floats) >= 2.0 ** (np.finfo(floats.dtype).nmant + 1))
    if suspects.size == 0:
        return
    given = np.asarray(value, object).ravel()[suspects]
    for item, rounded in zip(given, floats.ravel()[suspects].tolist(), strict=True):
        if isinstance(item, numbers.Integral) and int(item) != rounded:
            raise ValueError(
                f"the floats in the list make it {floats.dtype}, which would round the integer "
                f"{item}; pass an array of the dtype that you mean"
            )


def exact_array(value: Any, dtype: str | None = None) -> Array:
    """An array in which no integer is rounded and no string is cut. It is not cast to `dtype`."""
    array = _widest_array(value, dtype)
    if dtype is None and array.dtype.name == "float64":
        _refuse_rounded_integers(value, array)
    return array


def _widest_array(value: Any, dtype: str | None) -> Array:
    import numpy as np

    first = _first_leaf(value)
    # NumPy's own string dtypes drop NULs at the end.
    if isinstance(first, str | bytes):
        return np.asarray(value, object)
    if is_string_tensor(first):
        return np.asarray(_with_plain_strings(value), object)
    try:
        array = np.asarray(value)
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
        raise ValueError(
            "the lists differ in length or depth; for ragged rows, use Ragged.from_list"
        ) from None
    if array.dtype.kind in "SU":
        return np.asarray(value, object)
    wants_integers = dtype is not None and "int" in dtype
    # NumPy makes float64 of integers that need int64 and uint64, and objects of larger ones.
    is_inexact = array.dtype == np.float64 and (
        wants_integers or (dtype is None and np.asarray(first).dtype.kind in "iub")
    )
    if array.size == 0 or not (is_inexact or array.dtype == object):
        return array

    objects = np.asarray(value, object)
    for position, item in enumerate(objects.flat):
        if item is None:
            raise ValueError(f"element {position} is None, and a tensor has no nulls")
    if not all(isinstance(item, numbers.Real) for item in objects.flat):
        return array
    if wants_integers:
        is_whole = all(isinstance(x, int) or float(x).is_integer() for x in objects.flat)
    else:
        is_whole = dtype is None and all(isinstance(x, numbers.Integral) for x in objects.flat)
    if is_whole:
        return _integer_array(objects)
    try:
        return objects.astype(np.float64)
    except OverflowError:
        raise ValueError("an integer is too large even for float64") from None


def typed_as_tensorflow(value: Any) -> Array:
    """float32 for floats, and int32 for integers that fit it."""
    import numpy as np

    array = _widest_array(value, None)
    if array.dtype == np.float64:
        try:
            array = _native.to_array(array, "float32")
        except ValueError as error:
            raise ValueError(f"{error}; pass a float64 array, or dtype='float64'") from None
        _refuse_rounded_integers(value, array)
    elif array.dtype == np.int64:
        narrow = array.astype(np.int32)
        return narrow if np.array_equal(narrow, array) else array
    return array
