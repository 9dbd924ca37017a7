"""Usage: command.py RELEASE RELEASED_COMMAND TODAYS_COMMAND

Both commands must print what the release's docs show, and today's must have every released flag.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

# A name for a check, and whether it holds.
Checks = Iterator[tuple[str, bool]]


def run(command: Path, line: str, folder: Path) -> str:
    return subprocess.run(
        ["bash", "-c", f"exec 2>&1; {line.replace('tools/run', 'tensorwire')}"],
        cwd=folder,
        env={**os.environ, "PATH": f"{command.parent}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    ).stdout


def promised(printed: str) -> str:
    """That an error comes is promised, but not its wording."""
    return re.sub(r"^tensorwire: .*", "an error", printed, flags=re.MULTILINE | re.DOTALL)


def check_examples(release: Path, command: Path) -> Checks:
    for page in [release / "README.md", *sorted((release / "docs").glob("*.md"))]:
        blocks = re.findall(r"^```console\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        with tempfile.TemporaryDirectory() as folder:
            for name in ("examples", "tests"):
                Path(folder, name).symlink_to(release / name)
            for step in re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]:
                line, expected = step.split("\n", 1)
                printed = run(command, line, Path(folder))
                yield f"{command}: $ {line}\n{printed}", promised(printed) == promised(expected)


def check_flags(release: Path, released: Path, today: Path) -> Checks:
    def words(command: Path, name: str, pattern: str) -> set[str]:
        return set(re.findall(pattern, run(command, f"tensorwire {name} --help", release), re.M))

    listed = r"^  ([a-z]+) "  # Commands and formats.
    flag = r"(?:^  |,)(--?[a-z][a-z-]*)"
    for name in ["", *sorted(words(released, "", listed))]:
        pattern = flag if name else listed
        lost = words(released, name, pattern) - words(today, name, pattern)
        yield f"tensorwire {name} has lost {sorted(lost)}", not lost


def main() -> int:
    release, released, today = map(Path, sys.argv[1:])
    checks = [
        *check_examples(release, released),
        *check_examples(release, today),
        *check_flags(release, released, today),
    ]
    failures = [name for name, holds in checks if not holds]
    print(
        *failures,
        f"command: {len(checks) - len(failures)} passed, {len(failures)} failed",
        sep="\n",
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
