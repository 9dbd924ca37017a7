"""Ragged and sparse values, and the many things that stand for an array."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, overload

from tensorwire import _native
from tensorwire._lists import is_plain

if TYPE_CHECKING:
    import numpy as np
    import tensorflow as tf
    from numpy.typing import ArrayLike

    from tensorwire._types import Array, DTypeLike, RowChoice, ValueLike


class Rows:
    """What Ragged and Sparse share: a record of which rows are present. The extension reads it."""

    # None if every row is present.
    _present: Array | None = None
    # The rows, or the steps of a feature list, where an Example has a Feature of no kind.
    # That of a sparse feature list is [rows, steps].
    _kindless: Array | None = None

    @property
    def present(self) -> Array:
        """A read-only bool for each row. A row that is not present is missing, and looks empty."""
        import numpy as np

        mask = True if self._present is None else self._present
        return np.broadcast_to(mask, self._row_count())

    def _row_count(self) -> int:
        raise NotImplementedError

    def _set_present(self, present: Any, filled_rows: Array) -> None:
        import numpy as np

        mask = np.array(present)
        if mask.shape != (self._row_count(),) or (mask.size > 0 and mask.dtype != bool):
            raise ValueError(
                f"present must be bool[{self._row_count()}], not {mask.dtype}{list(mask.shape)}"
            )
        if mask.all():
            return
        if (hidden := filled_rows[~mask[filled_rows]]).size > 0:
            raise ValueError(f"row {hidden[0]} has values, so it must be present")
        self._present = mask

    def _chosen(self, key: Any) -> Array:
        """The numbers of the rows that a slice, a list of numbers or a mask chooses."""
        import numpy as np

        count = self._row_count()
        if isinstance(key, slice):
            return np.arange(*key.indices(count))
        rows = np.asarray(key)
        if isinstance(key, tuple) or rows.ndim != 1 or (rows.size and rows.dtype.kind not in "biu"):
            raise TypeError(f"choose rows with a slice, a list of numbers or a mask, not {key!r}")
        if rows.dtype == bool:
            if len(rows) != count:
                raise IndexError(f"the mask has {len(rows)} elements, but there are {count} rows")
            return np.flatnonzero(rows)
        if (outside := rows[(rows < -count) | (rows >= count)]).size > 0:
            raise IndexError(f"there is no row {outside[0]} among {count}")
        rows = rows.astype(np.int64)
        return np.where(rows < 0, rows + count, rows)

    def _take_masks(self, source: Rows, rows: Array, lists: Array) -> None:
        """`lists` numbers the innermost lists of those rows."""
        self._present = None if source._present is None else source._present[rows]
        self._kindless = None if source._kindless is None else source._kindless[lists]


class Ragged(Rows):
    """Rows of different lengths, as in tf.RaggedTensor.

    Indexing with a number gives one row. A slice, a list of numbers or a mask copies several.

    Args:
        values: The values of all rows, one row after another.
        row_splits: Where each row starts, and where the last ends. For several ragged dims, a list
            of such vectors from the outermost inwards. The attribute is always a tuple of vectors,
            so with one ragged dim the vector is `row_splits[0]`.
        present: A bool for each row, False if it is missing. A missing row must be empty.

    Examples:
        >>> ids = tw.Ragged([1, 2, 3], row_splits=[0, 2, 2, 3])
        >>> ids[1:].to_list()
        [[], [3]]
    """

    __module__ = "tensorwire"
    values: Array
    row_splits: tuple[Array, ...]

    def __init__(
        self,
        values: ValueLike,
        row_splits: ValueLike | Sequence[ValueLike],
        *,
        present: ArrayLike | None = None,
    ) -> None:
        import numpy as np

        given: Any = row_splits
        levels = given if len(given) > 0 and np.ndim(given[0]) else [given]
        self.values = _as_array(values)
        self.row_splits = tuple(_as_array(splits, "int64") for splits in levels)
        _native.spec_of(self)
        if present is not None:
            self._set_present(present, np.flatnonzero(np.diff(self.row_splits[0])))

    @classmethod
    def _of(cls, values: Array, row_splits: tuple[Array, ...]) -> Self:
        """For parts that are checked already."""
        ragged = cls.__new__(cls)
        ragged.values, ragged.row_splits = values, row_splits
        return ragged

    @classmethod
    def from_list(
        cls,
        rows: Sequence[object],
        dtype: DTypeLike | None = None,
        ragged_rank: int | None = None,
        splits_dtype: DTypeLike = "int64",
    ) -> Self:
        """Makes a ragged value from nested lists.

        Args:
            rows: A list for each row, or None for a missing row.
            dtype: The dtype of the values. By default it is inferred as TensorFlow does.
            ragged_rank: The number of ragged dims. By default every inner dim is ragged.
            splits_dtype: "int32" or "int64".

        Returns:
            A copy of the rows.

        Examples:
            >>> tw.Ragged.from_list([[1, 2], None, []]).present.tolist()
            [True, False, True]
        """
        present = [row is not None for row in rows]
        items: list[Any] = [() if row is None else row for row in rows]
        levels: list[Array] = []
        while len(levels) < (ragged_rank or 1) or (not ragged_rank and any(map(is_row, items))):
            if not all(map(is_row, items)) or len(levels) > 254:
                raise ValueError("the values must all be at one depth, in lists")
            levels.append(
                _native.to_array([0, *itertools.accumulate(map(len, items))], splits_dtype)
            )
            items = list(itertools.chain.from_iterable(items))
        return cls(_native.to_array(items, dtype), levels, present=present)

    @classmethod
    def from_tensorflow(cls, ragged: tf.RaggedTensor) -> Self:
        """Converts from TensorFlow's class.

        Args:
            ragged: An eager tf.RaggedTensor.

        Returns:
            A value with the same components.
        """
        return cls(ragged.flat_values, ragged.nested_row_splits)

    def to_tensorflow(self) -> tf.RaggedTensor:
        """Converts to a tf.RaggedTensor. This imports TensorFlow."""
        import tensorflow as tf

        return tf.RaggedTensor.from_nested_row_splits(self.values, self.row_splits)

    def to_list(self) -> list[list[object]]:
        """Converts to nested lists of Python's own values. A missing row is empty."""
        rows: list[Any] = self.values.tolist()
        for splits in reversed(self.row_splits):
            rows = [rows[begin:end] for begin, end in itertools.pairwise(splits.tolist())]
        return rows

    def to_dense(self, padding: ArrayLike | None = None, **limits: int) -> Array:
        """Pads each row to the length of the longest.

        Args:
            padding: A scalar. The default is zero, or the empty string.
            **limits: Such as max_fill_bytes.

        Returns:
            A new array.

        Examples:
            >>> tw.Ragged.from_list([[1, 2], [3]]).to_dense(-1).tolist()
            [[1, 2], [3, -1]]
        """
        return _native.to_dense(self, padding, limits)

    def _row_count(self) -> int:
        return len(self.row_splits[0]) - 1

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The shape, with None for each ragged dim."""
        return (len(self), *[None] * len(self.row_splits), *self.values.shape[1:])

    @property
    def dtype(self) -> np.dtype[np.generic]:
        """NumPy's dtype of the values."""
        return self.values.dtype

    def __len__(self) -> int:
        return self._row_count()

    def __iter__(self) -> Iterator[Array | Self]:
        if len(self.row_splits) > 1:
            return (self[row] for row in range(len(self)))
        ranges = itertools.pairwise(self.row_splits[0].tolist())
        return (self.values[begin:end].copy() for begin, end in ranges)

    @overload
    def __getitem__(self, key: int) -> Array | Self: ...
    @overload
    def __getitem__(self, key: RowChoice) -> Self: ...
    def __getitem__(self, key: Any) -> Array | Self:
        if hasattr(key, "__index__") and getattr(key, "ndim", 0) == 0:
            row = self[[operator.index(key)]]
            if len(row.row_splits) == 1:
                return row.values
            return self._of(row.values, row.row_splits[1:])
        rows = lists = items = self._chosen(key)
        levels = []
        for splits in self.row_splits:
            lists = items
            items, ends = _concatenated_ranges(splits[lists], splits[lists + 1])
            levels.append(_native.to_array(ends, splits.dtype))
        chosen = self._of(self.values[items], tuple(levels))
        chosen._take_masks(self, rows, lists)
        return chosen

    def __repr__(self) -> str:
        if self.values.size + len(self) >= 40:
            return f"<Ragged: {_native.spec_of(self)}>"
        pairs = zip(self.to_list(), self.present, strict=True)
        return f"<Ragged: {[row if is_present else None for row, is_present in pairs]}>"


