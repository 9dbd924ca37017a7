import resource
import subprocess
from pathlib import Path

import pytest

BUILD = Path(__file__).resolve().parents[2] / "build"


@pytest.fixture
def tensorwire():
    """Runs the command, optionally within `heap_mib` of writable memory, and returns its output."""

    def run(*words, stdin=None, heap_mib=None):
        def restrict():
            resource.setrlimit(resource.RLIMIT_DATA, (heap_mib << 20,) * 2)

        done = subprocess.run(
            [BUILD / "bin/tensorwire", *map(str, words)],
            input=stdin,
            capture_output=True,
            check=False,
            preexec_fn=restrict if heap_mib else None,
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    return run


@pytest.fixture
def convert(tensorwire):
    """Bytes in, bytes out."""
    return lambda content, *flags, to="pb": tensorwire(
        "convert", "-", "-", "--to", to, *flags, stdin=content
    )


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The folder of what driver.cc builds."""
    folder = tmp_path_factory.mktemp("built")
    subprocess.run([BUILD / "tensorflow/bin/interop_driver", folder], check=True)
    return folder
