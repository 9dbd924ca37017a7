"""The arrays and tables that the rows work on. They depend on their arguments alone."""

from __future__ import annotations

import importlib
from typing import Any

import numpy as np

import tensorwire as tw
from ways import numbers

Columns = dict[str, Any]


def dtype_of(name: str) -> Any:
    is_numpys = hasattr(np, name)
    return np.dtype(name if is_numpys else getattr(importlib.import_module("ml_dtypes"), name))


def random_array(dtype: str, dims: str, whole: bool = False) -> Any:
    random = np.random.default_rng(0)
    if whole or "float" not in dtype:
        return random.integers(1, 120, numbers(dims), np.uint8).astype(dtype_of(dtype))
    drawn = random.standard_normal(numbers(dims), np.float64 if dtype == "float64" else np.float32)
    return drawn.astype(dtype_of(dtype))


def view_of(source: Any, layout: str) -> Any:
    """`layout` is "axes=1,0", "flip=2" or "repeat=8", which broadcasts the last axis."""
    change, values = layout.split("=")
    if change == "repeat":
        return np.broadcast_to(source, (*source.shape[:-1], int(values)))
    return np.flip(source, int(values)) if change == "flip" else source.transpose(numbers(values))


def table(kind: str, rows: int) -> Columns:
    random = np.random.default_rng(0)

    def ids() -> Any:
        return random.integers(0, 50000, rows)

    def tokens() -> tw.Ragged:
        splits = np.cumsum(np.append(0, random.integers(64, 193, rows)))
        return tw.Ragged(random.integers(0, 50000, splits[-1]), splits)

    if kind == "embedding":
        return {"embedding": random.random((rows, 768), np.float32), "label": ids()}
    if kind == "images":
        images = np.array([random.bytes(100_000) for _ in range(rows)], object)
        return {"image": images, "label": ids()}
    if kind == "tokens":
        return {f"feature_{i}": tokens() for i in range(3)}
    columns = [ids() for _ in range(20)]
    columns += [(ids() / 7).astype(np.float32) for _ in range(15)]
    columns += [ids().astype("S").astype(object) for _ in range(5)]
    return {f"feature_{i}": column for i, column in enumerate(columns)}
