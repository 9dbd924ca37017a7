"""Readers for training, random access, raw records, file objects, and tf.io's features."""

import gzip
import io
import json
import os
import pickle
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from conftest import ROOT

import tensorwire as tw

ID = {"id": tw.Feature("int64", ())}
needs_pytorch = pytest.mark.skipif(
    "TENSORWIRE_NEIGHBOURS_PYTHON" not in os.environ, reason="needs the environment with PyTorch"
)


@pytest.fixture(autouse=True)
def shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tw.write_examples("train@3.tfrecord.gz", {"id": np.arange(51)})
    tw.write_examples("plain.tfrecord", {"id": [5, 6, 7]})


def ids(batches):
    return [batch["id"].tolist() for batch in batches]


def test_ranks_get_as_many_full_batches_as_len_says():
    for rank in range(4):
        reader = tw.read_examples("train-*", batch_size=5, shard=(rank, 4), drop_remainder=True)
        assert [len(batch) for batch in ids(reader)] == [5] * len(reader) == [5, 5]


def test_len_follows_the_files():
    reader = tw.read_examples("plain.tfrecord", batch_size=1)
    assert len(reader) == 3
    tw.write_examples("plain.tfrecord", {"id": [5]})
    assert len(reader) == 1


def test_a_state_resumes_its_epoch():
    reader = tw.read_examples("train-*", batch_size=5, shuffle=20, threads=2)
    fresh = pickle.loads(pickle.dumps(reader))
    reader.set_epoch(3)
    batches = iter(reader)
    next(batches)
    state = json.loads(json.dumps(batches.state_dict()))
    assert ids(iter(fresh).load_state_dict(state)) == ids(batches) != ids(fresh)[1:]


@pytest.mark.parametrize("other", [{"seed": 2}, {"batch_size": 2}, {"paths": "plain.tfrecord"}])
def test_a_state_of_another_order_is_refused(other):
    state = iter(tw.read_examples("train-*")).state_dict()
    with pytest.raises(ValueError, match="differs in"):
        iter(tw.read_examples(**{"paths": "train-*"} | other)).load_state_dict(state)


@pytest.mark.parametrize(
    "wrong", [{"shuffle": True}, {"shard": (2, 2)}, {"shard": 1}, {"threads": 0}, {"seed": "a"}]
)
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        tw.read_examples("train-*", **wrong)


@needs_pytorch
def test_two_ranks_with_two_workers_survive_a_kill():
    seen = {}
    for mode, status in ("kill", -signal.SIGKILL), ("resume", 0):
        command = [
            os.environ["TENSORWIRE_NEIGHBOURS_PYTHON"],
            ROOT / "tests/python/torch_job.py",
            mode,
        ]
        run = subprocess.run(
            command, stdout=subprocess.PIPE, start_new_session=True, timeout=300, check=False
        )
        assert run.returncode == status
        for rank, epoch, batch in map(json.loads, run.stdout.splitlines()):
            seen.setdefault((rank, epoch), []).append(batch)
    for (rank, epoch), batches in seen.items():
        reader = tw.read_examples("train-*", batch_size=4, shuffle=16, seed=1, shard=(rank, 2))
        reader.set_epoch(epoch)
        assert batches == ids(reader)
    for epoch in (1, 2):
        assert sorted(np.concatenate(seen[0, epoch] + seen[1, epoch])) == [*range(51)]


@needs_pytorch
def test_the_pytorch_example_learns():
    command = [
        os.environ["TENSORWIRE_NEIGHBOURS_PYTHON"],
        ROOT / "examples/train_pytorch.py",
        "out",
    ]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=300).stdout
    assert float(printed.split()[-1]) > 0.9


@pytest.mark.parametrize("output", ["train-all", "train@2.tfrecord"])
def test_an_output_that_the_readers_pattern_matches_is_refused(output):
    reader = tw.read_examples("train-*")
    for batches in reader, iter(reader):
        with pytest.raises(ValueError, match="matches the output"):
            tw.write_examples(output, batches)


