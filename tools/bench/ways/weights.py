"""Checkpoints and archives, against TensorFlow and safetensors."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import tensorflow as tf

import tensorwire as tw
from ways import Way, Ways, judged_by, made_once, numbers

Weights = dict[str, Any]


def random_weights(count: str, dims: str) -> Weights:
    random = np.random.default_rng(0)
    return {f"tensor_{i}": random.random(numbers(dims), np.float32) for i in range(int(count))}


def holds(weights: Weights, found: Mapping[str, Any]) -> bool:
    return all(np.array_equal(found[name], weight) for name, weight in weights.items())


def save_checkpoint(prefix: Path, tensors: Weights) -> None:
    tf.raw_ops.SaveV2(
        prefix=str(prefix),
        tensor_names=list(tensors),
        shape_and_slices=[""] * len(tensors),
        tensors=list(tensors.values()),
    )


def load_checkpoint(prefix: Path) -> Weights:
    reader = tf.train.load_checkpoint(str(prefix))
    return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


def wake_memory(weights: Weights) -> None:
    """Touches and frees twice their size, before each call of either side.

    A virtual machine may give idle memory back to its host. Whichever side next touches it would
    wait for the host, several times as long as its own work takes.
    """
    size = 2 * sum(weight.nbytes for weight in weights.values())
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory[:: mmap.PAGESIZE] = bytes(len(range(0, size, mmap.PAGESIZE)))


def loading(weights: Weights, calls: dict[str, Callable[[], Any]]) -> Ways:
    is_right, reset = partial(holds, weights), partial(wake_memory, weights)
    return {name: Way(call, is_right, reset) for name, call in calls.items()}


def empty(folder: Path, weights: Weights) -> None:
    folder.mkdir(exist_ok=True)
    for file in folder.iterdir():
        file.unlink()
    wake_memory(weights)


def checkpoint_read(scratch: Path, count: str, dims: str, result: str) -> Ways:
    """`result` is "arrays" or "views"."""
    weights = random_weights(count, dims)
    folder = scratch / f"checkpoint-{count}-{dims}"
    prefix = made_once(folder, lambda new: save_checkpoint(new / "ckpt", weights)) / "ckpt"
    return loading(
        weights,
        {
            "tensorwire": lambda: dict(tw.load(prefix, copy=result == "arrays")),
            "TensorFlow": partial(load_checkpoint, prefix),
        },
    )


def checkpoint_write(scratch: Path, count: str, dims: str) -> Ways:
    weights, prefix = random_weights(count, dims), scratch / "written/ckpt"
    tensors = {name: tf.constant(weight) for name, weight in weights.items()}
    calls = {
        "tensorwire": partial(tw.save, f"{prefix}.index", weights, sync=False),
        "TensorFlow": partial(save_checkpoint, prefix, tensors),
    }
    reset = partial(empty, prefix.parent, weights)
    return {
        name: Way(call, lambda _: holds(weights, load_checkpoint(prefix)), reset)
        for name, call in calls.items()
    }


def safetensors_read(scratch: Path, count: str, dims: str) -> Ways:
    weights, name = random_weights(count, dims), "in.safetensors"
    folder = scratch / f"safetensors-{count}-{dims}"
    path = made_once(folder, lambda new: safetensors.numpy.save_file(weights, new / name)) / name
    return loading(
        weights,
        {
            "tensorwire": lambda: dict(tw.load(path)),
            "safetensors": partial(safetensors.numpy.load_file, path),
        },
    )


def archive_open(scratch: Path, count: str, dims: str) -> Ways:
    weights, name = random_weights(count, dims), f"tensor_{int(count) // 2}"
    ours, theirs = scratch / "many.twa", scratch / "many.safetensors"
    tw.save(ours, weights)
    safetensors.numpy.save_file(weights, theirs)

    def with_safetensors() -> Any:
        with safetensors.safe_open(theirs, framework="numpy") as opened:
            return opened.get_tensor(name)

    return judged_by(
        partial(np.array_equal, weights[name]),
        {"tensorwire": lambda: tw.load(ours)[name], "safetensors": with_safetensors},
    )


def archive_write(scratch: Path, count: str, dims: str) -> Ways:
    weights, folder = random_weights(count, dims), scratch / "written"
    ours, theirs = folder / "out.twa", folder / "out.safetensors"
    return {
        "tensorwire": Way(
            partial(tw.save, ours, weights, sync=False),
            lambda _: holds(weights, tw.load(ours)),
            partial(empty, folder, weights),
        ),
        "safetensors": Way(
            partial(safetensors.numpy.save_file, weights, theirs),
            lambda _: holds(weights, safetensors.numpy.load_file(theirs)),
            partial(empty, folder, weights),
        ),
    }
