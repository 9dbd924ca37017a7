"""check agrees with TensorFlow about which records a model parses."""

import json
import random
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


def write_record(path, message):
    with tf.io.TFRecordWriter(str(path)) as writer:
        writer.write(message.SerializeToString())
    return path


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


def test_random_parsers_and_records(tmp_path):
    verdicts = []
    for seed in range(24):
        rng = random.Random(seed)
        sequences = seed % 4 == 3
        usual = {name: (rng.choice(DTYPES), rng.randint(1, 3)) for name in [*NAMES, "steps"]}
        parsers = [random_parser(rng, usual, sequences) for _ in range(rng.randint(1, 3))]
        model = tmp_path / str(seed)
        models.save(
            model,
            lambda inputs, parsers=tuple(parsers): tf.add_n([parse(inputs) for parse in parsers]),
            [tf.TensorSpec([None], tf.string)],
        )
        loaded = tf.saved_model.load(str(model))
        for _ in range(20):
            record = random_record(rng, usual, sequences)
            try:
                loaded.signatures["serving_default"](
                    inputs=tf.constant([record.SerializeToString()])
                )
                runs = True
            except tf.errors.InvalidArgumentError:
                runs = False
            report = check(model, write_record(tmp_path / "one.tfrecord", record))
            assert report["ok"] == runs, (seed, record, report)
            assert not runs or report["unchecked"] == []
            verdicts.append(runs)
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
    report = check(tmp_path / "model", write_record(tmp_path / "one.tfrecord", record))
    assert any("ParseExample" in line for line in report["unchecked"]), report
