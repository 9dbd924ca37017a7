"""Copies, casts and scans, against NumPy, PyTorch and OpenCV, into memory that is reused."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

import tensorwire as tw
from ways import Way, Ways, judged_by, memcpy, numbers
from ways.samples import dtype_of, random_array, view_of

Calls = dict[str, Callable[[], Any]]

OPENCV_DEPTHS = {"uint8": 0, "int8": 1, "uint16": 2, "int16": 3, "int32": 4}
OPENCV_DEPTHS |= {"float32": 5, "float64": 6}
SCALE = np.array([1 / 58.4, 1 / 57.1, 1 / 57.4], np.float32)
OFFSET = np.array([-2.12, -2.04, -1.8], np.float32)

torch.set_num_threads(1)
cv2.setNumThreads(1)


def shared(array: Any) -> Any:
    """A PyTorch tensor on the same memory."""
    bits = array.view(f"i{array.itemsize}") if array.dtype.kind not in "biuc" else array
    return torch.from_numpy(bits).view(getattr(torch, array.dtype.name))


def filling(out: Any, expected: Any, calls: Calls, tolerance: float = 0) -> Ways:
    """Ways that must leave `expected` in `out`."""

    def fills(call: Callable[[], Any], _: object) -> bool:
        out[...] = 0
        call()
        if tolerance:
            return np.allclose(out, expected, atol=tolerance)
        return np.array_equal(out, expected)

    return {name: Way(call, partial(fills, call)) for name, call in calls.items()}


def opencv_copies(source: Any, layout: str, out: Any) -> Calls:
    if source.dtype.name not in OPENCV_DEPTHS:  # Only the size of an element matters to a copy.
        same_size = {2: "int16", 8: "float64"}.get(source.itemsize)
        if same_size is None:
            return {}
        source, out = source.view(same_size), out.view(same_size)
    change, values = layout.split("=")
    has_channels = source.ndim == 3 and source.shape[2] <= 4
    calls: Calls = {}
    if change == "axes" and source.ndim > 3:  # OpenCV takes the last of three dims for channels.
        calls["OpenCV/transposeND"] = partial(cv2.transposeND, source, numbers(values), out)
    if layout == "axes=1,0" or (layout == "axes=1,0,2" and has_channels):
        calls["OpenCV/transpose"] = partial(cv2.transpose, source, out)
    elif layout == "axes=2,0,1":
        calls["OpenCV/split"] = partial(cv2.split, source, list(out))
    elif layout == "axes=0,2,3,1":
        pairs = [(list(planes), pixels) for planes, pixels in zip(source, out, strict=True)]
        calls["OpenCV/merge"] = lambda: [cv2.merge(planes, pixels) for planes, pixels in pairs]
    elif layout == "flip=1":
        calls["OpenCV/flip"] = partial(cv2.flip, source, 1, out)
    elif layout == "flip=2":
        channels = source.shape[2]
        swaps = [end for i in range(channels) for end in (i, channels - 1 - i)]
        calls["OpenCV/mixChannels"] = partial(cv2.mixChannels, [source], [out], swaps)
        if channels == 3 and source.dtype.name in ("uint8", "uint16", "float32"):
            calls["OpenCV/cvtColor"] = partial(cv2.cvtColor, source, cv2.COLOR_BGR2RGB, out)
    elif change == "repeat":
        calls["OpenCV/repeat"] = partial(cv2.repeat, source, 1, int(values), out)
    return calls


def copy(_: Path, dtype: str, dims: str, layout: str) -> Ways:
    source = random_array(dtype, dims, whole=True)
    view = view_of(source, layout)
    out = np.empty(view.shape, view.dtype)
    calls = opencv_copies(source, layout, out)
    calls["tensorwire"] = partial(tw.cast, view, out=out)
    calls["NumPy"] = partial(np.copyto, out, view)
    if not layout.startswith("flip"):
        expanded = shared(source).expand(view.shape) if "repeat" in layout else shared(view)
        calls["PyTorch"] = partial(shared(out).copy_, expanded)
    ways = filling(out, view, calls)
    if layout.startswith("flip"):  # PyTorch can only flip into new memory.
        flip = partial(shared(source).flip, int(layout[-1]))
        ways["PyTorch"] = Way(flip, partial(np.array_equal, view))
    return ways | memcpy(out.nbytes)


def scatter(_: Path, dtype: str, dims: str, layout: str) -> Ways:
    """From row-major memory into a view."""
    out = view_of(np.empty(numbers(dims), dtype), layout)
    source = random_array(dtype, ",".join(map(str, out.shape)), whole=True)
    calls: Calls = {
        "tensorwire": partial(tw.cast, source, out=out),
        "NumPy": partial(np.copyto, out, source),
        "PyTorch": partial(shared(out).copy_, shared(source)),
    }
    return filling(out, source, calls) | memcpy(out.nbytes)


def cast(_: Path, dtype: str, to: str, dims: str, layout: str = "axes=0") -> Ways:
    source = random_array(dtype, dims, whole="float" not in to)
    if dtype == "float64":  # The peers narrow by way of float32, which would round twice.
        source = source.astype(np.float32).astype(dtype)
    view = view_of(source, layout)
    out = np.empty(view.shape, dtype_of(to))
    calls: Calls = {
        "tensorwire": partial(tw.cast, view, out=out),
        "NumPy": partial(np.copyto, out, view, "unsafe"),
        "PyTorch": partial(shared(out).copy_, shared(view)),
    }
    if view.ndim == 1:
        row, out_row = view.reshape(1, -1), out.reshape(1, -1)
        if {dtype, to} == {"float16", "float32"}:
            halves = [a.view(np.int16) if a.itemsize == 2 else a for a in (row, out_row)]
            calls["OpenCV"] = partial(cv2.convertFp16, *halves)
        elif dtype in OPENCV_DEPTHS and to in OPENCV_DEPTHS:
            # Python has no convertTo; this is the nearest single pass.
            calls["OpenCV"] = partial(cv2.add, row, 0, out_row, dtype=OPENCV_DEPTHS[to])
    return filling(out, view.astype(out.dtype), calls) | memcpy(max(source.nbytes, out.nbytes))


def saturate(_: Path, count: str) -> Ways:
    """float32 to the nearest uint8. A fifth of the values are out of range."""
    source = random_array("float32", f"1,{count}") * 100 + 128
    out, between = np.empty(source.shape, np.uint8), np.empty_like(source)
    tensor, tensor_between, tensor_out = shared(source), shared(between), shared(out)
    calls: Calls = {
        "tensorwire": partial(tw.cast, source, out=out, policy="saturate"),
        "NumPy": lambda: np.rint(source.clip(0, 255, out=between), out=out, casting="unsafe"),
        "PyTorch": lambda: tensor_out.copy_(
            torch.clamp(tensor, 0, 255, out=tensor_between).round_()
        ),
        "OpenCV/add": partial(cv2.add, source, 0, out, dtype=cv2.CV_8U),
        "OpenCV/normalize": partial(cv2.addWeighted, source, 1, source, 0, 0, out, cv2.CV_8U),
    }
    return filling(out, np.rint(source.clip(0, 255)), calls) | memcpy(source.nbytes)


def normalize(_: Path, dims: str, layout: str) -> Ways:
    """Pixels to float32, with a scale and an offset for each channel."""
    source = random_array("uint8", dims)
    view = view_of(source, layout)
    out, axis = np.empty(view.shape, np.float32), view.shape.index(3)
    shape = [3 if dim == 3 else 1 for dim in view.shape]
    scale, offset = SCALE.reshape(shape), OFFSET.reshape(shape)
    tensor, result, torch_scale, torch_offset = map(shared, (view, out, scale, offset))
    calls: Calls = {
        "tensorwire": partial(
            tw.cast, view, out=out, scale=SCALE.tolist(), offset=OFFSET.tolist(), channel_axis=axis
        ),
        "NumPy": lambda: np.add(np.multiply(view, scale, out=out), offset, out=out),
        "PyTorch": lambda: torch.addcmul(
            torch_offset, result.copy_(tensor), torch_scale, out=result
        ),
    }
    if axis == 0:
        planes = list(np.empty(view.shape, view.dtype))

        def with_opencv() -> None:
            for i, plane in enumerate(cv2.split(source, planes)):
                cv2.addWeighted(
                    plane, float(SCALE[i]), plane, 0, float(OFFSET[i]), out[i], cv2.CV_32F
                )

        calls["OpenCV"] = with_opencv
    return filling(out, view * scale + offset, calls, 1e-5) | memcpy(out.nbytes)


def summary(_: Path, dtype: str, dims: str, layout: str = "axes=0") -> Ways:
    source = random_array(dtype, dims)
    view = view_of(source, layout)
    tensor, real = shared(view), "float" in dtype

    def ours() -> tuple[Any, ...]:
        found = tw.summarize(view)
        return found.min, found.max, found.nan_count

    calls: Calls = {
        "tensorwire": ours,
        "NumPy": lambda: (view.min(), view.max(), real and np.count_nonzero(np.isnan(view))),
        "PyTorch": lambda: (*torch.aminmax(tensor), real and tensor.isnan().count_nonzero()),
    }
    if dtype in OPENCV_DEPTHS:
        row = source.reshape(1, -1)
        calls["OpenCV"] = lambda: (
            *cv2.minMaxLoc(row)[:2],
            real and np.count_nonzero(np.isnan(row)),
        )
    expected = np.array([source.min(), source.max(), 0], dtype)

    def is_right(found: tuple[Any, ...]) -> bool:
        return np.array_equal(np.array([float(number) for number in found], dtype), expected)

    return judged_by(is_right, calls) | memcpy(source.nbytes)


def close(_: Path, dtype: str, dims: str, layout: str = "axes=0") -> Ways:
    source = random_array(dtype, dims)
    pair = view_of(source, layout), view_of((source * 1.004).astype(dtype), layout)

    def ours() -> bool:
        tw.assert_equal(*pair, rtol=1e-2, atol=1e-4)
        return True

    calls: Calls = {
        "tensorwire": ours,
        "NumPy": partial(np.allclose, *pair, 1e-2, 1e-4),
        "PyTorch": partial(torch.allclose, *map(shared, pair), 1e-2, 1e-4),
    }
    return judged_by(bool, calls) | memcpy(source.nbytes)
