"""The package and TensorFlow's Python API. The first call of each row is ours."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from peers import Call, require
from tensorflow.core.framework.tensor_pb2 import TensorProto

import tensorwire as tw


def importing(name: str) -> Call:
    return Call(partial(subprocess.run, [sys.executable, "-c", f"import {name}"], check=True))


def calls_for(job: str, dims: str = "") -> list[Call]:
    if job == "import":
        return [importing("tensorwire"), importing("tensorflow")]
    array = np.random.default_rng(0).random([int(dim) for dim in dims.split(",")], np.float32)
    data = tf.io.serialize_tensor(array).numpy()
    typed = TensorProto.FromString(tw.encode(array, encoding="fields"))
    all_ways: dict[str, list[Callable[[], Any]]] = {
        "encode": [
            lambda: tw.encode(array),
            lambda: tf.make_tensor_proto(array).SerializeToString(),
            lambda: tf.io.serialize_tensor(array).numpy(),
        ],
        "decode": [
            lambda: tw.decode(data),
            lambda: tf.make_ndarray(TensorProto.FromString(data)),
            lambda: tf.io.parse_tensor(data, tf.float32).numpy(),
        ],
        "float-val": [lambda: tw.from_proto(typed), lambda: tf.make_ndarray(typed)],
    }
    for way in all_ways[job]:
        require(way() == data if job == "encode" else np.array_equal(way(), array), "other values")
    return [Call(way) for way in all_ways[job]]
