"""Times tensorwire, its peers and memcpy in turns, on one core, and reports medians."""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import cases
import dataset_peers
import peers
import python_peers
import report

WORKER = peers.ROOT / "build/bench/bin/bench_worker"
ARRAY_PEERS = Path(__file__).with_name("array_peers.py")
# The best case for a peer that allocates its result: no page faults.
KEEP_FREED_MEMORY = f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={2**31 - 1}"
SAMPLE_NS = 15e6
LONG_CALL_NS = 100e6
# The peers of other rows run in the C++ worker.
FAMILIES = peers.FAMILIES | dataset_peers.FAMILIES

# Takes a number of calls, and returns the nanoseconds that they took.
Timer = Callable[[int], int]


def time_in_python(call: peers.Call, count: int) -> int:
    if call.reset is None:  # The clock itself takes as long as the shortest calls.
        return round(timeit.timeit(call.run, number=count) * 1e9)
    total = 0
    for _ in range(count):
        call.reset()
        start = time.perf_counter_ns()
        call.run()
        total += time.perf_counter_ns() - start
    return total


def time_in_worker(worker: subprocess.Popen[str], side: str, count: int) -> int:
    assert worker.stdin and worker.stdout
    print(side, count, file=worker.stdin, flush=True)
    return int(worker.stdout.readline())


def calls_per_sample(timer: Timer) -> tuple[int, bool]:
    """The count, and whether a call is short enough to be worth warming the caches for."""
    count = 1
    while (elapsed := timer(count)) < SAMPLE_NS:
        count = max(2 * count, int(count * SAMPLE_NS / max(elapsed, 1)))
    return count, elapsed / count < LONG_CALL_NS


def medians(timers: list[Timer], rounds: int) -> list[float]:
    plans = [calls_per_sample(timer) for timer in timers]
    if not all(short for _, short in plans):
        rounds = min(rounds, 7)
    samples: list[list[float]] = [[] for _ in timers]
    for _ in range(rounds):
        for timer, (count, short), taken in zip(timers, plans, samples, strict=True):
            if short:
                timer(2)
            taken.append(timer(count) / count)
    return [statistics.median(taken) for taken in samples]


def start(stack: ExitStack, *command: str | Path) -> tuple[subprocess.Popen[str], list[str]]:
    """A worker, and the words of its first line."""
    pipe = subprocess.PIPE
    worker = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True))
    assert worker.stdout
    greeting = worker.stdout.readline().split()
    peers.require(greeting, f"a check failed: {command}")
    return worker, greeting


def measure(case: cases.Case, rounds: int) -> report.Result:
    with ExitStack() as stack:
        words = case.words.format(
            scratch=stack.enter_context(tempfile.TemporaryDirectory())
        ).split()
        rivals: dict[str, Timer] = {}
        if case.peers is cases.Peers.ARRAYS:
            tunables = f"GLIBC_TUNABLES={KEEP_FREED_MEMORY}"
            python = os.environ["TENSORWIRE_PEERS_PYTHON"]
            helper, names = start(stack, "env", tunables, python, "-B", ARRAY_PEERS, *words)
            rivals = {name: partial(time_in_worker, helper, name) for name in names}
        family = FAMILIES.get(words[0]) if case.peers is cases.Peers.OWN else None
        calls = family(*words[1:]) if family else []
        worker, _ = start(stack, WORKER, *words)
        ours: Timer = partial(time_in_worker, worker, "ours")
        if case.name == "cli/inspect":
            command, *calls = peers.inspect_calls()
            ours = partial(time_in_python, command)
        elif case.name.startswith("python/"):
            command, *calls = python_peers.calls_for(*words[2:])
            ours = partial(time_in_python, command)
        timers: list[Timer] = [*rivals.values(), *(partial(time_in_python, call) for call in calls)]
        if case.peers is cases.Peers.OWN and not timers:
            timers = [partial(time_in_worker, worker, "peer")]
        memcpy = partial(time_in_worker, worker, "memcpy")
        ns, memcpy_ns, *peer_ns = medians([ours, memcpy, *timers], rounds)
    return {
        "case": case.name,
        "ns": ns,
        "peer_ns": min(peer_ns, default=None),
        "peer": list(rivals)[peer_ns.index(min(peer_ns))] if rivals else "",
        "memcpy_ns": memcpy_ns,
    }


def keep_freed_memory() -> None:
    """KEEP_FREED_MEMORY, for the peers in this process."""
    trim_threshold, mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(mmap_max, 0)
    libc.mallopt(trim_threshold, 2**31 - 1)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench/run", description=__doc__)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results here")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the results as SVG")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the rows that match")
    parser.add_argument("--set", choices=["rows", "neighbours", "scaling"], default="rows")
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    core = {max(os.sched_getaffinity(0))}
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), core)
    keep_freed_memory()

    table = {"rows": cases.ROWS, "neighbours": cases.NEIGHBOURS, "scaling": cases.SCALING}
    chosen = [case for case in table[options.set] if re.search(options.only, case.name)]
    if not chosen:
        parser.error("no row matches --only")
    print(report.HEADER)
    results = []
    for case in chosen:
        results.append(measure(case, options.rounds))
        print(report.table_row(case, results[-1]), flush=True)
    if options.json:
        options.json.write_text(json.dumps(results, indent=2) + "\n")
    if options.chart:
        options.chart.write_text(report.chart(chosen, results))
    return 0


if __name__ == "__main__":
    sys.exit(main())
