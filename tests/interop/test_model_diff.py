"""diff of real exports: it finds each single change, and none between two exports of a program."""

import json
import random
import shutil
import subprocess

import keras
import numpy as np
import pytest
import tensorflow as tf
from conftest import BUILD


def diff(old, new, *flags):
    done = subprocess.run(
        [BUILD / "bin/tensorwire", "diff", old, new, "--json", *flags],
        capture_output=True,
        check=False,
    )
    assert done.returncode in (0, 1), done.stderr.decode()
    report = json.loads(done.stdout)
    assert report["ok"] == (done.returncode == 0)
    return report


def ranker_settings(seed):
    rng = np.random.default_rng(seed)
    return {
        "kernel": rng.normal(size=(3, 4)).astype(np.float32),
        "words": [f"word{i}" for i in rng.permutation(20)],
        "op": tf.add,
        "offsets": rng.normal(size=4).astype(np.float32),
        "alpha": 0.25,
        "step": 0.5,
        "otherwise": 3.0,
        "extra": {},
        "age_default": 1.0,
        "gain_default": 2.0,
    }


def save_ranker(path, settings):
    """Examples, a vocabulary, a variable, a loop, a branch and an input with a default."""
    path.mkdir()
    (path / "vocabulary.txt").write_text("\n".join(settings["words"]))
    module = tf.Module()
    module.kernel = tf.Variable(settings["kernel"])
    module.table = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(str(path / "vocabulary.txt"), tf.string, -2, tf.int64, -1), -1
    )
    features = {
        "box": tf.io.FixedLenFeature([3], tf.float32),
        "word": tf.io.FixedLenFeature([], tf.string, ""),
        "age": tf.io.FixedLenFeature([], tf.float32, settings["age_default"]),
        "tags": tf.io.RaggedFeature(tf.int64),
        **settings["extra"],
    }
    gain_default = tf.constant(settings["gain_default"])

    def serve(inputs, gain=gain_default):
        parsed = tf.io.parse_example(inputs, features)
        y = settings["op"](parsed["box"] @ module.kernel, settings["offsets"])
        y = tf.nn.leaky_relu(y, settings["alpha"]) * parsed["age"][:, None]
        _, y = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * settings["step"]), (0, y))
        y = tf.cond(gain > 0, lambda: y * gain, lambda: y * settings["otherwise"])
        return {"y": y, "id": module.table.lookup(parsed["word"])}

    specs = [tf.TensorSpec([None], tf.string), tf.TensorSpec([])]
    module.serve = tf.function(serve, input_signature=specs, autograph=False)
    tf.saved_model.save(module, str(path / "model"), signatures=module.serve)
    return path / "model"


def nudged(array, rng, to=None):
    """One element moves to the next float, or to `to`."""
    array = array.copy()
    at = rng.randrange(array.size)
    array.flat[at] = np.nextafter(array.flat[at], np.float32(9)) if to is None else to
    return array


def swapped(words, rng):
    words = list(words)
    i, j = rng.sample(range(len(words)), 2)
    words[i], words[j] = words[j], words[i]
    return words


def new_feature(*default):
    return lambda *_: {"new": tf.io.FixedLenFeature([], tf.int64, *default)}


