"""Usage: command.py RELEASE COMMAND

The command must print what the release's docs show, and have every flag that they name.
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
    """That an error comes is promised, but not its wording, nor notes and remarks."""
    printed = re.sub(r"^(note| *not checked): .*\n", "", printed, flags=re.MULTILINE)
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
                yield f"{page.name}: $ {line}\n{printed}", promised(printed) == promised(expected)


def check_flags(release: Path, command: Path) -> Checks:
    overview = run(command, "tensorwire --help", release)
    names = re.findall(r"^  ([a-z]+) ", overview, re.MULTILINE)  # Commands and formats.
    helps = overview + "".join(run(command, f"tensorwire help {name}", release) for name in names)
    flag = r"(?<![\w-])--[a-z][a-z-]*[a-z](?![\w-])"
    reference = (release / "docs/command.md").read_text()
    shown = re.findall(flag, reference + (release / "docs/limits.md").read_text())
    for name in sorted(set(shown)):
        yield f"no command has {name}", name in re.findall(flag, helps)
    tables = reference.split("### Values JSON")[0]
    for name in re.findall(r"^\| `([a-z][a-z-]+)[ `]", tables, re.MULTILINE):
        yield f"{name} is no command or format", name in overview.split()


def main() -> int:
    release, command = map(Path, sys.argv[1:])
    checks = [*check_examples(release, command), *check_flags(release, command)]
    failures = [name for name, holds in checks if not holds]
    print(
        *failures,
        f"command: {len(checks) - len(failures)} passed, {len(failures)} failed",
        sep="\n",
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
