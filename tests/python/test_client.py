"""Client and AsyncClient, against a grpcio server with real TensorFlow behind it."""

import asyncio
import threading

import grpc
import numpy as np
import pytest
import tensorflow as tf
from model_server import ModelServer, save_model

import tensorwire as tw

FLAT = {"ids": np.int64([0, 1, 1]), "ids_1": np.int64([0, 3, 3]), "gain": np.float32([2, 3])}
BOXES = [[1.0, 2.0], [3.0, 0.25]]


def example(**features):
    lists = {
        name: {"float_list" if name == "box" else "int64_list": {"value": values}}
        for name, values in features.items()
    }
    return tf.train.Example(features={"feature": lists})


EXAMPLES = [example(box=box) for box in BOXES]


@pytest.fixture(scope="module")
def running_server(tmp_path_factory):
    path = tmp_path_factory.mktemp("model")
    save_model(path)
    with ModelServer(path).listening() as server:
        yield server


@pytest.fixture
def server(running_server, monkeypatch):
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    running_server.received.clear()
    running_server.script.clear()
    return running_server


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request, server):
    """Makes a client of either kind, whose methods block."""

    class Awaited:
        def __init__(self, client):
            self.client = client

        def __getattr__(self, name):
            return lambda *a, **k: runner.run(getattr(self.client, name)(*a, **k))

    def make(**options):
        if request.param == "blocking":
            clients.append(tw.Client(server.address, **options))
        else:
            clients.append(Awaited(tw.AsyncClient(server.address, **options)))
        return clients[-1]

    clients = []
    with asyncio.Runner() as runner:
        yield make
        for client in clients:
            client.close()


def run_directly(server, signature, examples=EXAMPLES):
    records = tf.constant([one.SerializeToString() for one in examples])
    return server.loaded.signatures[signature](inputs=records)


def failing(code):
    return lambda context: context.abort(grpc.StatusCode[code], "as planned")


def wait_for_the_end(context):
    ended = threading.Event()
    if context.add_callback(ended.set):
        assert ended.wait(60)


def test_predict_binds_ragged_inputs_to_a_signature(connect, server):
    signature = tw.Model(server.path).signatures["serving_default"]
    outputs = connect().predict("m", {"ids": [[0, 1, 1], []], "gain": [2, 3]}, signature=signature)
    ids = tf.ragged.constant([[0, 1, 1], []], tf.int64)
    tw.assert_equal(outputs, server.loaded.serve(ids, [2.0, 3.0]))


def test_predict_needs_a_signature_for_a_ragged_input(connect):
    with pytest.raises(ValueError, match="signature="):
        connect().predict("m", {"ids": tw.Ragged.from_list([[1]])})


def test_predict_returns_the_outputs_that_were_asked_for(connect):
    assert list(connect().predict("m", FLAT, outputs="gain")) == ["gain"]


def test_a_version_is_a_number_or_a_label(connect, server):
    client = connect()
    for version in (0, np.int64(7), "canary", None):
        client.predict("m", FLAT, version=version)
        client.get_model_metadata("m", version=version)
    specs = [one.request.model_spec for one in server.received]
    sent = [(s.version.value if s.HasField("version") else None, s.version_label) for s in specs]
    assert sent[::2] == sent[1::2] == [(0, ""), (7, ""), (None, "canary"), (None, "")]


@pytest.mark.parametrize(
    "examples",
    [{"box": BOXES}, EXAMPLES, np.array([one.SerializeToString() for one in EXAMPLES], object)],
    ids=["columns", "messages", "bytes"],
)
def test_classify_and_regress_give_the_outputs_of_the_model(connect, server, examples):
    client = connect()
    tw.assert_equal(client.classify("m", examples, signature="kind"), run_directly(server, "kind"))
    tw.assert_equal(client.regress("m", examples, signature="size"), run_directly(server, "size"))


@pytest.mark.parametrize("context", [{"shift": 5}, example(shift=[5])], ids=["mapping", "message"])
def test_a_context_reaches_each_example(connect, server, context):
    expected = run_directly(server, "size", [example(box=box, shift=[5]) for box in BOXES])
    tw.assert_equal(connect().regress("m", EXAMPLES, context=context, signature="size"), expected)


