"""TensorFlow on Examples, checkpoints and events. It writes the files and what they hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from peers import Call, require

COUNT = 50000
AT_ONCE = 1024


def save(path: str, tensor: Any) -> None:
    Path(path).write_bytes(tf.io.serialize_tensor(tensor).numpy())


def write_examples(path: str, kind: str) -> tuple[Any, dict[str, Any]]:
    """The records, and their spec."""
    random = np.random.default_rng(0)
    fixed = tf.io.FixedLenFeature
    columns: dict[str, tuple[Any, str, Any]] = {}
    if kind == "embedding":
        columns["embedding"] = fixed([768], tf.float32), "float_list", random.random((COUNT, 768))
        columns["label"] = fixed([], tf.int64), "int64_list", random.integers(0, 1000, (COUNT, 1))
    for i in range({"scalars": 40, "tokens": 3, "embedding": 0}[kind]):
        numbers = random.integers(0, 50000, (COUNT, 1))
        if kind == "tokens":
            rows = [random.integers(0, 50000, size) for size in random.integers(64, 193, COUNT)]
            columns[f"feature_{i}"] = tf.io.RaggedFeature(tf.int64), "int64_list", rows
        elif i < 20:
            columns[f"feature_{i}"] = fixed([], tf.int64), "int64_list", numbers
        elif i < 35:
            columns[f"feature_{i}"] = fixed([], tf.float32), "float_list", numbers / 7
        else:
            columns[f"feature_{i}"] = fixed([], tf.string), "bytes_list", numbers.astype("S")
    records = []
    for row in range(COUNT):
        example = tf.train.Example()
        for name, (_, field, values) in columns.items():
            getattr(example.features.feature[name], field).value.extend(values[row].tolist())
        records.append(example.SerializeToString(deterministic=True))
    save(path, records)
    return tf.constant(records), {name: column[0] for name, column in columns.items()}


def example_peers(path: str, kind: str) -> list[Call]:
    records, spec = write_examples(path, kind)
    for name, column in tf.io.parse_example(records, spec).items():
        save(f"{path}.{name}.pb", getattr(column, "flat_values", column))
    batches = [tf.identity(records[at : at + AT_ONCE]) for at in range(0, COUNT, AT_ONCE)]
    parse = tf.function(lambda batch: tf.io.parse_example(batch, spec), autograph=False)
    traced = parse.get_concrete_function(tf.TensorSpec([None], tf.string))

    def each_batch(call: Callable[[Any], Any]) -> None:
        for batch in batches:
            call(batch)

    return [
        Call(lambda: each_batch(traced)),
        Call(lambda: each_batch(lambda batch: tf.io.parse_example(batch, spec))),
    ]


def example_write_peers(path: str) -> list[Call]:
    """The peer runs in the C++ worker."""
    write_examples(path, "scalars")
    return []


def checkpoint_calls(prefix: str) -> tuple[Call, Call]:
    random = np.random.default_rng(0)
    names = [f"tensor_{i}" for i in range(64)]
    tensors = [tf.constant(random.random((1024, 1024), np.float32)) for _ in names]

    def write() -> None:
        tf.raw_ops.SaveV2(
            prefix=prefix, tensor_names=names, shape_and_slices=[""] * 64, tensors=tensors
        )

    def read() -> list[Any]:
        reader = tf.train.load_checkpoint(prefix)
        return [reader.get_tensor(name) for name in names]

    write()
    require(np.array_equal(read()[-1], tensors[-1]), "TensorFlow read other values")
    save(f"{prefix}.last.pb", tensors[-1])
    data = Path(f"{prefix}.data-00000-of-00001")
    return Call(read), Call(write, lambda: data.unlink(missing_ok=True))


def event_peers(path: str) -> list[Call]:
    folder = Path(path + ".logs")
    with tf.summary.create_file_writer(str(folder), max_queue=10000).as_default():

        def log(step: tf.Tensor) -> None:
            for tag in range(10):
                tf.summary.write(f"tag_{tag}", tf.random.normal([]), step)

        traced = tf.function(log, autograph=False)
        for step in range(20000):
            traced(tf.constant(step, tf.int64))
    next(folder.iterdir()).rename(path)

    def read() -> dict[str, Any]:
        columns = defaultdict(list)
        for event in tf.compat.v1.train.summary_iterator(path):
            for value in event.summary.value:
                columns[value.tag].append(tf.make_ndarray(value.tensor))
                columns[value.tag + "/step"].append(event.step)
        return {name: np.array(column) for name, column in columns.items()}

    last = read()["tag_9"]
    require(len(last) == 20000, "events are missing")
    save(f"{path}.last.pb", last)
    return [Call(read)]


FAMILIES: dict[str, Callable[..., list[Call]]] = {
    "examples": example_peers,
    "examples-write": example_write_peers,
    "checkpoint-read": lambda prefix: [checkpoint_calls(prefix)[0]],
    "checkpoint-write": lambda prefix: [checkpoint_calls(prefix)[1]],
    "events": event_peers,
}
