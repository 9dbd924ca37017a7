"""The commands diff and verify, with their reports as objects."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from tensorwire import _native
from tensorwire._arguments import (
    Path,
    encode_path,
    integer,
    non_negative,
    tag_list,
    text,
    texts,
    thread_count,
)

if TYPE_CHECKING:
    from tensorwire._types import DTypeLike

# One new layer can change hundreds of nodes.
_GRAPH_DIFFERENCES_SHOWN = 10


class Difference(NamedTuple):
    """One difference between two files.

    Attributes:
        part: Of two models or graphs, "signatures", "weights", "assets" or "graph". Otherwise "".
        where: Such as "weight 'scale'". Empty for a lone value.
        description: What differs there.
        breaking: False if existing callers of a model keep working after the change.
        line: What the command prints for it. str() gives this too.

    Examples:
        >>> run = "tests/data/training/run"
        >>> first = tw.diff(f"{run}/ckpt-1", f"{run}/ckpt-2").differences[0]
        >>> first.where, first.breaking
        ("'kernel'", True)
    """

    part: str
    where: str
    description: str
    breaking: bool
    line: str

    def __str__(self) -> str:
        return self.line


class DiffReport(NamedTuple):
    """What diff returns. It has the fields of the command's --json, and str() gives its text.

    Attributes:
        ok: Whether the command would exit with 0.
        differences: All of them, also those that `fail_on` lets pass.
        unchecked: What was not looked at, and why.

    Examples:
        >>> models = "tests/data/models"
        >>> report = tw.diff(f"{models}/with_default", f"{models}/classifier", fail_on="breaking")
        >>> report.ok, report.differences[0].part
        (False, 'signatures')
    """

    ok: bool
    differences: tuple[Difference, ...]
    unchecked: tuple[str, ...]

    def __bool__(self) -> bool:
        # `if diff(a, b)` and `assert diff(a, b)` would be meant in opposite ways.
        raise TypeError("a DiffReport is neither true nor false; use its ok or its differences")

    def __str__(self) -> str:
        lines = []
        in_graph = 0
        for difference in self.differences:
            in_graph += difference.part == "graph"
            if difference.part != "graph" or in_graph <= _GRAPH_DIFFERENCES_SHOWN:
                lines.append(str(difference))
        if (more := in_graph - _GRAPH_DIFFERENCES_SHOWN) > 0:
            lines.append(f"and {more} more in the graph, which `differences` lists")
        return "\n".join([*lines, *(f"not checked: {what}" for what in self.unchecked)])


class VerifyReport(NamedTuple):
    """What verify returns. It has the fields of the command's --json, and str() gives its text.

    Attributes:
        path: As it was given.
        ok: Whether the command would exit with 0. The report itself is true only then.
        subject: What passed, such as "6 entries".
        faults: What is damaged or missing.
        warnings: What passed, but may be unintended.
        unchecked: What was not looked at.

    Examples:
        >>> tw.save("weights.twa", {"bias": [1, 2]})
        >>> print(tw.verify("weights.twa"))
        weights.twa: OK, 1 entry
    """

    path: str
    ok: bool
    subject: str
    faults: tuple[str, ...]
    warnings: tuple[str, ...]
    unchecked: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        lines = [f"{self.path}: OK, {self.subject}" if self.ok else f"{self.path}: FAILED"]
        lines += self.faults
        lines += (f"warning: {what}" for what in self.warnings)
        lines += (f"not checked: {what}" for what in self.unchecked)
        return "\n  ".join(lines)


def diff(
    first: Path,
    second: Path,
    *,
    rtol: float = 0,
    atol: float = 0,
    fail_on: Literal["any", "breaking"] = "any",
    signatures: bool = False,
    weights: bool = False,
    name: str | None = None,
    match: str | Iterable[str] = (),
    index: int | None = None,
    tags: str | Iterable[str] = (),
    format: str = "",
    type: str = "",
    dtype: DTypeLike | None = None,
    lenient: bool = False,
    skip_damaged: bool = False,
    threads: int | None = None,
    **limits: int,
) -> DiffReport:
    """Compares two files, or two versions of a model, as the command does.

    Args:
        first: A file, a pattern of shards, or the old model.
        second: The reference, or the new model.
        rtol: An element passes if |first - second| <= atol + rtol * |second|.
        atol: The absolute tolerance in that formula.
        fail_on: With "breaking", the report is ok unless a change breaks a model's callers.
        signatures: Compares only the signatures of two models, and the weights if that is set too.
        weights: The same for the weights. By default every part is compared.
        name: Compares only this entry.
        match: Compares only the entries whose names fit one of these patterns, or contain one.
        index: Compares only this record.
        tags: Choose one MetaGraph of each model.
        format: As in load, for both files.
        type: As in load.
        dtype: As in load.
        lenient: As in load.
        skip_damaged: As in load.
        threads: As in load.
        **limits: Such as max_fill_bytes.

    Returns:
        The report. A file that cannot be read raises instead.

    Examples:
        >>> tw.save("got.npy", [1.0, 2.0])
        >>> tw.save("want.npy", [1.0, 2.5])
        >>> tw.diff("got.npy", "want.npy").ok, tw.diff("got.npy", "want.npy", atol=0.5).ok
        (False, True)
    """
    if fail_on not in ("any", "breaking"):
        raise ValueError(f"fail_on must be 'any' or 'breaking', not {fail_on!r}")
    keywords: dict[str, object] = {
        "rtol": non_negative(rtol, "rtol"),
        "atol": non_negative(atol, "atol"),
        "signatures": bool(signatures),
        "weights": bool(weights),
        "name": None if name is None else text(name, "name"),
        "match": texts(match, "match"),
        "index": None if index is None else integer(index, "index", 0),
        "tags": tag_list(tags),
        "format": text(format, "format"),
        "type": text(type, "type"),
        "dtype": dtype,
        "lenient": bool(lenient),
        "skip_damaged": bool(skip_damaged),
        "threads": thread_count(threads),
    }
    paths = encode_path(first, "first"), encode_path(second, "second")
    rows, unchecked = _native.diff(*paths, keywords, limits)
    if name is not None or index is not None or match or keywords["tags"]:
        unchecked += ("the parts of the files that were not asked for",)
    differences = tuple(Difference(*row) for row in rows)
    fails = any(one.breaking or fail_on == "any" for one in differences)
    return DiffReport(not fails, differences, unchecked)


def verify(
    path: Path, *, format: str = "", threads: int | None = None, **limits: int
) -> VerifyReport:
    """Looks for damage in a file, a model or a run's folder, as the command does.

    Args:
        path: A file, a folder, or a pattern of shards.
        format: As in load.
        threads: As in load.
        **limits: Such as max_message_bytes.

    Returns:
        The report. If there is no answer, as for a wrong path or input over a limit, it raises.

    Examples:
        >>> tw.save("weights.twa", {"bias": [1, 2]})
        >>> tw.verify("weights.twa").ok
        True
    """
    arguments = encode_path(path), text(format, "format"), thread_count(threads), limits
    ok, subject, fault, warnings, unchecked = _native.verify(*arguments)
    faults = tuple(line for line in fault.split("\n") if line)
    return VerifyReport(os.fsdecode(path), ok, subject, faults, warnings, unchecked)
