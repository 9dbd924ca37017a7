"""Values and REST replies as JSON in memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from tensorwire import _native
from tensorwire._arguments import named, wrong_type

if TYPE_CHECKING:
    from tensorwire._types import DTypeLike, Value, ValueLike


def to_json(value: ValueLike, **limits: int) -> bytes:
    """Writes a value as JSON: nested lists, or an object for a Sparse.

    A float gets the fewest digits that read back as it. NaN and the infinities are the strings
    "NaN", "Infinity" and "-Infinity". Bytes that are not UTF-8 are {"b64": "..."}.

    Args:
        value: Any array, a Ragged or a Sparse. Nested lists are typed as in encode.
        **limits: Such as max_fill_bytes.

    Returns:
        One line of UTF-8, without a line end.

    Examples:
        >>> tw.to_json(np.array([[0.1, 2]], np.float32))
        b'[[0.1, 2.0]]'
    """
    if isinstance(value, Mapping):
        raise wrong_type("value", "one array, a Ragged or a Sparse", value)
    return _native.to_json(value, limits)


def from_json(
    data: str | bytes | bytearray | memoryview, *, dtype: DTypeLike | None = None, **limits: int
) -> Value:
    """Reads the JSON that to_json writes.

    Args:
        data: The text.
        dtype: Each number is rounded to it once, and one that does not fit is a ValueError. The
            default is bool, int64, uint64, float64, complex128 or strings, as the values need.
            Text with only "NaN", "Infinity" and "-Infinity" is strings, unless this names a float.
        **limits: Such as max_depth.

    Returns:
        A new array, a Ragged if the lists differ in length, or a Sparse.

    Examples:
        >>> tw.from_json("[[1, 2], [3, 4]]", dtype="uint8").shape
        (2, 2)
    """
    if not isinstance(data, str | bytes | bytearray | memoryview):
        raise wrong_type("data", "a str or bytes", data)
    return _native.from_json(data.encode() if isinstance(data, str) else data, dtype, limits)


def to_rest_reply(
    outputs: Mapping[str, ValueLike], *, form: Literal["rows", "columns"] = "rows", **limits: int
) -> bytes:
    """Writes the body with which TensorFlow Serving's REST API answers a predict call.

    Args:
        outputs: Dense values by name. As in Serving, the body has no name for a lone output.
        form: "rows" answers a request that has "instances", and needs one batch size in all the
            outputs. "columns" answers one that has "inputs".
        **limits: Such as max_fill_bytes.

    Returns:
        The body, in UTF-8.

    Examples:
        >>> tw.to_rest_reply({"label": [3, 1], "score": [0.5, 0.25]})
        b'{"predictions": [{"label": 3, "score": 0.5}, {"label": 1, "score": 0.25}]}'
    """
    if form not in ("rows", "columns"):
        raise ValueError(f"form must be 'rows' or 'columns', not {form!r}")
    return _native.to_rest_reply(named(outputs, "outputs"), form == "rows", limits)
