"""Any supported file, as a mapping."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from tensorwire import _native


class Entries(Mapping[str, Any]):
    """What load returns. Each value is read when it is asked for. It pickles as its path."""

    __module__ = "tensorwire"

    def __init__(self, copy: bool, path: str | PathLike[str], *options: Any) -> None:
        self._copy, self._arguments = copy, (Path(path).absolute(), *options)
        self._document = _native.Document(path, *options)
        self._names = self._document.names()

    @property
    def metadata(self) -> dict[str, str]:
        """The strings that some containers keep beside their entries."""
        return self._document.metadata()

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"no entry {name!r} in {self!r}")
        return self._document.load(name, self._copy)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._document.has(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __reduce__(self) -> tuple[Any, ...]:
        return Entries, (self._copy, *self._arguments)

    def __repr__(self) -> str:
        more = f" and {len(self) - 20} more" if len(self) > 20 else ""
        return f"<Entries: {self._names[:20]}{more}>"


def load(
    path: str | PathLike[str],
    *,
    format: str = "",
    type: str = "",
    dtype: Any = None,
    copy: bool = True,
    lenient: bool = False,
    skip_damaged: bool = False,
    **limits: int,
) -> Entries:
    """The entries of a file, a model, a checkpoint or the shards of a dataset, as the command has.

    A lone value is named after its file. With copy=False, arrays are read-only views of the mapped
    file. Either way, the file must not shrink while it is in use; replacing it is safe.
    """
    return Entries(copy, path, format, type, dtype, lenient, skip_damaged, limits)


def save(
    path: str | PathLike[str],
    values: Any,
    *,
    format: str = "",
    metadata: Mapping[str, str] | None = None,
    **limits: int,
) -> None:
    """Writes a mapping, or one value, in the format of the extension; whole or not at all."""
    named = isinstance(values, Mapping)
    entries = values if named else {"value": values}
    _native.save(path, entries, named, format, dict(metadata or {}), limits)
