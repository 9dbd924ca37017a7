"""Serialized TensorProtos."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from tensorwire import _native

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tensorwire._types import DTypeLike, Encoding, Value, ValueLike


def encode(
    value: ValueLike,
    *,
    dtype: DTypeLike | None = None,
    encoding: Encoding | None = None,
    format: Literal["pb", "onnx-tensor"] = "pb",
) -> bytes:
    """Serializes a value as a TensorProto.

    Args:
        value: Any array, nested lists, a Ragged or a Sparse.
        dtype: Casts the value. An element that does not fit is a ValueError.
        encoding: "content" for raw bytes, "fields" for a typed field such as float_val, or
            "smallest". The default gives the bytes of tf.io.serialize_tensor, or of
            onnx.numpy_helper.from_array.
        format: "pb" for TensorFlow's message, or "onnx-tensor" for ONNX's.

    Returns:
        The serialized message.

    Examples:
        >>> tw.decode(tw.encode([1, 2], dtype="uint8"))
        array([1, 2], dtype=uint8)
    """
    if format == "pb":
        return _native.encode(value, dtype, encoding)
    if format == "onnx-tensor":
        return _native.encode_onnx(value, dtype, encoding)
    raise ValueError(
        f"format must be 'pb' or 'onnx-tensor', not {format!r}; save writes the others"
    )


def decode(
    data: bytes | bytearray | memoryview | ArrayLike,
    *,
    copy: bool = True,
    lenient: bool = False,
    format: Literal["pb", "onnx-tensor"] | None = None,
    **limits: int,
) -> Value:
    """Reads a serialized TensorProto, of TensorFlow's or of ONNX's.

    Args:
        data: Bytes, a buffer of bytes, or a scalar string tensor such as tf.io.serialize_tensor's.
        copy: If False, the result is a read-only view of `data` where it can be. `data` must then
            stay as it is.
        lenient: If True, a message that TensorFlow silently misreads gives TensorFlow's result.
            If False, it is a ValueError.
        format: "pb" for TensorFlow's message, or "onnx-tensor" for ONNX's. By default, the bytes
            tell which it is.
        **limits: Such as max_fill_bytes.

    Returns:
        An array, a Ragged, a Sparse or a Composite. Strings are an array of bytes objects.

    Examples:
        >>> tw.decode(tw.encode(["a", "cat"])).tolist()
        [b'a', b'cat']
    """
    if format is not None and format not in ("pb", "onnx-tensor"):
        raise ValueError(
            f"format must be 'pb' or 'onnx-tensor', not {format!r}; load reads the others"
        )
    is_onnx = None if format is None else format == "onnx-tensor"
    return _native.decode(data, copy, lenient, limits, is_onnx)
