from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

from tensorwire._examples import Feature
from tensorwire._models import Parameter

_Path: TypeAlias = str | PathLike[str]
_Limits: TypeAlias = dict[str, int]
_Spec: TypeAlias = tuple[dict[str, Feature], dict[str, Feature]]

__version__: str

def encode(
    value: Any,
    *,
    dtype: Any = None,
    encoding: Literal["content", "fields", "smallest"] | None = None,
) -> bytes: ...
def decode(
    data: bytes | bytearray | memoryview, *, copy: bool = True, lenient: bool = False, **limits: int
) -> Any: ...
def to_dense(value: Any, padding: Any, **limits: int) -> NDArray[Any]: ...
def to_array(value: Any, dtype: Any = None) -> NDArray[Any]: ...
def describe(value: Any, /) -> str: ...
def find_difference(actual: Any, expected: Any, rtol: float, atol: float, /) -> str | None: ...

class Document:
    def __init__(
        self,
        path: _Path,
        format: str,
        type: str,
        dtype: Any,
        lenient: bool,
        skip_damaged: bool,
        limits: _Limits,
    ) -> None: ...
    def names(self) -> list[str]: ...
    def has(self, name: str, /) -> bool: ...
    def metadata(self) -> dict[str, str]: ...
    def load(self, name: str, copy: bool, /) -> Any: ...

def save(
    path: _Path,
    values: Mapping[str, Any],
    named: bool,
    format: str,
    metadata: dict[str, str],
    limits: _Limits,
    /,
) -> None: ...
def find_shards(pattern: _Path, /) -> list[Path]: ...
def parse_examples(records: Any, spec: _Spec | None, limits: _Limits) -> dict[str, Any]: ...
def encode_examples(columns: dict[str, Any], /) -> NDArray[Any]: ...
def write_examples(path: _Path, batches: Iterable[dict[str, Any]], /) -> None: ...

class Examples:
    def __init__(
        self,
        paths: Sequence[_Path],
        spec: _Spec | None,
        batch_size: int,
        skip_damaged: bool,
        limits: _Limits,
    ) -> None: ...
    def spec(self) -> _Spec: ...
    def next(self) -> dict[str, Any] | None: ...

class Model:
    def __init__(self, path: _Path, tags: list[str], limits: _Limits, /) -> None: ...
    def signatures(self) -> list[tuple[str, dict[str, Parameter], dict[str, Parameter]]]: ...
    def bind(self, signature: str, inputs: dict[str, Any], /) -> dict[str, NDArray[Any]]: ...
    def check(self, request: bytes, /) -> list[str]: ...
    def check_file(self, path: _Path, /) -> list[str]: ...

def encode_request(
    name: str,
    signature: str,
    version: int | None,
    label: str,
    inputs: dict[str, Any],
    outputs: list[str],
) -> bytes: ...
def decode_response(data: bytes, limits: _Limits, /) -> dict[str, NDArray[Any]]: ...
