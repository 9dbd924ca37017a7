"""Arrays as JSON, against orjson."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
import orjson

import tensorwire as tw
from ways import Ways, judged_by
from ways.samples import random_array

dumps = partial(orjson.dumps, option=orjson.OPT_SERIALIZE_NUMPY)


def read(_: Path, dtype: str, dims: str) -> Ways:
    array = random_array(dtype, dims)
    text = dumps(array)
    return judged_by(
        partial(np.array_equal, array),
        {
            "tensorwire": lambda: tw.from_json(text, dtype=dtype),
            "orjson": lambda: np.array(orjson.loads(text), dtype),
        },
    )


def write(_: Path, dtype: str, dims: str) -> Ways:
    array = random_array(dtype, dims)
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
