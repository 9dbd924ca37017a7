"""tf.io's RaggedFeature and SparseFeature, which are put together from several ragged columns."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

from tensorwire import _native
from tensorwire._values import Ragged, Sparse, splits_of

if TYPE_CHECKING:
    from tensorwire._types import Array


def _lengths_of(kind: str, part: Array, count: int) -> Array:
    """The lengths of the rows into which one record's partition cuts `count` items."""
    import numpy as np

    if kind == "RowLengths":
        lengths = part
    elif kind == "ValueRowIds":
        is_valid = (np.diff(part, prepend=0) >= 0).all() and part.max(initial=0) < 2**28
        lengths = np.bincount(part) if is_valid else np.array([-1])
    else:
        splits = {"RowStarts": np.append(part, count), "RowLimits": np.append(0, part)}.get(
            kind, part
        )
        lengths = np.diff(splits) if not splits[:1].any() else np.array([-1])
    if ((lengths < 0) | (lengths > count)).any() or lengths.sum() != count:
        raise ValueError(f"the {kind} {part[:20].tolist()} do not partition {count} items")
    return lengths


class RaggedRecipe:
    def __init__(self, name: str, given: Any, is_list: bool) -> None:
        self.value_key: str = given.value_key or name
        self._partitions = [(type(one).__name__, one[0]) for one in given.partitions]
        self.index_keys = [key for kind, key in self._partitions if kind != "UniformRowLength"]
        self._splits_dtype = given.row_splits_dtype.name
        self._prefix = "feature_lists/" if is_list else ""

    def assemble(self, batch: dict[str, Any]) -> Ragged:
        import numpy as np

        def column_of(key: str) -> Any:
            return batch[self._prefix + key] if self._prefix + key in batch else batch[key]

        column = column_of(self.value_key)
        values, (*outer, splits) = column.values, column.row_splits
        levels: list[Array] = []
        for kind, key in reversed(self._partitions):
            counts = np.diff(splits)
            if kind == "UniformRowLength":
                if key < 1 or (counts % key).any():
                    raise ValueError(f"a record's items do not make rows of {key}")
                if levels:
                    levels.insert(0, np.arange(0, splits[-1] + 1, key))
                else:
                    values = values.reshape(len(values) // key, key, *values.shape[1:])
                splits = splits // key
                continue
            parts = column_of(key)
            if not all(map(np.array_equal, parts.row_splits[:-1], outer)):
                raise ValueError(f"{key!r} has another number of steps")
            ranges = itertools.pairwise(parts.row_splits[-1].tolist())
            lengths = [
                _lengths_of(kind, parts.values[begin:end], count)
                for (begin, end), count in zip(ranges, counts.tolist(), strict=True)
            ]
            levels.insert(0, splits_of(np.concatenate([np.zeros(0, np.int64), *lengths])))
            splits = splits_of([len(one) for one in lengths])
        all_splits = (
            _native.to_array(one, self._splits_dtype) for one in (*outer, splits, *levels)
        )
        ragged = Ragged._of(values, tuple(all_splits))
        if not self.index_keys:
            ragged._present, ragged._kindless = column._present, column._kindless
        return ragged


class SparseRecipe:
    def __init__(self, given: Any) -> None:
        import numpy as np

        keys = given.index_key
        self.value_key: str = given.value_key
        self.index_keys = [keys] if isinstance(keys, str) else list(keys)
        self._size: list[int] = np.ravel(given.size).tolist()
        self._is_sorted = bool(given.already_sorted)

    def assemble(self, batch: dict[str, Any]) -> Sparse:
        import numpy as np

        column = batch[self.value_key]
        splits = column.row_splits[0]
        for key in self.index_keys:
            if not np.array_equal(batch[key].row_splits[0], splits):
                raise ValueError(f"{key!r} and {self.value_key!r} differ in length")
        rows = np.repeat(np.arange(len(column)), np.diff(splits))
        axes = [rows, *(batch[key].values for key in self.index_keys)]
        order = slice(None) if self._is_sorted else np.lexsort(axes[::-1])
        return Sparse(np.stack(axes, 1)[order], column.values[order], [len(column), *self._size])
