"""check agrees with TensorFlow about which records a model parses."""

import json
import random
import re
import subprocess

import models
import numpy as np
import pytest
import tensorflow as tf
from conftest import BUILD

DTYPES = [tf.float32, tf.int64, tf.string]
NAMES = ["a", "b", "c"]


def check(model, records):
    done = subprocess.run(
        [BUILD / "bin/tensorwire", "check", model, records, "--json"],
        capture_output=True,
        check=False,
    )
    assert done.returncode in (0, 1), done.stderr.decode()
    return json.loads(done.stdout)


def write_records(path, records):
    with tf.io.TFRecordWriter(str(path)) as writer:
        for record in records:
            writer.write(record)
    return path


def as_warmup_record(example):
    """A PredictionLog of a call with that one Example."""

    def field(number, payload):
        framed = tf.train.BytesList(value=[payload]).SerializeToString()
        return bytes([number << 3 | 2]) + framed[1:]

    entry = field(1, b"inputs") + field(2, tf.make_tensor_proto([example]).SerializeToString())
    return field(6, field(1, field(2, entry)))


def runs(model, record):
    try:
        model.signatures["serving_default"](inputs=tf.constant([record]))
    except tf.errors.InvalidArgumentError:
        return False
    return True


def random_spec(rng, dtype, size):
    """Makes the spec inside the function, where a default can be computed."""
    shape = rng.choice([[size], [1, size]] + [[]] * (size == 1))
    default = np.full(shape, "" if dtype == tf.string else 0, dtype.as_numpy_dtype)

    def computed():
        one = tf.random.uniform(shape)
        return tf.strings.as_string(one) if dtype == tf.string else tf.cast(one, dtype)

    return rng.choice(
        [
            lambda: tf.io.FixedLenFeature(shape, dtype),
            lambda: tf.io.FixedLenFeature(shape, dtype, default),
            lambda: tf.io.FixedLenFeature(shape, dtype, computed()),
            lambda: tf.io.FixedLenSequenceFeature([size], dtype, allow_missing=True),
            lambda: tf.io.VarLenFeature(dtype),
            lambda: tf.io.RaggedFeature(dtype),
        ]
    )


def random_list_spec(rng, dtype, size):
    return rng.choice(
        [
            tf.io.FixedLenSequenceFeature([size], dtype),
            tf.io.FixedLenSequenceFeature([size], dtype, allow_missing=True),
            tf.io.VarLenFeature(dtype),
        ]
    )


def use_all(parsed):
    """A result that needs every parser."""
    return tf.add_n([tf.size(part) for part in tf.nest.flatten(parsed, expand_composites=True)])


def random_parser(rng, usual, sequences):
    def kind(name):
        return usual[name] if rng.random() < 0.9 else (rng.choice(DTYPES), rng.randint(1, 3))

    makers = {name: random_spec(rng, *kind(name)) for name in rng.sample(NAMES, rng.randint(1, 3))}

    def specs():
        return {name: make() for name, make in makers.items()}

    if sequences:
        lists = {"steps": random_list_spec(rng, *kind("steps"))}

        def parse_sequences(records):
            context = {
                name: spec
                for name, spec in specs().items()
                if not isinstance(spec, tf.io.FixedLenSequenceFeature)
            }
            return use_all(tf.io.parse_sequence_example(records, context, lists))

        return parse_sequences

    def parse_batch(records):
        return use_all(tf.io.parse_example(records, specs()))

    def parse_each(records):
        def parse_one(record):
            return use_all(tf.io.parse_single_example(record, specs()))

        return tf.reduce_sum(tf.map_fn(parse_one, records, fn_output_signature=tf.int32))

    return rng.choice([parse_batch, parse_each, tf.function(parse_batch, autograph=False)])


def fill_feature(rng, feature, dtype, size):
    if rng.random() < 0.06:
        dtype = rng.choice(DTYPES)
    if rng.random() < 0.12:
        size = rng.randint(0, 6)
    values, value = {
        tf.float32: (feature.float_list, 0.5),
        tf.int64: (feature.int64_list, -7),
        tf.string: (feature.bytes_list, b"x"),
    }[dtype]
    values.SetInParent()
    values.value.extend([value] * size)


def random_record(rng, usual, sequences):
    record = tf.train.SequenceExample()
    fill_feature(rng, record.context.feature["unread"], tf.int64, 1)
    for name in NAMES:
        luck = rng.random()
        if luck < 0.8:
            fill_feature(rng, record.context.feature[name], *usual[name])
        elif luck < 0.85 and not sequences:
            record.context.feature[name].SetInParent()  # Of no kind.
    if sequences and rng.random() < 0.8:
        steps = record.feature_lists.feature_list["steps"]
        for _ in range(rng.randint(0, 2)):
            fill_feature(rng, steps.feature.add(), *usual["steps"])
    return record


def save_parsers(path, parsers):
    def serve(inputs):
        return tf.add_n([parse(inputs) for parse in parsers])

    models.save(path, serve, [tf.TensorSpec([None], tf.string)])


def test_random_parsers_and_records(tmp_path):
    verdicts = []
    for seed in range(24):
        rng = random.Random(seed)
        sequences = seed % 4 == 3
        usual = {name: (rng.choice(DTYPES), rng.randint(1, 3)) for name in [*NAMES, "steps"]}
        parsers = [random_parser(rng, usual, sequences) for _ in range(rng.randint(1, 3))]
        model = tmp_path / str(seed)
        save_parsers(model, parsers)
        loaded = tf.saved_model.load(str(model))
        records = [random_record(rng, usual, sequences).SerializeToString() for _ in range(20)]
        good = [runs(loaded, record) for record in records]
        verdicts += good

        # The report on a warmup file names every record that fails.
        report = check(model, write_records(tmp_path / "warmup", map(as_warmup_record, records)))
        refused = {int(re.match(r"record (\d+)", fault)[1]) for fault in report["faults"]}
        assert [i not in refused for i in range(20)] == good, (seed, report)
        assert report["unchecked"] == []

        # That on a dataset names the first.
        report = check(model, write_records(tmp_path / "data.tfrecord", records))
        assert report["ok"] == all(good)
        assert all(good) or f"record {good.index(False)}:" in report["faults"][0], (seed, report)
    assert 0.25 < np.mean(verdicts) < 0.75


FEATURES = {"a": tf.io.FixedLenFeature([], tf.int64)}


@pytest.mark.parametrize(
    "parse",
    [
        lambda records: tf.io.parse_example(records[1:], FEATURES)["a"],
        lambda records: tf.io.parse_example(tf.io.decode_base64(records), FEATURES)["a"],
        lambda records: tf.cond(
            tf.size(records) > 1,
            lambda: tf.io.parse_example(records, FEATURES)["a"],
            lambda: tf.zeros([1], tf.int64),
        ),
    ],
    ids=["some_records", "decoded_first", "in_a_branch"],
)
def test_a_parser_that_cannot_be_checked_is_named(tmp_path, parse):
    models.save(tmp_path / "model", parse, [tf.TensorSpec([None], tf.string)])
    record = tf.train.Example()
    record.features.feature["b"].int64_list.value.append(1)
    report = check(
        tmp_path / "model", write_records(tmp_path / "one.tfrecord", [record.SerializeToString()])
    )
    assert any("ParseExample" in line for line in report["unchecked"]), report
