"""Columns and tables of pyarrow, Polars and pandas."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tensorwire as tw

LARGE = 2**60 + 1
COLUMNS = {
    "pyarrow": pa.array,
    "pyarrow chunks": lambda rows: pa.chunked_array([rows[:1], rows[1:]], pa.array(rows).type),
    "pyarrow dictionary": lambda rows: pa.array(rows).dictionary_encode(),
    "polars": pl.Series,
    "pandas array": pd.array,
    "pandas series": lambda rows: pd.Series(pd.array(rows), index=range(5, 5 + len(rows))),
    "pandas index": lambda rows: pd.Index(pd.array(rows)),
    "pandas arrow": lambda rows: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(rows))),
    "pandas category": lambda rows: pd.Series(pd.Categorical(pd.array(rows))),
}
TABLES = {
    "pyarrow": pa.table,
    "pyarrow batch": pa.record_batch,
    "polars": pl.DataFrame,
    "pandas": lambda columns: pd.DataFrame({k: pd.array(v) for k, v in columns.items()}),
}
each_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)
each_table = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)


@each_column
def test_a_column_without_nulls_keeps_its_values(column):
    tw.assert_equal(tw.decode(tw.encode(column([LARGE, 7]))), np.array([LARGE, 7]))
    tw.assert_equal(tw.decode(tw.encode(column(["a", "é"]))), ["a", "é"])


@each_column
@pytest.mark.parametrize("value", [LARGE, 0.5, True, "a"])
def test_a_null_in_a_tensor_is_an_error(column, value, tmp_path):
    with pytest.raises(ValueError, match="row 1 of the column is null"):
        tw.encode(column([value, None]))
    with pytest.raises(ValueError, match="is null"):
        tw.save(tmp_path / "a.npy", column([value, None]))


@each_column
@pytest.mark.parametrize("value", [LARGE, 0.5, True, b"a"])
def test_a_null_in_a_dataset_is_a_missing_row(column, value, tmp_path):
    columns = {"a": column([value, None, value])}
    tw.save(tmp_path / "a.twa", columns)
    for copy in (tw.load(tmp_path / "a.twa"), tw.parse_examples(tw.encode_examples(columns))):
        assert copy["a"].to_list() == [[value], [], [value]]
        assert copy["a"].present.tolist() == [True, False, True]


@pytest.mark.parametrize(
    "column",
    [COLUMNS[name] for name in ("pyarrow", "pyarrow chunks", "polars", "pandas arrow")]
    + [lambda rows: pa.array([rows[0], *rows])[1:], lambda rows: pd.Series(rows, dtype=object)],
)
@pytest.mark.parametrize("rows", [[[LARGE, 1], None, []], [[b"a"], [], None], [[1], None, [2]]])
def test_a_list_column_keeps_null_and_empty_apart(column, rows):
    copy = tw.parse_examples(tw.encode_examples({"a": column(rows)}))["a"]
    assert copy.to_list() == [row or [] for row in rows]
    assert copy.present.tolist() == [row is not None for row in rows]


@pytest.mark.parametrize("column", [pa.array, pl.Series])
def test_lists_of_lists_are_a_feature_list(column):
    rows = [[[LARGE], []], None, []]
    copy = tw.parse_examples(tw.encode_examples({"a": column(rows)}))
    tw.assert_equal(copy, {"a": tw.Ragged.from_list(rows)})


@pytest.mark.parametrize("column", [lambda array: array, pl.Series])
def test_a_fixed_size_list_may_be_null(column):
    rows = [[LARGE, 1], None]
    columns = {"a": column(pa.array(rows, pa.list_(pa.int64(), 2)))}
    tw.assert_equal(tw.parse_examples(tw.encode_examples(columns))["a"], tw.Ragged.from_list(rows))


@pytest.mark.parametrize("column", [pa.array, pl.Series, pd.Series])
def test_a_null_item_is_no_missing_row(column):
    with pytest.raises(ValueError, match=r"'a': .* is (null|None)"):
        tw.encode_examples({"a": column([[LARGE, None]])})


@each_table
def test_a_table_is_a_batch_of_examples(table, tmp_path):
    given = table({"id": [LARGE, None], "name": ["a", "b"], "nothing": [None, None]})
    tw.write_examples(tmp_path / "a.tfrecord", given)
    expected = {"id": tw.Ragged.from_list([[LARGE], None]), "name": ["a", "b"]}
    tw.assert_equal(tw.load(tmp_path / "a.tfrecord"), expected)


def test_a_null_inside_a_list_is_an_error():
    with pytest.raises(ValueError, match="is null"):
        tw.encode(pl.Series([[LARGE, None]], dtype=pl.Array(pl.Int64, 2)))


@pytest.mark.parametrize("column", [pa.array, pl.Series, pd.Series])
def test_nan_is_a_value(column):
    tw.assert_equal(column([0.5, np.nan]), np.array([0.5, np.nan]))


@each_table
def test_a_table_is_a_matrix_unless_that_rounds_a_column(table):
    tw.assert_equal(table({"a": [1, 2], "b": [0.5, 1.5]}), np.array([[1, 0.5], [2, 1.5]]))
    with pytest.raises(ValueError, match="column 'id' would be rounded"):
        tw.encode(table({"id": [LARGE], "b": [0.5]}))
    with pytest.raises(ValueError, match="row 1 of column 'id' is null"):
        tw.encode(table({"id": [LARGE, None]}))
