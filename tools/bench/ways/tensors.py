"""Single tensors, against TensorFlow's Python API."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.tensor_pb2 import TensorProto

import tensorwire as tw
from ways import Ways, judged_by, numbers
from ways.samples import random_array, view_of


def encode(_: Path, dims: str) -> Ways:
    array = random_array("float32", dims)
    return judged_by(
        tf.io.serialize_tensor(array).numpy().__eq__,
        {
            "tensorwire": lambda: tw.encode(array),
            "TensorFlow/proto": lambda: tf.make_tensor_proto(array).SerializeToString(),
            "TensorFlow/op": lambda: tf.io.serialize_tensor(array).numpy(),
        },
    )


def decode(_: Path, dims: str) -> Ways:
    array = random_array("float32", dims)
    data = tf.io.serialize_tensor(array).numpy()
    return judged_by(
        partial(np.array_equal, array),
        {
            "tensorwire": lambda: tw.decode(data),
            "TensorFlow/proto": lambda: tf.make_ndarray(TensorProto.FromString(data)),
            "TensorFlow/op": lambda: tf.io.parse_tensor(data, tf.float32).numpy(),
        },
    )


def from_float_val(_: Path, dims: str) -> Ways:
    array = random_array("float32", dims)
    message = TensorProto.FromString(tw.encode(array, encoding="fields"))
    return judged_by(
        partial(np.array_equal, array),
        {
            "tensorwire": lambda: tw.from_proto(message),
            "TensorFlow/proto": lambda: tf.make_ndarray(message),
            "TensorFlow/op": lambda: tf.io.parse_tensor(
                message.SerializeToString(), tf.float32
            ).numpy(),
        },
    )


def copy(_: Path, dtype: str, dims: str, layout: str) -> Ways:
    """One more peer for arrays.copy, whose libraries are in another environment."""
    source = random_array(dtype, dims, whole=True)
    change, values = layout.split("=")
    operation = {"axes": tf.transpose, "flip": tf.reverse}[change]
    call = partial(operation, tf.constant(source), tf.constant(numbers(values)))
    return judged_by(partial(np.array_equal, view_of(source, layout)), {"TensorFlow": call})


def concatenate(_: Path) -> Ways:
    """One more peer for the merge of services.cc. The call from Python is a small part of it."""
    images = [random_array("float32", "1,224,224,3") + i for i in range(32)]
    parts = images, [np.full(64, i) for i in range(32)], [np.array([0, 64])] * 32
    return judged_by(
        lambda joined: np.array_equal(joined[0][31:], images[31]),
        {"NumPy": lambda: [np.concatenate(some) for some in parts]},
    )
