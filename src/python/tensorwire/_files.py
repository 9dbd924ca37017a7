"""Any supported file, as a mapping."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tensorwire import _native
from tensorwire._arguments import Path, checked, encode_path, named, text, thread_count
from tensorwire._tables import NoColumns, column_of
from tensorwire._training import Names, by_variables
from tensorwire._turns import inheritable_turns

if TYPE_CHECKING:
    from tensorwire._types import ColumnLike, DTypeLike, Value, ValueLike


class Entries(Mapping[str, "Value"]):
    """The mapping that load returns. It reads each value from the file when you ask for it.

    Threads may share it, and a forked child may use it. A pickle holds only its path.

    Examples:
        >>> weights = tw.load("tests/data/training/run")
        >>> "bias" in weights, weights["bias"].shape
        (True, (2,))
    """

    __module__ = "tensorwire"

    def __init__(self, path: bytes, *options: Any) -> None:
        self._arguments = (os.path.join(os.getcwdb(), path), *options)
        self._document = _native.Document(path, *options)
        self._turns = inheritable_turns()
        self._rows = self._document.rows()  # Set for a dataset, also one without features.

    @cached_property
    def _names(self) -> list[str]:
        return self._document.names()

    @property
    def metadata(self) -> dict[str, str]:
        """The strings that some containers keep beside their entries."""
        return self._document.metadata()

    def __getitem__(self, name: str) -> Value:
        if name not in self:
            raise KeyError(f"no entry {name!r} in {self!r}")
        return self._turns.run(self._document.load, name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._document.has(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __reduce__(self) -> tuple[Any, ...]:
        return Entries, self._arguments

    def __repr__(self) -> str:
        more = f" and {len(self) - 20} more" if len(self) > 20 else ""
        return f"<Entries: {self._names[:20]}{more}>"


def load(
    path: Path,
    *,
    format: str = "",
    type: str = "",
    dtype: DTypeLike | None = None,
    names: Names = "keys",
    skip_optimizer: bool = False,
    copy: bool = True,
    lenient: bool = False,
    skip_damaged: bool = False,
    threads: int | None = None,
    **limits: int,
) -> Entries:
    """Opens a file of any format as a mapping from names to values.

    Args:
        path: A file, a model, a checkpoint, or a pattern for the shards of a dataset.
        format: A name such as "npy". By default it is recognized by content, then by extension.
        type: The type of a message, such as "PredictRequest", if the bytes fit several types.
        dtype: Casts the values.
        names: For a checkpoint or a model. With "variables", each weight comes once, under the
            name that its author gave it.
        skip_optimizer: Leaves out the optimizer state of a checkpoint or a model.
        copy: If True, each value is a new array, and a file that has changed since it was opened
            gives its old values or an OSError. If False, arrays are read-only views of the mapped
            file, which must then not be rewritten in place.
        lenient: As in decode.
        skip_damaged: Skips damaged records with a warning.
        threads: How many read, inflate and parse; by default one for each core. It changes no
            result.
        **limits: Such as max_fill_bytes.

    Returns:
        A mapping that reads each value when you ask for it. A single value is named after its file.

    Examples:
        >>> tw.save("bias.npy", [1, 2])
        >>> tw.load("bias.npy")["bias"].tolist()
        [1, 2]
    """
    flags = bool(lenient), bool(skip_damaged), bool(copy), by_variables(names), bool(skip_optimizer)
    kind = text(format, "format"), text(type, "type")
    return Entries(encode_path(path), *kind, dtype, *flags, thread_count(threads), limits)


def save(
    path: Path,
    values: Mapping[str, ColumnLike] | ValueLike,
    *,
    format: str = "",
    metadata: Mapping[str, str] | None = None,
    threads: int | None = None,
    sync: bool = True,
    **limits: int,
) -> None:
    """Writes values to a file, completely or not at all.

    Args:
        path: Its extension chooses the format.
        values: A mapping from names to values, or one value. What load returns keeps its
            metadata, and the keys and the object graph of a checkpoint. Named values may have
            missing rows, as in encode_examples, if the format can record them.
        format: A name such as "npy". It overrides the extension.
        metadata: Strings to keep beside the values, in the formats that can.
        threads: How many encode and compress; by default one for each core. It changes no byte.
        sync: Waits until the bytes are on the disk. False is faster, and still safe if the process
            is killed, but a power cut soon afterwards may leave the file damaged.
        **limits: Such as max_fill_bytes.

    Examples:
        >>> tw.save("weights.safetensors", {"bias": np.zeros(3)}, metadata={"step": "7"})
        >>> tw.load("weights.safetensors").metadata
        {'step': '7'}
    """
    entries = values if isinstance(values, Mapping) else {"value": values}
    names = [checked(name, "each key of values", str) for name in entries]
    notes = {
        text(key, "each key of metadata"): text(note, f"metadata[{key!r}]")
        for key, note in named(metadata or {}, "metadata").items()
    }
    file, format, threads = encode_path(path), text(format, "format"), thread_count(threads)
    if isinstance(values, Entries):
        kept = None if metadata is None else notes
        values._turns.run(values._document.save, file, format, kept, threads, bool(sync), limits)
        return
    is_named = entries is values
    if isinstance(values, NoColumns) and not values:
        _native.save_rows(file, values.rows, format, notes, threads, bool(sync), limits)
        return

    def value_of(name: str) -> object:
        return column_of(name, entries[name]) if is_named else values

    _native.save(file, names, value_of, is_named, format, notes, threads, bool(sync), limits)
