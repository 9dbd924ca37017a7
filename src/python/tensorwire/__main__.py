"""The `tensorwire` command, found beside the package wherever pip put that."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores SIGPIPE, and the command would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("tensorwire"), ["tensorwire", *sys.argv[1:]])


if __name__ == "__main__":
    main()