# The setting, its new value, the part and the words that must be reported, and whether it breaks.
CHANGES = {
    "weight": ("kernel", nudged, "weights", "kernel", False),
    "nan_weight": ("kernel", lambda a, rng: nudged(a, rng, np.nan), "weights", "new NaN", True),
    "asset": ("words", swapped, "assets", "vocabulary.txt", False),
    "op": ("op", lambda _, rng: rng.choice([tf.subtract, tf.maximum]), "graph", "AddV2", False),
    "constant": ("offsets", nudged, "graph", "1 of 4 elements", False),
    "nan_constant": ("offsets", lambda a, rng: nudged(a, rng, np.nan), "graph", "new NaN", True),
    "attribute": ("alpha", lambda _, rng: rng.random(), "graph", "alpha", False),
    "in_a_loop": ("step", lambda _, rng: rng.random(), "graph", "while_body", False),
    "in_a_branch": ("otherwise", lambda _, rng: rng.random(), "graph", "cond_false", False),
    "required_feature": ("extra", new_feature(), "signatures", "'new'", True),
    "optional_feature": ("extra", new_feature(0), "signatures", "'new'", False),
    "retyped_feature": (
        "extra",
        lambda *_: {"tags": tf.io.RaggedFeature(tf.string)},
        "signatures",
        "'tags'",
        True,
    ),
    "feature_default": ("age_default", lambda _, rng: rng.random(), "signatures", "'age'", False),
    "input_default": ("gain_default", lambda _, rng: rng.random(), "signatures", "'gain'", False),
}


@pytest.fixture(scope="module")
def ranker(tmp_path_factory):
    return save_ranker(tmp_path_factory.mktemp("ranker") / "base", ranker_settings(24))


@pytest.mark.parametrize("change", CHANGES)
def test_one_change_is_found(ranker, tmp_path, change):
    key, alter, part, words, breaking = CHANGES[change]
    settings = ranker_settings(24)
    settings[key] = alter(settings[key], random.Random(change))
    changed = save_ranker(tmp_path / "changed", settings)
    found = diff(ranker, changed)["differences"]
    assert any(d["part"] == part and words in d["where"] + d["description"] for d in found), found
    if part != "signatures":  # A parser and a default are in the graph as well.
        assert len(found) == 1, found
    assert diff(ranker, changed, "--fail-on", "breaking")["ok"] != breaking


def export_keras(build):
    def save(path):
        keras.utils.set_random_seed(1)
        build().export(str(path), verbose=False)
        return path

    return save


def dense_net():
    layers = keras.layers
    return keras.Sequential(
        [
            keras.Input((4,)),
            layers.Dense(8, "relu"),
            layers.Dropout(0.5),
            layers.Dense(2, "softmax"),
        ]
    )


def residual_net():
    layers = keras.layers
    image = keras.Input((8, 8, 3), name="image")
    y = layers.BatchNormalization()(layers.Conv2D(3, 3, padding="same")(image))
    return keras.Model(image, layers.GlobalAveragePooling2D()(image + y))


def recurrent_net():
    ids = keras.Input((None,), dtype="int32", name="ids")
    return keras.Model(ids, keras.layers.GRU(3)(keras.layers.Embedding(9, 4)(ids)))


def lookup_net():
    words = keras.Input((1,), dtype="string", name="words")
    ids = keras.layers.StringLookup(vocabulary=["a", "b", "c"])(words)
    return keras.Model(words, keras.layers.Embedding(4, 2)(ids))


def save_counter(path):
    """Side effects, an assertion, map_fn, a constant table and several traces of one function."""
    module = tf.Module()
    module.calls, module.total = tf.Variable(0), tf.Variable(0.0)
    module.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1, 2], [3, 4]), 0)

    def serve(x):
        tf.debugging.assert_non_negative(x)
        module.calls.assign_add(1)
        module.total.assign_add(tf.cast(tf.reduce_sum(x), tf.float32))
        return {"y": tf.map_fn(module.table.lookup, x)}

    module.serve = tf.function(serve, [tf.TensorSpec([None], tf.int32)], autograph=False)
    module.twice = tf.function(lambda x: x + x, autograph=False)
    for dtype in (tf.float32, tf.int64):
        module.twice.get_concrete_function(tf.TensorSpec([None], dtype))
    tf.saved_model.save(module, str(path), signatures=module.serve)
    return path


def save_session(path):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 2], name="x")
        y = x @ v1.get_variable("w", initializer=[[1.0], [2.0]])
        v1.train.GradientDescentOptimizer(0.1).minimize(tf.reduce_sum(y))
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(path), {"x": x}, {"y": y})
    return path


