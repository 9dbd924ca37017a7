"""TensorFlow rebuilds equal specs and values from what we write."""

import json

import models
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import meta_graph_pb2, struct_pb2
from tensorflow.python.ops import composite_tensor_ops
from tensorflow.python.ops.ragged.row_partition import RowPartitionSpec
from tensorflow.python.saved_model import nested_structure_coder


def decode_spec(proto):
    return nested_structure_coder.decode_proto(struct_pb2.StructuredValue(type_spec_value=proto))


def from_variant(content, spec):
    return composite_tensor_ops.composite_tensor_from_variant(
        tf.io.parse_tensor(content, tf.variant), spec
    )


def to_variant(value):
    return tf.io.serialize_tensor(composite_tensor_ops.composite_tensor_to_variants(value)).numpy()


def assert_same(actual, expected):
    def flat(value):
        return [
            (part.dtype, part.shape, part.numpy().tolist())
            for part in tf.nest.flatten(value, expand_composites=True)
        ]

    assert type(actual) is type(expected)
    assert flat(actual) == flat(expected)


SPECS = {
    "sparse": tf.SparseTensorSpec([None, 7], tf.string),
    "ragged": tf.RaggedTensorSpec([2, None, 4, 3], tf.float16, 2, tf.int32),
    "slices": tf.IndexedSlicesSpec([None, 3], tf.float64, indices_shape=[None]),
    "partition": RowPartitionSpec(nrows=3, dtype=tf.int32),
    "optional": tf.OptionalSpec(tf.TensorSpec([None])),
    "masked": models.Masked.Spec(tf.TensorSpec([None]), tf.TensorSpec([None], tf.bool)),
}


@pytest.mark.parametrize("name", SPECS)
def test_built_specs(built, name):
    ours = struct_pb2.TypeSpecProto.FromString((built / f"{name}.spec.pb").read_bytes())
    assert decode_spec(ours) == SPECS[name]
    assert ours == nested_structure_coder.encode_structure(SPECS[name]).type_spec_value


def test_built_values(built):
    words = tf.ragged.constant([["a"], ["b", "c"]], row_splits_dtype=tf.int32)
    for name, expected in {
        "slices": tf.IndexedSlices(
            tf.constant([[1.0, 2], [3, 4]]), tf.constant([4, 0]), tf.constant([5, 2])
        ),
        "partition": tf.experimental.RowPartition.from_row_splits(tf.constant([0, 1, 4], tf.int64)),
        "document": models.Document(words, models.Masked([2.0], [True])),
    }.items():
        spec = (
            RowPartitionSpec(nrows=2) if name == "partition" else tf.type_spec_from_value(expected)
        )
        assert_same(from_variant((built / f"{name}.pb").read_bytes(), spec), expected)


def test_an_optional_value_is_carried_through(convert):
    optional = tf.experimental.Optional.from_value(tf.constant([1.0, 2.0]))
    archived = convert(to_variant(optional), to="twa")
    rebuilt = from_variant(convert(archived), tf.type_spec_from_value(optional))
    assert rebuilt.get_value().numpy().tolist() == [1.0, 2.0]


@pytest.mark.parametrize("seed", range(12))
def test_random_ragged_values_in_every_form(convert, tensorwire, seed):
    random = np.random.default_rng(seed)
    splits_dtype = [tf.int32, tf.int64][seed % 2]
    lengths = [random.integers(0, 4, random.integers(1, 5))]
    for _ in range(seed % 3):
        lengths.append(random.integers(0, 4, lengths[-1].sum()))
    values = random.random((lengths[-1].sum(), *[2][: seed // 6]), np.float32)
    ragged = tf.RaggedTensor.from_nested_row_lengths(
        values, [tf.constant(n, splits_dtype) for n in lengths]
    )
    theirs = to_variant(ragged)
    assert convert(convert(theirs, to="twa")) == theirs
    listed = tf.nest.flatten(json.loads(convert(theirs, to="values")))
    np.testing.assert_array_equal(np.array(listed, np.float32), values.ravel())
    for form, batched in (("ragged", False), ("ragged-rows", True)):
        expected = tf.io.serialize_tensor(ragged._to_variant(batched)).numpy()
        assert convert(theirs, "--form", form) == expected
        assert convert(expected, to="values") == convert(theirs, to="values")
    info = tensorwire("describe", "-", "--as", "info", "--to", "pb", stdin=theirs)
    composite = meta_graph_pb2.TensorInfo.FromString(info).composite_tensor
    assert decode_spec(composite.type_spec) == tf.type_spec_from_value(ragged)


def test_sparse_values_in_every_form(convert):
    sparse = tf.SparseTensor([[0, 1, 2], [3, 0, 0]], ["a", "é"], [4, 2, 3])
    text = json.dumps(
        {"indices": [[0, 1, 2], [3, 0, 0]], "values": ["a", "é"], "dense_shape": [4, 2, 3]}
    ).encode()
    assert_same(from_variant(convert(text), tf.type_spec_from_value(sparse)), sparse)
    for form, dtype in (("sparse-strings", tf.string), ("sparse-variants", tf.variant)):
        serialized = tf.io.parse_tensor(convert(text, "--form", form), dtype)
        assert_same(
            tf.SparseTensor(
                *tf.raw_ops.DeserializeSparse(serialized_sparse=serialized, dtype=tf.string)
            ),
            sparse,
        )


@pytest.mark.parametrize("out_type", [tf.string, tf.variant])
def test_we_read_serialize_many_sparse(convert, out_type):
    sparse = tf.SparseTensor([[0, 1, 1], [2, 0, 3], [2, 1, 0]], [1.5, 2.0, -3.0], [4, 2, 5])
    rows = tf.io.serialize_tensor(tf.io.serialize_many_sparse(sparse, out_type=out_type)).numpy()
    assert json.loads(convert(rows, "--from", "sparse", to="values")) == {
        "indices": sparse.indices.numpy().tolist(),
        "values": [1.5, 2.0, -3.0],
        "dense_shape": [4, 2, 5],
    }


def test_a_snappy_shard_is_named(tensorwire, tmp_path):
    tf.data.Dataset.range(100).save(str(tmp_path), compression="SNAPPY")
    with pytest.raises(AssertionError, match="Snappy"):
        tensorwire("inspect", next(tmp_path.rglob("*.snapshot")))
