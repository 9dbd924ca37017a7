"""Copies, casts and summaries of arrays."""

from __future__ import annotations

import numbers
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from tensorwire import _native
from tensorwire._arguments import integer, text, wrong_type
from tensorwire._lists import exact_array, is_plain

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tensorwire._types import Array, DTypeLike, SupportsDLPack

_MAX_RANK = 254


def _channel_numbers(value: float | Iterable[float] | None, name: str, exact: bool) -> list[float]:
    if value is None:
        return []
    plain = value.tolist() if hasattr(value, "tolist") else value
    items = list(plain) if isinstance(plain, Iterable) else [plain]
    if not all(isinstance(item, numbers.Real) for item in items):
        raise wrong_type(name, "a number or a list of numbers", value)
    if not items:
        raise ValueError(f"{name} must have one number, or one for each channel")
    for item in items:
        if exact and isinstance(item, numbers.Integral) and float(item) != int(item):
            raise ValueError(f"the {name} is applied as a float, which would round {item}")
    return [float(item) for item in items]


def cast(
    array: ArrayLike | SupportsDLPack,
    dtype: DTypeLike | None = None,
    *,
    out: Array | None = None,
    scale: float | Iterable[float] | None = None,
    offset: float | Iterable[float] | None = None,
    channel_axis: int = -1,
    policy: Literal["refuse", "saturate", "tensorflow"] = "refuse",
) -> Array:
    """Converts an array of any layout to another dtype or layout, in one pass.

    With no change of dtype it is a copy, such as of a transposed or mirrored view. Floats round to
    nearest even. It runs on one thread, without the GIL.

    Args:
        array: Any array, or nested lists.
        dtype: Of the result. The default is that of `out`, or else that of `array`.
        out: A writable NumPy array of numbers, of the same shape and any layout. It may overlap
            `array`. If a value is refused, `out` is partly written.
        scale: Each value becomes value * scale + offset. One number, or one for each channel.
            The arithmetic is in float32, or in float64 if either dtype has values that float32
            lacks. Between integer dtypes, "refuse" also refuses an element or a result beyond
            2**53 that float64 would round. It always refuses such an int as a scale or an offset.
        offset: See `scale`.
        channel_axis: The axis of `array` that a list of scales or offsets runs along.
        policy: For a value that the dtype cannot hold, such as 300 as int8, 1.5 as an integer or
            1e6 as float16. "refuse" raises a ValueError that names the first one. "saturate" takes
            the nearest value that it can hold, and 0 for a NaN as an integer. "tensorflow" does as
            tf.cast: integers wrap, fractions are cut off and floats overflow. A float beyond an
            integer's range saturates, where the result of tf.cast is undefined.

    Returns:
        `out`, or a new array in row-major order.

    Examples:
        >>> tw.cast([-3.0, 1.6, 300.0], "uint8", policy="saturate")
        array([  0,   2, 255], dtype=uint8)
        >>> pixels = np.uint8([[[0, 2, 4]]])
        >>> tw.cast(pixels.transpose(2, 0, 1), "float32", scale=0.5, offset=[0, 0, -1],
        ...         channel_axis=0).tolist()
        [[[0.0]], [[1.0]], [[1.0]]]
    """
    if not -_MAX_RANK <= integer(channel_axis, "channel_axis", -(2**63)) < _MAX_RANK:
        raise ValueError(f"channel_axis is {channel_axis}, and no array has such an axis")
    if is_plain(array) and (dtype is not None or out is not None):
        array = exact_array(array)  # Not float32, which would round twice.
    exact = text(policy, "policy") == "refuse"
    scales = _channel_numbers(scale, "scale", exact)
    offsets = _channel_numbers(offset, "offset", exact)
    return _native.cast(array, dtype, out, policy, scales, offsets, channel_axis)


class Summary(NamedTuple):
    """What summarize returns.

    Attributes:
        min: The smallest value that is not NaN, exactly. None if there is none, or the dtype has
            no order, as with strings and complex numbers.
        max: The largest, likewise.
        nan_count: How many elements are NaN.
        infinite_count: How many elements are infinite.

    Examples:
        >>> tw.summarize(np.int64([3, -1])).min
        -1
    """

    min: float | None
    max: float | None
    nan_count: int
    infinite_count: int


def summarize(array: ArrayLike | SupportsDLPack) -> Summary:
    """Finds the range of an array and counts its NaNs and infinities, in one pass.

    It runs on one thread, without the GIL.

    Args:
        array: Any array, of any layout, or nested lists.

    Returns:
        The summary. Its min and max are ints for an array of integers.

    Examples:
        >>> tw.summarize(np.float32([2.5, np.nan, -1]))
        Summary(min=-1.0, max=2.5, nan_count=1, infinite_count=0)
    """
    return Summary(*_native.summarize(exact_array(array) if is_plain(array) else array))
