"""Logs against TensorBoard's own reader, and weights under the names that Keras gave them."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import keras_model
import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf
from conftest import BUILD
from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer
from tensorboard.plugins.hparams import api as hp

v1 = tf.compat.v1


def write_old_run(folder, random):
    """With restarts, as TensorFlow 1's Supervisor logs them."""
    folder.mkdir(parents=True)
    step = 0
    for number in range(3):
        events = [v1.Event(file_version="brain.Event:2")]
        events.append(v1.Event(step=step, session_log=v1.SessionLog(status=v1.SessionLog.START)))
        for _ in range(random.integers(5, 20)):
            numbers = random.normal(size=random.integers(1, 30))
            raw = tf.raw_ops.HistogramSummary(tag="weights", values=numbers)
            summary = v1.Summary.FromString(raw.numpy())
            summary.value.add(tag="loss", simple_value=random.normal())
            events.append(v1.Event(step=step, summary=summary))
            step += int(random.integers(1, 4))
        with tf.io.TFRecordWriter(str(folder / f"events.out.tfevents.{number}")) as writer:
            for event in events:
                event.wall_time = 1.7e9 + random.random()
                writer.write(event.SerializeToString())
        step = int(random.integers(1, step))


def write_new_run(folder, random):
    with tf.summary.create_file_writer(str(folder)).as_default():
        hp.hparams({"rate": 0.25, "kind": "adam"})
        for step in range(random.integers(5, 20)):
            tf.summary.scalar("a, b/loss", random.normal(), step)
            tf.summary.histogram("weights", random.normal(size=9), step, buckets=4)


def assert_as_tensorboard(tensorwire, folder):
    """Returns the number of points that were compared."""
    board = EventMultiplexer(size_guidance={"tensors": 0}).AddRunsFromDirectory(str(folder))
    board.Reload()
    archive = folder.with_suffix(".twa")
    tensorwire("convert", folder, archive)

    def entry(name):
        return json.loads(tensorwire("convert", archive, "-", "--to", "values", "--name", name))

    scalars, count = [], 0
    for run, kinds in sorted(board.Runs().items()):
        for tag in sorted(kinds["tensors"]):
            if tag.startswith("_hparams_"):
                continue
            name = tag if run == "." else f"{run}/{tag}"
            points = board.Tensors(run, tag)
            assert entry(f"{name}/step") == [point.step for point in points]
            assert entry(f"{name}/wall_time") == [point.wall_time for point in points]
            for got, point in zip(entry(name), points, strict=True):
                want = tf.make_ndarray(point.tensor_proto)
                np.testing.assert_array_equal(np.array(got, want.dtype), want, strict=True)
                if want.ndim == 0:
                    scalars.append((run, tag, point.step, point.wall_time, want))
            count += len(points)
    _, *rows = csv.reader(io.StringIO(tensorwire("convert", folder, "-", "--to", "csv").decode()))
    for (run, tag, step, time, value), want in zip(rows, scalars, strict=True):
        assert (run, tag, int(step), float(time), want[4].dtype.type(value)) == want
    return count


@pytest.mark.parametrize("seed", range(3))
def test_tensorflows_logs_match_tensorboard(tensorwire, tmp_path, seed):
    random = np.random.default_rng(seed)
    logs = tmp_path / "logs"
    write_old_run(logs, random)
    write_old_run(logs / "old/eval", random)
    write_new_run(logs / "train", random)
    assert assert_as_tensorboard(tensorwire, logs) > 30
    kind = tensorwire("convert", logs, "-", "--to", "values", "--name", "train/hparams/kind")
    assert json.loads(kind) == "adam"


