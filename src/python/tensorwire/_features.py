"""What to read of Examples: our Feature, and the classes of tf.io."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from tensorwire import _native
from tensorwire._arguments import named, wrong_type
from tensorwire._assembled import RaggedRecipe, SparseRecipe

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tensorwire._types import DTypeLike, TensorFlowFeature


class Feature(NamedTuple):
    """How to read one feature of an Example. The classes of tf.io can be used instead.

    Attributes:
        dtype: float32, int64 or string. With `stored`, it may be any dtype.
        shape: With a shape, the column is dense, and a first dim of None pads the records to the
            longest. Without one, the column is ragged.
        default: What a record without the feature gets in a dense column.
        sparse: If True, a column without a shape is sparse instead of ragged.
        stored: Set it if the feature is one string that holds an array: "tensor" for the bytes of
            tf.io.serialize_tensor, or "raw" for little-endian elements. A first dim of None then
            gives a ragged column, and no shape means (None,).

    Examples:
        >>> records = tw.encode_examples({"id": [7]})
        >>> tw.parse_examples(records, {"label": tw.Feature("int64", (), default=-1)})
        {'label': array([-1])}
    """

    dtype: DTypeLike
    shape: int | tuple[int | None, ...] | None = None
    default: ArrayLike | None = None
    sparse: bool = False
    stored: str | None = None


Features = Mapping[str, "Feature | TensorFlowFeature"] | None
Spec = tuple[dict[str, Feature], dict[str, Feature]]


def _shape_of(shape: Any) -> tuple[int | None, ...]:
    if hasattr(shape, "__index__") and getattr(shape, "ndim", 0) == 0:
        return (operator.index(shape),)
    if not isinstance(shape, Iterable) or isinstance(shape, str):
        raise wrong_type("the shape of a Feature", "an int, a tuple or None", shape)
    return tuple(operator.index(dim) if hasattr(dim, "__index__") else dim for dim in shape)


def _dtype_of(dtype: Any) -> Any:
    """TensorFlow's own would not pickle without it."""
    return dtype.name if type(dtype).__module__.startswith("tensorflow") else dtype


def _feature_of(given: Any, is_list: bool) -> Feature:
    kind = type(given).__name__
    if isinstance(given, Feature):
        shape = None if given.shape is None else _shape_of(given.shape)
        return given._replace(shape=shape, sparse=bool(given.sparse))
    if kind == "FixedLenFeature":
        return Feature(_dtype_of(given.dtype), _shape_of(given.shape), given.default_value)
    if kind == "FixedLenSequenceFeature":
        dtype, padding = _dtype_of(given.dtype), given.default_value
        if padding is None and given.allow_missing:
            padding = "" if _native.to_array([], dtype).dtype == object else 0
        return Feature(dtype, (*([] if is_list else [None]), *_shape_of(given.shape)), padding)
    if kind == "VarLenFeature":
        return Feature(_dtype_of(given.dtype), sparse=True)
    raise ValueError(f"cannot read {given!r}; expected a Feature")


def _holder_of(array: Feature) -> Feature:
    """The feature of one string that a stored array is in."""
    import numpy as np

    if array.default is None:
        return Feature("string", ())
    default = _native.to_array(array.default, array.dtype)
    if default.ndim == 0 and isinstance(array.shape, tuple) and None not in array.shape:
        default = np.broadcast_to(default, [dim or 0 for dim in array.shape])
    is_raw = array.stored == "raw"
    return Feature(
        "string", (), default.tobytes() if is_raw else _native.encode(default, None, None)
    )


class Plan:
    """The features that the extension parses, and the columns that are made of them."""

    def __init__(self, features: Features, feature_lists: Features) -> None:
        self.spec: Spec | None = None
        self.arrays: dict[str, Feature] = {}
        self._recipes: dict[str, RaggedRecipe | SparseRecipe] = {}
        self._plain: set[str] = set()
        if features is None and feature_lists is None:
            return
        given = named(features or {}, "features"), named(feature_lists or {}, "feature_lists")
        spec: Spec = {}, {}
        self.spec = spec
        for is_list in (False, True):
            for name, one in given[is_list].items():
                column = f"feature_lists/{name}" if is_list and name in given[0] else name
                for key, part in self._add(name, column, one, is_list).items():
                    known = spec[is_list].setdefault(key, part)
                    if known is not part and (known.shape is not None or known != part):
                        raise ValueError(f"the feature {key!r} is asked for in two different ways")

    def _add(self, name: str, column: str, given: Any, is_list: bool) -> dict[str, Feature]:
        kind = type(given).__name__
        if kind in ("RaggedFeature", "SparseFeature"):
            recipe = RaggedRecipe(name, given, is_list) if kind[0] == "R" else SparseRecipe(given)
            if is_list and kind == "SparseFeature":
                raise ValueError(f"the feature list {name!r} cannot be a SparseFeature")
            self._recipes[column] = recipe
            indices = {key: Feature("int64") for key in recipe.index_keys}
            return indices | {recipe.value_key: Feature(_dtype_of(given.dtype))}
        self._plain.add(column)
        feature = _feature_of(given, is_list)
        if feature.stored is None:
            return {name: feature}
        if feature.stored not in ("tensor", "raw"):
            raise ValueError(f"stored must be 'tensor' or 'raw', not {feature.stored!r}")
        if is_list or feature.sparse:
            raise ValueError(f"{name!r} cannot be both stored, and sparse or a feature list")
        self.arrays[name] = feature._replace(shape=(None,)) if feature.shape is None else feature
        return {name: _holder_of(self.arrays[name])}

    def declared_ragged(self) -> list[str]:
        """The parsed features, feature lists aside, whose rows the caller lets differ in length."""
        features = self.spec[0] | self.arrays if self.spec else {}
        return [
            name
            for name, feature in features.items()
            if not isinstance(feature.shape, tuple) or feature.shape[:1] in ((None,), (-1,))
        ]

    def finish(self, batch: dict[str, Any]) -> dict[str, Any]:
        """The columns that were asked for, from those that were parsed."""
        if not self._recipes:
            return batch
        columns = {name: batch[name] for name in self._plain}
        for name, recipe in self._recipes.items():
            try:
                columns[name] = recipe.assemble(batch)
            except ValueError as error:
                raise ValueError(f"feature {name!r}: {error}") from None
        return dict(sorted(columns.items()))
