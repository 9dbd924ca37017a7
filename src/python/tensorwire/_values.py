"""Ragged and sparse values, and the many things that stand for an array."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from tensorwire import _native
from tensorwire._lists import is_plain

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Ragged:
    """Rows of different lengths, as in tf.RaggedTensor.

    `row_splits` is one vector, or several from the outermost dim inwards.
    """

    __module__ = "tensorwire"
    values: NDArray[Any]
    row_splits: tuple[NDArray[Any], ...]

    def __init__(self, values: Any, row_splits: Any) -> None:
        import numpy as np

        levels = row_splits if len(row_splits) > 0 and np.ndim(row_splits[0]) else [row_splits]
        self.values = _as_array(values)
        self.row_splits = tuple(_as_array(splits, "int64") for splits in levels)
        _native.spec_of(self)

    @classmethod
    def _of(cls, values: NDArray[Any], row_splits: tuple[NDArray[Any], ...]) -> Self:
        """For parts that are checked already."""
        ragged = cls.__new__(cls)
        ragged.values, ragged.row_splits = values, row_splits
        return ragged

    @classmethod
    def from_list(
        cls,
        rows: Sequence[Any],
        dtype: Any = None,
        ragged_rank: int | None = None,
        splits_dtype: Any = "int64",
    ) -> Self:
        """From nested lists. By default every inner dim is ragged."""
        levels: list[NDArray[Any]] = []
        while len(levels) < (ragged_rank or 1) or (not ragged_rank and any(map(_is_row, rows))):
            if not all(map(_is_row, rows)) or len(levels) > 254:
                raise ValueError("the values must all be at one depth, in lists")
            levels.append(
                _native.to_array([0, *itertools.accumulate(map(len, rows))], splits_dtype)
            )
            rows = list(itertools.chain.from_iterable(rows))
        return cls(_native.to_array(rows, dtype), levels)

    @classmethod
    def from_tensorflow(cls, ragged: Any) -> Self:
        """From a tf.RaggedTensor."""
        return cls(ragged.flat_values, ragged.nested_row_splits)

    def to_tensorflow(self) -> Any:
        """A tf.RaggedTensor. This imports TensorFlow."""
        import tensorflow as tf

        return tf.RaggedTensor.from_nested_row_splits(self.values, self.row_splits)

    def to_list(self) -> list[Any]:
        """Nested lists of Python's own values."""
        rows: list[Any] = self.values.tolist()
        for splits in reversed(self.row_splits):
            rows = [rows[begin:end] for begin, end in itertools.pairwise(splits.tolist())]
        return rows

    def to_dense(self, padding: Any = None, **limits: int) -> NDArray[Any]:
        """Each row is padded to the longest, by default with zeros or empty strings."""
        return _native.to_dense(self, padding, limits)

    def __len__(self) -> int:
        return len(self.row_splits[0]) - 1

    def __repr__(self) -> str:
        is_short = self.values.size + len(self) < 40
        return f"<Ragged: {self.to_list() if is_short else _native.spec_of(self)}>"


class Sparse:
    """Values at some places of a shape, as in tf.SparseTensor."""

    __module__ = "tensorwire"
    indices: NDArray[Any]
    values: NDArray[Any]
    dense_shape: NDArray[Any]

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        self.dense_shape = _native.to_array(dense_shape, "int64")
        self.indices = _native.to_array(indices, "int64")
        if self.indices.shape == (0,):
            self.indices = self.indices.reshape(0, self.dense_shape.size)
        self.values = _as_array(values)
        _native.spec_of(self)

    @classmethod
    def _of(cls, parts: tuple[NDArray[Any], ...]) -> Self:
        """For parts that are checked already."""
        sparse = cls.__new__(cls)
        sparse.indices, sparse.values, sparse.dense_shape = parts
        return sparse

    @classmethod
    def from_tensorflow(cls, sparse: Any) -> Self:
        """From a tf.SparseTensor."""
        return cls(sparse.indices, sparse.values, sparse.dense_shape)

    def to_tensorflow(self) -> Any:
        """A tf.SparseTensor. This imports TensorFlow."""
        import tensorflow as tf

        return tf.SparseTensor(self.indices, self.values, self.dense_shape)

    def to_dense(self, padding: Any = None, **limits: int) -> NDArray[Any]:
        """With `padding`, by default zero or the empty string, where there is no value."""
        return _native.to_dense(self, padding, limits)

    def __repr__(self) -> str:
        return f"<Sparse: {_native.spec_of(self)}>"


class Composite:
    """Any other composite, such as an ExtensionType: a serialized TypeSpecProto and its arrays."""

    __module__ = "tensorwire"

    def __init__(self, type_spec: bytes, components: Sequence[Any]) -> None:
        self.type_spec = type_spec
        self.components = tuple(components)

    def __repr__(self) -> str:
        return f"<Composite: {_native.spec_of(self)}>"


def _is_row(item: Any) -> bool:
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0


def _as_array(value: Any, plain_dtype: str | None = None) -> NDArray[Any]:
    import numpy as np

    if type(value) is np.ndarray:
        return value
    return _native.to_array(value, plain_dtype if is_plain(value) else None)