def test_a_dataset_gives_rows_and_batches():
    data = pickle.loads(pickle.dumps(tw.Dataset(["plain.tfrecord"] * 2)))
    assert [row["id"] for row in data] == [5, 6, 7] * 2
    assert ids([data[np.array([3, -1])], data[4:], data[[]]]) == [[5, 7], [6, 7], []]
    with pytest.raises(ValueError, match="uncompressed"):
        tw.Dataset("train-*")


def test_raw_records_are_tensorflows():
    records = [b"abc", b"", b"\xff" * 300_000]
    tw.write_records("raw.gz", map(bytearray, records))
    assert [one.numpy() for one in tf.data.TFRecordDataset("raw.gz", "GZIP")] == records
    assert list(tw.read_records(["raw.gz"] * 2)) == records * 2


def test_records_before_damage_are_given():
    os.truncate("plain.tfrecord", os.path.getsize("plain.tfrecord") - 1)
    seen = []
    with pytest.raises(ValueError, match="record 2"):
        seen.extend(tw.read_records("plain.tfrecord"))
    assert len(seen) == 2


def test_a_wrong_record_leaves_no_file():
    with pytest.raises(TypeError, match="each of records"):
        tw.write_records("raw@2.tfrecord", [b"a" * 300_000, "text"])
    assert not [*Path().glob("raw*"), *Path().glob(".*")]


def test_file_objects_are_written_and_read_again():
    file = io.BytesIO()
    tw.write_examples(file, {"id": [5, 6, 7]}, compression="gzip")
    assert gzip.decompress(file.getvalue()) == Path("plain.tfrecord").read_bytes()
    file.seek(0)
    reader = tw.read_examples([file, "plain.tfrecord"], batch_size=4)
    assert ids(reader) == ids(reader) == [[5, 6, 7, 5], [6, 7]]


def test_a_file_object_that_cannot_seek_is_read_once():
    class Once:
        read = io.BytesIO(Path("plain.tfrecord").read_bytes()).read

    reader = tw.read_examples(Once(), ID)
    assert ids(list(reader)) == [[5, 6, 7]]
    with pytest.raises(ValueError, match="only once"):
        list(reader)


def test_the_error_of_a_file_object_is_raised():
    class Broken:
        def read(self, _):
            raise ConnectionError

        write = read

    with pytest.raises(ConnectionError):
        list(tw.read_records(Broken()))
    with pytest.raises(ConnectionError):
        tw.write_records(Broken(), [b"a"])


@pytest.mark.parametrize("stored", ["tensor", "raw"])
def test_arrays_inside_bytes(stored):
    arrays = np.arange(12.0).reshape(2, 2, 3)
    pack = np.ndarray.tobytes if stored == "raw" else lambda a: tf.io.serialize_tensor(a).numpy()
    records = tw.encode_examples({"x": [*map(pack, arrays), None]})

    def parse(*feature):
        return tw.parse_examples(records, {"x": tw.Feature(*feature, stored=stored)})["x"]

    assert parse("float64", (2, 3), -1).tolist() == [*arrays.tolist(), [[-1] * 3] * 2]
    assert parse("float64", (None, 3), np.zeros((0, 3))).to_list() == [*arrays.tolist(), []]
    with pytest.raises(ValueError, match="feature 'x': row 0"):
        parse("float64", (3, 3), 0)


RAGGED = tf.io.RaggedFeature
PARTS = {
    "v": [[1.0, 2, 3, 4], [], [5, 6]],
    "lengths": [[3, 0, 1], [], [2]],
    "splits": [[0, 3, 3, 4], [0], [0, 2]],
    "starts": [[0, 3, 3], [], [0]],
    "limits": [[3, 3, 4], [], [2]],
    "rows": [[0, 0, 0, 2], [], [0, 0]],
    "outer": [[1, 2], [], [1]],
    "at": [[7, 1, 4, 0], [], [3, 2]],
}


