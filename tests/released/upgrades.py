"""Usage: upgrades.py RELEASE CHANGELOG

Takes the upgrade steps that the unpacked release's examples need. Each must be in the changelog.
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import NamedTuple


class Upgrade(NamedTuple):
    file: str
    old: str
    new: str
    changelog_words: str


UPGRADES = [
    Upgrade(
        "examples/grpc_client/common.h",
        "tensorwire::Document document = {",
        "tensorwire::Values document = {",
        "`tw::Values values = {.named = true}`",
    ),
    Upgrade(
        "docs/rest.md",
        "--to rest-rows -o -\n"
        '{"signature_name": "serving_default", "instances": [{"x": [0.0, 0.0, 0.0]}]}',
        "--to rest-columns -o -\n"
        '{"signature_name": "serving_default", "inputs": {"gain": 2.0, "x": [[0.0, 0.0, 0.0]]}}',
        "With a scalar default, write `--to rest-columns`.",
    ),
]


def main() -> int:
    release, changelog = map(Path, sys.argv[1:])
    listed = " ".join(changelog.read_text().split())
    for upgrade in UPGRADES:
        text = (release / upgrade.file).read_text()
        if upgrade.old not in text or upgrade.changelog_words not in listed:
            print(f"not in the release, or not in the changelog: {upgrade}")
            return 1
        (release / upgrade.file).write_text(text.replace(upgrade.old, upgrade.new))
    return 0


if __name__ == "__main__":
    sys.exit(main())
