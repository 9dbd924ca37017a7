"""Seeded datasets through every pair of formats, with TensorFlow's protobuf as the judge."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

KINDS = ["int64_list", "float_list", "bytes_list"]
ANY_DATASET = ["tfrecord", "tfrecord.gz", "jsonl", "jsonl.gz", "twa"]
DENSE_NUMBERS = [*ANY_DATASET, "npz", "safetensors", "hrry", "index"]


def fill(feature, kind, count, random):
    values = {
        "int64_list": random.integers(-(2**63), 2**63, count) >> random.integers(0, 64),
        "float_list": random.choice([-np.inf, 1e-30, 3, 1.7e9, *random.normal(size=5)], count),
        "bytes_list": [random.choice([b"7", b"NaN", random.bytes(3) + b"."]) for _ in range(count)],
    }[kind]
    getattr(feature, kind).SetInParent()
    getattr(feature, kind).value.extend(values)


def random_records(seed, dense):
    """Each feature has its own odds of being missing, of no kind, empty or filled."""
    random = np.random.default_rng(seed)
    records = [tf.train.SequenceExample() for _ in range(random.integers(1, 7))]
    for number in range(1 if seed % 3 == 0 else random.integers(2, 5)):
        kind = random.choice(KINDS[:2] if dense else KINDS)
        odds, width = random.dirichlet([0.5] * 4), random.integers(1, 4)
        is_list = not dense and seed % 2 == 1 and random.random() < 0.6

        def put(feature, state, kind=kind):
            if state != "no kind":
                fill(feature, kind, 0 if state == "empty" else random.integers(1, 4), random)

        for record in records:
            states = random.choice(["missing", "no kind", "empty", "filled"], 4, p=odds)
            if dense:
                fill(record.context.feature[f"f{number}"], kind, width, random)
            elif states[0] != "missing" and is_list:
                steps = record.feature_lists.feature_list[
                    f"f{number // 2}{'' if number % 2 else 's'}"
                ]
                for state in states[1 : random.integers(1, 5)]:
                    put(steps.feature.add(), state)
            elif states[0] != "missing":
                put(record.context.feature[f"f{number}"], states[0])
    return records


def contents(record):
    """An empty map and an absent one mean the same."""
    return dict(record.context.feature), dict(record.feature_lists.feature_list)


def assert_copies_hold(tensorwire, folder, records, pairs):
    source, copy = folder / "source.tfrecord", folder / "copy.tfrecord"
    with tf.io.TFRecordWriter(str(source)) as writer:
        for record in records:
            writer.write(record.SerializeToString())
    for first, second in pairs:
        chain = [source, folder / f"first.{first}", folder / f"second.{second}", copy]
        for before, after in itertools.pairwise(chain):
            tensorwire("convert", before, after)
        copied = map(
            tf.train.SequenceExample.FromString, tf.compat.v1.io.tf_record_iterator(str(copy))
        )
        assert [*map(contents, copied)] == [*map(contents, records)], (first, second)


@pytest.mark.parametrize("seed", range(24))
def test_any_dataset_survives_every_pair_of_formats(tensorwire, tmp_path, seed):
    pairs = itertools.product(ANY_DATASET, repeat=2)
    assert_copies_hold(tensorwire, tmp_path, random_records(seed, dense=False), pairs)


@pytest.mark.parametrize("seed", range(3))
def test_dense_numbers_survive_every_pair_of_containers_too(tensorwire, tmp_path, seed):
    pairs = itertools.product(DENSE_NUMBERS, repeat=2)
    assert_copies_hold(tensorwire, tmp_path, random_records(seed, dense=True), pairs)
