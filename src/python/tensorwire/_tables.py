"""The columns of a dataset, in which a row can be missing."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tensorwire import _columns, _native
from tensorwire._arguments import checked, named
from tensorwire._lists import exact_array, is_plain, typed_as_tensorflow
from tensorwire._values import Ragged, Rows, is_row, splits_of

if TYPE_CHECKING:
    from tensorwire._types import Array

_Typing = Callable[[list[Any]], "Array"]


class NoColumns(dict[str, Any]):
    """A batch of records without features, which a copy must still write."""

    def __init__(self, rows: int) -> None:
        super().__init__()
        self.rows = rows


def _spread(rows: Any, present: Array) -> Ragged:
    """A column that has `rows`, an array or a Ragged, where `present` is true."""
    import numpy as np

    if not isinstance(rows, Ragged):
        rows = rows if type(rows) is np.ndarray else _native.to_array(rows)
        length = 1 if rows.ndim == 1 else rows.shape[1]
        items = rows.reshape(len(rows) * length, *rows.shape[2:])
        rows = Ragged._of(items, (np.arange(len(rows) + 1) * length,))
    outer, *inner = rows.row_splits
    column = Ragged._of(rows.values, (outer[splits_of(present)], *inner))
    column._present = present
    return column


def with_gaps(value: Any, present: Array | None, kindless: Array | None) -> Rows:
    """The extension calls this. An array has no place for the masks, so it becomes ragged."""
    import numpy as np

    if not isinstance(value, Rows):
        present = np.ones(len(value), bool) if present is None else present
        value = _spread(value[present], present)
    column: Rows = value
    column._present, column._kindless = present, kindless
    return column


def _typed(rows: list[Any]) -> Array:
    """As TensorFlow types a list, but float64 if float32 would move a number by 1 or more."""
    import numpy as np

    if not is_plain(rows):
        return exact_array(rows)
    array = typed_as_tensorflow(rows)
    if array.dtype == np.float32 and np.any(abs(array) >= 2**24):
        exact = exact_array(rows)
        with np.errstate(invalid="ignore"):
            return exact if np.any(abs(exact - array) >= 1) else array
    return array


def _typed_as_json_lines(rows: list[Any]) -> Array:
    """The same, but also float64 unless float32 holds or prints back each number."""
    import numpy as np

    array = _typed(rows)
    if array.dtype != np.float32:
        return array
    exact = exact_array(rows)
    rounded = (exact != array) & ~np.isnan(array)
    printed = array[rounded].astype(str).astype(np.float64)
    return array if np.array_equal(printed, exact[rounded]) else exact


def _from_rows(rows: list[Any], array_of: _Typing) -> Any:
    """Each row is None, an element, or a list that becomes one feature."""
    import numpy as np

    kinds = set(map(type, rows))
    if type(None) in kinds:
        given = [row for row in rows if row is not None]
        return _spread(_from_rows(given, array_of), np.array([row is not None for row in rows]))
    if not rows or not is_row(rows[0]) or not all(map(is_row, rows)):
        return array_of(rows)
    lengths = [len(row) for row in rows]
    if min(lengths) == max(lengths):
        return array_of(rows)
    items = list(itertools.chain.from_iterable(rows))
    if is_row(items[0]) and len({len(item) if is_row(item) else -1 for item in items}) > 1:
        raise ValueError("only the rows may differ in length; a feature list is a Ragged.from_list")
    return Ragged(array_of(items), splits_of(lengths))


def _from_masked(array: Any) -> Any:
    import numpy as np

    masked = np.ma.getmaskarray(array)
    if array.ndim == 0 or not masked.any():
        return array if masked.any() else np.asarray(array)
    cells = masked.reshape(len(array), -1)
    present = ~cells.any(axis=1)
    if (partial := np.flatnonzero(~present & ~cells.all(axis=1))).size > 0:
        raise ValueError(f"row {partial[0]} is masked in part, and only a whole row can be missing")
    return _spread(np.asarray(array).compress(present, axis=0), present)


def _from_objects(array: Array) -> Any:
    if array.ndim != 1 or set(map(type, array)) <= {str, bytes}:
        return array
    return _from_rows(array.tolist(), exact_array)


def _from_library(column: Any) -> Any:
    """A column of pyarrow, Polars or pandas that has no nulls."""
    lists = _columns.split_lists(column)
    if lists is None:
        array = _columns.array_of(column)
        return _from_objects(array) if array.dtype == object else array
    items, lengths = lists
    if _columns.split_nulls(items)[1] is not None:
        raise ValueError("an item of a list is null, and only a whole row can be missing")
    inner = _from_library(items)
    if isinstance(lengths, int):
        if not isinstance(inner, Ragged):
            return inner.reshape(len(column), lengths, *inner.shape[1:])
        splits = splits_of([lengths] * len(column))
    else:
        splits = splits_of(lengths)
    if isinstance(inner, Ragged):
        return Ragged(inner.values, [splits, *inner.row_splits])
    return Ragged(inner, splits)


def column_of(name: str, value: Any, array_of: _Typing = _typed) -> Any:
    """What the extension takes: None, nulls and masked rows are the missing rows of a Ragged."""
    import numpy as np

    try:
        if isinstance(value, list | tuple):
            return _from_rows(list(value), array_of)
        if type(value) is np.ndarray:
            return _from_objects(value) if value.dtype == object else value
        if isinstance(value, np.ma.MaskedArray):
            return _from_masked(value)
        is_column = _columns.library_of(value) and hasattr(value, "__len__")
        if not is_column or _columns.columns_of(value) is not None:
            return value
        given, present = _columns.split_nulls(value)
        rows = _from_library(given)
        return rows if present is None else _spread(rows, present)
    except ValueError as error:
        raise ValueError(f"{name!r}: {error}") from None


def is_table(value: object) -> bool:
    return hasattr(value, "keys") or _columns.columns_of(value) is not None


def table_of(table: Any, argument: str) -> dict[str, Any]:
    """From a mapping of columns, or a table of pyarrow, Polars or pandas."""
    pairs = _columns.columns_of(table)
    if pairs is None:
        if isinstance(table, NoColumns) and not table:
            return table
        pairs = list(named(table, argument).items())
        if not pairs and isinstance(rows := getattr(table, "_rows", None), int):
            return NoColumns(rows)  # What load returns for records without features.
    elif not (pairs := _columns.index_columns_of(table) + pairs):
        return NoColumns(len(table))
    columns = {}
    for name, column in pairs:
        if checked(name, f"each column name of {argument}", str) in columns:
            raise ValueError(f"two columns are called {name!r}")
        columns[name] = column_of(name, column, _typed_as_json_lines)
        if getattr(getattr(columns[name], "dtype", None), "kind", "") in ("M", "m"):
            raise ValueError(
                f"{name!r}: an Example cannot hold a date or a time; cast it to numbers or strings"
            )
    return columns
