"""The caller's own generated messages, of any version of protobuf."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from tensorwire import _native
from tensorwire._arguments import texts
from tensorwire._codec import decode, encode
from tensorwire._models import Model, Signature
from tensorwire._specs import Shape, Spec, refuse_foreign_spec, spec_of

if TYPE_CHECKING:
    from tensorwire._types import DTypeLike, Encoding, Message, Value, ValueLike

AnyMessage = TypeVar("AnyMessage", bound="Message")

# Each type with one of its fields, because ONNX, for one, has other messages of the same names.
_SPEC_TYPES = {
    "TensorInfo": "tensor_shape",
    "TypeSpecProto": "type_state",
    "TensorSpecProto": "shape",
    "TensorShapeProto": "unknown_rank",
    "StructuredValue": "tensor_spec_value",
}
_MODEL_TYPES = {
    "SignatureDefMap": "signature_def",
    "GetModelMetadataResponse": "metadata",
    "ModelMetadataResponse": "platform",
}
_TYPES = {
    "TensorProto": "tensor_content",
    "TensorDescription": "allocation_description",
    **_SPEC_TYPES,
    "SignatureDef": "method_name",
    **_MODEL_TYPES,
}


def _is_type(message: object, name: str, field: str) -> bool:
    descriptor: Any = None if isinstance(message, type) else getattr(message, "DESCRIPTOR", None)
    return getattr(descriptor, "name", "") == name and field in descriptor.fields_by_name


def _known_type(message: object) -> str | None:
    name = getattr(getattr(message, "DESCRIPTOR", None), "name", "")
    return name if name in _TYPES and _is_type(message, name, _TYPES[name]) else None


def _is_onnx_tensor(message: object) -> bool:
    return _is_type(message, "TensorProto", "raw_data")


def _replace_onnx_value(message: Any, serialized: bytes) -> None:
    for field in message.DESCRIPTOR.fields:
        if field.name not in ("name", "doc_string", "metadata_props"):
            message.ClearField(field.name)
    message.MergeFromString(serialized)


def _type_among(message: object, expected: Iterable[str]) -> str:
    name, names = _known_type(message), list(expected)
    if name is not None and name in names:
        return name
    given = getattr(getattr(message, "DESCRIPTOR", None), "full_name", type(message).__name__)
    if isinstance(message, type):
        given = f"the class {message.__name__}; pass an instance"
    raise TypeError(f"message must be TensorFlow's {' or '.join(names)}, not {given}")


def is_tensor_proto(value: object) -> bool:
    return _known_type(value) == "TensorProto" or _is_onnx_tensor(value)


def _is_shape(value: object) -> bool:
    """As from_proto, NumPy, PyTorch and TensorFlow give one."""
    if isinstance(value, tuple):
        return all(dim is None or isinstance(dim, int) for dim in value)
    return value is None or type(value).__name__ == "TensorShape"


def to_proto(
    value: ValueLike | Spec | Signature,
    message: AnyMessage,
    *,
    dtype: DTypeLike | None = None,
    encoding: Encoding | None = None,
) -> AnyMessage:
    """Replaces the contents of your own message. On an error, the message stays as it was.

    Args:
        value: A value for a TensorProto, a Signature for a SignatureDef, a shape for a
            TensorShapeProto, or a Spec for any message that describe takes.
        message: It may be a field of another, such as request.inputs["x"]. An
            onnx.TensorProto keeps its name, doc_string and metadata.
        dtype: As in encode.
        encoding: As in encode.

    Returns:
        `message`.

    Examples:
        >>> from tensorflow.core.framework.tensor_pb2 import TensorProto
        >>> tw.to_proto([1, 2], TensorProto(), encoding="fields").int_val
        [1, 2]
    """
    if isinstance(value, Spec | Signature) and (dtype is not None or encoding is not None):
        raise TypeError(f"dtype= and encoding= are for values, not for a {type(value).__name__}")
    if isinstance(value, Spec):
        return describe(value, message)
    refuse_foreign_spec(value)
    if _known_type(message) == "TensorShapeProto" and _is_shape(value):
        dims: Any = value
        return describe(Spec("bool", None if getattr(dims, "rank", 0) is None else dims), message)
    if isinstance(value, Signature):
        _type_among(message, ["SignatureDef"])
        message.ParseFromString(value._model.definition(value.name))
    elif _known_type(message) in ("TensorDescription", *_SPEC_TYPES):
        raise TypeError(f"a {_known_type(message)} holds no elements; use describe")
    elif _is_onnx_tensor(message):
        serialized = encode(value, dtype=dtype, encoding=encoding, format="onnx-tensor")
        _replace_onnx_value(message, serialized)
    else:
        _type_among(message, ["TensorProto"])
        message.ParseFromString(encode(value, dtype=dtype, encoding=encoding))
    return message


def describe(
    value: ValueLike | Spec, message: AnyMessage, *, tensor_names: str | Iterable[str] = ()
) -> AnyMessage:
    """Replaces the contents of your own message with a value's dtype and shape.

    Args:
        value: An array, a Ragged, a Sparse, a Composite or a Spec.
        message: A TensorInfo or a StructuredValue for any of them, a TensorSpecProto for a dense
            one, a TypeSpecProto for a composite, a TensorDescription for an array, or a
            TensorShapeProto. On an error, it stays as it was.
        tensor_names: For a TensorInfo, the graph tensor of each component, such as "x:0".

    Returns:
        `message`.

    Examples:
        >>> from tensorflow.core.protobuf.meta_graph_pb2 import TensorInfo
        >>> info = tw.describe(tw.Ragged.from_list([["a"], []]), TensorInfo())
        >>> len(info.composite_tensor.components)
        2
    """
    allowed = _SPEC_TYPES if isinstance(value, Spec) else ["TensorDescription", *_SPEC_TYPES]
    name, names = _type_among(message, allowed), texts(tensor_names, "tensor_names")
    if names and name != "TensorInfo":
        raise ValueError(f"tensor_names are for a TensorInfo, not for a {name}")
    if name == "TensorShapeProto" and _is_shape(value):
        raise TypeError("describe takes a value, not its shape; write a shape with to_proto")
    if name == "TensorDescription":
        message.ParseFromString(_native.describe(value))
    else:
        message.ParseFromString(_native.write_spec(spec_of(value)._fields.state, name, names))
    return message


def from_proto(
    message: Message, *, lenient: bool = False, **limits: int
) -> Value | Spec | Shape | Signature | Model:
    """Reads your own message. The type of the result follows from the message's.

    Args:
        message: An instance of one of the types under Returns, or an onnx.TensorProto.
        lenient: As in decode.
        **limits: Such as max_fill_bytes.

    Returns:
        A value for a TensorProto. A Spec for a TensorInfo, TypeSpecProto, TensorSpecProto,
        TensorDescription or StructuredValue. A tuple, or None for an unknown rank, for a
        TensorShapeProto. A Signature for a SignatureDef; it has no name, so a call with it goes to
        the default signature. A Model for a SignatureDefMap, a GetModelMetadataResponse, or the
        Open Inference Protocol's ModelMetadataResponse.

    Examples:
        >>> from tensorflow.core.protobuf.meta_graph_pb2 import TensorInfo
        >>> tw.from_proto(tw.describe(np.eye(2), TensorInfo()))
        <Spec: float64[2, 2]>
    """
    if _is_onnx_tensor(message):
        return _native.decode(message.SerializeToString(), True, False, limits, True)
    name, data = _type_among(message, _TYPES), message.SerializeToString()
    if name == "TensorProto":
        return decode(data, copy=True, lenient=lenient, format="pb", **limits)
    if name in _MODEL_TYPES:
        return Model._of(_native.Model.parse(data, name, limits))
    if name == "SignatureDef":
        model = _native.Model.parse(data, name, limits)
        [(_, inputs, outputs)] = model.signatures()
        return Signature(model, "", inputs, outputs)
    return _native.read_spec(data, name, limits)
