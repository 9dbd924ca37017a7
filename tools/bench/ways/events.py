"""TensorBoard's logs, against its own reader in Rust and TensorFlow's in Python."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import tensorboard_data_server
import tensorflow as tf
from tensorboard import context
from tensorboard.data import grpc_provider

import tensorwire as tw
from ways import Way, Ways, made_once

TAGS = 10
NANOSECONDS = {"s": 1e9, "ms": 1e6, "µs": 1e3, "ns": 1}


def write_logs(folder: Path, runs: int, scalars: int) -> None:
    @tf.function(autograph=False)  # type: ignore[untyped-decorator]
    def log(step: Any) -> None:
        for tag in range(TAGS):
            tf.summary.scalar(f"tag_{tag}", tf.cast(step, tf.float32) / 4, step)

    writer = tf.summary.create_file_writer(str(folder / "run_0"), max_queue=10000)
    with writer.as_default():
        for step in range(scalars // TAGS):
            log(tf.constant(step, tf.int64))
    writer.close()
    for run in range(1, runs):
        shutil.copytree(folder / "run_0", folder / f"run_{run}")


@contextmanager
def data_server(folder: Path) -> Iterator[tuple[int, int]]:
    """Its port, and the nanoseconds that it says the loading took."""
    port_file = folder.with_name("port")
    command = [tensorboard_data_server.server_binary(), "-v", "--checksum", "--die-after-stdin"]
    command += ["--reload=once", "--samples-per-plugin=scalars=all", f"--logdir={folder}"]
    command += ["--host=127.0.0.1", "--port=0", f"--port-file={port_file}"]
    # The server stays up after loading, so the line that is waited for must not be turned off.
    environment = {name: value for name, value in os.environ.items() if name != "RUST_LOG"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", env=environment
    ) as server:
        assert server.stderr
        times = (re.search(r"load cycle \(([\d.]+)(\w+)\)", line) for line in server.stderr)
        amount, unit = next(filter(None, times)).groups()
        yield int(port_file.read_text()), round(float(amount) * NANOSECONDS[unit])


def served_values(folder: Path) -> list[float]:
    unlimited = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
    with data_server(folder) as (port, _):
        address = f"127.0.0.1:{port}"
        stub = grpc_provider.make_stub(grpc.insecure_channel(address, unlimited))
        runs = grpc_provider.GrpcDataProvider(address, stub).read_scalars(
            context.RequestContext(), experiment_id="", plugin_name="scalars", downsample=2**31
        )
    return [point.value for tags in runs.values() for series in tags.values() for point in series]


def read(scratch: Path, runs: str, scalars: str, peer: str) -> Ways:
    """`scalars` are those of one run. `peer` is "rust" or "python"."""
    folder = made_once(
        scratch / f"logs-{runs}-{scalars}", lambda new: write_logs(new, int(runs), int(scalars))
    )

    def is_right(values: Any) -> bool:
        expected = np.repeat(np.arange(int(scalars) // TAGS) / 4, TAGS * int(runs))
        return np.array_equal(np.sort(values), expected)

    def with_rust() -> int:
        with data_server(folder) as (_, nanoseconds):
            return nanoseconds

    def with_python() -> list[Any]:
        return [
            tf.make_ndarray(value.tensor)
            for file in folder.glob("*/*")
            for event in tf.compat.v1.train.summary_iterator(str(file))
            for value in event.summary.value
        ]

    def are_right(batches: Any) -> bool:
        return is_right(np.concatenate([batch["value"] for batch in batches]))

    if peer == "python":  # Both sides end with arrays.
        ours = Way(lambda: list(tw.read_events(folder)), are_right)
        return {"tensorwire": ours, "TensorFlow": Way(with_python, is_right)}
    # Both sides end with every point in memory, ready to be asked for.
    ours = Way(lambda: tw.read_events(folder), are_right)
    rust = Way(with_rust, lambda _: is_right(served_values(folder)), times_itself=True)
    return {"tensorwire": ours, "TensorBoard": rust}
