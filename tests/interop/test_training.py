"""TensorFlow writes checkpoints, graphs and events that we read, and restores what we write."""

import json

import artifacts
import models
import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf

DTYPES = """bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64
complex64 complex128 string"""


@pytest.fixture
def entry(tensorwire):
    def read(path, name, dtype):
        serialized = tensorwire("convert", path, "-", "--to", "pb", "--name", name)
        return tf.io.parse_tensor(serialized, dtype).numpy()

    return read


def random_values(seed):
    random = np.random.default_rng(seed)
    values = {}
    for name in DTYPES.split():
        numbers = random.integers(0, 100, random.integers(0, 40, random.integers(0, 4)))
        if name == "string":
            values[name] = tf.constant([random.bytes(size) for size in (0, 3, 200, 70)])
        else:
            values[name] = tf.constant(np.asarray(numbers).astype(tf.as_dtype(name).as_numpy_dtype))
    return values | {"long": tf.constant(random.random(20000, np.float32))}


@pytest.mark.parametrize(("seed", "max_shard_size"), [(0, 0), (1, 0), (2, 9000)])
def test_checkpoints_both_ways(tensorwire, entry, tmp_path, seed, max_shard_size):
    values = random_values(seed)
    artifacts.save_checkpoint(tmp_path / "in", values, max_shard_size)
    assert (len(list(tmp_path.glob("in.data-*"))) > 2) == bool(max_shard_size)
    for _ in range(2):  # The second replaces the first.
        tensorwire("convert", tmp_path / "in", tmp_path / "out.index")
    restored = {name: tf.Variable(tf.zeros_like(value)) for name, value in values.items()}
    tf.train.Checkpoint(**restored).read(str(tmp_path / "out")).assert_consumed()
    for name, value in values.items():
        for got in (entry(tmp_path / "in", name, value.dtype), restored[name].numpy()):
            np.testing.assert_array_equal(got, value.numpy(), strict=True)


def test_a_part_of_a_checkpoint_restores_that_part(tensorwire, tmp_path):
    def objects(value):
        net = tf.Module()
        net.kernel, net.bias = tf.Variable([value] * 2), tf.Variable(value)
        return tf.train.Checkpoint(net=net, step=tf.Variable(value))

    objects(7.0).write(str(tmp_path / "in"))
    tensorwire("convert", tmp_path / "in", tmp_path / "out.index", "--match", "kernel")
    restored = objects(0.0)
    status = restored.read(str(tmp_path / "out"))
    assert restored.net.kernel.numpy().tolist() == [7, 7]
    assert (restored.net.bias.numpy(), restored.step.numpy()) == (0, 0)
    with pytest.raises(AssertionError, match="not bound"):
        status.assert_existing_objects_matched()


def test_variants_and_an_index_of_many_blocks(tensorwire, tmp_path):
    names = ["rows", *(f"layer_{i}/kernel" for i in range(3000))]
    rows = tf.ragged.constant([[1, 2], [3]])
    tensors = [tf.io.serialize_sparse(rows.to_sparse(), tf.variant), *tf.unstack(tf.range(3000))]
    tf.raw_ops.SaveV2(
        prefix=str(tmp_path / "in"),
        tensor_names=names,
        shape_and_slices=[""] * len(names),
        tensors=tensors,
    )
    tensorwire("convert", tmp_path / "in", tmp_path / "out.index")
    back = tf.raw_ops.RestoreV2(
        prefix=str(tmp_path / "out"),
        tensor_names=names,
        shape_and_slices=[""] * len(names),
        dtypes=[tensor.dtype for tensor in tensors],
    )
    assert tf.stack(back[1:]).numpy().tolist() == list(range(3000))
    sparse = tf.raw_ops.DeserializeSparse(serialized_sparse=back[0], dtype=tf.int32)
    assert sparse.sparse_values.numpy().tolist() == [1, 2, 3]


def test_partitioned_variables_and_their_meta_graph(entry, tmp_path):
    table = np.random.default_rng(0).random((30000, 5), np.float32)
    artifacts.save_partitioned(tmp_path / "model.ckpt", table)
    for name in ("rows", "columns"):
        np.testing.assert_array_equal(entry(tmp_path, name, tf.float32), table)
    assert entry(tmp_path / "model.ckpt.meta", "save/filename/input", tf.string) == b"model"


def test_format_v1_is_refused_by_name(tensorwire, tmp_path):
    tf.raw_ops.Save(filename=str(tmp_path / "old.ckpt"), tensor_names=["x"], data=[[1.0]])
    with pytest.raises(AssertionError, match="format V1"):
        tensorwire("inspect", tmp_path / "old.ckpt")


def test_the_latest_version_exports_its_weights(tensorwire, tmp_path):
    models.save_with_default(tmp_path / "9")
    models.save_recurrent(tmp_path / "10")
    tensorwire("convert", tmp_path, tmp_path / "w.safetensors")
    exported = safetensors.numpy.load_file(tmp_path / "w.safetensors")
    loaded = tf.saved_model.load(str(tmp_path / "10"))
    assert set(exported) == {"inward", "recurrent"}
    np.testing.assert_array_equal(exported["inward"], loaded.inward.numpy())
    assert json.loads(tensorwire("inspect", tmp_path, "--json"))["totals"]["parameters"] == 45


def test_events_match_summary_iterator(entry, tmp_path):
    path = artifacts.save_events(tmp_path, np.random.default_rng(0).normal(size=70).tolist())
    events = tf.compat.v1.train.summary_iterator(str(path))
    values = [(event.step, value) for event in events for value in event.summary.value]
    for tag, dtype in (("loss", tf.float32), ("note", tf.string), ("old", tf.float32)):
        expected = [
            (step, value.simple_value if tag == "old" else tf.make_ndarray(value.tensor).item())
            for step, value in values
            if value.tag == tag
        ]
        steps = entry(path, f"{tag}/step", tf.int64)
        assert list(zip(steps, entry(path, tag, dtype), strict=True)) == expected
