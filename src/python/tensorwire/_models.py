"""What a model takes and returns."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tensorwire import _native
from tensorwire._arguments import encode_path, message_view

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tensorwire._examples import Feature


class Parameter(NamedTuple):
    """One input or output. `keys` are those of the signature that carry it."""

    kind: Literal["dense", "ragged", "sparse", "composite"]
    dtype: str | None
    shape: tuple[int | None, ...] | None
    keys: tuple[str, ...]
    has_default: bool
    features: dict[str, Feature] | None  # Of a string input that is parsed as Examples.


class Signature:
    """One function of a Model, with its inputs as their author meant them."""

    __module__ = "tensorwire"

    def __init__(
        self,
        model: _native.Model,
        name: str,
        inputs: dict[str, Parameter],
        outputs: dict[str, Parameter],
    ) -> None:
        self._model, self.name, self.inputs, self.outputs = model, name, inputs, outputs

    def bind(self, inputs: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
        """Checks the inputs, and flattens them to the signature's keys.

        Lists take the input's dtype. An array is never cast.
        """
        return self._model.bind(self.name, dict(inputs))

    def __repr__(self) -> str:
        return f"<Signature {self.name!r}: {list(self.inputs)} -> {list(self.outputs)}>"


class Model:
    """The signatures of a SavedModel, or of the latest in a folder of versions."""

    __module__ = "tensorwire"

    def __init__(
        self, path: str | PathLike[str], *, tags: str | Iterable[str] = (), **limits: int
    ) -> None:
        self._model = _native.Model(
            encode_path(path), tags.split(",") if isinstance(tags, str) else list(tags), limits
        )
        self.signatures = {row[0]: Signature(self._model, *row) for row in self._model.signatures()}

    def check(self, request: Any) -> None:
        """Raises unless the model takes a request, a REST body or a warmup file.

        `request` is a message, bytes or a path. What could not be checked is a warning.
        """
        if hasattr(request, "SerializeToString"):
            request = request.SerializeToString()
        if isinstance(request, str | PathLike):
            remarks = self._model.check_file(encode_path(request, "request"))
        else:
            remarks = self._model.check(bytes(message_view(request, "request")))
        for remark in remarks:
            warnings.warn(remark, stacklevel=2)
