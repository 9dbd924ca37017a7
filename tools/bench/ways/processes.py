"""Whole processes, in which the peer spends most of its time importing TensorFlow."""

from __future__ import annotations

import subprocess
import sys
from functools import partial
from pathlib import Path

import tensorwire as tw
from ways import ROOT, Way, Ways


def printing(expected: str, *command: str | Path) -> Way:
    run = partial(subprocess.run, command, capture_output=True, check=True, text=True)
    return Way(run, lambda finished: expected in finished.stdout)


def importing(_: Path) -> Ways:
    return {
        label: printing(name, sys.executable, "-c", f"import {name}; print({name}.__name__)")
        for label, name in (("tensorwire", "tensorwire"), ("TensorFlow", "tensorflow"))
    }


def inspect(_: Path) -> Ways:
    model = ROOT / "tests/data/models/image_and_text"
    ours = Path(tw.__file__).with_name("tensorwire")
    peer = Path(sys.executable).with_name("saved_model_cli")
    signature = ["--tag_set", "serve", "--signature_def", "serving_default"]
    return {
        "tensorwire": printing("sentences", ours, "inspect", model),
        "saved_model_cli": printing("sentences", peer, "show", "--dir", model, *signature),
    }
