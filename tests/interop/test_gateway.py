"""Many callers through the example gateway, to a model with a ragged input in real TensorFlow."""

import gzip
import http.client
import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import models
import numpy as np
import pytest
import tensorflow as tf
from serving import OPTIONS, SERVICE, Request, Response, gateway, serving


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    models.save_embedding(folder)
    return folder, tf.saved_model.load(str(folder))


def request_of(ids, gain):
    tensors = {
        "ids": np.array([one for row in ids for one in row], np.int64),
        "ids_1": np.cumsum([0, *map(len, ids)]),
        "gain": np.array(gain, np.float32),
    }
    request = Request()
    for key, array in tensors.items():
        request.inputs.add(key=key, value=tf.make_tensor_proto(array))
    return request


def call_grpc(address, request, compression=None):
    """The outputs, or else the words of the refusal."""
    with grpc.insecure_channel(address, OPTIONS) as channel:
        method = channel.unary_unary(f"/{SERVICE}/Predict", Request.SerializeToString)
        try:
            response = Response.FromString(method(request, timeout=60, compression=compression))
        except grpc.RpcError as error:
            return f"{error.code().name}: {error.details()}"
    return {entry.key: tf.make_ndarray(entry.value).tolist() for entry in response.outputs}


def call_rest(address, body):
    connection = http.client.HTTPConnection(address, timeout=60)
    connection.request("POST", "/v1/models/m/versions/1:predict", json.dumps(body))
    response = connection.getresponse()
    reply = json.load(response)
    connection.close()
    if "predictions" in reply:
        return {key: [row[key] for row in reply["predictions"]] for key in ("sums", "gain")}
    return reply.get("outputs") or f"{response.status}: {reply['error']}"


def test_each_caller_gets_what_it_would_have_got_alone(model, tmp_path, tensorwire):
    folder, loaded = model

    def call(seed):
        random = np.random.default_rng(seed)
        ids = [
            random.integers(0, 100, size).tolist() for size in random.integers(0, 5, seed % 4 + 1)
        ]
        gain = random.integers(1, 9, len(ids)).tolist()
        alone = loaded.serve(tf.ragged.constant(ids, tf.int64, 1), tf.constant(gain, tf.float32))
        expected = {key: value.numpy().tolist() for key, value in alone.items()}
        if seed % 41 == 0:  # Only the model can refuse this one.
            ids[0], expected = [100], "is not in [0, 100)"
        elif seed % 7 == 0:
            gain, expected = [gain], "input 'gain'"
        got = [
            lambda: call_grpc(grpc_address, request_of(ids, gain)),
            lambda: call_rest(rest_address, {"inputs": {"ids": ids, "gain": gain}}),
            lambda: call_rest(
                rest_address,
                {"instances": [{"ids": i, "gain": g} for i, g in zip(ids, gain, strict=False)]},
            ),
        ][seed % 3]()
        assert expected in got if isinstance(expected, str) else got == expected
        return not isinstance(expected, str)

    log = tmp_path / "log.tfrecord"
    with (
        serving(loaded) as (backend, seen),
        gateway(folder, backend, "--log", log) as (process, grpc_address, rest_address),
        ThreadPoolExecutor(24) as callers,
    ):
        answered = sum(callers.map(call, range(600)))
        process.kill()
    most_rows = max(
        e.value.tensor_shape.dim[0].size for r in seen for e in r.inputs if e.key == "gain"
    )
    assert most_rows > 4, "nothing was batched"
    assert len(list(tf.data.TFRecordDataset(str(log)))) == answered > 450
    assert b"response/sums" in tensorwire("inspect", log)


def test_large_replies_other_fields_limits_and_metadata(model, convert):
    folder, loaded = model
    with serving(loaded) as (backend, seen), gateway(folder, backend) as (_, address, _):
        request = request_of([[1]] * 300_000, [1] * 300_000)
        request.client_id = b"me"
        assert len(call_grpc(address, request)["sums"]) == 300_000  # 6 MB.
        assert seen[0].client_id == b"me"

        request.inputs[2].value.CopyFrom(tf.make_tensor_proto(0.0, shape=[60_000_000]))
        assert call_grpc(address, request).startswith("RESOURCE_EXHAUSTED")

        with grpc.insecure_channel(address, OPTIONS) as channel:
            metadata = channel.unary_unary(f"/{SERVICE}/GetModelMetadata")(b"", timeout=60)
        assert b"ids_1" in convert(metadata, "--type", "GetModelMetadataResponse", to="pbtxt")


def test_compressed_calls_are_refused_and_idle_connections_block_nobody(model):
    folder, loaded = model
    with serving(loaded) as (backend, _), gateway(folder, backend) as (_, address, rest_address):
        request = request_of([[1]] * 1000, [1] * 1000)
        assert call_grpc(address, request, grpc.Compression.Gzip).startswith("UNIMPLEMENTED")
        connections = [http.client.HTTPConnection(rest_address, timeout=60) for _ in range(100)]
        body = json.dumps({"inputs": {"ids": [[1]], "gain": [1]}}).encode()
        # The first would have been closed by now, had the last waited for its thread.
        for connection in [*connections, connections[0]]:
            connection.request("POST", "/v1/models/m:predict", body)
            assert "outputs" in json.load(connection.getresponse())
        connection.request("POST", "/other", gzip.compress(body), {"Content-Encoding": "gzip"})
        assert connection.getresponse().status == 415
        for connection in connections:
            connection.close()
