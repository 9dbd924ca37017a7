"""Examples in memory and in shards, against tf.io and tf.data."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tensorwire as tw
from ways import Way, Ways, judged_by, made_once
from ways.samples import Columns, table

BATCH_SIZE = 1024
SMALL_BATCH_SIZE = 32
SHARDS = 8
SHUFFLE_BUFFER = 10_000
AUTOTUNE = tf.data.AUTOTUNE

Batches = Callable[[], Iterable[Columns]]


def features_of(columns: Columns) -> dict[str, Any]:
    return {
        name: tf.io.RaggedFeature(tf.int64)
        if isinstance(column, tw.Ragged)
        else tf.io.FixedLenFeature(column.shape[1:], tf.as_dtype(column.dtype))
        for name, column in columns.items()
    }


def digest(batches: Iterable[Columns]) -> dict[str, int]:
    """A sum for each column that does not depend on the order of the rows."""
    sums: dict[str, int] = {}
    for batch in batches:
        for name, column in batch.items():
            values = np.asarray(getattr(column, "values", column)).ravel()
            if values.dtype == object:
                values = np.array([hash(value) for value in values])
            bits = values.view(f"u{values.itemsize}").sum(dtype=np.uint64)
            lengths = np.diff(np.ravel(getattr(column, "row_splits", np.arange(len(values) + 1))))
            sums[name] = (sums.get(name, 0) + int(bits) + int(lengths @ lengths)) % 2**64
    return sums


def drain(batches: Batches) -> None:
    for _ in batches():
        pass


def yielding(expected: dict[str, int], sources: dict[str, Batches]) -> Ways:
    def way_of(batches: Batches) -> Way:
        return Way(partial(drain, batches), lambda _: digest(batches()) == expected)

    return {name: way_of(batches) for name, batches in sources.items()}


def parse(_: Path, kind: str, rows: str) -> Ways:
    columns = table(kind, int(rows))
    records, features = tw.encode_examples(columns), features_of(columns)
    lists = [records[at : at + BATCH_SIZE] for at in range(0, len(records), BATCH_SIZE)]
    tensors = [tf.constant(some) for some in lists]
    eager = partial(tf.io.parse_example, features=features)
    traced = tf.function(lambda batch: eager(batch), autograph=False).get_concrete_function(
        tf.TensorSpec([None], tf.string)
    )
    sources: dict[str, Batches] = {
        "tensorwire": lambda: (tw.parse_examples(some, features) for some in lists),
        "TensorFlow/eager": lambda: map(eager, tensors),
        "TensorFlow/traced": lambda: map(traced, tensors),
    }
    return yielding(digest([columns]), sources)


def write_with_tensorflow(path: Path, records: Iterable[bytes], compression: str = "") -> None:
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            writer.write(record)


def pipelines(
    files: list[str], compression: str, features: dict[str, Any], batch_size: int, shuffle: int
) -> dict[str, Any]:
    """The settings among which tf.data is fastest. They may reorder the rows; ours does not."""

    def records_of(paths: Any, **options: Any) -> Any:
        return tf.data.TFRecordDataset(paths, compression, buffer_size=1 << 20, **options)

    def parsed(records: Any, buffer: int, **options: Any) -> Any:
        batches = (records.shuffle(buffer) if buffer else records).batch(batch_size)
        return batches.map(lambda batch: tf.io.parse_example(batch, features), **options)

    any_order = {"num_parallel_calls": AUTOTUNE, "deterministic": False}
    by_file = tf.data.Dataset.from_tensor_slices(files)
    variants = {
        "one-reader": parsed(records_of(files), shuffle, **any_order),
        "parallel-reads": parsed(records_of(files, num_parallel_reads=2), shuffle, **any_order),
        "by-file": by_file.interleave(
            lambda path: parsed(records_of(path), shuffle // 2), cycle_length=2, **any_order
        ),
    }
    return {f"tf.data/{name}": dataset.prefetch(AUTOTUNE) for name, dataset in variants.items()}


def read(scratch: Path, kind: str, rows: str, *options: str) -> Ways:
    """`rows` are those of one shard. The options: "gzip", "inferred", "shuffled", "small"."""
    columns = table(kind, int(rows))
    features, compression = features_of(columns), "GZIP" if "gzip" in options else ""

    def write_shards(folder: Path) -> None:
        write_with_tensorflow(folder / "train-0", tw.encode_examples(columns), compression)
        for number in range(1, SHARDS):
            shutil.copy(folder / "train-0", folder / f"train-{number}")

    folder = made_once(scratch / f"{kind}-{rows}{compression}", write_shards)
    files = sorted(map(str, folder.iterdir()))
    batch_size = SMALL_BATCH_SIZE if kind == "images" or "small" in options else BATCH_SIZE
    shuffle = SHUFFLE_BUFFER if "shuffled" in options else 0
    given = None if "inferred" in options else features
    sources: dict[str, Batches] = {
        "tensorwire": partial(
            tw.read_examples, files, given, batch_size=batch_size, shuffle=shuffle
        )
    }
    for name, dataset in pipelines(files, compression, features, batch_size, shuffle).items():
        # Only strings cost TensorFlow a copy to reach Python, and that row asks for it.
        sources[name] = dataset.as_numpy_iterator if kind == "images" else dataset.__iter__
    return yielding(digest([columns] * SHARDS), sources)


def write_gzip(scratch: Path, kind: str, rows: str) -> Ways:
    columns, path = table(kind, int(rows)), scratch / "out.tfrecord.gz"
    records = tw.encode_examples(columns)
    peer = partial(write_with_tensorflow, path, records, "GZIP")
    peer()
    largest = 1.1 * path.stat().st_size

    def is_right(_: None) -> bool:
        written = next(iter(tf.data.TFRecordDataset(str(path), "GZIP").batch(len(records) + 1)))
        return written.numpy().tolist() == records and path.stat().st_size <= largest

    calls = {"tensorwire": partial(tw.write_examples, path, columns), "TensorFlow": peer}
    remove = partial(path.unlink, missing_ok=True)
    return {name: Way(call, is_right, remove) for name, call in calls.items()}


def records(scratch: Path, count: str, size: str) -> Ways:
    record = np.random.default_rng(0).bytes(int(size))
    folder = made_once(
        scratch / f"records-{size}",
        lambda new: write_with_tensorflow(new / "in.tfrecord", [record] * int(count)),
    )
    path = str(folder / "in.tfrecord")

    def with_tf_data(buffer_size: int | None) -> Any:
        batches = tf.data.TFRecordDataset(path, buffer_size=buffer_size).batch(2**20 // int(size))

        def add(total: Any, batch: Any) -> Any:
            return total + tf.reduce_sum(tf.strings.length(batch))

        # Reducing inside the graph keeps Python out of the loop.
        return tf.function(lambda: batches.reduce(0, add), autograph=False)

    return judged_by(
        lambda total: int(total) == int(count) * int(size),
        {
            "tensorwire": lambda: sum(map(len, tw.read_records(path))),
            "tf.data/default": with_tf_data(None),
            "tf.data/buffered": with_tf_data(4 << 20),
        },
    )
