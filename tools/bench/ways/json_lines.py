"""A table as JSON Lines, against Polars and pyarrow."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars
import pyarrow
import pyarrow.json

import tensorwire as tw
from ways import Way, Ways, judged_by, made_once
from ways.samples import Columns, table


def texts(rows: int) -> Columns:
    """Prose, with some escapes and some characters beyond ASCII."""
    random = np.random.default_rng(0)
    letters = list("abcdefghijklmnopqrstuvwxyz")
    words = ["".join(random.choice(letters, size)) for size in random.integers(1, 10, 200)]
    vocabulary = np.array([*words, "naïve", "日本", '"quoted"', "end.\n"], object)

    def column(most_words: int) -> Any:
        sizes = random.integers(1, most_words, rows)
        return np.array([" ".join(random.choice(vocabulary, n)).encode() for n in sizes], object)

    return {"body": column(300), "id": np.arange(rows), "title": column(12)}


def columns_of(kind: str, rows: int) -> Columns:
    """As samples.table. "gaps" lacks a third of its scalars, and "shuffled" has them all."""
    if kind == "text":
        return texts(rows)
    columns = table("scalars" if kind in ("gaps", "shuffled") else kind, rows)
    if kind != "gaps":
        return columns
    random = np.random.default_rng(1)
    return {
        name: np.ma.array(one, mask=random.random(rows) < 1 / 3) for name, one in columns.items()
    }


def to_arrow(column: Any) -> Any:
    if isinstance(column, tw.Ragged):
        return pyarrow.LargeListArray.from_arrays(column.row_splits[0], to_arrow(column.values))
    if not isinstance(column, np.ndarray):
        return polars.Series(column).to_arrow()
    if column.ndim == 2:
        return to_arrow(tw.Ragged(column.ravel(), np.arange(len(column) + 1) * column.shape[1]))
    array = pyarrow.array(column)
    return array.cast(pyarrow.large_string()) if column.dtype == object else array


def frame_of(columns: Columns) -> Any:
    return polars.DataFrame({name: to_arrow(column) for name, column in columns.items()})


def values_and_lengths(column: Any) -> tuple[Any, Any]:
    """A scalar counts as a list of one, and a missing row as an empty list."""
    array = to_arrow(column)
    if not pyarrow.types.is_large_list(array.type):
        return np.asarray(array.drop_null()), np.asarray(array.is_valid())
    return np.asarray(array.flatten()), np.asarray(array.value_lengths().fill_null(0))


def holds(columns: Columns, found: Any) -> bool:
    def has(name: str) -> bool:
        values, lengths = values_and_lengths(columns[name])
        found_values, found_lengths = values_and_lengths(found[name])
        return np.array_equal(found_lengths, lengths) and np.array_equal(
            found_values.astype(values.dtype), values
        )

    return all(map(has, columns))


def write_input(columns: Columns, kind: str, path: Path) -> None:
    frame_of(columns).write_ndjson(path)
    if kind not in ("gaps", "shuffled"):
        return
    random = np.random.default_rng(2)
    rows = [list(json.loads(line).items()) for line in path.read_bytes().splitlines()]
    with path.open("w") as file:
        for members in rows:
            if kind == "shuffled":
                random.shuffle(members)
            print(json.dumps({key: one for key, one in members if one is not None}), file=file)


def read(scratch: Path, kind: str, rows: str) -> Ways:
    """tensorwire infers the types. Each peer does, and is also timed with them given."""
    columns = columns_of(kind, int(rows))
    folder = made_once(
        scratch / f"lines-{kind}-{rows}", lambda new: write_input(columns, kind, new / "in.jsonl")
    )
    path, frame = folder / "in.jsonl", frame_of(columns)
    given = pyarrow.json.ParseOptions(explicit_schema=pyarrow.json.read_json(path).schema)
    return judged_by(
        partial(holds, columns),
        {
            "tensorwire": lambda: dict(tw.load(path)),
            "Polars": partial(polars.read_ndjson, path),
            "Polars/schema": partial(polars.read_ndjson, path, schema=frame.schema),
            "Polars/streaming": lambda: polars.scan_ndjson(path).collect(engine="streaming"),
            "pyarrow": partial(pyarrow.json.read_json, path),
            "pyarrow/schema": partial(pyarrow.json.read_json, path, parse_options=given),
        },
    )


def write(scratch: Path, kind: str, rows: str) -> Ways:
    """Each side starts from its own kind of table, and has its defaults: only ours syncs."""
    columns, path = columns_of(kind, int(rows)), scratch / "out.jsonl"
    frame = frame_of(columns)
    calls: dict[str, Callable[[], Any]] = {
        "tensorwire": partial(tw.write_examples, path, columns),
        "Polars": partial(frame.write_ndjson, path),
        "Polars/streaming": lambda: frame.lazy().sink_ndjson(path),
    }
    remove = partial(path.unlink, missing_ok=True)
    return {
        name: Way(call, lambda _: holds(columns, pyarrow.json.read_json(path)), remove)
        for name, call in calls.items()
    }
