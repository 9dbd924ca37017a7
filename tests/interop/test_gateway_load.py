"""The example gateway before a backend with one model that hangs, all on the loopback address."""

import asyncio
import contextlib
import json
import os
import re
from pathlib import Path

import grpc
import numpy as np
import pytest
from serving import OPTIONS, SERVICE, Request, Response, gateway, request_with

MODEL = Path(__file__).resolve().parents[1] / "data/models/with_default"
X = np.ones((500, 3), np.float32)
BODY = json.dumps({"inputs": X.tolist()}).encode()


class Setup:
    """The backend echoes x, but never answers for the model "hung", and garbles "junk"."""

    hanging = 0  # Calls that the backend has now.

    @contextlib.asynccontextmanager
    async def running(self, *flags):
        method = grpc.unary_unary_rpc_method_handler(self._predict, Request.FromString)
        handlers = [
            grpc.method_handlers_generic_handler(SERVICE, {"Predict": method}),
            grpc.method_handlers_generic_handler(
                "tensorflow.serving.ModelService", {"GetModelStatus": method}
            ),
        ]
        server = grpc.aio.server(handlers=handlers)
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        try:
            with gateway(MODEL, f"127.0.0.1:{port}", *flags) as (self.process, address, self.rest):
                async with grpc.aio.insecure_channel(address, OPTIONS) as channel:
                    self._call = channel.unary_unary(f"/{SERVICE}/Predict")
                    yield self
        finally:
            await server.stop(None)

    async def _predict(self, request, _context):
        if request.model_spec.name == "hung":
            self.hanging += 1
            try:
                await asyncio.Event().wait()
            finally:
                self.hanging -= 1
        if request.model_spec.name == "junk":
            return b"\xff\xff"
        outputs = [{"key": "y", "value": request.inputs[0].value}]
        return Response(outputs=outputs).SerializeToString()

    async def until_hanging(self, count):
        async with asyncio.timeout(30):
            while self.hanging != count:
                await asyncio.sleep(0.01)

    async def call_grpc(self, model, timeout=None):
        call = self._call(request_with(model, x=X).SerializeToString(), timeout=timeout)
        with contextlib.suppress(grpc.RpcError):
            await call
        return (await call.code()).name

    async def call_rest(self, model, timeout=None, line="POST /v1/models/{}:predict"):
        """Hangs up after `timeout`, which the gateway is not told."""
        reader, writer = await asyncio.open_connection(*self.rest.split(":"))
        head = f"{line.format(model)} HTTP/1.1\r\nHost: {self.rest}\r\n"
        writer.write(f"{head}Content-Length: {len(BODY)}\r\n\r\n".encode() + BODY)
        try:
            return int((await asyncio.wait_for(reader.readline(), timeout)).split()[1])
        except TimeoutError:
            return "hung up"
        finally:
            writer.close()

    def measure(self, field):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s*(\d+)", status)[1])


@pytest.mark.parametrize("flags", [(), ("--row-wise", "")], ids=["default", "row-wise"])
def test_a_thousand_calls_time_out_and_harm_nobody(flags):
    async def wave(setup):
        calls = [call("hung", 0.5) for call in (setup.call_grpc, setup.call_rest) * 100]
        results = asyncio.gather(*calls)
        assert await setup.call_grpc("healthy", 5) == "OK"
        assert await setup.call_rest("healthy", 5) == 200
        threads = setup.measure("Threads")
        assert set(await results) == {"DEADLINE_EXCEEDED", "hung up"}
        return threads, setup.measure("VmHWM") // 1024

    async def run():
        async with Setup().running(*flags) as setup:
            assert await setup.call_grpc("healthy", 30) == "OK"
            idle_threads = setup.measure("Threads")
            # These have no deadline, so the model is hung throughout, and at SIGTERM.
            patient = asyncio.gather(setup.call_grpc("hung"), setup.call_rest("hung"))
            await setup.until_hanging(2)
            threads, peak_mib = zip(*[await wave(setup) for _ in range(5)], strict=True)
            print(f"threads: {idle_threads} idle, then {threads}; peak MiB: {peak_mib}")
            # gRPC may add two threads for each core, and a few for its timers.
            assert max(threads) <= idle_threads + 2 * os.cpu_count() + 16
            assert peak_mib[-1] <= peak_mib[0] + 16
            await setup.until_hanging(2)  # The others were cancelled there.

            setup.process.terminate()
            assert await asyncio.to_thread(setup.process.wait, 5) == 0
            assert await patient == ["UNAVAILABLE", 503]

    asyncio.run(run())


def test_a_full_queue_refuses_at_once_and_only_for_its_model():
    async def run():
        async with Setup().running("--max-pending", "4", "--drain", "0") as setup:
            waiting = asyncio.gather(*(setup.call_grpc("hung") for _ in range(4)))
            await setup.until_hanging(4)
            assert await setup.call_grpc("hung", 30) == "RESOURCE_EXHAUSTED"
            assert await setup.call_rest("hung", 30) == 429
            assert await setup.call_grpc("healthy", 30) == "OK"
            waiting.cancel()
            await setup.until_hanging(0)

    asyncio.run(run())


def test_a_malformed_reply_is_not_the_callers_fault():
    async def run():
        async with Setup().running() as setup:
            assert await setup.call_grpc("junk", 30) == "INTERNAL"
            assert await setup.call_rest("junk", 30) == 500
            assert await setup.call_rest("junk", 30, "GET /v1/models/{}") == 500

    asyncio.run(run())


def test_a_status_call_that_is_open_at_sigterm_is_unavailable():
    async def run():
        async with Setup().running("--drain", "0") as setup:
            status = asyncio.create_task(setup.call_rest("hung", 30, "GET /v1/models/{}"))
            await setup.until_hanging(1)
            setup.process.terminate()
            assert await status == 503

    asyncio.run(run())
