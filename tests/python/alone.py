"""Run by a Python that has NumPy and the wheel, and nothing else."""

import importlib.util
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import tensorwire as tw

assert not any(map(importlib.util.find_spec, ["tensorflow", "ml_dtypes", "grpc", "google"]))
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "w.index")
    tw.save(path, {"x": tw.decode(tw.encode(np.arange(3.0)))})
    assert np.asarray(tw.load(path)["x"]).tolist() == [0, 1, 2]
    assert b"float64[3]" in subprocess.check_output(["tensorwire", "inspect", path])

# Every library of ours comes from the wheel, and none from the system.
for line in Path("/proc/self/maps").read_text().splitlines():
    if any(name in line for name in ("protobuf", "absl", "hwy", "snappy", "simdjson", "libzip")):
        assert "tensorwire.libs" in line, line
