"""tf.train.Examples as columns."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from tensorwire import _native
from tensorwire._arguments import Path, encode_path, integer, named, wrong_type
from tensorwire._tables import is_table, table_of
from tensorwire._turns import Turns

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tensorwire._types import DTypeLike, TableLike, Value


class Feature(NamedTuple):
    """What to read of one feature. tf.io's own classes are taken too.

    `dtype` is float32, int64 or string. With a shape the column is dense, and a record without the
    feature gets `default`; a first dim of None pads the records. Without one it is ragged, or
    else sparse.

    Example:
        >>> records = tw.encode_examples({"id": [7]})
        >>> tw.parse_examples(records, {"label": tw.Feature("int64", (), default=-1)})
        {'label': array([-1])}
    """

    dtype: DTypeLike
    shape: tuple[int | None, ...] | None = None
    default: ArrayLike | None = None
    sparse: bool = False


Features = Mapping[str, Any] | None
Spec = tuple[dict[str, Feature], dict[str, Feature]]


def _feature_of(given: Any, is_list: bool) -> Feature:
    kind = type(given).__name__
    if isinstance(given, Feature):
        if not isinstance(given.shape, Iterable | None):
            raise wrong_type("the shape of a Feature", "a tuple or None", given.shape)
        shape = None if given.shape is None else tuple(given.shape)
        return given._replace(shape=shape, sparse=bool(given.sparse))
    if kind == "FixedLenFeature":
        return Feature(given.dtype.name, tuple(given.shape), given.default_value)
    if kind == "FixedLenSequenceFeature":
        padding = given.default_value
        if padding is None and given.allow_missing:
            padding = "" if given.dtype.name == "string" else 0
        return Feature(given.dtype.name, (*([] if is_list else [None]), *given.shape), padding)
    if kind == "VarLenFeature":
        return Feature(given.dtype.name, sparse=True)
    if kind == "RaggedFeature" and not given.partitions and not given.value_key:
        return Feature(given.dtype.name)
    raise ValueError(f"cannot read {given!r}; expected a Feature")


def _spec_of(features: Features, feature_lists: Features) -> Spec | None:
    if features is None and feature_lists is None:
        return None
    return (
        {
            name: _feature_of(one, is_list=False)
            for name, one in named(features or {}, "features").items()
        },
        {
            name: _feature_of(one, is_list=True)
            for name, one in named(feature_lists or {}, "feature_lists").items()
        },
    )


class Batches(Iterator[dict[str, "Value"]]):
    """One pass over an ExampleReader. Threads may share it, and each batch goes to one of them."""

    __module__ = "tensorwire"

    def __init__(self, examples: _native.Examples) -> None:
        self._examples = examples
        self._turns = Turns()
        self._process = os.getpid()

    def __next__(self) -> dict[str, Value]:
        # A child would repeat the parent's batches, or take those of a pipe away from it.
        if os.getpid() != self._process:
            raise RuntimeError(
                "this iterator belongs to the process that made it; "
                "after a fork, iterate over the reader again"
            )
        batch = self._turns.run(self._examples.next)
        if batch is None:
            raise StopIteration
        return batch


class ExampleReader:
    """What read_examples returns. Each iteration reads the files anew, and it pickles."""

    __module__ = "tensorwire"

    def __init__(self, paths: list[str], spec: Spec | None, *options: Any) -> None:
        self.paths = paths
        self._options = options
        self.features, self.feature_lists = self._open(spec).spec()

    def _open(self, spec: Spec | None) -> _native.Examples:
        return _native.Examples([*map(encode_path, self.paths)], spec, *self._options)

    def shards(self) -> list[ExampleReader]:
        """A reader for each file, all with the same columns."""
        spec = self.features, self.feature_lists
        return [ExampleReader([path], spec, *self._options) for path in self.paths]

    def __iter__(self) -> Batches:
        return Batches(self._open((self.features, self.feature_lists)))


def read_examples(
    paths: Path | Iterable[Path],
    features: Features = None,
    feature_lists: Features = None,
    *,
    batch_size: int = 1024,
    skip_damaged: bool = False,
    **limits: int,
) -> ExampleReader:
    """Reads TFRecord files of Examples or SequenceExamples, in the memory of one batch.

    Args:
        paths: A file or a pattern, or several.
        features: A Feature, or one of tf.io's, for each column to read. Without these and
            `feature_lists`, the files are first read through to infer them.
        feature_lists: The same, for the feature lists of SequenceExamples.
        batch_size: The rows of each batch but the last.
        skip_damaged: Skips damaged records with a warning.
        **limits: Such as max_message_bytes.

    Returns:
        An iterable of batches, each a dict of columns. A ragged or sparse column says in
        `present` which records have its feature.

    Example:
        >>> tw.write_examples("ids.tfrecord", {"id": [1, 2, 3]})
        >>> [batch["id"].tolist() for batch in tw.read_examples("ids.tfrecord", batch_size=2)]
        [[1, 2], [3]]
    """
    is_several = isinstance(paths, Iterable) and not isinstance(paths, str | bytes)
    patterns: Any = paths if is_several else [paths]
    files = [
        os.path.abspath(os.fsdecode(shard))
        for pattern in patterns
        for shard in _native.find_shards(encode_path(pattern, "each of paths"))
    ]
    for file in files:
        os.stat(file)
    options = integer(batch_size, "batch_size", 1), bool(skip_damaged), limits
    return ExampleReader(files, _spec_of(features, feature_lists), *options)


def parse_examples(
    records: ArrayLike, features: Features = None, feature_lists: Features = None, **limits: int
) -> dict[str, Value]:
    """Parses serialized Examples or SequenceExamples, as tf.io.parse_example does.

    Args:
        records: A list or an array of bytes.
        features: As in read_examples.
        feature_lists: As in read_examples.
        **limits: Such as max_fill_bytes.

    Returns:
        A column for each feature, with a row for each record.

    Example:
        >>> tw.parse_examples(tw.encode_examples({"id": [1, 2]}))
        {'id': array([1, 2])}
    """
    return _native.parse_examples(records, _spec_of(features, feature_lists), limits)


def encode_examples(columns: TableLike) -> list[bytes]:
    """Serializes each row of a table as an Example.

    Args:
        columns: A mapping of values with equally many rows, or a table of pyarrow, Polars or
            pandas. A column with two ragged dims is a feature list. A record lacks the feature
            where a row is None, null, masked or not `present`.

    Returns:
        A record for each row.

    Example:
        >>> len(tw.encode_examples({"id": [1, 2], "name": ["a", "b"]}))
        2
    """
    return list(_native.encode_examples(table_of(columns, "columns")))


def write_examples(path: Path, batches: TableLike | Iterable[TableLike]) -> None:
    """Writes a dataset, whole or not at all.

    Args:
        path: Its extension chooses the format, as in save, and ".gz" compresses. Any other name
            gives a TFRecord file of Examples.
        batches: Columns as for encode_examples, or an iterable of them.

    Example:
        >>> tw.write_examples("train.tfrecord.gz", ({"id": [n, n + 1]} for n in (0, 2)))
        >>> tw.load("train.tfrecord.gz")["id"].tolist()
        [0, 1, 2, 3]
    """
    every: Any = [batches] if is_table(batches) else batches
    if not isinstance(every, Iterable):
        raise wrong_type("batches", "a mapping or an iterable of mappings", batches)
    columns = (table_of(batch, "each of batches") for batch in every)
    _native.write_examples(encode_path(path), lambda: next(columns, None))
