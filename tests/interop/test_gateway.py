"""Many callers through the example gateway, to models in real TensorFlow."""

import contextlib
import http.client
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import models
import numpy as np
import pytest
import tensorflow as tf
from serving import GATEWAY, OPTIONS, SERVICE, Request, Response, gateway, request_with, serving

ROW_WISE = ("--row-wise", "serving_default")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    models.save_embedding(folder)
    return folder, tf.saved_model.load(str(folder))


def request_of(ids, gain):
    return request_with(
        ids=np.array([one for row in ids for one in row], np.int64),
        ids_1=np.cumsum([0, *map(len, ids)]),
        gain=np.array(gain, np.float32),
    )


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


def call_together(folder, requests, *flags):
    """Sends each x from one of 8 callers, by gRPC and REST in turn, to a backend so slow that
    calls pile up. Returns each y or refusal, and the requests that the backend got."""
    function = tf.saved_model.load(str(folder))

    class Slow:
        @property
        def signatures(self):
            time.sleep(0.002)
            return function.signatures

    def call(number):
        x = requests[number]
        if number % 2:
            return call_rest(rest_address, {"inputs": x.tolist()})
        outputs = call_grpc(grpc_address, request_with(x=x))
        return outputs if isinstance(outputs, str) else outputs["y"]

    with (
        serving(Slow()) as (backend, seen),
        gateway(folder, backend, *flags) as (_, grpc_address, rest_address),
        ThreadPoolExecutor(8) as callers,
    ):
        return list(callers.map(call, range(len(requests)))), seen


def random_rows(count):
    random = np.random.default_rng(1)
    return [random.integers(0, 9, (n % 3 + 1, 2)).astype(np.float32) for n in range(count)]


@pytest.mark.parametrize(
    ("function", "flags"),
    [
        pytest.param(lambda x: tf.sort(x, axis=0), (), id="sort"),
        pytest.param(lambda x: tf.nn.softmax(x, axis=0), (), id="softmax over the batch"),
        pytest.param(
            lambda x: tf.matmul(x, x, transpose_b=True),
            ROW_WISE,
            id="each row with each, named row-wise",
        ),
    ],
)
def test_rows_of_different_callers_do_not_meet(function, flags, tmp_path):
    models.save(tmp_path, lambda x: {"y": function(x)}, [tf.TensorSpec([None, 2])])
    requests = random_rows(200)
    answers, _ = call_together(tmp_path, requests, *flags)
    for x, y in zip(requests, answers, strict=True):
        np.testing.assert_allclose(y, function(x), rtol=1e-6)


def test_these_callers_would_meet_if_their_requests_were_merged(tmp_path):
    models.save(tmp_path, lambda x: {"y": tf.sort(x, axis=0)}, [tf.TensorSpec([None, 2])])
    requests = random_rows(200)
    answers, _ = call_together(tmp_path, requests, *ROW_WISE)
    assert answers != [np.sort(x, axis=0).tolist() for x in requests]


def test_a_model_with_state_runs_once_for_each_call_even_if_that_fails(tmp_path):
    module = tf.Module()
    module.calls = tf.Variable(0.0)

    def serve(x):
        ticket = module.calls.assign_add(1)
        tf.debugging.assert_non_negative(x + 0 * ticket, message="negative")
        return {"y": tf.concat([x[:, :1], tf.ones_like(x[:, :1]) * ticket], axis=1)}

    module.serve = tf.function(serve, input_signature=[tf.TensorSpec([None, 2])], autograph=False)
    tf.saved_model.save(module, str(tmp_path), signatures=module.serve)
    requests = [np.float32([[n if n % 9 else -1, 0]]) for n in range(200)]
    answers, seen = call_together(tmp_path, requests)
    assert len(seen) == len(requests)
    ticket_of = {
        tf.make_ndarray(request.inputs[0].value)[0, 0]: ticket
        for ticket, request in enumerate(seen, 1)
    }
    for n, answer in enumerate(answers):
        assert answer == [[n, ticket_of[n]]] if n % 9 else "negative" in answer


def test_an_unknown_row_wise_signature_stops_the_gateway(model):
    with serving(model[1]) as (backend, _):
        command = [GATEWAY, model[0], backend, "--row-wise", "other"]
        command += ["--grpc-port", "0", "--rest-port", "0"]
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    assert done.returncode == 1
    assert "'other'" in done.stderr


def test_merged_callers_get_what_they_would_have_got_alone(model, tmp_path, tensorwire):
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
    flags = [*ROW_WISE, "--retry-alone", "--log", log]
    with (
        serving(loaded) as (backend, seen),
        gateway(folder, backend, *flags) as (process, grpc_address, rest_address),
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


def test_large_replies_other_fields_and_limits(model):
    folder, loaded = model
    with serving(loaded) as (backend, seen), gateway(folder, backend) as (_, address, _):
        request = request_of([[1]] * 300_000, [1] * 300_000)
        request.client_id = b"me"
        assert len(call_grpc(address, request)["sums"]) == 300_000  # 6 MB.
        assert seen[0].client_id == b"me"

        request.inputs[2].value.CopyFrom(tf.make_tensor_proto(0.0, shape=[60_000_000]))
        assert call_grpc(address, request).startswith("RESOURCE_EXHAUSTED")


def test_a_named_model_is_described_though_the_backend_has_only_predict(model):
    folder, loaded = model
    with (
        serving(loaded) as (backend, _),
        gateway(folder, backend, "--model-name", "m") as (_, _, address),
        contextlib.closing(http.client.HTTPConnection(address, timeout=60)) as connection,
    ):
        connection.request("GET", "/v1/models/m/metadata")
        assert b"ids_1" in connection.getresponse().read()
        connection.request("GET", "/v1/models/other/metadata")
        assert connection.getresponse().status == 404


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
        for connection in connections:
            connection.close()
