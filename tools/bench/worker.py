"""Answers bench.py, a line at a time, as worker.cc does.

prepare MODULE.FUNCTION WORDS...   The names of the ways of a row, from a module in ways/.
check NAME                         "right" or "wrong".
time NAME COUNT                    The nanoseconds that COUNT calls took.
"""

from __future__ import annotations

import importlib
import sys
import time
import timeit
from pathlib import Path

from ways import Way, Ways


def time_calls(way: Way, count: int) -> int:
    if way.times_itself:
        return sum(way.run() for _ in range(count))
    if way.reset is None:  # The clock itself takes as long as the shortest calls.
        return round(timeit.timeit(way.run, number=count) * 1e9)
    total = 0
    for _ in range(count):
        way.reset()
        start = time.perf_counter_ns()
        way.run()
        total += time.perf_counter_ns() - start
    return total


def is_right(way: Way) -> bool:
    if way.reset:
        way.reset()
    return bool(way.is_right(way.run()))


def main(scratch: Path) -> None:
    ways: Ways = {}
    for line in sys.stdin:
        verb, name, *words = line.split()
        if verb == "prepare":
            ways.clear()
            module, function = name.split(".")
            ways = getattr(importlib.import_module(f"ways.{module}"), function)(scratch, *words)
            print(*ways, flush=True)
        elif verb == "check":
            print("right" if is_right(ways[name]) else "wrong", flush=True)
        else:
            print(time_calls(ways[name], int(words[0])), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
