"""A table as JSON Lines, against Polars and pyarrow."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars
import pyarrow.json

import tensorwire as tw
from ways import Way, Ways, judged_by, made_once
from ways.samples import Columns, table


def frame_of(columns: Columns) -> Any:
    return polars.DataFrame(
        {name: one.astype(str) if one.dtype == object else one for name, one in columns.items()}
    )


def holds(columns: Columns, found: Any) -> bool:
    def as_array(name: str) -> Any:
        array, dtype = np.asarray(found[name]), columns[name].dtype
        return array.astype("S").astype(object) if dtype.kind == "O" else array.astype(dtype)

    return all(np.array_equal(as_array(name), column) for name, column in columns.items())


def read(scratch: Path, rows: str) -> Ways:
    columns = table("scalars", int(rows))
    folder = made_once(
        scratch / f"lines-{rows}", lambda new: frame_of(columns).write_ndjson(new / "in.jsonl")
    )
    path = folder / "in.jsonl"
    return judged_by(
        partial(holds, columns),
        {
            "tensorwire": lambda: dict(tw.load(path)),
            "Polars": partial(polars.read_ndjson, path),
            "pyarrow": partial(pyarrow.json.read_json, path),
        },
    )


def write(scratch: Path, rows: str) -> Ways:
    columns, path = table("scalars", int(rows)), scratch / "out.jsonl"
    calls = {
        "tensorwire": partial(tw.write_examples, path, columns),
        "Polars": partial(frame_of(columns).write_ndjson, path),
    }
    remove = partial(path.unlink, missing_ok=True)
    return {
        name: Way(call, lambda _: holds(columns, pyarrow.json.read_json(path)), remove)
        for name, call in calls.items()
    }
