import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
sys.path.append(str(ROOT / "tests/interop"))
sys.path.append(str(ROOT / "tests/docs"))
