"""Results as the Markdown tables of the README and of docs/performance.md."""

from __future__ import annotations

import os
import re
import statistics
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from rows import Group, Row

ROOT = Path(__file__).resolve().parents[2]
OURS, ON_ONE_CORE, MEMCPY = "tensorwire", "tensorwire/one-core", "memcpy"
# A neighbour below this ratio gets a line of its own.
BEHIND = 0.95
HEADLINES = {
    "job/read-table": "Read TFRecord shards of 40 features, in Python",
    "job/write-gzip": "Write a GZIP shard, in Python",
    "job/jsonl-read": "Read JSON Lines into columns, in Python",
    "job/checkpoint-load": "Load a checkpoint, in Python",
    "job/events": "Read TensorBoard's logs, in Python",
    "decode/image": "Decode a float image, in C++",
    "decode/token-ids": "Decode token ids, in C++",
}


def is_peer(name: str) -> bool:
    return name not in (OURS, ON_ONE_CORE, MEMCPY)


@dataclass(frozen=True)
class Result:
    row: Row
    nanoseconds: dict[str, float]  # Of one call, by side.

    @property
    def best_peer(self) -> str:
        return min(filter(is_peer, self.nanoseconds), key=self.nanoseconds.__getitem__)

    @property
    def library(self) -> str:
        return self.best_peer.split("/")[0]

    def times(self, side: str = "") -> float:
        """How many times as fast we are as a side, by default the best peer."""
        return self.nanoseconds[side or self.best_peer] / self.nanoseconds[OURS]

    def duration(self, side: str) -> str:
        if (time := self.nanoseconds.get(side)) is None:
            return ""
        units = (("s", 1e9), ("ms", 1e6), ("µs", 1e3), ("ns", 0))
        unit, size = next((unit, size) for unit, size in units if time >= size * 0.9995)
        return f"{time / max(size, 1):.3g} {unit}"


def ratio(number: float) -> str:
    return f"{number:.{2 if number < 2 else 1 if number < 20 else 0}f}"


def table(header: list[str], words: int, lines: Iterable[list[str]]) -> str:
    """The first `words` columns are aligned left."""
    rule = ["---" if column < words else "--:" for column in range(len(header))]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, rule, *lines))


def cells_of(result: Result) -> list[str]:
    last = ratio(result.times(MEMCPY)) if MEMCPY in result.nanoseconds else ""
    times = [result.duration(result.best_peer), result.duration(OURS), ratio(result.times())]
    return [result.library, *times, result.duration(ON_ONE_CORE) or last]


def progress_line(result: Result) -> str:
    return f"{result.row.name:60}" + "".join(f"{cell:>16}" for cell in cells_of(result))


def group_table(group: Group, results: list[Result]) -> str:
    header = ["Row", "Work", "Best peer", "Its time", "Ours", "Times as fast"]
    if group is not Group.UNEQUAL:
        header.append("Ours on one core" if group is Group.JOBS else "Times `memcpy`")
    lines = [[f"`{one.row.name}`", one.row.work, *cells_of(one)][: len(header)] for one in results]
    return table(header, 3, lines)


def neighbour_tables(results: list[Result]) -> str:
    lines = []
    for kind, some in groupby(results, lambda result: result.row.work):
        times = [result.times() for result in some]
        spread = (min(times), statistics.median(times), max(times))
        lines.append([kind, str(len(times)), *map(ratio, spread)])
    behind = [
        [f"`{result.row.name}`", result.library, ratio(result.times())]
        for result in results
        if result.times() < BEHIND
    ]
    text = table(["Work", "Cases", "Lowest ratio", "Median", "Highest"], 1, lines)
    return text + (f"\n{table(['Case', 'Best peer', 'Times as fast'], 2, behind)}" * bool(behind))


def machine() -> str:
    facts = subprocess.run(["lscpu"], capture_output=True, check=True, text=True).stdout
    fact = dict(re.findall(r"^(.+?): +(.+)$", facts, re.MULTILINE))
    vectors = [name for name in ("avx2", "avx512f", "asimd") if name in fact["Flags"].split()]
    cores = f"{len(os.sched_getaffinity(0))} cores of {fact['Model name']}"
    caches = f"L2 cache: {fact['L2 cache']}. L3 cache: {fact['L3 cache']}."
    return f"{cores}, with {' and '.join(vectors)}. {caches}\n"


def rewrite(path: Path, parts: dict[str, str]) -> None:
    """Replaces what stands between <!-- bench NAME --> and the next <!-- end -->."""
    text = path.read_text()
    for name, part in parts.items():
        before, mark, rest = text.partition(f"<!-- bench {name} -->\n")
        text = f"{before}{mark}\n{part}\n{rest[rest.index('<!-- end -->') :]}"
    path.write_text(text)


def publish(results: list[Result]) -> None:
    parts = {"machine": machine()}
    for group in Group:
        some = [result for result in results if result.row.group is group]
        is_summed_up = group is Group.NEIGHBOURS
        parts[group] = neighbour_tables(some) if is_summed_up else group_table(group, some)
    rewrite(ROOT / "docs/performance.md", parts)
    by_name = {result.row.name: result for result in results}
    headlines = [
        [work, by_name[name].library, ratio(by_name[name].times())]
        for name, work in HEADLINES.items()
    ]
    header = ["Work", "Best peer", "Times as fast"]
    rewrite(ROOT / "README.md", {"headlines": table(header, 2, headlines)})
