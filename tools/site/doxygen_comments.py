"""Usage: doxygen_comments.py HEADER

Prints a header with its plain // comments marked as documentation, which is how Doxygen needs them.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

COMMENT_BLOCK = re.compile(r"(?:^ *//.*\n)+", re.M)


def escaped(text: str) -> str:
    return re.sub(r"[\\@<>#%]", r"\\\g<0>", text)


def as_markdown(block: str) -> str:
    """Indented lines are code."""
    lines = [line.strip()[3:] for line in block.splitlines() if "NOLINT" not in line]
    text = "".join(f"{line if line.startswith('  ') else escaped(line)}\n" for line in lines)
    text = re.sub(r"(?:^  .*\n)+", lambda code: f"@code\n{code[0]}@endcode\n", text, flags=re.M)
    return "".join(f"/// {line}\n" for line in text.splitlines())


def convert(header: str) -> str:
    def convert_block(block: re.Match[str]) -> str:
        # A comment before a blank line belongs to no declaration, and goes on the file's page.
        stands_alone = header.startswith("\n", block.end())
        return ("/// @file\n" if stands_alone else "") + as_markdown(block[0])

    # A comment at the end of a line is about that line.
    return re.sub(
        r"^([^/\n]*[;,}]) +// (?!namespace|NOLINT|extern)(.*)",
        lambda line: f"{line[1]} ///< {escaped(line[2])}",
        COMMENT_BLOCK.sub(convert_block, header),
        flags=re.M,
    )


if __name__ == "__main__":
    print(convert(Path(sys.argv[1]).read_text()), end="")
