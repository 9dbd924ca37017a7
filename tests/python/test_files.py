"""Files, datasets, models and the client, against real TensorFlow."""

import json
import pickle
import signal
import threading
from collections.abc import Mapping

import numpy as np
import pytest
import tensorflow as tf
from conftest import DATA

import tensorwire as tw

COLUMNS = {
    "box": np.array([[0.5, 1], [2, 3], [4, 5]], np.float32),
    "ids": tw.Ragged.from_list([[1, 2], [], [3]], "int64"),
    "name": np.array([b"a", b"", b"\xff"], object),
}


@pytest.mark.parametrize(
    "name", ["a.twa", "a.NPZ", "a.safetensors", "a.hrry", "a.index", "a.jsonl"]
)
def test_every_container_is_a_mapping(tmp_path, name):
    values = {"é/x": np.arange(6).reshape(2, 3).T, "y": np.ones(3, np.float32)}
    tw.save(tmp_path / name, values)
    for copy in (True, False):
        loaded = tw.load(tmp_path / name, copy=copy)
        tw.assert_equal(pickle.loads(pickle.dumps(loaded)), values)
        kept = loaded["y"]
        del loaded
        assert kept.flags.writeable == copy
        assert kept.tolist() == [1, 1, 1]


def test_a_file_that_is_not_synced_has_the_same_bytes(tmp_path):
    tw.save(tmp_path / "synced.twa", {"w": np.arange(9)})
    tw.save(tmp_path / "unsynced.twa", tw.load(tmp_path / "synced.twa"), sync=False)
    assert (tmp_path / "unsynced.twa").read_bytes() == (tmp_path / "synced.twa").read_bytes()


def test_checkpoints_streams_and_lone_values(tmp_path):
    weights = tw.load(DATA / "training/run")
    assert list(weights) == ["bias", "kernel", "step"]
    assert weights["step/.ATTRIBUTES/VARIABLE_VALUE"] == 200
    tw.save(tmp_path / "out.index", weights)
    bias = tf.train.load_variable(str(tmp_path / "out"), "bias/.ATTRIBUTES/VARIABLE_VALUE")
    assert bias.tolist() == [0.25, 1]
    assert tw.load(DATA / "training/logs")["loss/step"][-1] == 50
    assert tw.load(DATA / "records/gzip.tfrecord", dtype="int8")["2"].dtype == np.int8
    tw.save(tmp_path / "one.pb", COLUMNS["ids"])
    tw.assert_equal(tw.load(tmp_path / "one.pb"), {"one": COLUMNS["ids"]})
    tw.save(tmp_path / "m.twa", {}, metadata={"a": "b"})
    assert tw.load(tmp_path / "m.twa").metadata == {"a": "b"}


def test_entries_outlast_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(DATA / "training")
    weights = tw.load("run")
    monkeypatch.chdir(tmp_path)
    assert weights["step"] == 200
    assert pickle.loads(pickle.dumps(weights))["step"] == 200


def test_failures_are_ordinary_and_leave_no_file(tmp_path):
    class Failing(Mapping):
        __iter__, __len__ = lambda _: iter(["x"]), lambda _: 1

        def __getitem__(self, name):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        tw.save(tmp_path / "a.npz", Failing())
    with pytest.raises(ValueError, match="'ids'"):
        tw.save(tmp_path / "a.npz", COLUMNS)
    with pytest.raises(ValueError, match="format="):
        tw.save(tmp_path / "a.what", COLUMNS)
    with pytest.raises(ValueError, match="rows"):
        tw.write_examples(tmp_path / "a.tfrecord", [COLUMNS, {"a": [1], "b": [1, 2]}])
    assert not list(tmp_path.iterdir())
    for opener in (tw.load, tw.read_examples, tw.Model):
        with pytest.raises(FileNotFoundError):
            opener(tmp_path / "none")
    with pytest.raises(KeyError, match="kernel"):
        tw.load(DATA / "training/run")["kernal"]


