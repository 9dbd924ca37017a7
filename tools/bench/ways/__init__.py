"""The ways to do the work of a row from Python: ours, and each peer's.

A function here takes a scratch folder and the words of a row, and returns Ways. Each module imports
only what one environment has.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[3]


@dataclass(frozen=True)
class Way:
    """One side of a row.

    Attributes:
        run: Does the work once.
        is_right: Takes what `run` returned.
        reset: Runs before each call, and is not timed.
        times_itself: If set, `run` returns the nanoseconds that count.
    """

    run: Callable[[], Any]
    is_right: Callable[[Any], Any]
    reset: Callable[[], object] | None = None
    times_itself: bool = False


# By name: "tensorwire", "memcpy", or a peer as "LIBRARY" or "LIBRARY/VARIANT".
Ways = dict[str, Way]


def judged_by(is_right: Callable[[Any], Any], calls: dict[str, Callable[[], Any]]) -> Ways:
    return {name: Way(call, is_right) for name, call in calls.items()}


def memcpy(size: int) -> Ways:
    source, out = np.ones(size, np.uint8), np.zeros(size, np.uint8)
    return {"memcpy": Way(partial(np.copyto, out, source), lambda _: out.all())}


def numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]


def made_once(folder: Path, make: Callable[[Path], object]) -> Path:
    """A folder of inputs, which rows and processes share."""
    if not folder.exists():
        folder.mkdir()
        make(folder)
    return folder
