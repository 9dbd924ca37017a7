"""Runs the command as a process, in a folder of its own."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TENSORWIRE = os.environ["TENSORWIRE"]
FLAGS = os.environ.get("TENSORWIRE_CXX_FLAGS", "")
INSTRUMENTED = "sanitize" in FLAGS or "coverage" in FLAGS
DATA = Path(__file__).resolve().parents[1] / "data"


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        (self.folder / "data").symlink_to(DATA)

    def call(self, command, status=0, says=(), **options):
        """Runs a command in the test's folder, and returns its standard output."""
        words = command.split() if isinstance(command, str) else command
        options.setdefault("stdout", subprocess.PIPE)
        before = self.files()
        run = subprocess.run(
            [TENSORWIRE, *words],
            cwd=self.folder,
            stderr=subprocess.PIPE,
            timeout=60,
            check=False,
            **options,
        )
        said = ((b"" if status == 2 else run.stdout or b"") + run.stderr).decode(errors="replace")
        self.assertEqual(run.returncode, status, said)
        for text in [says] if isinstance(says, str) else says:
            self.assertIn(text, said)
        if status == 2:
            self.assertEqual(self.files(), before)
        return run.stdout

    def files(self):
        return sorted(os.listdir(self.folder))

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def values(self, arguments):
        return json.loads(self.call(f"convert {arguments} - --to values"))