def test_multi_inference_gives_a_result_for_each_signature(connect, server):
    results = connect().multi_inference("m", EXAMPLES, {"size": "regress", "kind": "classify"})
    tw.assert_equal(results, {name: run_directly(server, name) for name in ("size", "kind")})


def test_multi_inference_refuses_a_reply_with_too_few_results(connect, server):
    server.script.append(lambda _: b"")
    with pytest.raises(ValueError, match="0 results for 1 tasks"):
        connect().multi_inference("m", EXAMPLES, {"size": "regress"})


def test_the_metadata_has_signatures_that_bind(connect, server):
    client = connect()
    signatures = client.get_model_metadata("m").signatures
    assert signatures.keys() == server.loaded.signatures.keys()
    assert signatures["kind"].outputs["scores"].spec == tw.Spec("float32", (None, 2))
    lists = {name: array.tolist() for name, array in FLAT.items()}
    outputs = client.predict("m", lists, signature=signatures["serving_default"])
    assert outputs["sums"].tolist() == [-7, 0]


def test_the_status_of_all_versions_or_of_one(connect):
    failed, available = (2, "END", "NOT_FOUND", "no variables"), (1, "AVAILABLE", "OK", "")
    assert connect().get_model_status("m") == [failed, available]
    assert connect().get_model_status("m", version=1) == [available]


def test_headers_of_a_call_replace_those_of_the_client(connect, server):
    client = connect(metadata={"Authorization": "Bearer a", "tenant": "t"})
    client.predict("m", FLAT, metadata=[("authorization", "Bearer b"), ("trace-bin", b"\0\xff")])
    client.get_model_status("m")
    assert [sorted(one.headers) for one in server.received] == [
        [("authorization", "Bearer b"), ("tenant", "t"), ("trace-bin", b"\0\xff")],
        [("authorization", "Bearer a"), ("tenant", "t")],
    ]


@pytest.mark.parametrize(
    "header",
    [("key", "secret\n"), ("key", "secreté"), ("key", b"secret"), ("a b", "secret"), "secret"],
)
def test_a_bad_header_is_refused_without_showing_its_value(connect, server, header):
    with pytest.raises((TypeError, ValueError)) as caught:
        connect().predict("m", FLAT, metadata=[header])
    assert "secret" not in str(caught.value)
    assert not server.received


@pytest.mark.parametrize(
    ("code", "exception"),
    [
        ("INVALID_ARGUMENT", ValueError),
        ("NOT_FOUND", KeyError),
        ("UNAVAILABLE", ConnectionError),
        ("UNAUTHENTICATED", PermissionError),
        ("RESOURCE_EXHAUSTED", OSError),
    ],
)
def test_a_failed_call_raises_and_is_not_repeated(connect, server, code, exception):
    server.script.append(failing(code))
    with pytest.raises(exception, match=f"{code}: as planned") as caught:
        connect().predict("m", FLAT)
    assert caught.value.__cause__.code().name == code
    assert len(server.received) == 1


def test_retries_repeat_a_call_with_its_headers_and_deadline(connect, server):
    server.script += [failing("UNAVAILABLE")] * 2
    client = connect(retries=2, backoff=0.001)
    assert client.predict("m", FLAT, metadata={"a": "b"}, timeout=30)["gain"].tolist() == [2, 3]
    assert [one.headers for one in server.received] == [[("a", "b")]] * 3
    assert all(one.seconds_left < 31 for one in server.received)


def test_retries_end(connect, server):
    server.script += [failing("UNAVAILABLE")] * 3
    with pytest.raises(ConnectionError):
        connect(retries=1, backoff=0).predict("m", FLAT)
    assert len(server.received) == 2


def test_only_the_chosen_codes_are_retried(connect, server):
    server.script += [failing("RESOURCE_EXHAUSTED")] * 2
    with pytest.raises(OSError, match="RESOURCE_EXHAUSTED"):
        connect(retries=3).predict("m", FLAT)
    connect(retries=3, retry_on=["RESOURCE_EXHAUSTED"], backoff=0).predict("m", FLAT)
    assert len(server.received) == 3


