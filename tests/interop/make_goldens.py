"""Has real TensorFlow, NumPy and safetensors write the files in tests/data."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import artifacts
import models
import numpy as np
import safetensors.numpy
import tensorflow as tf
from tensorflow.python.framework import composite_tensor
from tensorflow.python.ops import composite_tensor_ops
from tensorflow.python.saved_model import nested_structure_coder

DATA = Path(__file__).resolve().parents[1] / "data"
DTYPES = (
    "float16 bfloat16 float32 float64 int8 uint8 int16 uint16 int32 int64 uint64 complex64 bool"
)


def write(name: str, content: bytes) -> None:
    (DATA / name).parent.mkdir(parents=True, exist_ok=True)
    (DATA / name).write_bytes(content)


def serialize(tensor: Any) -> bytes:
    return bytes(tf.io.serialize_tensor(tensor).numpy())


def spec_bytes(value: composite_tensor.CompositeTensor) -> bytes:
    encoded = nested_structure_coder.encode_structure(tf.type_spec_from_value(value))
    return bytes(encoded.type_spec_value.SerializeToString())


def write_tensors() -> None:
    counting = np.arange(6).reshape(2, 3)
    for name in DTYPES.split():
        write(f"tensors/{name}.pb", serialize(counting.astype(tf.as_dtype(name).as_numpy_dtype)))
    write("tensors/string.pb", serialize([b"", "é".encode(), b"\xff\x00"]))
    write("../../examples/scores.pb", serialize([[0.25, 0.5, 0.25], [0.125, 0.75, 0.125]]))
    write("tensors/scalar.pb", serialize(tf.constant(1.5)))
    write("tensors/empty.pb", serialize(tf.zeros([0, 3])))
    write("tensors/filled.pb", tf.make_tensor_proto([7, -8], tf.int64, [2, 3]).SerializeToString())


def write_composites() -> None:
    ragged = tf.ragged.constant([[[1, 2], []], [], [[3]]])
    sparse = tf.SparseTensor([[0, 1], [2, 0]], [1.5, -2.0], [3, 4])
    masked = models.Masked(tf.constant([0.5, 2.0]), tf.constant([True, False]))
    values = {
        "ragged": ragged,
        "sparse": sparse,
        "slices": tf.IndexedSlices(tf.ones([2, 3]), tf.constant([0, 4]), tf.constant([5, 3])),
        "nested": models.Document(tf.ragged.constant([["a"], ["b", "c"]]), masked),
    }
    for name, value in values.items():
        variant = composite_tensor_ops.composite_tensor_to_variants(value)
        write(f"composites/{name}.pb", serialize(variant))
    partition = tf.experimental.RowPartition.from_uniform_row_length(2, 6)
    write("specs/row_partition.pb", spec_bytes(partition))
    write("specs/optional.pb", spec_bytes(tf.experimental.Optional.from_value([1.0, 2.0])))
    write("specs/dataset.pb", spec_bytes(tf.data.Dataset.range(3)))
    write("composites/ragged_whole.pb", serialize(ragged._to_variant(batched_input=False)))
    write("composites/ragged_rows.pb", serialize(ragged._to_variant(batched_input=True)))
    write("composites/sparse_strings.pb", serialize(tf.io.serialize_sparse(sparse)))
    write("composites/sparse_variants.pb", serialize(tf.io.serialize_sparse(sparse, tf.variant)))


def write_models(scratch: Path) -> None:
    def resave(path: Path) -> None:
        loaded = tf.saved_model.load(str(scratch / "structured"))
        tf.saved_model.save(loaded, str(path), signatures=loaded.signatures)

    savers: dict[str, Callable[[Path], None]] = {
        "structured": models.save_structured,
        "resaved": resave,
        "detached": lambda path: models.save_structured(path, attach=False),
        "image_and_text": models.save_image_and_text,
        "with_default": models.save_with_default,
        "classifier": models.save_classifier,
        "v1": models.save_v1,
        "v1_text": lambda path: models.save_v1(path, as_text=True),
    }
    for name, save in savers.items():
        save(scratch / name)
        for file in (scratch / name).glob("saved_model.*"):
            write(f"models/{name}/{file.name}", file.read_bytes())


def write_files(scratch: Path) -> None:
    for compression in ("", "GZIP", "ZLIB"):
        path = scratch / f"{compression.lower() or 'plain'}.tfrecord"
        with tf.io.TFRecordWriter(str(path), compression) as writer:
            for number in range(3):
                writer.write(serialize(tf.range(number + 1)))
        write(f"records/{path.name}", path.read_bytes())
    sequence = tf.train.SequenceExample()
    sequence.context.feature["ids"].int64_list.value.extend([1, -2])
    sequence.context.feature["word"].bytes_list.value.append(b"cat")
    sequence.feature_lists.feature_list["frames"].feature.add().float_list.value.append(0.5)
    write("records/sequence_example.pb", sequence.SerializeToString(deterministic=True))
    counting = np.arange(6, dtype=np.int16).reshape(2, 3)
    for folder in ("npy", "containers"):
        (DATA / folder).mkdir()
    np.save(DATA / "npy/c_order.npy", counting)
    np.save(DATA / "npy/big_endian_fortran.npy", np.asfortranarray(counting.astype(">i2")))
    np.save(DATA / "npy/unicode.npy", np.array(["", "é", "語😀"], dtype=">U3"))
    with (DATA / "npy/version_3.npy").open("wb") as file:
        np.lib.format.write_array(file, counting, version=(3, 0))
    arrays: dict[str, Any] = {"counting": counting, "half": np.array([0.5], np.float16)}
    np.savez(DATA / "containers/stored.npz", **arrays)
    np.savez_compressed(DATA / "containers/deflated.npz", **arrays)
    write("containers/two.safetensors", safetensors.numpy.save(arrays, {"note": "two arrays"}))


def write_training(scratch: Path) -> None:
    folder = DATA / "training"
    counting = np.arange(6, dtype=np.float32).reshape(2, 3)
    values = {"kernel": counting, "bias": [0.5, 1.0], "step": np.int64(100)}
    artifacts.save_checkpoint(folder / "run/ckpt-1", values)
    values |= {"kernel": np.where(counting == 4, np.nan, counting), "bias": [0.25, 1.0]}
    artifacts.save_checkpoint(folder / "run/ckpt-2", values | {"step": np.int64(200)})
    artifacts.save_checkpoint(folder / "words", {"words": ["", "é", "cat"]})
    artifacts.save_partitioned(folder / "sliced", np.arange(600, dtype=np.int16).reshape(200, 3))
    (folder / "sliced.meta").unlink()
    artifacts.save_graph_and_trace(folder)
    events = artifacts.save_events(scratch / "logs", [4, 2, 1, 0.5, 3, np.nan])
    write("training/logs/events.out.tfevents.1", events.read_bytes())
    artifacts.save_dataset(scratch / "dataset")
    write("training/dataset/dataset_spec.pb", (scratch / "dataset/dataset_spec.pb").read_bytes())


def main() -> None:
    # The folder formats/ holds what released versions of tensorwire wrote, and stays.
    for folder in DATA.iterdir():
        if folder.is_dir() and folder.name != "formats":
            shutil.rmtree(folder)
    write_tensors()
    write_composites()
    with tempfile.TemporaryDirectory() as scratch:
        write_models(Path(scratch))
        write_files(Path(scratch))
        write_training(Path(scratch))


if __name__ == "__main__":
    main()
