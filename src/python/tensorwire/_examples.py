"""tf.train.Examples as columns."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeGuard

from tensorwire import _columns, _native
from tensorwire._arguments import thread_count, wrong_type
from tensorwire._features import Features
from tensorwire._other_formats import refuse_foreign_name
from tensorwire._parser import parser_of
from tensorwire._reader import Batches, ExampleReader
from tensorwire._sources import File, compression_number, target_of
from tensorwire._tables import is_table, table_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from tensorwire._types import Column, SupportsArrowStream, TableLike


def parse_examples(
    records: ArrayLike, features: Features = None, feature_lists: Features = None, **limits: int
) -> dict[str, Column]:
    """Parses serialized Examples or SequenceExamples, as tf.io.parse_example does.

    Args:
        records: A list or an array of bytes.
        features: As in read_examples.
        feature_lists: As in read_examples.
        **limits: Such as max_fill_bytes.

    Returns:
        A column for each feature, with a row for each record.

    Examples:
        >>> tw.parse_examples(tw.encode_examples({"id": [1, 2]}))
        {'id': array([1, 2])}
    """
    return parser_of(features, feature_lists).parse(records, limits)


def encode_examples(columns: TableLike) -> list[bytes]:
    """Serializes each row of a table as an Example.

    Args:
        columns: A mapping of values with equally many rows, or a table of pyarrow, Polars or
            pandas. A column with two ragged dims is a feature list. A record lacks the feature
            where a row is None, null, masked or not `present`.

    Returns:
        A record for each row.

    Examples:
        >>> len(tw.encode_examples({"id": [1, 2], "name": ["a", "b"]}))
        2
    """
    return list(_native.encode_examples(table_of(columns, "columns")))


def _is_arrow(batches: object) -> TypeGuard[SupportsArrowStream]:
    """pandas would need pyarrow, add an unnamed index, and take NaN for null."""
    is_other = isinstance(batches, ExampleReader) or _columns.library_of(batches) == "pandas"
    return hasattr(batches, "__arrow_c_stream__") and not is_other


def write_examples(
    path: File,
    batches: TableLike | Iterable[TableLike],
    *,
    compression: str | None = None,
    threads: int | None = None,
) -> None:
    """Writes a dataset. A file is written completely or not at all.

    Args:
        path: Its extension chooses the format, as in save, and ".gz" compresses. Any other name
            gives a TFRecord file of Examples, and so does a binary file object, which stays open.
            "NAME@N" writes N shards. The extension of a well-known format that tensorwire does not
            write, such as ".parquet" or ".h5", is a ValueError.
        batches: Columns as for encode_examples, or an iterable of them, or anything with
            __arrow_c_stream__.
        compression: "none", "gzip" or "zlib". The default goes by the extension of a path.
        threads: How many print JSON and compress; by default one for each core. It changes no byte.

    Examples:
        >>> tw.write_examples("train.tfrecord.gz", ({"id": [n, n + 1]} for n in (0, 2)))
        >>> tw.load("train.tfrecord.gz")["id"].tolist()
        [0, 1, 2, 3]
    """
    target, packing = target_of(path), compression_number(compression)
    threads = thread_count(threads)
    if isinstance(target, bytes):
        refuse_foreign_name(os.fsdecode(target))
    source = batches._reader if isinstance(batches, Batches) else batches
    if isinstance(source, ExampleReader) and isinstance(target, bytes):
        for pattern in source._sources.patterns:
            _native.check_outside_pattern(target, pattern)
    if _is_arrow(batches):
        _native.write_arrow(target, packing, threads, batches.__arrow_c_stream__())
        return
    if is_table(batches):
        _native.write_examples(target, packing, threads, table_of(batches, "batches"))
        return
    if not isinstance(batches, Iterable):
        raise wrong_type("batches", "a mapping or an iterable of mappings", batches)
    columns = (table_of(batch, "each of batches") for batch in batches)
    _native.write_examples(target, packing, threads, lambda: next(columns, None))
