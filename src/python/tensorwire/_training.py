"""The logs of training runs, and changes to their weights."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from tensorwire import _native
from tensorwire._arguments import Path, checked, encode_path, named, text, thread_count
from tensorwire._lists import is_plain

if TYPE_CHECKING:
    from tensorwire._types import Array, ValueLike

Names = Literal["keys", "variables"]


def by_variables(names: Names) -> bool:
    if text(names, "names") not in ("keys", "variables"):
        raise ValueError(f"names must be 'keys' or 'variables', not {names!r}")
    return names == "variables"


def _plain(array: Any) -> Any:
    value = array.item()
    return value.decode(errors="replace") if isinstance(value, bytes) else value


class Runs:
    """What read_events returns: a table of run, tag, step, wall_time and value.

    pyarrow, Polars and DuckDB take it as it is. Iterating gives batches of arrays. It can be read
    any number of times, and threads may share it.

    Attributes:
        hparams: The hyperparameters of each run, by name. The top folder is the run ".".
        num_rows: The number of scalars.

    Examples:
        >>> runs = tw.read_events("tests/data/training/logs", match="loss")
        >>> next(iter(runs))["step"].tolist()
        [0, 10, 20, 30, 40, 50]
    """

    __module__ = "tensorwire"

    def __init__(self, scalars: _native.Scalars) -> None:
        self._scalars = scalars
        self.num_rows: int = scalars.rows()
        self.hparams: dict[str, dict[str, bool | float | str]] = {
            run: {name: _plain(value) for name, value in values.items()}
            for run, values in scalars.hparams().items()
        }

    def __iter__(self) -> Iterator[dict[str, Array]]:
        return iter(self._scalars.batches().next, None)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._scalars.arrow()

    def __repr__(self) -> str:
        return f"<Runs: {self.num_rows} scalars of {list(self.hparams)[:20]}>"


def read_events(
    path: Path,
    *,
    match: str | Sequence[str] = (),
    skip_damaged: bool = False,
    threads: int | None = None,
    **limits: int,
) -> Runs:
    """Reads all the scalars and hyperparameters of TensorBoard's logs.

    Args:
        path: An event file, a pattern, or a folder, which is searched for runs.
        match: Keeps the tags whose "TAG" or "RUN/TAG" fits one of these shell patterns, or
            contains one.
        skip_damaged: Skips damaged records with a warning.
        threads: How many runs to read at once; by default one for each core.
        **limits: Such as max_message_bytes.

    Returns:
        The scalars, sorted by run and tag, and then as they were logged. Other tags are left out,
        with a warning; load reads those.

    Examples:
        >>> tw.read_events("tests/data/training/logs", match="loss").num_rows
        6
    """
    patterns = [text(one, "match") for one in ([match] if isinstance(match, str) else match)]
    return Runs(
        _native.Scalars(
            encode_path(path), patterns, bool(skip_damaged), thread_count(threads), limits
        )
    )


def update(
    path: Path, values: Mapping[str, ValueLike], *, names: Names = "keys", **limits: int
) -> None:
    """Changes some variables of a checkpoint or a SavedModel, completely or not at all.

    Every copy that Keras keeps of a variable changes with it. A model loses its fingerprint.pb,
    which would identify the old weights.

    Args:
        path: A model, a checkpoint, or a folder for its latest.
        values: The new values, each with the dtype and the shape of its variable. A plain list or
            number takes that dtype, if it fits.
        names: By default `values` has keys, such as "variables/7". With "variables" it has the
            names that the author gave, such as "hidden/kernel".
        **limits: Such as max_index_bytes.

    Examples:
        >>> tw.save("ckpt.index", {"bias": [1.0, 2.0], "step": 7})
        >>> tw.update("ckpt", {"bias": [0.0, 0.5]})
        >>> tw.load("ckpt")["bias"].tolist()
        [0.0, 0.5]
    """
    changes = {
        checked(name, "each key of values", str): value
        for name, value in named(values, "values").items()
    }
    file, by_author = encode_path(path), by_variables(names)
    plain = [name for name, value in changes.items() if is_plain(value)]
    dtypes = _native.variable_dtypes(file, by_author, limits) if plain else {}
    for name in filter(dtypes.__contains__, plain):
        try:
            changes[name] = _native.to_array(changes[name], dtypes[name])
        except ValueError as error:
            raise ValueError(f"{name!r}: {error}") from None
    try:
        _native.update(file, changes, by_author, limits)
    except KeyError as error:
        known = _native.variable_dtypes(file, by_author, limits)
        others = _native.variable_dtypes(file, not by_author, limits)
        for name in changes:
            if name in others and name not in known:
                keyword = "keys" if by_author else "variables"
                raise KeyError(f"{error.args[0]}; names={keyword!r} finds {name!r}") from None
        raise