class Sparse(Rows):
    """Values at some positions of a shape, as in tf.SparseTensor.

    Indexing with a slice, a list of numbers or a mask copies some rows.

    Args:
        indices: The position of each value, as a matrix with one row for each value.
        values: A vector.
        dense_shape: The shape of the whole.
        present: A bool for each row, False if it is missing. A missing row must have no values.

    Examples:
        >>> tw.Sparse([[0, 1]], [5], [2, 2]).to_dense().tolist()
        [[0, 5], [0, 0]]
    """

    __module__ = "tensorwire"
    indices: Array
    values: Array
    dense_shape: Array

    def __init__(
        self,
        indices: ValueLike,
        values: ValueLike,
        dense_shape: ValueLike,
        *,
        present: ArrayLike | None = None,
    ) -> None:
        self.dense_shape = _native.to_array(dense_shape, "int64")
        self.indices = _native.to_array(indices, "int64")
        if self.indices.shape == (0,):
            self.indices = self.indices.reshape(0, self.dense_shape.size)
        self.values = _as_array(values)
        _native.spec_of(self)
        if present is not None:
            self._set_present(present, self.indices[:, :1].ravel())

    @classmethod
    def _of(cls, parts: tuple[Array, ...]) -> Self:
        """For parts that are checked already."""
        sparse = cls.__new__(cls)
        sparse.indices, sparse.values, sparse.dense_shape = parts
        return sparse

    @classmethod
    def from_tensorflow(cls, sparse: tf.SparseTensor) -> Self:
        """Converts from TensorFlow's class.

        Args:
            sparse: An eager tf.SparseTensor.

        Returns:
            A value with the same components.
        """
        return cls(sparse.indices, sparse.values, sparse.dense_shape)

    def to_tensorflow(self) -> tf.SparseTensor:
        """Converts to a tf.SparseTensor. This imports TensorFlow."""
        import tensorflow as tf

        return tf.SparseTensor(self.indices, self.values, self.dense_shape)

    def to_dense(self, padding: ArrayLike | None = None, **limits: int) -> Array:
        """Fills in the positions that have no value.

        Args:
            padding: A scalar. The default is zero, or the empty string.
            **limits: Such as max_fill_bytes.

        Returns:
            A new array.
        """
        return _native.to_dense(self, padding, limits)

    def _row_count(self) -> int:
        if self.dense_shape.size == 0:
            raise ValueError("a scalar has no rows")
        return int(self.dense_shape[0])

    def __getitem__(self, key: RowChoice) -> Self:
        import numpy as np

        rows = self._chosen(key)
        order = np.argsort(self.indices[:, 0], kind="stable")
        row_of = self.indices[order, 0]
        items, ends = _concatenated_ranges(
            row_of.searchsorted(rows), row_of.searchsorted(rows, "right")
        )
        indices = self.indices[order[items]]
        indices[:, 0] = np.repeat(np.arange(len(rows)), np.diff(ends))
        shape = np.array([len(rows), *self.dense_shape[1:]], np.int64)
        chosen = self._of((indices, self.values[order[items]], shape))
        chosen._take_masks(self, rows, rows)
        return chosen

    def __repr__(self) -> str:
        return f"<Sparse: {_native.spec_of(self)}>"


