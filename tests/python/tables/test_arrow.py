"""Datasets to and from pyarrow, Polars, pandas, DuckDB and Dask."""

import io
import pickle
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


@pytest.mark.parametrize("source", [str, lambda path: io.BytesIO(path.read_bytes())])
def test_shards_and_ranks_share_one_schema(source):
    columns = {"b": [b"a", b"b", b"\xff", b"c"], "x": [[1], [2], [3, 4], [5]]}
    tw.write_examples("v@2.tfrecord", columns)
    paths = sorted(Path().glob("v-*"))
    shards = tw.read_examples(map(source, paths)).shards()
    ranks = [tw.read_examples(map(source, paths), shard=(rank, 2)) for rank in range(2)]
    for parts in shards, ranks, [pickle.loads(pickle.dumps(shard)) for shard in shards]:
        assert pa.concat_tables(map(pa.table, parts)).to_pydict() == columns


def test_a_pickled_shard_does_not_survey_the_files_again(monkeypatch):
    tw.write_examples("v@2.tfrecord", {"x": [1, 2]})
    reader = tw.read_examples("v-*")
    pa.table(reader)
    monkeypatch.delattr(tw._native, "survey_for_arrow")
    assert pa.table(pickle.loads(pickle.dumps(reader.shards()[1]))).to_pydict() == {"x": [2]}


@pytest.mark.parametrize("source", [str, lambda path: io.BytesIO(Path(path).read_bytes())])
def test_a_declared_ragged_feature_is_a_list(source):
    tw.write_examples("a.tfrecord", {"x": [1, None], "y": [2, 3]})
    features = {"x": tw.Feature("int64"), "y": tw.Feature("int64", ())}
    table = pa.table(tw.read_examples(source("a.tfrecord"), features))
    assert table.to_pydict() == {"x": [[1], None], "y": [2, 3]}


def test_a_file_object_that_cannot_seek_is_a_table():
    class Stream(io.BytesIO):
        def seekable(self):
            return False

    tw.write_examples("a.gz", {"x": [1, 2]})
    reader = tw.read_examples(Stream(Path("a.gz").read_bytes()), {"x": tw.Feature("int64")})
    assert pa.table(reader).to_pydict() == {"x": [[1], [2]]}


def test_a_named_index_of_pandas_is_written():
    columns = {"id": [7, 3], "name": ["a", "b"], "x": [1, 2]}
    frame = pd.DataFrame(columns)
    assert back(frame.set_index("id")) == columns
    assert back(frame.set_index(["id", "name", "x"])) == columns
    assert back(frame.set_index("id", drop=False)) == columns
    assert back(frame.set_axis([5, 9])) == columns
    with pytest.raises(ValueError, match="two columns are called 'id'"):
        back(frame.rename_axis("id"))


def test_nan_in_pandas_is_a_value_unless_the_dtype_is_nullable():
    frame = pd.DataFrame({"x": [1.0, None]})
    assert np.isnan(back(frame)["x"][1])
    assert back(frame.astype("Float64")) == back(pa.table(frame)) == {"x": [1, None]}


def test_a_lazy_frame_is_to_be_collected():
    with pytest.raises(TypeError, match="collect"):
        tw.write_examples("a.tfrecord", pl.LazyFrame({"a": [1]}))
