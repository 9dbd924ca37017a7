"""NumPy, PyTorch, OpenCV and orjson, as a worker like worker.cc.

It saves the input and the expected result for our side, checks every way of doing the work, names
them on one line, and answers each line "NAME COUNT" with the nanoseconds that COUNT calls took.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import ml_dtypes
import numpy as np
import orjson
import torch

Ways = dict[str, Callable[[], Any]]

OPENCV_DEPTHS = {"uint8": 0, "int8": 1, "uint16": 2, "int16": 3, "int32": 4}
OPENCV_DEPTHS |= {"float32": 5, "float64": 6}
SCALE = np.array([1 / 58.4, 1 / 57.1, 1 / 57.4], np.float32)
OFFSET = np.array([-2.12, -2.04, -1.8], np.float32)


def numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]


def kind(name: str) -> Any:
    return np.dtype(getattr(ml_dtypes, name, name))


def random_array(dtype: str, dims: str, whole: bool = False) -> Any:
    random = np.random.default_rng(0)
    if whole or "float" not in dtype:
        return random.integers(0, 120, numbers(dims), np.uint8).astype(kind(dtype))
    return random.standard_normal(numbers(dims)).astype(kind(dtype))


def shared(array: Any) -> Any:
    """A PyTorch tensor on the same memory."""
    bits = array.view(f"i{array.itemsize}") if array.dtype.kind not in "biuc" else array
    return torch.from_numpy(bits).view(getattr(torch, array.dtype.name))


def filling(out: Any, expected: Any, ways: Ways) -> Ways:
    """Checks that each way leaves `expected` in `out`."""
    for name, way in ways.items():
        out[...] = 0
        way()
        if not np.allclose(out.astype(np.complex64), expected.astype(np.complex64), atol=1e-5):
            raise RuntimeError(f"{name} gives another result")
    return ways


def opencv_transpose(source: Any, order: list[int], out: Any) -> Ways:
    if source.dtype.name not in OPENCV_DEPTHS:
        return {}
    ways: Ways = {}
    if source.ndim > 3:  # OpenCV takes the last of three dims for channels.
        ways["OpenCV-transposeND"] = partial(cv2.transposeND, source, order, out)
    if order == [1, 0] or (order == [1, 0, 2] and source.shape[2] <= 4):
        ways["OpenCV-transpose"] = partial(cv2.transpose, source, out)
    elif order == [2, 0, 1]:
        ways["OpenCV-split"] = partial(cv2.split, source, list(out))
    elif order == [0, 2, 3, 1]:
        pairs = [(list(planes), pixels) for planes, pixels in zip(source, out, strict=True)]
        ways["OpenCV-merge"] = lambda: [cv2.merge(planes, pixels) for planes, pixels in pairs]
    return ways


def copy_ways(dtype: str, dims: str, axes: str, reversed_axis: str) -> Ways:
    source, order = random_array(dtype, dims, whole=True), numbers(axes)
    view = source.transpose(order)
    out = np.empty(view.shape, view.dtype)
    if reversed_axis == "none":
        ways: Ways = {"PyTorch": partial(shared(out).copy_, shared(view))}
        return filling(
            out, view, ways | opencv_transpose(source, order, out) | numpy_copy(out, view)
        )
    axis = int(reversed_axis)
    ways = numpy_copy(out, np.flip(view, axis))
    if axis == 1:
        ways["OpenCV-flip"] = partial(cv2.flip, source, 1, out)
    elif source.shape[2] == 3 and dtype in ("uint8", "uint16", "float32"):
        ways["OpenCV-cvtColor"] = partial(cv2.cvtColor, source, cv2.COLOR_BGR2RGB, out)
    # PyTorch can only flip into new memory.
    return filling(out, np.flip(view, axis), ways) | {"PyTorch": partial(shared(view).flip, axis)}


def numpy_copy(out: Any, view: Any) -> Ways:
    return {"NumPy": partial(np.copyto, out, view, "unsafe")}


def normalize_ways(source: Any, order: list[int], out: Any) -> tuple[Any, Ways]:
    view = source.transpose(order)
    shape = [3 if dim == 3 else 1 for dim in view.shape]
    scale, offset = SCALE.reshape(shape), OFFSET.reshape(shape)
    result, torch_scale, torch_offset = shared(out), shared(scale), shared(offset)
    ways: Ways = {
        "NumPy": lambda: np.add(np.multiply(view, scale, out=out), offset, out=out),
        "PyTorch": lambda: torch.addcmul(
            torch_offset, result.copy_(shared(view)), torch_scale, out=result
        ),
    }
    if order == [2, 0, 1]:
        planes = list(np.empty(view.shape, view.dtype))

        def with_opencv() -> None:
            for i, plane in enumerate(cv2.split(source, planes)):
                cv2.addWeighted(
                    plane, float(SCALE[i]), plane, 0, float(OFFSET[i]), out[i], cv2.CV_32F
                )

        ways["OpenCV"] = with_opencv
    return view * scale + offset, ways


def cast_ways(
    folder: Path, dtype: str, to: str, dims: str, axes: str, normalized: str = ""
) -> Ways:
    source, order = random_array(dtype, dims, whole="float" not in to), numbers(axes)
    if dtype == "float64":  # The peers narrow by way of float32, which would round twice.
        source = source.astype(np.float32).astype(dtype)
    view = source.transpose(order)
    out = np.empty(view.shape, kind(to))
    expected = view.astype(out.dtype)
    ways = numpy_copy(out, view) | {"PyTorch": partial(shared(out).copy_, shared(view))}
    if normalized:
        expected, ways = normalize_ways(source, order, out)
    elif view.ndim == 1:
        rows, out_rows = view.reshape(1, -1), out.reshape(1, -1)
        if {dtype, to} == {"float16", "float32"}:
            halves = [a.view(np.int16) if a.itemsize == 2 else a for a in (rows, out_rows)]
            ways["OpenCV"] = partial(cv2.convertFp16, *halves)
        elif dtype in OPENCV_DEPTHS and to in OPENCV_DEPTHS:
            # Python has no convertTo; this is the nearest single pass.
            ways["OpenCV"] = partial(cv2.add, rows, 0, out_rows, dtype=OPENCV_DEPTHS[to])
    source.tofile(folder / "input")
    np.ascontiguousarray(expected).tofile(folder / "expected")
    return filling(out, expected, ways)


def summary_ways(folder: Path, source: Any, order: list[int]) -> Ways:
    view = source.transpose(order)
    tensor, real = shared(view), "float" in source.dtype.name
    expected = (source.min(), source.max(), 0)
    np.array(expected[:2], source.dtype).tofile(folder / "expected")
    ways: Ways = {
        "NumPy": lambda: (view.min(), view.max(), real and np.count_nonzero(np.isnan(view))),
        "PyTorch": lambda: (*torch.aminmax(tensor), real and tensor.isnan().count_nonzero()),
    }
    if source.dtype.name in OPENCV_DEPTHS:
        rows = source.reshape(1, -1)
        ways["OpenCV"] = lambda: (
            *cv2.minMaxLoc(rows)[:2],
            real and np.count_nonzero(np.isnan(rows)),
        )
    if any([float(x) for x in way()] != [float(x) for x in expected] for way in ways.values()):
        raise RuntimeError("the ranges differ")
    return ways


def close_ways(folder: Path, source: Any, order: list[int]) -> Ways:
    near = (source * 1.004).astype(source.dtype)
    near.tofile(folder / "expected")
    pair = source.transpose(order), near.transpose(order)
    ways: Ways = {
        "NumPy": partial(np.allclose, *pair, 1e-2, 1e-4),
        "PyTorch": partial(torch.allclose, *map(shared, pair), 1e-2, 1e-4),
    }
    if not all(way() for way in ways.values()):
        raise RuntimeError("not close")
    return ways


def json_ways(folder: Path, source: Any, job: str) -> Ways:
    write = partial(orjson.dumps, source, option=orjson.OPT_SERIALIZE_NUMPY)
    text = write()
    (folder / "expected").write_bytes(text)

    def read() -> Any:
        return np.array(orjson.loads(text), source.dtype)

    if not np.array_equal(read(), source):
        raise RuntimeError("orjson reads back other values")
    return {"orjson": read if job == "json-read" else write}


def ways_for(job: str, *words: str) -> Ways:
    if job in ("copy", "gather", "scatter"):
        return copy_ways(*words)
    folder = Path(words[0])
    if job == "cast":
        return cast_ways(folder, *words[1:])
    source = random_array(words[1], words[2])
    source.tofile(folder / "input")
    if job.startswith(("json-", "rest-")):
        return json_ways(folder, source, job)
    return (summary_ways if job == "summary" else close_ways)(folder, source, numbers(words[3]))


def main() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    ways = ways_for(*sys.argv[1:])
    print(*ways, flush=True)
    for line in sys.stdin:
        name, count = line.split()
        start = time.perf_counter_ns()
        for _ in range(int(count)):
            ways[name]()
        print(time.perf_counter_ns() - start, flush=True)


if __name__ == "__main__":
    main()
