"""Signatures of real exports, and the example clients against real TensorFlow behind gRPC."""

import json
import os
import subprocess

import keras
import models
import numpy as np
import pytest
import tensorflow as tf
from conftest import BUILD
from google.protobuf import json_format
from serving import Request, inputs_of, serving
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2


def run_example(name, *words):
    environment = {**os.environ, "no_grpc_proxy": "127.0.0.1"}
    subprocess.run([BUILD / "bin" / name, *words], check=True, timeout=120, env=environment)


def test_the_grpc_client_sends_a_strided_image_and_ragged_text(tmp_path):
    models.save_image_and_text(tmp_path)
    model = tf.saved_model.load(str(tmp_path))
    with serving(model) as (address, _):
        run_example("image_and_text", address, tmp_path, tmp_path / "out.npz")
    image = np.arange(3 * 480 * 640).astype(np.uint8).reshape(1, 3, 480, 640).transpose(0, 2, 3, 1)
    expected = model.serve(image, tf.ragged.constant([["a", "grey", "cat"], [], ["naïve"]]))
    assert {k: v.tolist() for k, v in np.load(tmp_path / "out.npz").items()} == {
        k: v.numpy().tolist() for k, v in expected.items()
    }


def test_a_recurrent_model_in_chunks_equals_one_call(tmp_path):
    models.save_recurrent(tmp_path)
    model = tf.saved_model.load(str(tmp_path))
    frames = np.random.default_rng(0).normal(size=(2, 43, 4)).astype(np.float32)
    np.save(tmp_path / "frames.npy", frames)
    with serving(model) as (address, requests):
        run_example("recurrent_stream", address, tmp_path / "frames.npy", tmp_path / "out.npz")
    assert len(requests) == 6
    for name, expected in model.serve(frames, tf.zeros([2, 5])).items():
        np.testing.assert_array_equal(np.load(tmp_path / "out.npz")[name], expected)


def save_keras(path):
    image, ids = keras.Input((4,), name="image"), keras.Input((None,), dtype="int32", name="ids")
    pooled = keras.layers.GlobalAveragePooling1D()(keras.layers.Embedding(9, 4)(ids))
    keras.Model({"image": image, "ids": ids}, keras.layers.Dense(2)(image + pooled)).export(
        path, verbose=False
    )


def save_unusual(path):
    """Keyword-only and variadic parameters and a constant, in a concrete function."""
    module = tf.Module()

    def serve(first, flag, *rest, words):
        return {"y": first + rest[0] + tf.cast(words.nrows(), tf.float32) * flag}

    module.serve = tf.function(serve, autograph=False)
    scalar = tf.TensorSpec([])
    traced = module.serve.get_concrete_function(
        scalar, 2, scalar, words=tf.RaggedTensorSpec([None, None], tf.string)
    )
    tf.saved_model.save(module, str(path), signatures=traced)


@pytest.mark.parametrize(
    ("save", "names"),
    [
        (save_keras, ["ids", "image"]),
        (save_unusual, ["first", "rest_0", "words"]),
        (models.save_structured, ["x_1", "x", "feats.doc", "feats.ids", "pair.0", "pair.1"]),
        (models.save_v1, ["dense", "ragged", "sparse"]),
    ],
)
def test_we_read_real_exports(tensorwire, tmp_path, save, names):
    save(tmp_path / "model")
    theirs = saved_model_pb2.SavedModel.FromString(
        (tmp_path / "model/saved_model.pb").read_bytes()
    ).meta_graphs[0]
    ours = json.loads(tensorwire("convert", tmp_path / "model", "-", "--to", "json"))[
        "signatureDef"
    ]
    assert {
        k: json_format.ParseDict(v, meta_graph_pb2.SignatureDef()) for k, v in ours.items()
    } == dict(theirs.signature_def)
    signatures = json.loads(tensorwire("inspect", tmp_path / "model", "--json"))["meta_graphs"][0][
        "signatures"
    ]
    assert [parameter["name"] for parameter in signatures[-1]["inputs"]] == names


def test_tensorflow_runs_our_request_as_the_function_was_meant(tensorwire, tmp_path):
    def serve(x_1, x):
        return {"y": tf.reduce_sum(x, axis=1) * x_1}

    models.save(
        tmp_path,
        serve,
        [tf.TensorSpec([None], tf.int64), tf.RaggedTensorSpec([None, None], tf.int64)],
    )
    (tmp_path / "x.json").write_text("[[1, 2], [3]]")
    (tmp_path / "x_1.json").write_text("[0, 10]")
    files = [f"{name}={tmp_path / name}.json" for name in ("x", "x_1")]
    request = Request.FromString(
        tensorwire("request", tmp_path, *files, "--model-name", "m", "-o", "-", "--to", "pb")
    )
    model = tf.saved_model.load(str(tmp_path))
    assert model.signatures["serving_default"](**inputs_of(request))["y"].numpy().tolist() == [
        0,
        30,
    ]


def test_500_mb_of_constants_need_under_50_mib_of_heap(tensorwire, tmp_path):
    weights = np.random.default_rng(0).random(125_000_000, np.float32)
    models.save(
        tmp_path,
        lambda at: {"y": tf.gather(tf.constant(weights), at)},
        [tf.TensorSpec([], tf.int32)],
    )
    assert (tmp_path / "saved_model.pb").stat().st_size > 500_000_000
    assert b"at: int32[]" in tensorwire("inspect", tmp_path, heap_mib=50)