def test_no_retry_waits_beyond_the_deadline(connect, server):
    server.script.append(failing("UNAVAILABLE"))
    with pytest.raises(ConnectionError):
        connect(retries=1, backoff=1000).predict("m", FLAT, timeout=60)


def test_a_hung_server_is_a_timeout(connect, server):
    client = connect()
    client.get_model_status("m", timeout=float("inf"))
    server.script.append(wait_for_the_end)
    with pytest.raises(TimeoutError):
        client.predict("m", FLAT, timeout=0.2)


def test_a_reply_may_exceed_4_mib_but_not_the_limit(connect):
    rows = 1_100_000
    inputs = {"ids": np.int64([]), "ids_1": np.zeros(rows + 1, "i8"), "gain": np.ones(rows, "f4")}
    assert connect().predict("m", inputs, outputs="gain")["gain"].sum() == rows
    with pytest.raises(OSError, match="RESOURCE_EXHAUSTED"):
        connect(max_message_bytes=10).predict("m", FLAT)


def test_a_closed_client_refuses_calls(connect):
    client = connect()
    client.close()
    with pytest.raises(ValueError, match="closed"):
        client.predict("m", FLAT)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda connect: connect(retries=-1), "retries"),
        (lambda connect: connect(retry_on="BUSY"), "retry_on"),
        (lambda connect: connect(retry=1), "retry"),
        (lambda connect: connect().predict(1, FLAT), "model"),
        (lambda connect: connect().predict("m", [1]), "inputs"),
        (lambda connect: connect().predict("m", FLAT, version=1.5), "version"),
        (lambda connect: connect().predict("m", FLAT, timeout="5"), "timeout"),
        (lambda connect: connect().classify("m", b"one"), "examples"),
        (lambda connect: connect().classify("m", [tf.train.Feature()]), "examples"),
        (lambda connect: connect().multi_inference("m", EXAMPLES, {"a": "predict"}), "tasks"),
    ],
)
def test_a_wrong_argument_is_named(connect, call, name):
    with pytest.raises((TypeError, ValueError), match=name):
        call(connect)


def test_the_callers_channel_stays_open(server):
    with grpc.insecure_channel(server.address) as channel:
        for _ in range(2):
            with tw.Client(channel) as client:
                assert client.get_model_status("m")
        with pytest.raises(TypeError, match=r"grpc\.aio\.Channel"):
            tw.AsyncClient(channel)


def test_the_callers_asyncio_channel_stays_open(server):
    async def main():
        async with grpc.aio.insecure_channel(server.address) as channel:
            for _ in range(2):
                async with tw.AsyncClient(channel) as client:
                    assert await client.get_model_status("m")
            with pytest.raises(TypeError, match="AsyncClient"):
                tw.Client(channel)

    asyncio.run(main())


def test_asyncio_calls_wait_together_and_each_gets_its_own_answer(server):
    barrier = threading.Barrier(4)
    server.script += [lambda _: barrier.wait(60)] * 4

    async def main():
        async with tw.AsyncClient(server.address) as client:
            calls = [client.predict("m", {**FLAT, "gain": np.float32([n, n])}) for n in range(4)]
            return await asyncio.gather(*calls)

    assert [outputs["gain"][0] for outputs in asyncio.run(main())] == [0, 1, 2, 3]


def test_cancelling_a_task_cancels_its_call_on_the_server(server):
    arrived, ended = threading.Event(), threading.Event()
    server.script.append(lambda context: (arrived.set(), wait_for_the_end(context), ended.set()))

    async def main():
        async with tw.AsyncClient(server.address, retries=3, retry_on="CANCELLED") as client:
            task = asyncio.create_task(client.predict("m", FLAT, timeout=None))
            assert await asyncio.to_thread(arrived.wait, 60)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert await asyncio.to_thread(ended.wait, 60)

    asyncio.run(main())
    assert len(server.received) == 1


def test_an_asyncio_client_refuses_a_second_loop(server):
    client = tw.AsyncClient(server.address)
    with asyncio.Runner() as first:
        first.run(client.get_model_status("m"))
        with pytest.raises(RuntimeError, match="event loop"):
            asyncio.run(client.get_model_status("m"))
        first.run(client.close())
