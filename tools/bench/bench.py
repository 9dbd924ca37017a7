"""Times tensorwire, its peers and memcpy in turns, and reports medians."""

from __future__ import annotations

import argparse
import json
import os
import re
import statistics
import tempfile
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path

import report
from neighbours import NEIGHBOURS
from rows import CPP, JOBS, PYTHON, UNEQUAL, Group, Row
from workers import Setting, Side, Workers

ALL_ROWS = [*JOBS, *PYTHON, *CPP, *UNEQUAL, *NEIGHBOURS]
SAMPLE_NS = 15e6
LONG_CALL_NS = 100e6
# A peer that is this many times slower than another in two samples is not timed further.
OUT_OF_THE_RACE = 2


@dataclass
class Sampler:
    side: Side
    count: int = 1
    samples: list[float] = field(default_factory=list)

    def calibrate(self) -> None:
        self.side.check()
        while (elapsed := self.side.time(self.count)) < SAMPLE_NS:
            self.count = max(2 * self.count, int(self.count * SAMPLE_NS / max(elapsed, 1)))
        self.samples = [elapsed / self.count]

    def sample(self) -> None:
        if min(self.samples) < LONG_CALL_NS:  # The side before it has filled the caches.
            self.side.time(2)
        self.samples.append(self.side.time(self.count) / self.count)


def medians(sides: dict[str, Side], rounds: int) -> dict[str, float]:
    samplers = {name: Sampler(side) for name, side in sides.items()}
    for sampler in samplers.values():
        sampler.calibrate()
    for sampler in samplers.values():
        sampler.sample()
    best = min(min(one.samples) for name, one in samplers.items() if report.is_peer(name))
    racing = [
        sampler
        for name, sampler in samplers.items()
        if not report.is_peer(name) or min(sampler.samples) < OUT_OF_THE_RACE * best
    ]
    for _ in range((min(rounds, 5) if best > LONG_CALL_NS else rounds) - 1):
        for sampler in racing:
            sampler.sample()
    return {name: statistics.median(one.samples[1:]) for name, one in samplers.items()}


def measure(row: Row, workers: Workers, rounds: int) -> report.Result:
    all_cores = frozenset(os.sched_getaffinity(0))
    one_core = frozenset({max(all_cores)})
    is_job = row.group is Group.JOBS
    setting = Setting(all_cores) if is_job else Setting(one_core, keeps_freed_memory=True)
    with ExitStack() as stack:
        sides = {
            side.name: side for maker in row.makers for side in workers.sides(maker, setting, stack)
        }
        if is_job and all_cores != one_core:
            alone = workers.sides(row.makers[0], Setting(one_core), stack)
            sides[report.ON_ONE_CORE] = next(side for side in alone if side.name == report.OURS)
        return report.Result(row, medians(sides, rounds))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/bench/run", description=__doc__)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every side's time here")
    parser.add_argument("--rounds", type=int, default=11, help="samples of each side")
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--only", default="", metavar="REGEX", help="run the rows that match")
    part.add_argument(
        "--publish",
        action="store_true",
        help="rewrite the tables of README.md and docs/performance.md",
    )
    options = parser.parse_args()
    chosen = [row for row in ALL_ROWS if re.search(options.only, row.name)]
    if not chosen:
        parser.error("no row matches --only")

    results = []
    with tempfile.TemporaryDirectory() as scratch, Workers(Path(scratch)) as workers:
        for row in chosen:
            results.append(measure(row, workers, options.rounds))
            print(report.progress_line(results[-1]), flush=True)
    if options.json:
        options.json.write_text(json.dumps([asdict(one) for one in results], indent=2) + "\n")
    if options.publish:
        report.publish(results)


if __name__ == "__main__":
    main()