@pytest.mark.parametrize(
    "feature",
    [
        RAGGED(tf.float32, "v"),
        RAGGED(tf.float32, "v", [RAGGED.RowLengths("lengths")], tf.int64),
        RAGGED(tf.float32, "v", [RAGGED.RowSplits("splits")]),
        RAGGED(tf.float32, "v", [RAGGED.RowStarts("starts")]),
        RAGGED(tf.float32, "v", [RAGGED.RowLimits("limits")]),
        RAGGED(tf.float32, "v", [RAGGED.ValueRowIds("rows")]),
        RAGGED(tf.float32, "v", [RAGGED.UniformRowLength(2)]),
        RAGGED(tf.float32, "v", [RAGGED.RowLengths("outer"), RAGGED.RowLengths("lengths")]),
        tf.io.SparseFeature("at", "v", tf.float32, 8),
        tf.io.SparseFeature(["rows", "at"], "v", tf.float32, [3, 8]),
    ],
)
def test_features_of_several_parts_are_tensorflows(feature):
    records = tw.encode_examples(PARTS)
    ours = tw.parse_examples(records, {"x": feature})
    theirs = tf.io.parse_example(records, {"x": feature})["x"]
    assert list(ours) == ["x"]
    if isinstance(theirs, tf.SparseTensor):
        tw.assert_equal(ours["x"], theirs)
    else:
        assert ours["x"].to_list() == theirs.to_list()
        assert ours["x"].row_splits[0].dtype == theirs.row_splits.dtype.as_numpy_dtype


def test_a_partition_that_does_not_fit_is_an_error():
    feature = RAGGED(tf.float32, "v", [RAGGED.RowLengths("outer")])
    with pytest.raises(ValueError, match="do not partition 4 items"):
        tw.parse_examples(tw.encode_examples(PARTS), {"x": feature})


def test_a_shape_may_be_an_int_and_a_dtype_numpys():
    records = tw.encode_examples({"x": [[1, 2]]})
    for feature in tf.io.FixedLenFeature(2, np.int64), tw.Feature(np.int64, 2):
        assert tw.parse_examples(records, {"x": feature})["x"].tolist() == [[1, 2]]


def test_a_ragged_has_rows_a_shape_and_a_dtype():
    ragged = tw.Ragged(np.ones((3, 2), np.float32), [0, 2, 2, 3])
    assert [row.shape for row in ragged] == [(2, 2), (0, 2), (1, 2)]
    assert (ragged.shape, ragged.dtype) == ((3, None, 2), np.float32)


def test_a_start_without_its_epoch_is_refused():
    with pytest.raises(TypeError, match="needs epoch="):
        tw.read_examples("train-*").to_torch(start=2)


def test_loading_a_state_leaves_the_epoch_of_the_reader():
    reader = tw.read_examples("train-*", shuffle=8)
    state = iter(reader).state_dict() | {"epoch": 3}
    assert (iter(reader).load_state_dict(state).state_dict()["epoch"], reader.epoch) == (3, 0)


@pytest.mark.parametrize("read", [tw.read_examples, tw.read_records, tw.Dataset])
@pytest.mark.parametrize(
    ("end", "called"),
    [
        ("jsonl", "JSON Lines"),
        ("jsonl.gz", "JSON Lines"),
        ("twa", ".twa"),
        ("npz", ".npz"),
        ("safetensors", "safetensors"),
    ],
)
def test_another_format_is_named_and_not_called_damaged(read, end, called):
    tw.save(f"other.{end}", {"id": [1, 2]})
    with pytest.raises(ValueError, match=f"is .*{called}.*tensorwire.load"):
        read(f"other.{end}")


def test_a_record_whose_length_looks_like_json_is_read():
    record = b"x" * int.from_bytes(b'{"', "little")
    tw.write_records("raw", [record])
    assert list(tw.read_records("raw")) == [record]


@pytest.mark.parametrize("name", ["z.parquet", "z.H5", "z@2.arrow", "z.avro.gz"])
def test_the_name_of_a_foreign_format_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match="does not write"):
        tw.write_examples(tmp_path / name, {"id": [1]})
    assert not list(tmp_path.glob("z*"))


def test_to_torch_refuses_a_start_beyond_the_epoch(tmp_path):
    tw.write_examples(tmp_path / "rows.data", {"id": [1, 2, 3]})
    with pytest.raises(ValueError, match="start is 3, but an epoch has 2 batches"):
        tw.read_examples(tmp_path / "rows.data", batch_size=2).to_torch(epoch=0, start=3)
