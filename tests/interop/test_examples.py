"""Seeded datasets against parse_example and parse_sequence_example."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.framework import tensor_pb2
from tensorflow.python.ops import composite_tensor_ops

DTYPES = {"int64_list": tf.int64, "float_list": tf.float32, "bytes_list": tf.string}


def assert_same(serialized, expected):
    """`serialized` is our TensorProto of a dense or composite column."""
    if isinstance(expected, tf.Tensor):
        got = tf.io.parse_tensor(serialized, expected.dtype)
    else:
        assert tensor_pb2.TensorProto.FromString(serialized).dtype == tf.variant.as_datatype_enum
        spec = tf.type_spec_from_value(expected)
        if isinstance(expected, tf.RaggedTensor):
            spec = tf.RaggedTensorSpec([None] * expected.shape.rank, expected.dtype)
        got = composite_tensor_ops.composite_tensor_from_variant(
            tf.io.parse_tensor(serialized, tf.variant), spec
        )
    for ours, theirs in zip(
        tf.nest.flatten(got, expand_composites=True),
        tf.nest.flatten(expected, expand_composites=True),
        strict=True,
    ):
        np.testing.assert_array_equal(ours.numpy(), theirs.numpy(), strict=True)


def fill(feature, kind, count, random):
    values = {
        "int64_list": lambda: random.integers(-(2**63), 2**63, count) >> random.integers(0, 64),
        "float_list": lambda: random.choice(
            [np.nan, -np.inf, 1e-30, *random.normal(size=9)], count
        ),
        "bytes_list": lambda: [random.bytes(random.integers(0, 200)) for _ in range(count)],
    }[kind]()
    getattr(feature, kind).value.extend(values)


def random_dataset(seed, sequences):
    """Records, and the specs under which TensorFlow gives the columns that we infer."""
    random = np.random.default_rng(seed)
    messages = [tf.train.SequenceExample() for _ in range(random.integers(20, 200))]
    context, lists = {}, {}
    for kind, dtype in DTYPES.items():
        for shape in ([], [int(random.integers(2, 150))], None):
            name = f"{kind}/{shape}"
            context[name] = (
                tf.io.RaggedFeature(dtype, row_splits_dtype=tf.int64)
                if shape is None
                else tf.io.FixedLenFeature(shape, dtype)
            )
            for message in messages:
                if shape is not None or random.random() < 0.8:
                    count = random.integers(0, 9) if shape is None else int(np.prod(shape))
                    fill(message.context.feature[name], kind, count, random)
        if sequences:
            lists[kind] = tf.io.RaggedFeature(dtype, row_splits_dtype=tf.int64)
            for message in messages:
                steps = message.feature_lists.feature_list[kind].feature
                for _ in range(random.integers(0, 4)):
                    fill(steps.add(), kind, random.integers(0, 4), random)
    return [message.SerializeToString() for message in messages], context, lists


def parse(records, context, lists):
    if not lists:
        return tf.io.parse_example(records, context)
    parsed = tf.io.parse_sequence_example(records, context, lists)
    return parsed[0] | parsed[1]


@pytest.mark.parametrize("sequences", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_inferred_columns_and_what_we_write(tensorwire, tmp_path, seed, sequences):
    records, context, lists = random_dataset(seed, sequences)
    source = tmp_path / "in.tfrecord"
    with tf.io.TFRecordWriter(str(source), "GZIP" if seed else "") as writer:
        for record in records:
            writer.write(record)
    parsings = [parse(records, context, lists)]
    for between in ("columns.twa", "rows.jsonl"):
        tensorwire("convert", source, tmp_path / between)
        tensorwire("convert", tmp_path / between, tmp_path / "out.tfrecord")
        written = list(tf.data.TFRecordDataset(tmp_path / "out.tfrecord").as_numpy_iterator())
        message = tf.train.SequenceExample.FromString(written[0])
        assert message.SerializeToString(deterministic=True) == written[0]
        parsings.append(parse(written, context, lists))
    for name in parsings[0]:
        ours = tensorwire("convert", source, "-", "--to", "pb", "--name", name)
        for parsed in parsings:
            assert_same(ours, parsed[name])


@pytest.mark.parametrize("seed", range(4))
def test_columns_of_a_spec(built, seed):
    context = {
        "box": tf.io.FixedLenFeature([2, 2], tf.float32),
        "label": tf.io.FixedLenFeature([], tf.int64, -1),
        "name": tf.io.FixedLenFeature([2], tf.string, ["a", "b"]),
        "ids": tf.io.RaggedFeature(tf.int64, row_splits_dtype=tf.int64),
        "words": tf.io.VarLenFeature(tf.string),
    }
    lists = {
        "frames": tf.io.FixedLenSequenceFeature([3], tf.float32),
        "tags": tf.io.RaggedFeature(tf.string, row_splits_dtype=tf.int64),
        "clicks": tf.io.VarLenFeature(tf.int64),
    }
    records = tf.io.parse_tensor((built / f"examples-{seed}.pb").read_bytes(), tf.string)
    for parsed in (parse(records, context, {}), parse(records, context, lists)):
        for name, column in parsed.items():
            assert_same((built / f"examples-{seed}-{name}.pb").read_bytes(), column)
