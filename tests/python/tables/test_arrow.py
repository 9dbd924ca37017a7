"""Datasets to and from pyarrow, Polars, pandas, DuckDB and Dask."""

import io
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tensorwire as tw

LONG = "a string that is too long to lie inside its view"
COLUMNS = {
    "blob": [b"ok", None, b"\xff", b""],
    "id": [2**60 + 1, None, 3, 4],
    "ids": [[1, 2], [], None, [3]],
    "name": ["é", LONG, None, ""],
    "score": [0.5, 1.5, 2.5, 3.5],
    "steps": [[[1], []], None, [], [[2, 3]]],
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def copied(table, batch_size=3):
    tw.write_examples("a.tfrecord", table)
    return tw.read_examples("a.tfrecord", batch_size=batch_size)


def back(table):
    result = pa.table(copied(table))
    result.validate(full=True)
    return result.to_pydict()


def test_each_library_reads_nulls_scalars_lists_and_strings():
    reader = copied(pa.table(COLUMNS))
    assert pa.table(reader).to_pydict() == COLUMNS
    assert pl.DataFrame(reader).to_dict(as_series=False) == COLUMNS
    assert duckdb.sql("FROM reader").fetchall() == list(zip(*COLUMNS.values(), strict=True))
    assert pa.table(reader).to_pandas()["score"].tolist() == COLUMNS["score"]


def test_a_file_object_is_a_table_too():
    file = io.BytesIO()
    tw.write_examples(file, pa.table(COLUMNS))
    file.seek(0)
    assert pa.table(tw.read_examples(file, batch_size=1)).to_pydict() == COLUMNS


@pytest.mark.parametrize(
    "make",
    [
        pl.DataFrame,
        lambda table: duckdb.from_arrow(table),
        lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
        lambda table: pa.concat_tables([table[:1], table[:0], table[1:]]),
        lambda table: pa.concat_tables([table, table]).combine_chunks()[4:],
    ],
    ids=["polars", "duckdb", "pandas", "chunks", "slice"],
)
def test_each_library_is_written(make):
    assert back(make(pa.table(COLUMNS))) == COLUMNS


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        ([True, None, False] * 4, pa.bool_()),
        ([1, None, -3], pa.int8()),
        (["a", None, LONG], pa.string_view()),
        (["a", None, LONG], pa.large_string()),
        ([b"ab", None, b"\xff\0"], pa.binary(2)),
        (["a", "b", None, "a"], pa.dictionary(pa.int8(), pa.string())),
        ([[1], None, [2, 3]], pa.large_list(pa.uint16())),
        ([[1], None, [2, 3]], pa.list_view(pa.int32())),
        ([[1, 2], [3, 4], [5, 6]], pa.list_(pa.float32(), 2)),
        ([[1, 2], None, [5, 6]], pa.list_(pa.float32(), 2)),
    ],
    ids=str,
)
def test_each_layout_is_written_from_an_offset(rows, kind):
    assert back(pa.table({"x": pa.array(rows, kind)})[1:]) == {"x": rows[1:]}


@pytest.mark.parametrize(
    "kind", [pa.timestamp("s"), pa.decimal128(5, 2), pa.list_(pa.struct({"a": pa.int8()}))], ids=str
)
def test_a_type_that_an_example_lacks_is_refused_by_name(kind):
    with pytest.raises(ValueError, match="'odd': an Example cannot hold"):
        tw.write_examples("a.tfrecord", pa.table({"odd": pa.array([], kind)}))
    assert not Path("a.tfrecord").exists()


def test_a_timestamp_of_pandas_is_refused_by_name():
    with pytest.raises(ValueError, match="'when': an Example cannot hold a date"):
        tw.write_examples("a.tfrecord", pd.DataFrame({"when": pd.to_datetime(["2020-01-01"])}))


def test_a_stored_array_keeps_its_dtype_and_shape():
    arrays = np.arange(12, dtype=np.uint8).reshape(2, 3, 2)
    tw.write_examples("a.tfrecord", {"x": [one.tobytes() for one in arrays]})
    table = pa.table(
        tw.read_examples("a.tfrecord", {"x": tw.Feature("uint8", (3, 2), stored="raw")})
    )
    assert table.schema.field("x").type == pa.list_(pa.list_(pa.uint8(), 2))
    assert table["x"].to_pylist() == arrays.tolist()


def test_no_rows_still_have_columns():
    tw.write_records("a.tfrecord", [])
    table = pa.table(tw.read_examples("a.tfrecord", {"id": tw.Feature("int64", ())}))
    assert table.schema == pa.schema({"id": pa.int64()})


def test_the_dask_example_on_two_workers():
    table = pa.table(COLUMNS)
    tw.write_examples("train@3.tfrecord", table)
    example = Path(__file__).parents[3] / "examples/dask_shards.py"
    command = [sys.executable, example, "train-*", "out"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=200).stdout
    assert printed == b"4 rows to 3 files, on 2 workers\n"
    assert pq.read_table("out").to_pydict() == COLUMNS