PROGRAMS = {
    "dense": export_keras(dense_net),
    "residual": export_keras(residual_net),
    "recurrent": export_keras(recurrent_net),
    "lookup": export_keras(lookup_net),
    "ranker": lambda path: save_ranker(path, ranker_settings(7)),
    "counter": save_counter,
    "session": save_session,
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_exports_of_one_program_are_the_same(tmp_path, program):
    exports = []
    for number in range(4):
        # As in a new process. Without it, Keras numbers the names of inputs and layers on.
        keras.backend.clear_session(free_memory=False)
        exports.append(PROGRAMS[program](tmp_path / str(number)))
    first, *others = exports
    for other in others:
        assert diff(first, other) == {"ok": True, "differences": [], "unchecked": []}


def test_layers_may_be_numbered_differently(tmp_path):
    first, second = (PROGRAMS["residual"](tmp_path / name) for name in "ab")
    assert (first / "saved_model.pb").read_bytes() != (second / "saved_model.pb").read_bytes()
    assert diff(first, second)["differences"] == []


def test_one_weight_of_a_keras_model_is_found_in_both_its_copies(tmp_path):
    model = residual_net()
    model.export(str(tmp_path / "old"), verbose=False)
    for number, weight in enumerate(model.weights[1:4]):
        value = weight.numpy()
        weight.assign(nudged(value, random.Random(number), np.nan))
        model.export(str(tmp_path / str(number)), verbose=False)
        weight.assign(value)
        found = diff(tmp_path / "old", tmp_path / str(number))["differences"]
        assert [(one["part"], one["breaking"]) for one in found] == [("weights", True)] * 2, found


def test_weights_that_change_places_are_found(tmp_path):
    def save(path, first, second):
        module = tf.Module()
        module.a, module.b = tf.Variable(2.0), tf.Variable(3.0)
        serve = tf.function(
            lambda x: x * getattr(module, first) + getattr(module, second),
            [tf.TensorSpec([])],
            autograph=False,
        )
        tf.saved_model.save(module, str(path), signatures=serve)
        return path

    found = diff(save(tmp_path / "ab", "a", "b"), save(tmp_path / "ba", "b", "a"))["differences"]
    assert {difference["part"] for difference in found} == {"graph"}


@pytest.mark.parametrize(
    "lost",
    [
        "variables/variables.index",
        "variables/variables.data-00000-of-00001",
        "assets/vocabulary.txt",
    ],
)
def test_verify_says_no_where_tensorflow_cannot_load(ranker, tmp_path, lost):
    def verifies():
        command = [BUILD / "bin/tensorwire", "verify", tmp_path / "copy"]
        return subprocess.run(command, capture_output=True, check=False).returncode

    shutil.copytree(ranker, tmp_path / "copy")
    assert verifies() == 0
    (tmp_path / "copy" / lost).unlink()
    assert verifies() == 1
    with pytest.raises((tf.errors.OpError, OSError)):
        tf.saved_model.load(str(tmp_path / "copy"))


@pytest.mark.parametrize("other", [tf.ones([3, 2]), tf.ones([2, 2], tf.float16)])
def test_variables_that_tensorflow_cannot_load_fail_the_gates(tmp_path, other):
    for name, value in [("old", tf.ones([2, 2])), ("new", tf.ones([2, 2])), ("other", other)]:
        module = tf.Module()
        module.kernel = tf.Variable(value)
        tf.saved_model.save(module, str(tmp_path / name))
    shutil.copytree(tmp_path / "other/variables", tmp_path / "new/variables", dirs_exist_ok=True)
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
        tf.saved_model.load(str(tmp_path / "new"))
    for words in ["verify new", "diff old new --fail-on breaking"]:
        command = [BUILD / "bin/tensorwire", *words.split()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 1
        assert "the graph restores float32[2, 2]" in done.stdout
