"""The caller's own TensorProto, of any version of protobuf."""

from __future__ import annotations

from typing import Any, Literal, TypeVar

from tensorwire._codec import decode, encode

Message = TypeVar("Message", bound=Any)


def is_tensor_proto(value: Any) -> bool:
    return getattr(getattr(value, "DESCRIPTOR", None), "name", "") == "TensorProto"


def _require_tensor_proto(message: Any) -> None:
    if not is_tensor_proto(message) or not hasattr(message, "tensor_content"):
        raise TypeError(f"expected TensorFlow's TensorProto, not {type(message).__name__}")


def to_proto(
    value: Any,
    message: Message,
    *,
    dtype: Any = None,
    encoding: Literal["content", "fields", "smallest"] | None = None,
) -> Message:
    """Replaces the contents of a TensorProto, and returns it. The keywords are those of encode."""
    _require_tensor_proto(message)
    message.ParseFromString(encode(value, dtype=dtype, encoding=encoding))
    return message


def from_proto(message: Any, *, lenient: bool = False, **limits: int) -> Any:
    """The array, Ragged or Sparse in a TensorProto."""
    _require_tensor_proto(message)
    return decode(message.SerializeToString(), copy=True, lenient=lenient, **limits)
