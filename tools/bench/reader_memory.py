"""Prints the peak memory of a process that reads 2 GB of shards, for three shuffle buffers.

Usage: tools/python tools/bench/reader_memory.py
"""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile

import numpy as np

import tensorwire as tw


def read(folder: str, shuffle: int) -> None:
    features = {"id": tw.Feature("int64", ()), "x": tw.Feature("float32", 1000)}
    reader = tw.read_examples(folder, features, shuffle=shuffle, threads=4)
    rows = sum(len(np.asarray(batch["id"])) for batch in reader)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"shuffle={shuffle}: {rows} rows, {peak / 1e6:.0f} MB")


def main() -> None:
    records = tw.encode_examples({"id": np.arange(1000), "x": np.ones((1000, 1000), np.float32)})
    with tempfile.TemporaryDirectory() as folder:
        for number in range(8):
            tw.write_records(f"{folder}/train-{number}.tfrecord", records * 63)
        for shuffle in (0, 10_000, 100_000):
            subprocess.run([sys.executable, __file__, folder, str(shuffle)], check=True)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        read(sys.argv[1], int(sys.argv[2]))
    else:
        main()
