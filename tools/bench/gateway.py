"""Requests a second and latency through the example gateway, beside those of its backend alone.

Usage: tools/python tools/bench/gateway.py [SECONDS]
Build the gateway first, with examples/gateway/run --help. It needs h2load, from nghttp2-client.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests/interop"))
import models
from serving import SERVICE, gateway, request_with, serving

CALLERS = 32
IDS = list(range(16))


@dataclass
class Protocol:
    path: str
    body: bytes
    flags: list[str]


def grpc_frame(message: bytes) -> bytes:
    return b"\0" + len(message).to_bytes(4, "big") + message


REQUEST = request_with(ids=np.array(IDS), ids_1=np.array([0, len(IDS)]), gain=[1.0])
GRPC = Protocol(
    f"/{SERVICE}/Predict",
    grpc_frame(REQUEST.SerializeToString()),
    ["-H", "content-type: application/grpc", "-H", "te: trailers"],
)
REST = Protocol(
    "/v1/models/m:predict", json.dumps({"instances": [{"ids": IDS, "gain": 1}]}).encode(), ["--h1"]
)


def measure(address: str, protocol: Protocol, seconds: int, received: list[Any]) -> str:
    """Each caller has a connection, and sends its next request when the last one is answered."""
    received.clear()
    with tempfile.NamedTemporaryFile() as body, tempfile.NamedTemporaryFile() as log:
        Path(body.name).write_bytes(protocol.body)
        command = ["h2load", "-c", str(CALLERS), "-D", str(seconds), "-d", body.name]
        command += ["--log-file", log.name, *protocol.flags, f"http://{address}{protocol.path}"]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        _, statuses, microseconds = np.loadtxt(log.name, ndmin=2).T
    # A failed gRPC call has the HTTP status 200 too, so count the rows that reached the model.
    rows = sum(
        entry.value.tensor_shape.dim[0].size
        for request in list(received)
        for entry in request.inputs
        if entry.key == "gain"
    )
    if (statuses != 200).any() or rows < len(statuses):
        raise RuntimeError(f"calls to {address} failed")
    median, slowest = np.percentile(microseconds, [50, 99]) / 1000
    return f"{len(statuses) / seconds:,.0f} | {median:.1f} | {slowest:.1f}"


def main() -> None:
    seconds = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    print("| Path | Requests a second | Median, ms | 99th percentile, ms |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        models.save_embedding(Path(folder))
        with serving(tf.saved_model.load(folder)) as (backend, received):
            measure(backend, GRPC, 1, received)  # TensorFlow's first call is slow.
            print(f"| The backend alone, gRPC | {measure(backend, GRPC, seconds, received)} |")
            for label, flags in (("", []), (" with `--row-wise`", ["--row-wise", ""])):
                with gateway(folder, backend, *flags) as (_, grpc_address, rest_address):
                    for name, address, protocol in (
                        ("gRPC", grpc_address, GRPC),
                        ("REST", rest_address, REST),
                    ):
                        figures = measure(address, protocol, seconds, received)
                        print(f"| The gateway{label}, {name} | {figures} |")


if __name__ == "__main__":
    main()
