"""The clients in the Open Inference Protocol, against messages that Triton's client wrote."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import ml_dtypes
import numpy as np
import pytest

import tensorwire as tw

GOLDENS = Path(__file__).resolve().parents[1] / "data/oip"
COUNTING = np.arange(6).reshape(2, 3)
INTEGERS = [f"{sign}INT{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
ARRAYS = {
    "BF16": COUNTING.astype(ml_dtypes.bfloat16),
    "BOOL": COUNTING.astype(bool),
    "BYTES": COUNTING.astype("S").astype(object),
    **{f"FP{bits}": COUNTING.astype(f"float{bits}") for bits in (16, 32, 64)},
    **{name: COUNTING.astype(name.lower()) for name in INTEGERS},
}


@pytest.fixture
def server(monkeypatch):
    """Its address, the requests that it got, and the reply to each method."""
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    received = []
    replies = {
        "ModelInfer": (GOLDENS / "response.pb").read_bytes(),
        "ModelMetadata": (GOLDENS / "metadata.pb").read_bytes(),
        "ModelReady": b"\x08\x01",
    }

    def method(name):
        return grpc.unary_unary_rpc_method_handler(
            lambda request, _: received.append(request) or replies[name]
        )

    handler = grpc.method_handlers_generic_handler(
        "inference.GRPCInferenceService", {name: method(name) for name in replies}
    )
    running = grpc.server(ThreadPoolExecutor(1), [handler])
    port = running.add_insecure_port("127.0.0.1:0")
    running.start()
    yield f"127.0.0.1:{port}", received, replies
    running.stop(None).wait()


@pytest.fixture
def client(server):
    with tw.Client(server[0], protocol="oip") as made:
        yield made


def test_predict_sends_the_bytes_of_tritons_client(client, server):
    parameters = {"text": "é", "flag": np.True_, "count": np.int32(-2), "ratio": 0.5}
    client.predict("m", ARRAYS, version=3, outputs="FP32", request_id="r1", parameters=parameters)
    assert server[1] == [(GOLDENS / "request.pb").read_bytes()]


def test_predict_reads_every_datatype(server):
    async def predict():
        async with tw.AsyncClient(server[0], protocol="oip") as client:
            return await client.predict("m", {})

    outputs = asyncio.run(predict())
    assert outputs.keys() == ARRAYS.keys()
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(outputs[name], array, strict=True)


def test_a_servers_metadata_binds_inputs(client, server):
    signature = client.get_model_metadata("m").signatures["serving_default"]
    with pytest.raises(ValueError, match=r"float32\[\?, 3\]"):
        client.predict("m", {"x": [[1, 2]]}, signature=signature)
    client.predict("m", {"x": [[1, 2, 3]]}, signature=signature)
    assert server[1][-1].endswith(np.float32([1, 2, 3]).tobytes())


def test_the_status_is_the_models_readiness(client, server):
    assert client.get_model_status("m", version=3) == [(3, "AVAILABLE", "OK", "")]
    assert server[1] == [b"\x0a\x01m\x12\x013"]
    server[2]["ModelReady"] = b""
    assert client.get_model_status("m")[0][:3] == (0, "UNKNOWN", "UNAVAILABLE")


@pytest.mark.parametrize(
    ("keywords", "error", "cause"),
    [
        ({"signature": "other"}, ValueError, "signature 'other'"),
        ({"inputs": {"z": np.complex64([1j])}}, ValueError, "input 'z'.*complex64"),
        ({"parameters": {"n": 2**64}}, ValueError, "64 bits"),
        ({"parameters": {"n": [1]}}, TypeError, "parameter 'n'"),
    ],
)
def test_what_the_protocol_cannot_carry_is_not_sent(client, server, keywords, error, cause):
    with pytest.raises(error, match=cause):
        client.predict("m", **{"inputs": {}, **keywords})
    assert server[1] == []


def test_parameters_need_the_protocol(server):
    with tw.Client(server[0]) as client, pytest.raises(ValueError, match="protocol='oip'"):
        client.predict("m", {}, parameters={"priority": 1})


def test_a_server_of_the_other_protocol_gets_a_hint(server):
    with tw.Client(server[0]) as client, pytest.raises(Exception, match=r"/Predict; .*protocol="):
        client.predict("m", {})


def test_an_unknown_protocol_is_refused(server):
    with pytest.raises(ValueError, match="'serving' or 'oip'"):
        tw.Client(server[0], protocol="triton")
