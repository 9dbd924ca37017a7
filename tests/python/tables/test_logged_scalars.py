"""The scalars of a log as an Arrow stream."""

from pathlib import Path

import polars as pl
import pyarrow as pa

import tensorwire as tw

LOGS = Path(__file__).resolve().parents[2] / "data/training/logs"


def test_the_table_can_be_taken_twice():
    runs = tw.read_events(LOGS, match="old")
    table = pa.table(runs)
    assert table.column_names == ["run", "tag", "step", "wall_time", "value"]
    assert table["value"].to_pylist() == [0, 1, 2, 3, 4, 5]
    assert pl.DataFrame(runs).filter(pl.col("tag") == "old")["run"].to_list() == ["."] * 6
