"""Checks of arguments. They come before the extension, whose own errors list C++ signatures."""

from __future__ import annotations

import numbers
import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

from tensorwire import _native

Path: TypeAlias = str | os.PathLike[str]
T = TypeVar("T")


def wrong_type(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, not {type(value).__name__}")


def checked(value: T, name: str, kind: type) -> T:
    if not isinstance(value, kind):
        raise wrong_type(name, f"a {kind.__name__}", value)
    return value


def integer(value: Any, name: str, minimum: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise wrong_type(name, "an int", value)
    if not minimum <= value < 2**63:
        raise ValueError(f"{name} must be from {minimum} to 2**63 - 1, not {value}")
    return operator.index(value)


def thread_count(threads: int | None) -> int:
    """None stands for one thread for each available core."""
    if threads is None:
        return _native.available_cores()
    if integer(threads, "threads", 1) > _native.MOST_THREADS:
        raise ValueError(f"threads must be from 1 to {_native.MOST_THREADS}, not {threads}")
    return operator.index(threads)


def non_negative(value: float, name: str) -> float:
    if not isinstance(value, numbers.Real):
        raise wrong_type(name, "a number", value)
    if not float(value) >= 0:
        raise ValueError(f"{name} must be 0 or more, not {value}")
    return float(value)


def text(value: str, name: str) -> str:
    try:
        checked(value, name, str).encode()
    except UnicodeEncodeError:
        raise ValueError(f"{name} must be valid Unicode, not {value!r}") from None
    return value


def texts(value: str | Iterable[str], name: str) -> list[str]:
    """One string stands for a list of one."""
    if not isinstance(value, Iterable):
        raise wrong_type(name, "a str or a list of str", value)
    return [text(one, f"each of {name}") for one in ([value] if isinstance(value, str) else value)]


def named(value: Mapping[str, T], name: str) -> dict[str, T]:
    """A dict from a mapping, or from anything else with keys()."""
    if not hasattr(value, "keys"):
        raise wrong_type(name, "a mapping", value)
    return {checked(key, f"each key of {name}", str): one for key, one in dict(value).items()}


def encode_path(path: Path | bytes, name: str = "path") -> bytes:
    if not isinstance(path, str | bytes | os.PathLike):
        raise wrong_type(name, "a str or a path", path)
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"{name} must not hold a NUL character")
    return encoded


def message_view(data: Any, name: str = "data") -> memoryview:
    """The bytes of one serialized message. The extension calls this."""
    expected = "bytes, a buffer of bytes or a scalar string tensor"
    given = data
    if type(data).__module__.startswith("tensorflow") and hasattr(data, "numpy"):
        data = data.numpy()
    # The buffer of an array of objects holds their addresses.
    if getattr(getattr(data, "dtype", None), "kind", "") == "O":
        if data.shape != ():
            raise TypeError(f"{name} must be {expected}, not an array of shape {data.shape}")
        given = data = data.item()
    try:
        view = memoryview(data)
    except (TypeError, ValueError):
        raise wrong_type(name, expected, given) from None
    is_one_string = view.format.endswith("s") and view.ndim == 0
    if not is_one_string and view.format.lstrip("@=<>|") not in ("B", "b", "c"):
        raise TypeError(f"{name} must be {expected}, not a buffer of format {view.format!r}")
    return view if view.c_contiguous else memoryview(view.tobytes())


def tag_list(tags: str | Iterable[str]) -> list[str]:
    return texts(tags.split(",") if isinstance(tags, str) else tags, "tags")
