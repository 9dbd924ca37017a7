"""Keeps the C++ and console examples of the manual true. Each one runs alone, in a new folder.

Usage:
  examples.py cpp TESTS README   writes the README's program, and the other C++ examples as tests
  examples.py readme PROGRAM     runs the former
  examples.py console            runs the `$` lines, and compares what they print
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from manual import ROOT, SERVER, Example, examples, link_sample_files

INCLUDE = re.compile(r"^#include .*$", re.M)
PUBLIC_INCLUDE = re.compile(r'^#include "(tensorwire/.*)"', re.M)


def included_code(code: str) -> str:
    """All public headers that `code` includes, directly or not, without their comments."""
    texts: dict[str, str] = {}
    waiting = PUBLIC_INCLUDE.findall(code)
    while waiting:
        name = waiting.pop()
        if name not in texts and (ROOT / "include" / name).exists():
            texts[name] = (ROOT / "include" / name).read_text()
            waiting += PUBLIC_INCLUDE.findall(texts[name])
    return re.sub(r"//.*", "", "".join(texts.values()))


def check_stands_alone(example: Example) -> None:
    """The examples share one translation unit, so the compiler would miss a lacking include."""
    declared = set(re.findall(r"\w+", included_code(example.code)))
    used = set(re.findall(r"\btw::(?:testing::)?([A-Zk]\w+)", example.code))
    if lacking := sorted(used - declared):
        sys.exit(f"{example}: its headers do not declare {', '.join(lacking)}")
    if "EXPECT_" in example.code and "TEST(" not in example.code:
        sys.exit(f"{example}: show a result with a '// Prints: ' comment, not with EXPECT_")
    if "localhost" in example.code.replace(SERVER, ""):
        sys.exit(f"{example}: the only server that the test starts is {SERVER}")


def as_test(example: Example) -> str:
    includes = "".join(f"{line}\n" for line in INCLUDE.findall(example.code))
    code = f'#line {example.line} "{example.page}"\n{INCLUDE.sub("", example.code)}'
    if not re.search(r"^(TEST\(|namespace )", code, re.M):
        name = re.sub(r"\W", "", f"{example.page.stem.title()}Line{example.line}")
        server = "const tw::testing::ExampleServer test_server;\n" if SERVER in code else ""
        code = f"""TEST(DocsTest, {name}) {{
{server}const auto example = [&]() -> absl::Status {{
{code.replace(SERVER, "test_server.address()")}
return absl::OkStatus();
}};
EXPECT_EQ(tw::testing::OutputOfExample(example), {json.dumps(example.printed())});
}}
"""
    if "tensorwire/grpc.h" in includes:  # gRPC need not be installed.
        includes += '#include "docs/example_server.h"\n'
        return f"#ifdef TENSORWIRE_DOCS_WITH_GRPC\n{includes}{code}#endif\n"
    return includes + code


def write_cpp(tests: Path, readme: Path) -> None:
    program, *others = every = examples("cpp")
    for example in every:
        check_stands_alone(example)
    readme.write_text(program.code)
    prelude = '#include "docs/example_output.h"\nnamespace tw = tensorwire;\n'
    tests.write_text(prelude + "".join(map(as_test, others)))


def run_readme(program: str) -> int:
    printed = subprocess.run([program], check=True, stdout=subprocess.PIPE, text=True).stdout
    print(printed, end="")
    return 0 if printed == examples("cpp")[0].printed() else 1


def run_console() -> int:
    path = f"{Path(os.environ['TENSORWIRE']).parent}{os.pathsep}{os.environ['PATH']}"
    passed = failed = 0
    for example in examples("console"):
        with tempfile.TemporaryDirectory() as folder:
            link_sample_files(Path(folder))
            for step in re.split(r"^\$ ", example.code, flags=re.M)[1:]:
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
                    print(f"{example}: $ {command}\n{printed}")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["cpp", tests, readme]:
            write_cpp(Path(tests), Path(readme))
        case ["readme", program]:
            sys.exit(run_readme(program))
        case ["console"]:
            sys.exit(run_console())
        case _:
            sys.exit(__doc__)
