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
    thread_count,
    wrong_type,
)
from tensorwire._requests import example_input, model_spec

if TYPE_CHECKING:
    from tensorwire._features import Feature
    from tensorwire._specs import Kind, Shape, Spec
    from tensorwire._types import Array, Examples, Message, ValueLike


class Parameter(NamedTuple):
    """One input or output of a Signature.

    Attributes:
        spec: Its type. `kind`, `dtype` and `shape` are shortcuts for those of the spec.
        keys: The signature's keys that carry it. A ragged or sparse input has several.
        has_default: Whether a call may leave the input out.
        features: For a string input that the model parses as Examples, the features that it reads.

    Examples:
        >>> model = tw.Model("tests/data/models/image_and_text")
        >>> words = model.signatures["serving_default"].inputs["words"]
        >>> words.kind, words.keys
        ('ragged', ('words', 'words_1'))
    """

    spec: Spec
    keys: tuple[str, ...]
    has_default: bool
    features: dict[str, Feature] | None

    @property
    def kind(self) -> Kind:
        """As Spec.kind."""
        return self.spec.kind

    @property
    def dtype(self) -> str | None:
        """As Spec.dtype."""
        return self.spec.dtype

    @property
    def shape(self) -> Shape:
        """As Spec.shape."""
        return self.spec.shape


class Signature:
    """One function of a Model.

    Attributes:
        name: Such as "serving_default".
        inputs: The Parameters by name, as declared before TensorFlow flattened them.
        outputs: The same for the outputs.

    Examples:
        >>> signature = tw.Model("tests/data/models/image_and_text").signatures["serving_default"]
        >>> signature.outputs["sentences"].spec
        <Spec: string[?]>
    """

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

        Examples:
            >>> model = tw.Model("tests/data/models/with_default")
            >>> model.signatures["serving_default"].bind({"x": [[1, 2, 3]]})["x"].dtype
            dtype('float32')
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
        tags: Select the MetaGraph. The default is the one tagged exactly "serve", or the only one.
        **limits: Such as max_message_bytes.

    Attributes:
        signatures: Each Signature by name.

    Examples:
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

    def check(self, request: Message | bytes | Path, *, threads: int | None = None) -> None:
        """Checks a request, a REST body, a warmup file or a dataset against the model.

        A mismatch is a ValueError. Anything that could not be checked is a warning.

        Args:
            request: A message, its bytes, a path, or a pattern for the shards of a dataset.
            threads: How many read a dataset; by default one for each core.

        Examples:
            >>> tw.Model("tests/data/models/classifier").check("examples/rows.jsonl")
        """
        if hasattr(request, "SerializeToString"):
            request = request.SerializeToString()
        if isinstance(request, str | PathLike):
            remarks = self._model.check_file(encode_path(request, "request"), thread_count(threads))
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
            inputs: The inputs of one Predict call, as for bind, or a list of several calls.
            batch_sizes: Makes each call once for each size. Inputs that are not given are zeros,
                and a given batch of one row is repeated.
            examples: The Examples of one Classify or Regress call, as for Client.classify. Pass
                them instead of `inputs`. The signature's outputs decide which call it is.
            signature: The default is serving_default.
            outputs: The outputs that Predict fetches. The default is all.
            model_name: The model's name on the server.
            append: Keeps the records that the file has.

        Examples:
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
