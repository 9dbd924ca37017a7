"""Arrays as JSON, against orjson."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson

import tensorwire as tw
from ways import Ways, judged_by, numbers
from ways.samples import random_array

dumps = partial(orjson.dumps, option=orjson.OPT_SERIALIZE_NUMPY)


def array_of(dtype: str, dims: str) -> Any:
    """Integers are pixels, token ids, or of any length, as their dtype suggests."""
    if "float" in dtype:
        return random_array(dtype, dims)
    random, shape = np.random.default_rng(0), numbers(dims)
    if dtype == "int64":
        return random.integers(-(2**63), 2**63, shape) >> random.integers(0, 64, shape)
    return random.integers(0, min(np.iinfo(dtype).max, 50000), shape, dtype, endpoint=True)


def read(_: Path, dtype: str, dims: str) -> Ways:
    array = array_of(dtype, dims)
    text = dumps(array)
    return judged_by(
        partial(np.array_equal, array),
        {
            "tensorwire": lambda: tw.from_json(text, dtype=dtype),
            "orjson": lambda: np.array(orjson.loads(text), dtype),
        },
    )


def write(_: Path, dtype: str, dims: str) -> Ways:
    array = array_of(dtype, dims)
    return judged_by(
        lambda text: np.array_equal(np.array(orjson.loads(text), dtype), array),
        {"tensorwire": partial(tw.to_json, array), "orjson": partial(dumps, array)},
    )


def reply(_: Path, dims: str) -> Ways:
    array = random_array("float32", dims)
    return judged_by(
        lambda text: np.array_equal(np.array(orjson.loads(text)["predictions"], "f"), array),
        {
            "tensorwire": partial(tw.to_rest_reply, {"image": array}),
            "orjson": partial(dumps, {"predictions": array}),
        },
    )