def test_a_tag_is_read_without_the_images_beside_it(tensorwire, tmp_path):
    with tf.summary.create_file_writer(str(tmp_path / "logs")).as_default():
        for step in range(100):
            tf.summary.write("image", tf.constant(bytes(1 << 20)), step)
            tf.summary.scalar("loss", step, step)
    for flag in ("--name", "--match"):
        tensorwire("convert", tmp_path / "logs", tmp_path / "l.npz", flag, "loss", heap_mib=48)
    assert np.load(tmp_path / "l.npz")["loss"].tolist() == list(range(100))


@pytest.fixture(scope="module")
def model():
    return keras_model.trained()


@pytest.fixture(scope="module")
def pytorch(model, tmp_path_factory):
    """A folder with the model's export, and what pytorch_side.py makes."""
    folder = tmp_path_factory.mktemp("pytorch")
    model.export(str(folder / "export"), verbose=False)
    np.save(folder / "x.npy", keras_model.X)
    convert = ["convert", folder / "export", folder / "weights.npz", "--names", "variables"]
    subprocess.run([BUILD / "bin/tensorwire", *convert], check=True)
    script = Path(__file__).with_name("pytorch_side.py")
    subprocess.run([os.environ["TENSORWIRE_NEIGHBOURS_PYTHON"], script, folder], check=True)
    return folder


def test_pytorchs_logs_match_tensorboard(tensorwire, pytorch):
    assert assert_as_tensorboard(tensorwire, pytorch / "logs") > 100
    tables = json.loads(tensorwire("inspect", pytorch / "logs", "--json"))["tables"]
    assert [row["value"] for row in tables["hyperparameters"]][1:] == ["'sgd'", 0.125]


def test_keras_weights_give_the_same_outputs_in_pytorch(model, pytorch):
    got = json.loads((pytorch / "y.json").read_text())
    np.testing.assert_allclose(got, model(keras_model.X), atol=1e-5)


def test_an_export_counts_each_weight_once(tensorwire, model, pytorch):
    report = json.loads(tensorwire("inspect", pytorch / "export", "--json"))
    assert report["totals"]["parameters"] == model.count_params()
    assert b"variables/0 (hidden/kernel): " in tensorwire("inspect", pytorch / "export")


def exported(tensorwire, path, *flags):
    return safetensors.numpy.load(tensorwire("convert", path, "-", "--to", "safetensors", *flags))


def test_weights_that_are_keyed_under_the_optimizer_are_not_its_state(tensorwire, model, tmp_path):
    path = tf.train.Checkpoint(model=model).write(str(tmp_path / "ckpt"))
    got = exported(tensorwire, path, "--names", "variables", "--skip-optimizer")
    np.testing.assert_equal(got, {weight.path: weight.numpy() for weight in model.weights})
    totals = json.loads(tensorwire("inspect", path, "--json"))["totals"]
    assert totals["parameters"] == model.count_params()
    assert totals["optimizer"]["entries"] == len(model.optimizer.variables)


def test_clashing_names_are_told_apart(tensorwire, tmp_path):
    twins = {key: tf.Variable(0.0, name="w") for key in "ab"}
    path = tf.train.Checkpoint(**twins, plain=tf.Variable(1.0)).write(str(tmp_path / "ckpt"))
    assert exported(tensorwire, path, "--names", "variables") == {"w@a": 0, "w@b": 0, "plain": 1}


def test_tensorflow_1_leaves_its_optimizer_and_its_saver_behind(tensorwire, tmp_path):
    with tf.Graph().as_default() as graph, v1.Session() as session:
        weight = v1.get_variable("w", initializer=[1.0, 2.0])
        v1.train.AdamOptimizer().minimize(tf.reduce_sum(weight))
        v1.summary.scalar("first", weight[0])
        session.run(v1.global_variables_initializer())
        v1.train.Saver(sharded=True, name="keeper").save(session, str(tmp_path / "ckpt"))
        (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    assert list(exported(tensorwire, tmp_path / "ckpt", "--skip-optimizer")) == ["w"]
    constants = exported(tensorwire, tmp_path / "graph.pb")
    assert [1, 2] in [value.tolist() for value in constants.values()]
