"""The models that the goldens, the interop tests and the benchmarks export."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf


class Masked(tf.experimental.ExtensionType):
    __name__ = "demo.Masked"
    values: tf.Tensor
    mask: tf.Tensor


class Document(tf.experimental.ExtensionType):
    __name__ = "demo.Document"
    words: tf.RaggedTensor
    scores: Masked


def save(path: Path, function: Callable[..., Any], specs: list[Any], attach: bool = True) -> None:
    """Exports `function`. Only an attached one is in the object graph."""
    module = tf.Module()
    traced = tf.function(function, input_signature=specs, autograph=False)
    if attach:
        module.serve = traced
    tf.saved_model.save(module, str(path), signatures=traced)


def save_image_and_text(path: Path) -> None:
    def serve(image: tf.Tensor, words: tf.RaggedTensor) -> dict[str, tf.Tensor]:
        return {
            "row_sums": tf.reduce_sum(tf.cast(image, tf.float32), axis=2),
            "sentences": tf.strings.reduce_join(words, axis=1, separator=" "),
        }

    image = tf.TensorSpec([None, None, None, 3], tf.uint8)
    save(path, serve, [image, tf.RaggedTensorSpec([None, None], tf.string)])


def save_structured(path: Path, attach: bool = True) -> None:
    """Suffixes mislead here: the key x_1 is no part of x."""

    def serve(x_1: Any, x: Any, feats: Any, pair: Any) -> dict[str, Any]:
        return {"rows": x, "ids": feats["ids"], "total": tf.reduce_sum(x_1) + pair[1][0]}

    vector = tf.TensorSpec([None], tf.int64)
    feats = {
        "ids": tf.SparseTensorSpec([None, 10], tf.int32),
        "doc": Masked.Spec(tf.TensorSpec([None], tf.float32), tf.TensorSpec([None], tf.bool)),
    }
    ragged = tf.RaggedTensorSpec([None, None], tf.float32)
    save(path, serve, [vector, ragged, feats, (tf.TensorSpec([None]), vector)], attach)


def save_with_default(path: Path) -> None:
    two = tf.constant(2.0)

    def serve(x: tf.Tensor, gain: tf.Tensor = two) -> dict[str, tf.Tensor]:
        return {"y": x * gain}

    save(path, serve, [tf.TensorSpec([None, 3]), tf.TensorSpec([])])


def save_v1(path: Path, as_text: bool = False) -> None:
    v1 = tf.compat.v1
    builder = v1.saved_model.Builder(str(path))
    with tf.Graph().as_default(), v1.Session() as session:
        tensors = {
            "dense": v1.placeholder(tf.float32, [None, 2], name="dense"),
            "sparse": v1.sparse_placeholder(tf.int32, name="sparse"),
            "ragged": v1.ragged.placeholder(tf.string, 1, [], name="ragged"),
        }
        signature = v1.saved_model.predict_signature_def(tensors, tensors)
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
        builder.add_meta_graph(["serve", "gpu"], {"on_gpu": signature})
    builder.save(as_text=as_text)


def save_recurrent(path: Path) -> None:
    """An Elman network over frames[batch, time, 4] that returns its last state."""
    module = tf.Module()
    random = tf.random.Generator.from_seed(1)
    module.inward = tf.Variable(random.normal([4, 5]))
    module.recurrent = tf.Variable(random.normal([5, 5]) / 3)

    def serve(frames: tf.Tensor, state: tf.Tensor) -> dict[str, tf.Tensor]:
        states = tf.scan(
            lambda last, frame: tf.tanh(frame @ module.inward + last @ module.recurrent),
            tf.transpose(frames, [1, 0, 2]),
            state,
        )
        return {"states": tf.transpose(states, [1, 0, 2]), "last": states[-1]}

    specs = [tf.TensorSpec([None, None, 4]), tf.TensorSpec([None, 5])]
    module.serve = tf.function(serve, input_signature=specs, autograph=False)
    tf.saved_model.save(module, str(path), signatures=module.serve)


def save_classifier(path: Path) -> None:
    features = {
        "box": tf.io.FixedLenFeature([2], tf.float32),
        "label": tf.io.FixedLenFeature([], tf.int64, -1),
        "ids": tf.io.RaggedFeature(tf.int64),
        "words": tf.io.VarLenFeature(tf.string),
    }

    def serve(inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"scores": tf.nn.softmax(tf.io.parse_example(inputs, features)["box"])}

    save(path, serve, [tf.TensorSpec([None], tf.string)])


def save_embedding(path: Path) -> None:
    """It fails a whole call for an id that is not below 100."""
    module = tf.Module()
    module.table = tf.Variable(tf.reshape(tf.range(400.0), [100, 4]))

    def serve(ids: tf.RaggedTensor, gain: tf.Tensor) -> dict[str, tf.Tensor]:
        sums = tf.reduce_sum(tf.gather(module.table, ids), axis=1)
        return {"sums": sums * gain[:, None], "gain": gain}

    specs = [tf.RaggedTensorSpec([None, None], tf.int64), tf.TensorSpec([None])]
    module.serve = tf.function(serve, input_signature=specs, autograph=False)
    tf.saved_model.save(module, str(path), signatures=module.serve)