def test_examples_both_ways(tmp_path):
    for number in range(2):
        tw.write_examples(tmp_path / f"train-{number}.gz", [COLUMNS, COLUMNS])
    records = list(tf.data.TFRecordDataset(tmp_path / "train-0.gz", "GZIP").as_numpy_iterator())
    assert records[:3] == tw.encode_examples(COLUMNS)
    features = {
        "box": tf.io.FixedLenFeature([2], tf.float32),
        "absent": tf.io.FixedLenFeature([], tf.string, "none"),
        "ids": tf.io.FixedLenSequenceFeature([], tf.int64, True, -1),
        "name": tf.io.VarLenFeature(tf.string),
    }
    tw.assert_equal(tw.parse_examples(records, features), tf.io.parse_example(records, features))

    reader = pickle.loads(pickle.dumps(tw.read_examples(tmp_path / "train-*", batch_size=3)))
    assert reader.features["box"] == tw.Feature("float32", (2,))
    batches = [*reader, *reader.shards()[1]]
    assert len(batches) == 6
    for batch in batches:
        tw.assert_equal(batch, COLUMNS)
    with pytest.raises(ValueError, match=r"train-0\.gz: record 0: feature 'ids'"):
        list(tw.read_examples(tmp_path / "train-*", {"ids": tw.Feature(np.float32)}))


def test_damage_is_an_error_or_a_warning(tmp_path):
    path = tmp_path / "a.tfrecord"
    tw.write_examples(path, COLUMNS)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="skip_damaged=True"):
        tw.load(path)
    with pytest.warns(UserWarning, match="record 2"):
        assert len(next(iter(tw.read_examples(path, skip_damaged=True)))["box"]) == 2


def test_a_long_call_frees_the_gil_and_ends_on_ctrl_c(tmp_path):
    tw.write_examples(tmp_path / "a", {"x": np.arange(100_000)})
    # A background job starts with the signal ignored, and Python then sets no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Only another thread can send the signal, and the reading would take minutes.
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        tw.read_examples([tmp_path / "a"] * 20_000, batch_size=1)


def test_signatures_bind_and_check():
    model = tw.Model(DATA / "models/image_and_text")
    signature = model.signatures["serving_default"]
    words = signature.inputs["words"]
    assert (words.kind, words.dtype, words.shape) == ("ragged", "string", (None, None))
    assert words.keys == ("words", "words_1")
    flat = signature.bind({"image": [[[[1, 2, 3]]]], "words": [["a", "b"]]})
    assert (flat["image"].dtype, flat["words_1"].tolist()) == (np.uint8, [0, 2])
    with pytest.raises(
        ValueError, match=r"float64\[1\], but must be uint8[^!]*'words'.* is missing"
    ):
        signature.bind({"image": np.zeros(1)})
    request = DATA / "formats/request.pb"
    tw.Model(DATA / "models/with_default").check(request)
    with pytest.raises(ValueError, match="'image'"):
        model.check(request.read_bytes())
    classifier = tw.Model(DATA / "models/classifier").signatures["serving_default"]
    assert classifier.inputs["inputs"].features["label"].default == -1


def test_a_check_says_what_it_left_out():
    model = tw.Model(DATA / "models/detached")
    inputs = model.signatures["serving_default"].inputs
    body = {
        name: np.zeros([dim or 1 for dim in one.shape], one.dtype).tolist()
        for name, one in inputs.items()
    }
    with pytest.warns(UserWarning, match="not checked: .* flat keys only"):
        model.check(json.dumps({"inputs": body}).encode())


def test_load_warns_when_two_types_fit(tmp_path):
    path = tmp_path / "a.pb"
    # A TensorDescription of float32[1, 4] whose allocation has the length of its content.
    path.write_bytes(bytes.fromhex("0801120812020801120208042210081010101a0a74656e736f7277697265"))
    with pytest.warns(UserWarning, match="type='TensorDescription'"):
        tw.load(path)


def test_a_missing_shard_is_an_error(tmp_path):
    tw.write_examples(tmp_path / "a-00000-of-00002.tfrecord", {"id": [1]})
    with pytest.raises(ValueError, match="a-00001-of-00002"):
        tw.load(tmp_path / "a-*")
    with pytest.raises(ValueError, match="a-00001-of-00002"):
        tw.read_examples(tmp_path / "a-*")
