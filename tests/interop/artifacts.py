"""Has TensorFlow write what a training run leaves on disk, for the goldens and the tests."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1


def save_checkpoint(prefix: Path, values: dict[str, Any], max_shard_size: int = 0) -> None:
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size) if max_shard_size else None
    variables = {name: tf.Variable(value) for name, value in values.items()}
    options = tf.train.CheckpointOptions(experimental_sharding_callback=policy)
    tf.train.Checkpoint(**variables).write(str(prefix), options)


def save_partitioned(prefix: Path, table: Any) -> None:
    """As TensorFlow 1 does: `table` in slices along each axis, and a MetaGraphDef."""
    with tf.Graph().as_default(), v1.Session() as session:
        for name, parts in (("rows", [3, 1]), ("columns", [1, 2])):
            v1.get_variable(
                name,
                table.shape,
                table.dtype,
                tf.constant(table),
                partitioner=lambda p=parts, **_: p,
            )
        session.run(v1.global_variables_initializer())
        v1.train.Saver().save(session, str(prefix), write_state=False)


def save_graph_and_trace(folder: Path) -> None:
    def shifted(x: tf.Tensor) -> tf.Tensor:
        return x + tf.constant([0.5, 1.5], name="shift")

    with tf.Graph().as_default() as graph, v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 3], name="x")
        kernel = tf.constant(np.arange(6, dtype=np.float32).reshape(3, 2), name="kernel")
        y = tf.identity(tf.function(shifted, autograph=False)(x @ kernel), name="y")
        for name in ("graph.pb", "graph.pbtxt"):
            tf.io.write_graph(graph, str(folder), name, as_text=name.endswith("txt"))
        trace = v1.RunMetadata()
        options = v1.RunOptions(trace_level=v1.RunOptions.FULL_TRACE)
        session.run(y, {x: np.ones((50, 3))}, options, trace)
    (folder / "trace.pb").write_bytes(trace.SerializeToString())


def save_events(folder: Path, losses: list[float]) -> Path:
    """Both generations of summary, in one file. Returns its path."""
    with tf.summary.create_file_writer(str(folder)).as_default():
        for step, loss in enumerate(losses):
            tf.summary.write("loss", tf.constant(loss, tf.float32), step * 10)
            tf.summary.write("ids", tf.range(step), step)
            tf.summary.write("note", tf.constant(f"step {step}"), step)
            old = v1.Summary()
            old.value.add(tag="old", simple_value=step)
            old.value.add(tag="sizes").histo.MergeFrom(
                v1.HistogramProto(min=1, max=3, bucket_limit=[2, 1e308], bucket=[step, 5])
            )
            tf.summary.experimental.write_raw_pb(old.SerializeToString(), step)
    return next(folder.iterdir())


def save_dataset(folder: Path) -> None:
    elements = {"ids": tf.ragged.constant([[[1], []]]), "label": [0.5]}
    tf.data.Dataset.from_tensor_slices(elements).save(str(folder))
