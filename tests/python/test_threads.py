"""The number of threads changes no result, and TensorFlow reads what they write."""

import itertools
import signal
import threading

import numpy as np
import pytest
import tensorflow as tf
from conftest import DATA

import tensorwire as tw


def token_ids():
    random = np.random.default_rng(0)
    splits = np.append(0, random.integers(0, 200, 5000).cumsum())
    return {"ids": tw.Ragged(random.integers(0, 50000, splits[-1]), splits)}


def categories():
    random = np.random.default_rng(0)
    return {f"category_{number}": random.integers(0, 3, 3000) for number in range(20)}


each_table = pytest.mark.parametrize("table", [token_ids, categories])


@each_table
@pytest.mark.parametrize("compression", ["gzip", "zlib"])
def test_tensorflow_reads_what_is_compressed(tmp_path, table, compression):
    tw.write_examples(tmp_path / "a", table(), compression=compression)
    records = tf.data.TFRecordDataset(str(tmp_path / "a"), compression.upper()).batch(10**4)
    assert next(records.as_numpy_iterator()).tolist() == tw.encode_examples(table())


@each_table
def test_gzip_is_at_most_a_tenth_larger_than_tensorflows(tmp_path, table):
    tw.write_examples(tmp_path / "ours.gz", table())
    with tf.io.TFRecordWriter(str(tmp_path / "theirs.gz"), "GZIP") as writer:
        for record in tw.encode_examples(table()):
            writer.write(record)
    assert (tmp_path / "ours.gz").stat().st_size <= 1.1 * (tmp_path / "theirs.gz").stat().st_size


@pytest.mark.parametrize("name", ["a.tfrecord.gz", "a.jsonl.gz"])
def test_the_written_bytes_are_the_same(tmp_path, name):
    written = set()
    for threads in (1, 2, 8):
        tw.write_examples(tmp_path / name, token_ids(), threads=threads)
        written.add((tmp_path / name).read_bytes())
    assert len(written) == 1


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_records_come_back_in_order(tmp_path, threads):
    records = tw.encode_examples(token_ids())
    tw.write_records(tmp_path / "a@3.gz", records, threads=threads)
    assert list(tw.read_records(tmp_path / "a@3.gz", threads=threads)) == records


@pytest.mark.parametrize("shuffle", [0, 700])
def test_the_batches_are_the_same(tmp_path, shuffle):
    tw.write_examples(tmp_path / "a@3.tfrecord.gz", token_ids())

    def batches(threads):
        reader = tw.read_examples(
            tmp_path / "a-*", batch_size=300, shuffle=shuffle, threads=threads
        )
        return [tw.encode_examples(batch) for batch in reader]

    expected = batches(1)
    assert sum(map(len, expected)) == 5000
    assert batches(2) == batches(8) == expected


def test_the_scalars_of_runs_are_the_same(tmp_path):
    for run in range(5):
        with tf.summary.create_file_writer(str(tmp_path / str(run))).as_default():
            for step in range(10):
                tf.summary.scalar("loss", run + step / 16, step)
    [expected] = tw.read_events(tmp_path, threads=1)
    assert expected["value"].tolist() == [run + step / 16 for run in range(5) for step in range(10)]
    assert expected["run"].tolist() == [b"%d" % run for run in range(5) for _ in range(10)]
    for threads in (2, 8):
        tw.assert_equal(*tw.read_events(tmp_path, threads=threads), expected)


@pytest.fixture
def ctrl_c_soon():
    # A background job starts with the signal ignored, and Python then sets no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    yield timer.start
    timer.cancel()


def test_ctrl_c_ends_the_filling_of_a_batch(tmp_path, ctrl_c_soon):
    tw.write_examples(tmp_path / "a.gz", token_ids())
    features = {"ids": tf.io.RaggedFeature(tf.int64)}
    batches = iter(tw.read_examples([tmp_path / "a.gz"] * 20_000, features, threads=8))
    # Skipping to this batch would take a minute.
    batches.load_state_dict(batches.state_dict() | {"batch": 90_000})
    ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt):
        next(batches)


def test_ctrl_c_while_threads_compress_leaves_no_file(tmp_path, ctrl_c_soon):
    batches = itertools.repeat(token_ids(), 2000)
    ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt):
        tw.write_examples(tmp_path / "a.gz", batches, threads=8)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("threads", [0, 1025])
def test_an_impossible_number_is_refused(tmp_path, threads):
    with pytest.raises(ValueError, match="threads must be from 1"):
        tw.write_records(tmp_path / "a", [], threads=threads)


def test_long_strings_come_back_whole(tmp_path):
    random = np.random.default_rng(0)
    strings = [random.bytes(size) for size in (100_001, 0, *range(8190, 8260))]
    tw.write_examples(tmp_path / "a", {"image": strings})
    batches = tw.read_examples(tmp_path / "a", batch_size=5, threads=2)
    assert [one for batch in batches for one in batch["image"]] == strings


def test_ctrl_c_ends_the_check_of_a_dataset(tmp_path, ctrl_c_soon):
    tw.write_examples(tmp_path / "a0.gz", {"box": np.zeros((100_000, 2), np.float32)})
    for number in range(1, 2000):
        (tmp_path / f"a{number}.gz").hardlink_to(tmp_path / "a0.gz")
    # A check that ran to the end would raise a ValueError here.
    tw.write_examples(tmp_path / "az.gz", {"box": [1]})
    model = tw.Model(DATA / "models/classifier")
    ctrl_c_soon()
    with pytest.raises(KeyboardInterrupt) as raised:
        model.check(tmp_path / "a*", threads=2)
    assert raised.value.__context__ is None


@pytest.mark.parametrize("threads", [1, 3])
def test_the_gates_take_threads(tmp_path, threads):
    path = tmp_path / "a.gz"
    tw.write_examples(path, {"id": [1, 2]})
    assert tw.verify(path, threads=threads).ok
    assert tw.diff(path, path, threads=threads).ok
