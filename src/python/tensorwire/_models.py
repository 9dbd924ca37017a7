"""What a model takes and returns."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tensorwire import _native
from tensorwire._arguments import (
    Path,
    encode_path,
    integer,
    message_view,
    named,
    tag_list,
    texts,
    wrong_type,
)
from tensorwire._requests import example_input, model_spec

if TYPE_CHECKING:
    from tensorwire._features import Feature
    from tensorwire._specs import Kind, Shape, Spec
    from tensorwire._types import Array, Examples, Message, ValueLike


class Parameter(NamedTuple):
    """One input or output. `keys` are those of the signature that carry it."""

    spec: Spec
    keys: tuple[str, ...]
    has_default: bool
    features: dict[str, Feature] | None  # Of a string input that is parsed as Examples.

    @property
    def kind(self) -> Kind:
        return self.spec.kind

    @property
    def dtype(self) -> str | None:
        return self.spec.dtype

    @property
    def shape(self) -> Shape:
        return self.spec.shape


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

    def bind(self, inputs: Mapping[str, ValueLike]) -> dict[str, Array]:
        """Checks the inputs, and flattens them to the signature's keys.

        Args:
            inputs: By parameter name. Lists take the input's dtype. An array is never cast.

        Returns:
            A read-only array for each key. It may be a view of the one that was given.
        """
        return self._model.bind(self.name, named(inputs, "inputs"))

    def __repr__(self) -> str:
        return f"<Signature {self.name!r}: {list(self.inputs)} -> {list(self.outputs)}>"


def name_of(signature: str | Signature) -> str:
    return signature.name if isinstance(signature, Signature) else signature


class Model:
    """The signatures of a model. Threads may share it.

    Args:
        path: A SavedModel, a folder of versions of which the latest is read, or a server's reply
            to GetModelMetadata. No weight is read.
        tags: Those of the MetaGraph. The default is exactly "serve", or else the only MetaGraph.
        **limits: Such as max_message_bytes.

    Example:
        >>> list(tw.Model("tests/data/models/image_and_text").signatures["serving_default"].inputs)
        ['image', 'words']
    """

    __module__ = "tensorwire"

    def __init__(self, path: Path, *, tags: str | Iterable[str] = (), **limits: int) -> None:
        self._adopt(_native.Model.load(encode_path(path), tag_list(tags), limits))

    @classmethod
    def _of(cls, native: _native.Model) -> Self:
        model = cls.__new__(cls)
        model._adopt(native)
        return model

    def _adopt(self, native: _native.Model) -> None:
        self._model = native
        self.signatures = {row[0]: Signature(native, *row) for row in native.signatures()}

    def check(self, request: Message | bytes | Path) -> None:
        """Raises ValueError unless the model takes a request, a REST body or a warmup file.

        What could not be checked is a warning.

        Args:
            request: A message, its bytes, or a path.
        """
        if hasattr(request, "SerializeToString"):
            request = request.SerializeToString()
        if isinstance(request, str | PathLike):
            remarks = self._model.check_file(encode_path(request, "request"))
        else:
            remarks = self._model.check(bytes(message_view(request, "request")))
        for remark in remarks:
            warnings.warn(remark, stacklevel=2)

    def write_warmup(
        self,
        path: Path,
        inputs: Mapping[str, ValueLike] | Iterable[Mapping[str, ValueLike]] | None = None,
        *,
        batch_sizes: Iterable[int] = (),
        examples: Examples | None = None,
        signature: str | Signature = "",
        outputs: str | Iterable[str] = (),
        model_name: str = "",
        append: bool = False,
    ) -> None:
        """Writes a warmup file for TensorFlow Serving. Nothing changes unless every call passes.

        Args:
            path: Serving looks for "assets.extra/tf_serving_warmup_requests" in the model's folder.
            inputs: Those of one Predict call, as for bind, or of several calls.
            batch_sizes: Makes each call once for each size. Inputs that are not given are zeros,
                and a given batch of one row is repeated.
            examples: Instead of those two, the Examples of one Classify or Regress call, as for
                Client.classify. The signature's outputs say which call it is.
            signature: The default is serving_default.
            outputs: Those that Predict fetches. The default is all.
            model_name: The name that the server knows the model by.
            append: Keeps the records that the file has.

        Example:
            >>> model = tw.Model("tests/data/models/with_default")
            >>> model.write_warmup("warmup", {"x": [[1, 2, 3]]}, batch_sizes=[1, 8])
            >>> model.check("warmup")
        """
        if not isinstance(batch_sizes, Iterable):
            raise wrong_type("batch_sizes", "a list of int", batch_sizes)
        sizes = [integer(size, "each of batch_sizes", 1) for size in batch_sizes]
        wanted = texts(outputs, "outputs")
        target = encode_path(path), model_spec(model_name, name_of(signature), None)
        if examples is not None:
            if inputs is not None or sizes or wanted:
                raise ValueError("examples= goes without inputs, batch_sizes and outputs")
            self._model.warm_examples(*target, example_input(examples, None), bool(append))
            return
        if not isinstance(inputs, Iterable | None):
            raise wrong_type("inputs", "a mapping or an iterable of mappings", inputs)
        every: Iterable[Any] = [inputs] if hasattr(inputs, "keys") else inputs or []
        calls = [named(one, "each of inputs") for one in every]
        if not calls and not sizes:
            raise ValueError("a warmup file needs inputs, batch_sizes or examples")
        self._model.warm_predict(*target, calls or [{}], sizes, wanted, bool(append))
