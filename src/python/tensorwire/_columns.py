"""Columns and tables of pyarrow, Polars and pandas.

Asked for a NumPy array, each of them turns an integer column with a null into floats, which rounds
large integers. So nulls are found first.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tensorwire._types import Array


def library_of(value: object) -> str | None:
    for kind in type(value).__mro__:
        library = kind.__module__.partition(".")[0]
        if library in ("pyarrow", "polars", "pandas"):
            return library
    return None


def columns_of(table: Any) -> list[tuple[Any, Any]] | None:
    """The names and columns of a DataFrame, a Table or a RecordBatch. None for anything else."""
    library = library_of(table)
    if library is None or not hasattr(type(table), "columns"):
        return None
    if library == "pandas":
        return list(table.items())
    if library == "polars":
        if type(table).__name__ == "LazyFrame":
            raise TypeError("a LazyFrame has no rows yet; call its collect() first")
        return list(table.to_dict().items())
    return list(zip(table.column_names, table.columns, strict=True))


def index_columns_of(table: Any) -> list[tuple[Any, Any]]:
    """The named levels of a pandas DataFrame's index, less those that repeat a column."""
    if library_of(table) != "pandas":
        return []
    levels = [
        (name, table.index.get_level_values(level).to_series(index=table.index))
        for level, name in enumerate(table.index.names)
        if name is not None
    ]
    return [(name, rows) for name, rows in levels if not rows.equals(table.get(name))]


def _nulls_of(column: Any) -> Array | None:
    import numpy as np

    library = library_of(column)
    if library == "pandas" and hasattr(column, "isna"):
        # In NumPy's own floats, NaN is a value.
        is_float = isinstance(column.dtype, np.dtype) and column.dtype.kind in "fc"
        return None if is_float else np.asarray(column.isna())
    return np.asarray(column.is_null()) if library and hasattr(column, "is_null") else None


def split_nulls(column: Any) -> tuple[Any, Array | None]:
    """The rows that are not null, and which rows those are. None if that is all of them."""
    nulls = _nulls_of(column)
    if nulls is None or not nulls.any():
        return column, None
    present = ~nulls
    return column[present] if library_of(column) == "pandas" else column.filter(present), present


def split_lists(column: Any) -> tuple[Any, Array | int] | None:
    """The items of a column of lists, and each list's length, or the one that its type gives.

    None for any other column. The column must have no nulls.
    """
    import numpy as np

    if library_of(column) == "pandas" and hasattr(column.dtype, "pyarrow_dtype"):
        column = getattr(column, "array", column).__arrow_array__()
    if library_of(column) == "polars" and column.dtype.base_type().__name__ == "List":
        lengths = np.asarray(column.list.len())
        try:
            return column.explode(empty_as_null=False), lengths
        except TypeError:  # Before that keyword, an empty list always became a null.
            return column.filter(lengths > 0).explode(), lengths
    if library_of(column) != "pyarrow":
        return None
    if hasattr(column, "combine_chunks"):
        column = column.combine_chunks()
    if not hasattr(column, "value_lengths"):
        return None
    if hasattr(column.type, "list_size"):
        return column.flatten(), column.type.list_size
    return column.flatten(), np.asarray(column.value_lengths())


def _column_array(column: Any, name: str) -> Array:
    import numpy as np

    nulls = _nulls_of(column)
    if nulls is not None and nulls.any():
        raise ValueError(
            f"row {nulls.argmax()} of {name} is null, and a tensor has no nulls; "
            "fill or drop them first"
        )
    dtype = getattr(column, "dtype", None)
    # Polars gives its fixed-size lists as a matrix.
    if library_of(column) == "polars" and hasattr(dtype, "size") and len(column) > 0:
        _column_array(column.reshape((-1,)), f"the flattened lists of {name}")
    numpy_dtype = getattr(dtype, "numpy_dtype", None)  # Of pandas' nullable dtypes.
    is_number = numpy_dtype is not None and numpy_dtype.kind in "biuf"
    return np.asarray(column, numpy_dtype if is_number else None)


def array_of(value: Any) -> Array:
    """A column as a vector, or a table as a matrix."""
    import numpy as np

    columns = columns_of(value)
    if columns is None:
        return _column_array(value, "the column")
    if not columns:
        return np.asarray(value)
    arrays = [_column_array(column, f"column {name!r}") for name, column in columns]
    matrix = np.stack(arrays, axis=1)
    for (name, _), given, stacked in zip(columns, arrays, matrix.swapaxes(0, 1), strict=True):
        is_converted = given.dtype.kind in "iu" and stacked.dtype.kind == "f"
        if is_converted and given.tolist() != stacked.tolist():
            raise ValueError(f"column {name!r} would be rounded to the table's {matrix.dtype}")
    return matrix
