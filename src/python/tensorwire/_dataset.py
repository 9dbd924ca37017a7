"""Random access to files of Examples."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex

from tensorwire import _native
from tensorwire._arguments import Path, thread_count, wrong_type
from tensorwire._features import Features, Plan
from tensorwire._sources import Sources
from tensorwire._values import Sparse

if TYPE_CHECKING:
    from tensorwire._types import Column


def _row_of(column: Any, number: int) -> Any:
    if not isinstance(column, Sparse):
        return column[number]
    row = column[[number]]
    return Sparse(row.indices[:, 1:], row.values, row.dense_shape[1:])


class Dataset:
    """The rows of uncompressed TFRecord files, by number. It is a map-style dataset for PyTorch.

    Indexing with a number gives a row. A slice or a list of numbers gives a batch. The index takes
    8 bytes of memory for each row. Threads and forked processes can share a Dataset, and it can be
    pickled.

    Args:
        paths: A file, a pattern, "NAME@N" or a folder; or several.
        features: As in read_examples.
        feature_lists: As in read_examples.
        threads: How many infer the features; by default one for each core.
        **limits: Such as max_message_bytes.

    Examples:
        >>> tw.write_examples("ids.tfrecord", {"id": [5, 6, 7]})
        >>> data = tw.Dataset("ids.tfrecord")
        >>> len(data), int(data[-1]["id"]), data[[1, 0]]["id"].tolist()
        (3, 7, [6, 5])
    """

    __module__ = "tensorwire"

    def __init__(
        self,
        paths: Path | Iterable[Path],
        features: Features = None,
        feature_lists: Features = None,
        *,
        threads: int | None = None,
        **limits: int,
    ) -> None:
        sources = Sources.find(paths)
        if sources.has_objects:
            raise TypeError("paths must be paths for a Dataset; read_examples takes file objects")
        self.paths = sources.names
        self._plan = plan = Plan(features, feature_lists)
        reading = sources.reading(
            limits, spec=plan.spec, arrays=plan.arrays, threads=thread_count(threads)
        )
        self._index = _native.Index.open(reading)
        spec = self._index.spec()
        self._reading = reading._replace(spec=spec)
        self.features, self.feature_lists = spec[0] | plan.arrays, spec[1]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_index": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _index=_native.Index.open(state["_reading"]))

    def __len__(self) -> int:
        return self._index.size()

    def _read(self, numbers: Iterable[Any]) -> dict[str, Column]:
        rows, count = [], len(self)
        for number in numbers:
            if type(number).__name__.startswith("bool") or not hasattr(number, "__index__"):
                raise wrong_type("a row number", "an int", number)
            if not -count <= (row := operator.index(number)) < count:
                raise IndexError(f"there is no row {row} among {count}")
            rows.append(row % count)
        return self._plan.finish(self._index.read(rows))

    def __getitem__(self, key: SupportsIndex | slice | Iterable[int]) -> dict[str, Column]:
        if isinstance(key, slice):
            return self._read(range(*key.indices(len(self))))
        if hasattr(key, "tolist"):
            key = key.tolist()
        if isinstance(key, Iterable) and not isinstance(key, str | bytes):
            return self._read(key)
        return self.__getitems__([key])[0]

    def __getitems__(self, numbers: Sequence[object]) -> list[dict[str, Column]]:
        """The rows one by one, from one read. A DataLoader calls this."""
        batch = self._read(numbers)
        return [
            {name: _row_of(column, row) for name, column in batch.items()}
            for row in range(len(numbers))
        ]