class Composite:
    """A composite value that is neither ragged nor sparse, such as an ExtensionType.

    Args:
        type_spec: A serialized TypeSpecProto.
        components: Its arrays, in the order in which TensorFlow flattens them.

    Examples:
        >>> from tensorflow.core.protobuf.struct_pb2 import TypeSpecProto
        >>> spec = tw.describe(tw.Ragged.from_list([[7]]), TypeSpecProto())
        >>> value = tw.Composite(spec.SerializeToString(), [np.int32([7]), np.int64([0, 1])])
        >>> tw.decode(tw.encode(value)).to_list()
        [[7]]
    """

    __module__ = "tensorwire"

    def __init__(self, type_spec: bytes, components: Sequence[Array]) -> None:
        self.type_spec = type_spec
        self.components = tuple(components)

    def __repr__(self) -> str:
        return f"<Composite: {_native.spec_of(self)}>"


def is_row(item: Any) -> bool:
    return isinstance(item, list | tuple) or getattr(item, "ndim", 0) > 0


def splits_of(lengths: Any) -> Array:
    import numpy as np

    splits = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=splits[1:])
    return splits


def _concatenated_ranges(begins: Array, ends: Array) -> tuple[Array, Array]:
    """The numbers in each range in turn, and the splits between the ranges."""
    import numpy as np

    splits = splits_of(ends - begins)
    return np.arange(splits[-1]) + np.repeat(begins - splits[:-1], ends - begins), splits


def _as_array(value: Any, plain_dtype: str | None = None) -> Array:
    import numpy as np

    if type(value) is np.ndarray:
        return value
    return _native.to_array(value, plain_dtype if is_plain(value) else None)
