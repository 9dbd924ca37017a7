"""The calls, each as the bytes to send and a function that reads the reply.

Client and AsyncClient both make their methods from these.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Generic, Literal, NamedTuple, TypeVar

from tensorwire import _native
from tensorwire._arguments import named, text, texts
from tensorwire._models import Model, Signature, name_of
from tensorwire._requests import example_input, model_spec, oip_parameters

if TYPE_CHECKING:
    from tensorwire._headers import Headers
    from tensorwire._types import Array, Example, Examples, ValueLike

T = TypeVar("T")
_PREDICTION = "/tensorflow.serving.PredictionService/"
_INFERENCE = "/inference.GRPCInferenceService/"


class Speaker:
    """What a call needs to know of its client."""

    _protocol: Literal["serving", "oip"]


class Call(NamedTuple, Generic[T]):
    method: str
    request: bytes
    read: Callable[[bytes, dict[str, int]], T]  # From the reply and the limits.
    timeout: float | None
    metadata: Headers


class VersionStatus(NamedTuple):
    """One version of a model, as get_model_status reports it.

    Attributes:
        version: Its number.
        state: START, LOADING, AVAILABLE, UNLOADING, END or UNKNOWN. Only an AVAILABLE version
            answers calls.
        error_code: "OK", or why the version failed to load, such as "NOT_FOUND".
        error_message: The server's description of that failure.

    Examples:
        >>> with tw.Client("localhost:8500") as client:
        ...     client.get_model_status("my_model")[-1].state
        'AVAILABLE'
    """

    version: int
    state: str
    error_code: str
    error_message: str


def predict(
    self: Speaker,
    /,
    model: str,
    inputs: Mapping[str, ValueLike],
    *,
    signature: str | Signature = "",
    version: int | str | None = None,
    outputs: str | Iterable[str] = (),
    request_id: str = "",
    parameters: Mapping[str, bool | int | float | str] | None = None,
    timeout: float | None = 60,
    metadata: Headers = (),
) -> Call[dict[str, Array]]:
    """Calls Predict, or ModelInfer in the Open Inference Protocol.

    Args:
        model: The model's name on the server.
        inputs: Values by name.
        signature: A name, by default serving_default. A Signature of a Model also checks and binds
            the inputs, so they may be lists, ragged or sparse.
        version: A number or a label. The default is the latest.
        outputs: Those to return. The default is all.
        request_id: The id of the request. Only for the protocol "oip".
        parameters: Those of the request, such as Triton's priority. Only for the protocol "oip".
        timeout: Seconds for the call with all its retries. None waits for ever.
        metadata: Headers for this call. They replace the client's of the same name.

    Returns:
        The outputs by name.
    """
    tensors = signature.bind(inputs) if isinstance(signature, Signature) else inputs
    parts = (
        model_spec(model, name_of(signature), version),
        named(tensors, "inputs"),
        texts(outputs, "outputs"),
    )
    if self._protocol == "oip":
        given = oip_parameters({} if parameters is None else parameters)
        request = _native.encode_infer(*parts, text(request_id, "request_id"), given)
        return Call(_INFERENCE + "ModelInfer", request, _native.decode_infer, timeout, metadata)
    if request_id or parameters:
        raise ValueError("request_id and parameters need a client with protocol='oip'")
    request = _native.encode_predict(*parts)
    return Call(_PREDICTION + "Predict", request, _native.decode_predict, timeout, metadata)


def classify(
    self: Speaker,
    /,
    model: str,
    examples: Examples,
    *,
    context: Example | None = None,
    signature: str | Signature = "",
    version: int | str | None = None,
    timeout: float | None = 60,
    metadata: Headers = (),
) -> Call[dict[str, Array]]:
    """Calls Classify. The other arguments are those of predict.

    Args:
        examples: Columns as for encode_examples, or a list of tf.train.Examples or of their bytes.
        context: Features that the server adds to each Example: a mapping, an Example or its bytes.

    Returns:
        "classes" and "scores", with a row for each Example.
    """
    spec = model_spec(model, name_of(signature), version)
    request = _native.encode_example_call(spec, example_input(examples, context))
    return Call(_PREDICTION + "Classify", request, _native.decode_classify, timeout, metadata)


def regress(
    self: Speaker,
    /,
    model: str,
    examples: Examples,
    *,
    context: Example | None = None,
    signature: str | Signature = "",
    version: int | str | None = None,
    timeout: float | None = 60,
    metadata: Headers = (),
) -> Call[dict[str, Array]]:
    """Calls Regress. The arguments are those of classify.

    Returns:
        "outputs", with a number for each Example.
    """
    spec = model_spec(model, name_of(signature), version)
    request = _native.encode_example_call(spec, example_input(examples, context))
    return Call(_PREDICTION + "Regress", request, _native.decode_regress, timeout, metadata)


def multi_inference(
    self: Speaker,
    /,
    model: str,
    examples: Examples,
    tasks: Mapping[str, Literal["classify", "regress"]],
    *,
    context: Example | None = None,
    version: int | str | None = None,
    timeout: float | None = 60,
    metadata: Headers = (),
) -> Call[dict[str, dict[str, Array]]]:
    """Calls MultiInference. The other arguments are those of classify.

    Args:
        tasks: "classify" or "regress" for the name of each signature to run.

    Returns:
        For each signature, what classify or regress would return.
    """
    methods = named(tasks, "tasks")
    if not methods or any(method not in ("classify", "regress") for method in methods.values()):
        raise ValueError(f"tasks must map signatures to 'classify' or 'regress', not {methods}")

    def read(reply: bytes, limits: dict[str, int]) -> dict[str, dict[str, Array]]:
        results = _native.decode_multi_inference(reply, limits)
        if len(results) != len(methods):
            raise ValueError(f"the reply has {len(results)} results for {len(methods)} tasks")
        return dict(zip(methods, results, strict=True))

    specs = [
        (model_spec(model, signature, version), f"tensorflow/serving/{method}")
        for signature, method in methods.items()
    ]
    request = _native.encode_multi_inference(specs, example_input(examples, context))
    return Call(_PREDICTION + "MultiInference", request, read, timeout, metadata)


def _oip_lookup(spec: tuple[str, str, int | None, str]) -> bytes:
    """These requests have the model in the same fields as that of ModelInfer."""
    return _native.encode_infer(spec, {}, [], "", {})


def get_model_metadata(
    self: Speaker,
    /,
    model: str,
    *,
    version: int | str | None = None,
    timeout: float | None = 60,
    metadata: Headers = (),
) -> Call[Model]:
    """Calls GetModelMetadata, or ModelMetadata. The arguments are those of predict.

    Returns:
        The model's signatures. A server reports a ragged or sparse input as its flat keys.
    """
    spec = model_spec(model, "", version)
    if self._protocol == "oip":
        service, method, request = _INFERENCE, "ModelMetadata", _oip_lookup(spec)
    else:
        service, method, request = (
            _PREDICTION,
            "GetModelMetadata",
            _native.encode_metadata_call(spec),
        )

    def read(reply: bytes, limits: dict[str, int]) -> Model:
        return Model._of(_native.Model.parse(reply, method + "Response", limits))

    return Call(service + method, request, read, timeout, metadata)


def get_model_status(
    self: Speaker,
    /,
    model: str,
    *,
    version: int | str | None = None,
    timeout: float | None = 60,
    metadata: Headers = (),
) -> Call[list[VersionStatus]]:
    """Calls GetModelStatus, or ModelReady. The arguments are those of predict.

    Returns:
        The status of `version`, or of every version that the server knows. ModelReady gives one
        status, AVAILABLE or UNKNOWN, whose version is 0 unless a number was asked for.
    """
    spec = model_spec(model, "", version)

    def read_ready(reply: bytes, limits: dict[str, int]) -> list[VersionStatus]:
        return [VersionStatus(*fields) for fields in _native.decode_ready(reply, spec[2], limits)]

    def read(reply: bytes, limits: dict[str, int]) -> list[VersionStatus]:
        return [VersionStatus(*fields) for fields in _native.decode_status(reply, limits)]

    if self._protocol == "oip":
        return Call(_INFERENCE + "ModelReady", _oip_lookup(spec), read_ready, timeout, metadata)
    request = _native.encode_status_call(spec)
    return Call("/tensorflow.serving.ModelService/GetModelStatus", request, read, timeout, metadata)
