"""The peers that run in Python. Each checks its own output before it is timed."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import tensorflow as tf

ROOT = Path(__file__).resolve().parents[2]

tf.config.threading.set_intra_op_parallelism_threads(1)
tf.config.threading.set_inter_op_parallelism_threads(1)


@dataclass(frozen=True)
class Call:
    run: Callable[[], object]
    reset: Callable[[], object] | None = None


def require(condition: object, what: str) -> None:
    if not condition:
        raise RuntimeError(what)


def gather_peers(dtype: str, dims: str, axes: str, reversed_axis: str) -> list[Call]:
    shape, order = ([int(number) for number in text.split(",")] for text in (dims, axes))
    source = np.random.default_rng(0).integers(0, 200, shape, np.uint8).astype(dtype)
    constant = tf.constant(source)
    view = source.transpose(order)
    if reversed_axis != "none":
        view = np.flip(view, int(reversed_axis))

    def with_tensorflow() -> Any:
        if reversed_axis == "none":
            return tf.transpose(constant, order)
        return tf.reverse(constant, [int(reversed_axis)])

    destination = np.empty(view.shape, dtype)
    np.copyto(destination, view)
    require(np.array_equal(destination, with_tensorflow()), "NumPy and TensorFlow disagree")
    return [Call(lambda: np.copyto(destination, view)), Call(with_tensorflow)]


def records_peers(path: str, count: str, size: str) -> list[Call]:
    record = np.random.default_rng(0).bytes(int(size))
    with tf.io.TFRecordWriter(path) as writer:
        for _ in range(int(count)):
            writer.write(record)

    def reader(buffer_size: int | None, batch: int) -> Call:
        batches = tf.data.TFRecordDataset(path, buffer_size=buffer_size).batch(batch)
        # Reducing inside the graph keeps Python out of the loop.
        total = tf.function(
            lambda: batches.reduce(0, lambda n, got: n + tf.size(got)), autograph=False
        )
        return Call(lambda: require(int(total()) == int(count), "records are missing"))

    batch = max(1, 2**20 // int(size))
    return [reader(None, batch), reader(4 << 20, batch)]


def archive_open_peers(path: str, count: str) -> list[Call]:
    tile = np.random.default_rng(0).random((32, 32), np.float32)
    file = path + ".safetensors"
    safetensors.numpy.save_file({f"tensor_{i}": tile for i in range(int(count))}, file)

    def read_one() -> Any:
        with safetensors.safe_open(file, framework="numpy") as opened:
            return opened.get_tensor(f"tensor_{int(count) // 2}")

    require(np.array_equal(read_one(), tile), "safetensors read other values")
    return [Call(read_one)]


def archive_write_peers(path: str) -> list[Call]:
    random = np.random.default_rng(0)
    tensors = {f"tensor_{i}": random.random((4096, 1024), np.float32) for i in range(32)}
    file = Path(path + ".safetensors")
    safetensors.numpy.save_file(tensors, file)
    with safetensors.safe_open(file, framework="numpy") as opened:
        require(np.array_equal(opened.get_tensor("tensor_31"), tensors["tensor_31"]), "bad file")
    return [
        Call(
            lambda: safetensors.numpy.save_file(tensors, file), lambda: file.unlink(missing_ok=True)
        )
    ]


def merge_peers() -> list[Call]:
    random = np.random.default_rng(0)
    images = [random.random((1, 224, 224, 3), np.float32) for _ in range(32)]
    ids = [np.full(64, i) for i in range(32)]
    splits = [np.array([0, 64]) for _ in range(32)]

    def merge() -> list[Any]:
        return [np.concatenate(parts) for parts in (images, ids, splits)]

    require(np.array_equal(merge()[0][31:], images[31]), "NumPy joins other values")
    return [Call(merge)]


def inspect_calls() -> tuple[Call, Call]:
    """Our command and TensorFlow's, each as a whole process."""
    model = ROOT / "tests/data/models/image_and_text"

    def process(*command: str | Path) -> Call:
        def run() -> None:
            output = subprocess.run(command, capture_output=True, check=True).stdout
            require(b"sentences" in output, "the signature is not shown")

        return Call(run)

    peer = Path(sys.executable).parent / "saved_model_cli"
    return (
        process(ROOT / "build/bin/tensorwire", "inspect", model),
        process(
            peer, "show", "--dir", model, "--tag_set", "serve", "--signature_def", "serving_default"
        ),
    )


FAMILIES: dict[str, Callable[..., list[Call]]] = {
    "copy": gather_peers,
    "gather": gather_peers,
    "scatter": gather_peers,
    "records": records_peers,
    "merge": merge_peers,
    "archive-open": archive_open_peers,
    "archive-write": archive_write_peers,
}
