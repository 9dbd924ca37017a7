"""Each call of Serving through the example gateway, with its context, to real TensorFlow."""

import contextlib
import gzip
import http.client
import json
import sys
from pathlib import Path

import grpc
import pytest
import tensorflow as tf
from serving import OPTIONS, SERVICE, gateway

sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))
from model_server import CLASSES, ModelServer, save_model

PREDICT = "/v1/models/m:predict"
BODY = json.dumps({"inputs": {"ids": [[0, 1]], "gain": [2]}}).encode()
EXAMPLES = {
    "example_list": {
        "examples": [{"features": {"feature": {"box": {"float_list": {"value": [2, 1]}}}}}]
    }
}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    save_model(folder)
    with (
        ModelServer(folder).listening() as backend,
        gateway(folder, backend.address) as (_, grpc_address, rest_address),
    ):
        yield backend, grpc_address, rest_address


@pytest.fixture
def backend(running):
    return running[0]


@pytest.fixture
def call(running):
    def send(method, metadata=(), timeout=60, **fields):
        service = "tensorflow.serving.ModelService" if method == "GetModelStatus" else SERVICE
        request = CLASSES[method + "Request"](**fields).SerializeToString()
        reply = channel.unary_unary(f"/{service}/{method}")(request, timeout, metadata)
        return CLASSES[method + "Response"].FromString(reply)

    with grpc.insecure_channel(running[1], OPTIONS) as channel:
        yield send


@pytest.fixture
def fetch(running):
    """Every call of one test goes over the same connection."""

    def send(path, body=None, headers=None):
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        response = connection.getresponse()
        assert response.getheader("Content-Type") == "application/json"
        assert response.getheader("Content-Encoding") is None
        assert not response.will_close
        return response.status, json.load(response)

    with contextlib.closing(http.client.HTTPConnection(running[2], timeout=60)) as connection:
        yield send


def test_a_grpc_deadline_and_headers_reach_the_backend(call, backend):
    headers = [("authorization", "Bearer a"), ("trace-bin", b"\0\xff")]
    spec = {"name": "m", "signature_name": "size"}
    call("Regress", headers, timeout=1000, model_spec=spec, input=EXAMPLES)
    assert sorted(backend.received[-1].headers) == headers
    assert 900 < backend.received[-1].seconds_left < 1100


def test_a_rest_deadline_and_headers_reach_the_backend(fetch, backend):
    fetch(PREDICT, BODY, {"Authorization": "Bearer a", "Grpc-Timeout": "20S"})
    assert backend.received[-1].headers == [("authorization", "Bearer a")]
    assert 0 < backend.received[-1].seconds_left < 21


def test_rest_headers_reach_the_backend_as_grpc_can_carry_them(fetch, backend):
    headers = {"Cookie": "n=José".encode(), "K-Bin": "AP8=", "Connection": "x-hop", "X-Hop": "1"}
    assert fetch(PREDICT, BODY, headers)[0] == 200
    assert sorted(backend.received[-1].headers) == [("cookie", "n=Jos%C3%A9"), ("k-bin", b"\0\xff")]


def test_grpc_calls_of_examples(call):
    kind, size = ({"name": "m", "signature_name": name} for name in ("kind", "size"))
    classes = call("Classify", model_spec=kind, input=EXAMPLES).result
    values = call("Regress", model_spec=size, input=EXAMPLES).result
    pairs = [(one.label, one.score) for one in classes.classifications[0].classes]
    assert pairs == [("cat", 1), ("dög", -2)]
    assert values.regressions[0].value == -1
    tasks = [
        {"model_spec": kind, "method_name": tf.saved_model.CLASSIFY_METHOD_NAME},
        {"model_spec": size, "method_name": tf.saved_model.REGRESS_METHOD_NAME},
    ]
    both = call("MultiInference", tasks=tasks, input=EXAMPLES).results
    assert (both[0].classify, both[1].regress) == (classes, values)


def test_rest_calls_of_examples(fetch):
    def results(verb, signature):
        body = {"signature_name": signature, "examples": [{"box": [2.0, 1.0]}]}
        return fetch(f"/v1/models/m:{verb}", json.dumps(body))

    assert results("classify", "kind") == (200, {"results": [[["cat", 1], ["dög", -2]]]})
    assert results("regress", "size") == (200, {"results": [-1]})


def test_an_empty_list_takes_the_default_of_its_feature(fetch):
    examples = [{"box": [2.0, 1.0], "shift": shift} for shift in ([], 1)]
    body = json.dumps({"signature_name": "size", "examples": examples})
    assert fetch("/v1/models/m:regress", body) == (200, {"results": [-1, 1]})


def test_status_and_metadata_are_the_backends(call, fetch):
    versions = call("GetModelStatus", model_spec={"name": "m"}).model_version_status
    assert [one.version for one in versions] == [2, 1]
    _, status = fetch("/v1/models/m/versions/1")
    assert [one["state"] for one in status["model_version_status"]] == ["AVAILABLE"]
    _, metadata = fetch("/v1/models/m/metadata")
    assert "kind" in metadata["metadata"]["signature_def"]["signature_def"]


def test_a_model_that_is_not_served_has_no_metadata(call, fetch):
    assert fetch("/v1/models/other/metadata") == (404, {"error": "no model other"})
    with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
        call("GetModelMetadata", model_spec={"name": "other"}, metadata_field=["signature_def"])


def test_any_label_reaches_the_backend(fetch, backend):
    assert fetch("/v1/models/m/labels/blue-1.2%2Fb:predict", BODY)[0] == 200
    assert backend.received[-1].request.model_spec.version_label == "blue-1.2/b"


@pytest.mark.parametrize(
    ("status", "path", "body", "headers"),
    [
        pytest.param(404, "/other", BODY, {}, id="unknown URL"),
        pytest.param(400, PREDICT, b"{", {}, id="malformed"),
        pytest.param(413, PREDICT, [b" " * 2**20] * 65, {}, id="large"),
        pytest.param(415, PREDICT, gzip.compress(BODY), {"Content-Encoding": "gzip"}, id="gzip"),
    ],
)
def test_a_refusal_is_json_and_the_connection_goes_on(fetch, status, path, body, headers):
    got, reply = fetch(path, body, headers)
    assert (got, list(reply)) == (status, ["error"])
    assert fetch(PREDICT, BODY) == (200, {"outputs": {"gain": [2], "sums": [-3]}})


def test_a_reply_is_never_compressed(fetch):
    body = json.dumps({"inputs": {"ids": [[0]] * 5000, "gain": [2] * 5000}})
    _, reply = fetch(PREDICT, body, {"Accept-Encoding": "br, gzip"})
    assert reply["outputs"]["sums"] == [1] * 5000
