"""Triton's own client through the example gateway, to models in real TensorFlow."""

import contextlib
import json
import os
import subprocess
import urllib.request
from pathlib import Path

import grpc
import models
import numpy as np
import pytest
import tensorflow as tf
from serving import OPTIONS, SERVICE, Request, Response, gateway, request_with, serving

HERE = Path(__file__).resolve().parent
X = [[0.5, -2, 3], [1e-3, 7, 0]]
WORDS = ["", "dög"]
INPUTS = [("x", "FP32", X), ("words", "BYTES", WORDS)]


def triton_side(*words):
    return [os.environ["TENSORWIRE_DIALECTS_PYTHON"], HERE / "triton_side.py", *words]


def call_triton(address, *calls):
    """Each call is a method of Triton's client and its keywords."""
    lines = "".join(json.dumps(call) + "\n" for call in calls)
    done = subprocess.run(
        triton_side("call", address), input=lines, stdout=subprocess.PIPE, text=True, check=True
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def infer(**keywords):
    return "infer", {"model_name": "m", "inputs": INPUTS, **keywords}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    def serve(x, words):
        return {"scores": tf.nn.softmax(x), "greetings": "hi " + words}

    folder = tmp_path_factory.mktemp("model")
    models.save(folder, serve, [tf.TensorSpec([None, 3]), tf.TensorSpec([None], tf.string)])
    return folder, tf.saved_model.load(str(folder))


@pytest.fixture(scope="module")
def expected(model):
    outputs = model[1].signatures["serving_default"](x=tf.constant(X), words=tf.constant(WORDS))
    return {
        "scores": outputs["scores"].numpy().tolist(),
        "greetings": [text.decode() for text in outputs["greetings"].numpy()],
    }


@pytest.fixture(scope="module", params=["serving", "oip"])
def address(request, model):
    """Of a gateway that speaks each protocol to its backend."""
    folder, loaded = model
    with contextlib.ExitStack() as stack:
        backend, _ = stack.enter_context(serving(loaded))
        _, first, _ = stack.enter_context(gateway(folder, backend, "--model-name", "m"))
        yield stack.enter_context(gateway(folder, first, "--backend-protocol", request.param))[1]


def test_tritons_client_gets_tensorflows_results(address, expected):
    whole, filtered = call_triton(address, infer(request_id="r1"), infer(outputs=[["scores"]]))
    assert (whole["id"], whole["outputs"]) == ("r1", expected)
    assert filtered["outputs"] == {"scores": expected["scores"]}


def predict(address, **arrays):
    """With Serving's protocol."""
    with grpc.insecure_channel(address, OPTIONS) as channel:
        send = channel.unary_unary(
            f"/{SERVICE}/Predict", Request.SerializeToString, Response.FromString
        )
        reply = send(request_with(**arrays), timeout=60)
    return {output.key: tf.make_ndarray(output.value) for output in reply.outputs}


def test_servings_client_gets_tensorflows_results(address, expected):
    outputs = predict(address, x=np.float32(X), words=WORDS)
    assert outputs["scores"].tolist() == expected["scores"]
    assert [text.decode() for text in outputs["greetings"]] == expected["greetings"]


def test_tritons_client_gets_health_and_metadata(address):
    *health, server, metadata = call_triton(
        address,
        ("is_server_live", {}),
        ("is_server_ready", {}),
        ("is_model_ready", {"model_name": "m"}),
        ("is_model_ready", {"model_name": "m", "model_version": "2"}),
        ("is_model_ready", {"model_name": "other"}),
        ("get_server_metadata", {"as_json": True}),
        ("get_model_metadata", {"model_name": "m", "as_json": True}),
    )
    assert health == [True, True, True, False, False]
    assert server["name"] == "tensorwire"
    assert metadata["versions"] == ["1"]
    assert metadata["inputs"] == [
        {"name": "words", "datatype": "BYTES", "shape": ["-1"]},
        {"name": "x", "datatype": "FP32", "shape": ["-1", "3"]},
    ]


def test_tritons_client_is_told_what_is_wrong(address):
    mistyped, unknown, classes = call_triton(
        address,
        infer(inputs=[("x", "FP64", X), INPUTS[1]]),
        infer(model_name="other"),
        infer(outputs=[["scores", 2]]),
    )
    assert "INVALID_ARGUMENT: input 'x'" in mistyped
    assert "NOT_FOUND" in unknown
    assert "a requested output has parameters" in classes


@pytest.fixture(scope="module")
def before_echo(tmp_path_factory):
    """A gateway whose backend is made of Triton's own generated classes."""
    folder = tmp_path_factory.mktemp("echo")
    models.save(folder, lambda x: {"x": x}, [tf.TensorSpec([None, 3])])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(triton_side("serve"), **pipes) as server:
        backend = server.stdout.readline().strip()
        with gateway(folder, backend, "--backend-protocol", "oip") as (_, *addresses):
            yield addresses


def test_servings_callers_reach_a_backend_of_the_other_protocol(before_echo):
    grpc_address, rest_address = before_echo
    np.testing.assert_array_equal(predict(grpc_address, x=np.float32(X))["x"], np.float32(X))

    def get(path):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{rest_address}/v1/models/{path}", timeout=60) as reply:
            return json.load(reply)

    assert get("m")["model_version_status"][0]["state"] == "AVAILABLE"
    assert get("m/metadata")["model_spec"]["version"] == "10"


def test_the_id_and_parameters_pass_both_ways(before_echo):
    sent = infer(inputs=INPUTS[:1], request_id="r2", parameters={"note": "é"}, priority=3)
    (answer,) = call_triton(before_echo[0], sent)
    assert answer["id"] == "r2"
    assert answer["parameters"] == {
        "note": {"string_param": "é"},
        "priority": {"uint64_param": "3"},
    }


def test_the_goldens_are_what_tritons_client_writes(tmp_path):
    def files(folder):
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    subprocess.run(triton_side("goldens", tmp_path), check=True)
    assert files(tmp_path) == files(HERE.parent / "data/oip")
