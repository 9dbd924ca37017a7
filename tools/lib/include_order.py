"""Checks the layers: a folder includes only itself and the folders before it."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = """
    core/base core/tensor core/copy core/numeric core/wire core/codec core/stream
    proto/message proto/spec proto/composite proto/example proto/model proto/serving
    proto/batch
    io/file io/records io/archive io/json io/dataset io/rest io/document io/formats io/jobs
    testing
""".split()


def layer_of(path: str) -> int | None:
    return next((i for i, layer in enumerate(LAYERS) if path.startswith(f"{layer}/")), None)


def faults_in(file: Path) -> Iterator[str]:
    """The extension and files outside src/ have no layer, and may use public headers only."""
    name = file.relative_to(ROOT).as_posix()
    is_library = name.startswith("src/") and not name.startswith("src/python/")
    own = layer_of(name.removeprefix("src/")) if is_library else -1
    if own is None:
        yield f"{name}: its folder is not among the layers"
        return
    for header in re.findall(r'^#include "(.*?)"', file.read_text(), re.MULTILINE):
        if (used := layer_of(header)) is not None and used > own:
            yield f"{name}: must not include {header}"


def main() -> int:
    faults = [
        fault
        for folder in ("src", "include", "tools", "examples")
        for file in sorted((ROOT / folder).rglob("*"))
        if file.suffix in (".cc", ".h")
        for fault in faults_in(file)
    ]
    print(*faults, sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
