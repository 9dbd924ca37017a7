"""Keeps the examples in the README and the docs true.

`cpp TESTS PROGRAM` turns the ```cpp blocks of each page into one test, and the
README's into a program too. `console` runs the `$` lines of the ```console
blocks, and compares what they print.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PRELUDE = """\
#include "test_helpers.h"
namespace tw = tensorwire;
"""


def blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def write_cpp(out: Path) -> None:
    """The blocks of a page run in order, as one function that returns a status."""
    headers = sorted((ROOT / "include/tensorwire").glob("*.h"))
    headers.remove(ROOT / "include/tensorwire/grpc.h")  # gRPC need not be installed.
    source = "".join(f'#include "tensorwire/{header.name}"\n' for header in headers) + PRELUDE
    for page in PAGES:
        if body := re.sub(
            r"^(#include|namespace tw ).*\n", "", "\n".join(blocks(page, "cpp")), flags=re.MULTILINE
        ):
            source += f"""
TEST(DocsTest, {page.stem.title().replace("-", "")}) {{
  const tw::testing::TemporaryFolder folder;
  std::filesystem::current_path(folder.Path(""));
  std::filesystem::create_symlink(TENSORWIRE_TESTS_DIR, "tests");
  const auto run = []() -> absl::Status {{
{body}
    return absl::OkStatus();
  }};
  EXPECT_EQ(tw::testing::ErrorOf(run()), "OK");
}}
"""
    out.write_text(source)


def write_readme_program(out: Path) -> None:
    """The README's example with its own includes and nothing more."""
    head, body = blocks(ROOT / "README.md", "cpp")[0].split("\n\n", 1)
    out.write_text(
        f"{head}\nabsl::Status Run() {{\n{body}return absl::OkStatus();\n}}\n"
        "int main() { return Run().ok() ? 0 : 1; }\n"
    )


def run_console() -> int:
    path = f"{Path(os.environ['TENSORWIRE']).parent}{os.pathsep}{os.environ['PATH']}"
    passed = failed = 0
    for page in PAGES:
        with tempfile.TemporaryDirectory() as folder:
            for name in ("examples", "tests"):
                Path(folder, name).symlink_to(ROOT / name)
            for step in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
                command, expected = step.split("\n", 1)
                printed = subprocess.run(
                    ["bash", "-c", f"exec 2>&1; {command.replace('tools/run', 'tensorwire')}"],
                    cwd=folder,
                    env={**os.environ, "PATH": path},
                    capture_output=True,
                    text=True,
                    check=False,
                ).stdout
                passed += printed == expected
                if printed != expected:
                    failed += 1
                    print(f"{page.name}: $ {command}\n{printed}")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    if sys.argv[1] == "cpp":
        write_cpp(Path(sys.argv[2]))
        write_readme_program(Path(sys.argv[3]))
    else:
        sys.exit(run_console())
