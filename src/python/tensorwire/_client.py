"""TensorFlow Serving's Predict call, over grpcio."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

from tensorwire import _native
from tensorwire._models import Signature

if TYPE_CHECKING:
    from numpy.typing import NDArray

_EXCEPTIONS: dict[str, type[Exception]] = {
    "INVALID_ARGUMENT": ValueError,
    "FAILED_PRECONDITION": ValueError,
    "NOT_FOUND": KeyError,
    "DEADLINE_EXCEEDED": TimeoutError,
    "UNAVAILABLE": ConnectionError,
    "PERMISSION_DENIED": PermissionError,
    "UNAUTHENTICATED": PermissionError,
}


class Client:
    """`target` is HOST:PORT, without encryption, or your own grpc.Channel. Thread-safe."""

    __module__ = "tensorwire"

    def __init__(self, target: Any, **limits: int) -> None:
        import grpc

        self._limits = limits
        self._own_channel = None
        if isinstance(target, str):
            options = [("grpc.max_receive_message_length", -1)]
            target = self._own_channel = grpc.insecure_channel(target, options)
        self._predict = target.unary_unary("/tensorflow.serving.PredictionService/Predict")

    def predict(
        self,
        model: str,
        inputs: Mapping[str, Any],
        *,
        signature: str | Signature = "",
        version: int | str | None = None,
        outputs: str | Iterable[str] = (),
        timeout: float | None = 60,
    ) -> dict[str, NDArray[Any]]:
        """The outputs by name. A Signature of a Model binds the inputs, so they may be ragged.

        `version` is a number or a label. A failed call raises from gRPC's own error.
        """
        import grpc

        if isinstance(signature, Signature):
            inputs, signature = signature.bind(inputs), signature.name
        number, label = (None, version) if isinstance(version, str) else (version, "")
        wanted = [outputs] if isinstance(outputs, str) else [*outputs]
        request = _native.encode_request(model, signature, number, label, {**inputs}, wanted)
        try:
            reply = self._predict(request, timeout=timeout)
        except grpc.RpcError as error:
            code = error.code().name
            raise _EXCEPTIONS.get(code, OSError)(f"{code}: {error.details()}") from error
        return _native.decode_response(reply, self._limits)

    def close(self) -> None:
        """Closes the channel, unless it is the caller's."""
        if self._own_channel is not None:
            self._own_channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
