"""Clients of TensorFlow Serving and of the Open Inference Protocol, over grpcio."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Coroutine, Iterable
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from tensorwire import _calls, _native
from tensorwire._arguments import integer, non_negative, texts, wrong_type
from tensorwire._calls import Call, Speaker
from tensorwire._headers import Headers, headers_of, overlaid

if TYPE_CHECKING:
    import grpc

T = TypeVar("T")
P = ParamSpec("P")

_EXCEPTIONS: dict[str, type[Exception]] = {
    "INVALID_ARGUMENT": ValueError,
    "FAILED_PRECONDITION": ValueError,
    "NOT_FOUND": KeyError,
    "DEADLINE_EXCEEDED": TimeoutError,
    "UNAVAILABLE": ConnectionError,
    "PERMISSION_DENIED": PermissionError,
    "UNAUTHENTICATED": PermissionError,
}
_MAX_BACKOFF_SECONDS = 5
# gRPC takes a deadline that overflows its clock for one that has passed.
_MAX_TIMEOUT_SECONDS = 10**8


class _Settings(Speaker):
    """What the two clients share."""

    def __init__(
        self,
        target: str | grpc.Channel | grpc.aio.Channel,
        *,
        protocol: Literal["serving", "oip"] = "serving",
        metadata: Headers = (),
        retries: int = 0,
        retry_on: str | Iterable[str] = "UNAVAILABLE",
        backoff: float = 0.1,
        **limits: int,
    ) -> None:
        import grpc

        if protocol not in ("serving", "oip"):
            raise ValueError(f"protocol must be 'serving' or 'oip', not {protocol!r}")
        self._protocol = protocol
        self._headers = headers_of(metadata)
        self._retries = integer(retries, "retries", 0)
        self._retry_on = texts(retry_on, "retry_on")
        for code in self._retry_on:
            if code not in grpc.StatusCode.__members__:
                raise ValueError(f"retry_on takes gRPC's codes, such as UNAVAILABLE, not {code!r}")
        self._backoff = non_negative(backoff, "backoff")
        self._limits = limits
        # gRPC's own limit on a reply is 4 MiB.
        largest = min(_native.max_message_bytes(limits), 2**31 - 1)
        self._options = [("grpc.max_receive_message_length", largest)]
        self._is_channel_ours = isinstance(target, str)
        self._connect(target)

    def _connect(self, target: Any) -> None:
        raise NotImplementedError


class _Attempts:
    """The attempts at one call, which share its deadline."""

    def __init__(self, settings: _Settings, call: Call[Any]) -> None:
        self._settings = settings
        self._method = call.method
        self._headers = overlaid(settings._headers, headers_of(call.metadata))
        self._retries_left = settings._retries
        self._backoff = settings._backoff
        self._deadline = None
        if call.timeout is not None:
            seconds = min(non_negative(call.timeout, "timeout"), _MAX_TIMEOUT_SECONDS)
            self._deadline = time.monotonic() + seconds

    def keywords(self) -> dict[str, Any]:
        left = None if self._deadline is None else self._deadline - time.monotonic()
        return {"timeout": left, "metadata": self._headers}

    def pause_after(self, error: Any) -> float:
        """The seconds until the next attempt. Raises if there is to be none."""
        import random

        code = error.code().name
        # At random, so that clients which failed together do not return together.
        pause = self._backoff * random.SystemRandom().uniform(0.5, 1)
        is_in_time = self._deadline is None or time.monotonic() + pause < self._deadline
        if not (self._retries_left and code in self._settings._retry_on and is_in_time):
            message = f"{code}: {error.details()}"
            if code == "UNIMPLEMENTED":
                message += f" (the call was {self._method}; check the client's protocol=)"
            raise _EXCEPTIONS.get(code, OSError)(message) from error
        self._retries_left -= 1
        self._backoff = max(self._backoff, min(2 * self._backoff, _MAX_BACKOFF_SECONDS))
        return pause


def _blocking(
    build: Callable[Concatenate[Speaker, P], Call[T]],
) -> Callable[Concatenate[Client, P], T]:
    @functools.wraps(build)
    def method(self: Client, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        import grpc

        call = build(self, *arguments, **keywords)
        attempts, send = _Attempts(self, call), self._channel.unary_unary(call.method)
        while True:
            try:
                return call.read(send(call.request, **attempts.keywords()), self._limits)
            except grpc.RpcError as error:
                time.sleep(attempts.pause_after(error))

    return method


def _awaitable(
    build: Callable[Concatenate[Speaker, P], Call[T]],
) -> Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]]:
    @functools.wraps(build)
    async def method(self: AsyncClient, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        import asyncio

        import grpc

        call = build(self, *arguments, **keywords)
        attempts, send = _Attempts(self, call), self._open_channel().unary_unary(call.method)
        while True:
            try:
                return call.read(await send(call.request, **attempts.keywords()), self._limits)
            except grpc.RpcError as error:
                await asyncio.sleep(attempts.pause_after(error))

    return method


class Client(_Settings):
    """Calls TensorFlow Serving, or a server of the Open Inference Protocol. Threads may share it.

    A failed call raises ValueError, KeyError or an OSError, with gRPC's error as its __cause__.

    Args:
        target: "HOST:PORT", without encryption, or your own grpc.Channel.
        protocol: "serving", or "oip" for the Open Inference Protocol, as in Triton and KServe.
            classify, regress and multi_inference have no counterpart there, and stay Serving's.
        metadata: Headers for every call, as a mapping or as pairs.
        retries: How often to repeat a failed call. A repeated call may run twice on the server.
        retry_on: The status codes that are worth a retry.
        backoff: The longest pause before the first retry, in seconds. It doubles up to 5.
        **limits: Such as max_message_bytes, for replies.

    Examples:
        >>> with tw.Client("localhost:8500") as client:
        ...     inputs = {"ids": np.int64([0, 1]), "ids_1": np.int64([0, 2]), "gain": [2.0]}
        ...     client.predict("my_model", inputs)["sums"].tolist()
        [-3.0]
    """

    __module__ = "tensorwire"

    def _connect(self, target: Any) -> None:
        import grpc

        if isinstance(target, str):
            target = grpc.insecure_channel(target, self._options)
        elif isinstance(target, grpc.aio.Channel):
            raise TypeError("a grpc.aio.Channel needs an AsyncClient")
        elif not hasattr(target, "unary_unary"):
            raise wrong_type("target", "HOST:PORT or a grpc.Channel", target)
        self._channel = target

    predict = _blocking(_calls.predict)
    classify = _blocking(_calls.classify)
    regress = _blocking(_calls.regress)
    multi_inference = _blocking(_calls.multi_inference)
    get_model_metadata = _blocking(_calls.get_model_metadata)
    get_model_status = _blocking(_calls.get_model_status)

    def close(self) -> None:
        """Closes the channel, unless it is the caller's."""
        if self._is_channel_ours:
            self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Settings):
    """A Client for asyncio, with the same arguments. A channel must be a grpc.aio.Channel.

    A waiting call holds no thread, and cancelling its task cancels it on the server. The client
    belongs to the event loop of its first call.

    Examples:
        >>> import asyncio
        >>> async def main():
        ...     async with tw.AsyncClient("localhost:8500") as client:
        ...         return await client.regress("my_model", {"box": [[2.0, 1.0]]}, signature="size")
        >>> asyncio.run(main())["outputs"].tolist()
        [-1.0]
    """

    __module__ = "tensorwire"

    def _connect(self, target: Any) -> None:
        import grpc

        if not isinstance(target, str | grpc.aio.Channel):
            raise wrong_type("target", "HOST:PORT or a grpc.aio.Channel", target)
        self._target: Any = target
        self._loop: object = None
        self._is_closed = False

    def _open_channel(self) -> Any:
        import asyncio

        import grpc

        if self._is_closed:
            raise ValueError("the client is closed")
        # A channel binds itself to the current loop, so it cannot be made before one runs.
        if self._loop is None:
            self._loop = asyncio.get_running_loop()
            if self._is_channel_ours:
                self._target = grpc.aio.insecure_channel(self._target, self._options)
        if self._loop is not asyncio.get_running_loop():
            raise RuntimeError("this client belongs to the event loop of its first call")
        return self._target

    predict = _awaitable(_calls.predict)
    classify = _awaitable(_calls.classify)
    regress = _awaitable(_calls.regress)
    multi_inference = _awaitable(_calls.multi_inference)
    get_model_metadata = _awaitable(_calls.get_model_metadata)
    get_model_status = _awaitable(_calls.get_model_status)

    async def close(self) -> None:
        """Closes the channel, unless it is the caller's."""
        self._is_closed = True
        if self._is_channel_ours and self._loop is not None:
            await self._target.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
