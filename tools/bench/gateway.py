"""Requests a second through the example gateway, with and without batching.

Usage: tools/python tools/bench/gateway.py   after examples/gateway/run --help; it needs wrk.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import tensorflow as tf

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests/interop"))
import models
from serving import gateway, serving

BODY = json.dumps({"instances": [{"ids": list(range(16)), "gain": 1}]})


def requests_a_second(folder: Path, backend: str, max_batch: int) -> float:
    script = folder / "post.lua"
    script.write_text(f"wrk.method = 'POST'\nwrk.body = '{BODY}'\n")
    flags = ["--max-batch", str(max_batch), "--log", str(folder / f"log-{max_batch}")]
    with gateway(folder, backend, *flags) as (_, _, address):
        url = f"http://{address}/v1/models/m:predict"
        command = ["wrk", "-t1", "-c32", "-d10s", "--timeout", "10s", "-s", str(script), url]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report:
        raise RuntimeError(report)
    return float(re.findall(r"Requests/sec:\s*(\S+)", report)[0])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        models.save_embedding(Path(folder))
        with serving(tf.saved_model.load(folder)) as (backend, _):
            for max_batch in (1, 64):
                rate = requests_a_second(Path(folder), backend, max_batch)
                print(f"--max-batch {max_batch}: {rate:.0f} requests a second")


if __name__ == "__main__":
    main()
