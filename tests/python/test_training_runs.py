"""read_events, names of variables, and update."""

import shutil

import keras_model
import numpy as np
import pytest
import tensorflow as tf
from conftest import DATA

import tensorwire as tw


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    keras_model.trained().export(str(folder), verbose=False)
    return folder


@pytest.fixture
def export(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_tensorflow_computes_with_the_new_weights(export):
    bias = np.float32([7, -7])
    tw.update(export, {"out/kernel": np.zeros((4, 2), "f"), "out/bias": bias}, names="variables")
    loaded = tf.saved_model.load(str(export))
    outputs = loaded.serve(keras_model.X)
    np.testing.assert_array_equal(outputs, [bias] * len(keras_model.X))
    assert not (export / "fingerprint.pb").exists()


def test_a_key_changes_every_copy_and_nothing_else(export):
    before = dict(tw.load(export))
    tw.update(export, {"variables/1": np.full(4, 9, "f")})
    after = tw.load(export)
    changed = [key for key in before if not np.array_equal(before[key], after[key])]
    assert [key.split("/")[0] for key in changed] == ["_all_variables", "variables"]
    assert tw.load(export, names="variables")["hidden/bias"].tolist() == [9] * 4


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("out/bias", np.zeros(2, "d"), ValueError),
        ("out/bias", np.zeros(3, "f"), ValueError),
        ("out/typo", np.zeros(2, "f"), KeyError),
    ],
)
def test_a_refused_update_changes_nothing(export, name, value, error):
    before = contents(export)
    with pytest.raises(error, match=name):
        tw.update(export, {"hidden/bias": np.ones(4, "f"), name: value}, names="variables")
    assert contents(export) == before


def test_copies_that_cannot_be_told_apart_are_refused(tmp_path):
    lists = {
        name: [tf.Variable(0.0, name="w") for _ in range(2)]
        for name in ("variables", "_all_variables")
    }
    root = tf.Module()
    root.all, root._all_variables = lists.values()
    path = tf.train.Checkpoint(root=root).write(str(tmp_path / "ckpt"))
    with pytest.raises(ValueError, match="told apart"):
        tw.update(path, {"all/0": np.float32(1)})


def test_an_updated_checkpoint_restores(tmp_path):
    weight = tf.Variable([1.0], name="w")
    checkpoint = tf.train.Checkpoint(weight=weight)
    path = checkpoint.save(str(tmp_path / "ckpt"))
    tw.update(tmp_path, {"w": [5.0]}, names="variables")
    checkpoint.restore(path).assert_consumed()
    assert weight.numpy() == [5]


def test_read_events_gives_batches():
    with pytest.warns(UserWarning, match="not scalars"):
        runs = tw.read_events(DATA / "training/logs")
    (batch,) = runs
    assert list(batch) == ["run", "tag", "step", "wall_time", "value"]
    assert batch["step"][batch["tag"] == b"loss"].tolist() == [0, 10, 20, 30, 40, 50]
    assert (runs.num_rows, runs.hparams) == (12, {".": {}})


def test_read_events_gives_hyperparameters_by_run(tmp_path):
    from tensorboard.plugins.hparams import api

    settings = {"rate": 0.1, "kind": "adam", "fused": True}
    with tf.summary.create_file_writer(str(tmp_path / "a")).as_default():
        api.hparams(settings)
    assert tw.read_events(tmp_path).hparams == {"a": settings}


def test_large_values_are_read_when_they_are_asked_for(tmp_path):
    path = tmp_path / "events.out.tfevents.1"
    data = (DATA / "training/logs" / path.name).read_bytes()
    path.write_bytes(data)
    entries = tw.load(tmp_path)
    path.write_bytes(data + b"more")
    assert entries["note"][1] == b"step 1"
    path.write_bytes(data.replace(b"step 1", b"step 9"))
    with pytest.raises(OSError, match="changed"):
        entries["note"]


def test_an_authors_name_without_the_keyword_gets_a_hint(export):
    with pytest.raises(KeyError, match="names='variables' finds 'out/bias'"):
        tw.update(export, {"out/bias": np.zeros(2, "f")})


def test_a_plain_list_takes_the_dtype_of_its_variable_if_it_fits(tmp_path):
    path = tmp_path / "ckpt.index"
    tw.save(path, {"seed": np.uint32([0, 0]), "rate": np.float64(0)})
    tw.update(path, {"seed": [1, 2], "rate": 0.1})
    with pytest.raises(ValueError, match="'seed'"):
        tw.update(path, {"seed": [1, -2]})
    assert {name: x.tolist() for name, x in tw.load(path).items()} == {"seed": [1, 2], "rate": 0.1}


def test_a_plain_list_takes_the_dtype_of_a_models_variable(export):
    tw.update(export, {"out/bias": [1, 2]}, names="variables")
    assert tw.load(export, names="variables")["out/bias"].tolist() == [1, 2]
