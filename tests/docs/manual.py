"""The examples in the README and the docs."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN_LANGUAGES = ("cpp", "python", "console")
# Stands for a server in the examples. A test replaces it with the address of its own.
SERVER = '"localhost:8500"'


class Example(NamedTuple):
    page: Path
    line: int  # Of its first line of code.
    language: str
    code: str

    def __str__(self) -> str:
        return f"{self.page.name}:{self.line}"

    def printed(self) -> str:
        """The output that its "Prints:" comments promise."""
        return "".join(re.findall(r"(?://|#) Prints: (.*\n)", self.code))

    def imports(self, *modules: str) -> bool:
        return bool(re.search(rf"^\s*(import|from) ({'|'.join(modules)})\b", self.code, re.M))

    def needs_table_libraries(self) -> bool:
        return self.imports("duckdb", "pandas", "polars", "pyarrow")


def examples(language: str) -> list[Example]:
    """Fails if any page has a block in a language that no test would run."""
    found = []
    for page in PAGES:
        text = page.read_text()
        for block in re.finditer(r"^ *```(.*)\n((?s:.*?))^ *```", text, re.M):
            example = Example(page, text.count("\n", 0, block.start(2)) + 1, block[1], block[2])
            if example.language not in (*RUN_LANGUAGES, "sh", "cmake"):
                raise ValueError(f"{example}: no test runs a block of {example.language!r}")
            if example.language == language:
                found.append(example)
    return found


def link_sample_files(folder: Path) -> None:
    for name in ("examples", "tests"):
        (folder / name).symlink_to(ROOT / name)


def run_python(code: str, python: str, folder: Path) -> str:
    """Runs `code` as a script of its own, and returns what it prints."""
    if "localhost" in code:
        raise ValueError("the example would call a server that the test has not started")
    link_sample_files(folder)
    (folder / "example.py").write_text(code)
    command = [python, "example.py"]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
