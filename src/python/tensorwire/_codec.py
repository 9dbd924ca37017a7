"""Serialized TensorProtos."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tensorwire import _native

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tensorwire._types import DTypeLike, Encoding, Value, ValueLike


def encode(
    value: ValueLike, *, dtype: DTypeLike | None = None, encoding: Encoding | None = None
) -> bytes:
    """Serializes a value as a TensorProto.

    Args:
        value: Any array, nested lists, a Ragged or a Sparse.
        dtype: Casts the value. An element that does not fit is a ValueError.
        encoding: "content" for raw bytes, "fields" for a typed field such as float_val, or
            "smallest". The default gives the bytes of tf.io.serialize_tensor.

    Returns:
        The serialized message.

    Example:
        >>> tw.decode(tw.encode([1, 2], dtype="uint8"))
        array([1, 2], dtype=uint8)
    """
    return _native.encode(value, dtype, encoding)


def decode(
    data: bytes | bytearray | memoryview | ArrayLike,
    *,
    copy: bool = True,
    lenient: bool = False,
    **limits: int,
) -> Value:
    """Reads a serialized TensorProto.

    Args:
        data: Bytes, a buffer of bytes, or a scalar string tensor such as tf.io.serialize_tensor's.
        copy: If False, the result is a read-only view of `data` where it can be. `data` must then
            stay as it is.
        lenient: Gives TensorFlow's result for a message that TensorFlow silently misreads.
        **limits: Such as max_fill_bytes.

    Returns:
        An array, a Ragged, a Sparse or a Composite. Strings are an array of bytes objects.

    Example:
        >>> tw.decode(tw.encode(["a", "cat"])).tolist()
        [b'a', b'cat']
    """
    return _native.decode(data, bool(copy), bool(lenient), limits)
