"""The processes that do the work of the rows."""

from __future__ import annotations

import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CPP_WORKER = HERE.parents[1] / "build/bench/bin/bench_worker"
# The other modules of ways/ run beside TensorFlow, as this one does. PyTorch, pyarrow and
# TensorFlow each pin their own protobuf.
PYTHON_VARIABLES = {
    "arrays": "TENSORWIRE_PEERS_PYTHON",
    "json_text": "TENSORWIRE_PEERS_PYTHON",
    "json_lines": "TENSORWIRE_TABLES_PYTHON",
}
# The best case for a peer that allocates its result: no page faults.
KEEP_FREED_MEMORY = f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={2**31 - 1}"


@dataclass(frozen=True)
class Setting:
    cores: frozenset[int]
    keeps_freed_memory: bool = False


def ask(worker: subprocess.Popen[str], question: str) -> str:
    assert worker.stdin and worker.stdout
    print(question, file=worker.stdin, flush=True)
    if not (answer := worker.stdout.readline().strip()):
        raise RuntimeError(f"a worker failed at: {question}")
    return answer


@dataclass(frozen=True)
class Side:
    """One way to do a row's work."""

    name: str
    worker: subprocess.Popen[str]

    def check(self) -> None:
        if ask(self.worker, f"check {self.name}") != "right":
            raise RuntimeError(f"{self.name} gives a wrong result")

    def time(self, count: int) -> int:
        return int(ask(self.worker, f"time {self.name} {count}"))


class Workers(ExitStack):
    """Python's workers stay from row to row, as their imports are slow."""

    def __init__(self, scratch: Path) -> None:
        super().__init__()
        self._scratch = scratch
        self._pythons: dict[tuple[str, Setting], subprocess.Popen[str]] = {}

    def sides(self, maker: str, setting: Setting, row_stack: ExitStack) -> list[Side]:
        """They hold until the next row."""
        module = maker.replace(".", " ").split()[0]
        if module == "cpp":  # It chooses its allocator's setting itself, once.
            worker = row_stack.enter_context(start([CPP_WORKER], Setting(setting.cores)))
        else:
            variable = PYTHON_VARIABLES.get(module)
            worker = self._python(os.environ[variable] if variable else sys.executable, setting)
        names = ask(worker, f"prepare {maker.removeprefix('cpp ')}").split()
        return [Side(name, worker) for name in names]

    def _python(self, python: str, setting: Setting) -> subprocess.Popen[str]:
        if (python, setting) not in self._pythons:
            command: list[str | Path] = [python, "-B", HERE / "worker.py", self._scratch]
            self._pythons[python, setting] = self.enter_context(start(command, setting))
        return self._pythons[python, setting]


def start(command: list[str | Path], setting: Setting) -> subprocess.Popen[str]:
    """Every library here sizes its pool of threads by the cores that it may use."""
    tunables = {"GLIBC_TUNABLES": KEEP_FREED_MEMORY} if setting.keeps_freed_memory else {}
    return subprocess.Popen(
        ["taskset", "--cpu-list", ",".join(map(str, setting.cores)), *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | tunables,
    )
