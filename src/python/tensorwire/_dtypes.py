"""Between our names of dtypes and NumPy's dtypes. The extension calls these."""

from __future__ import annotations

from typing import Any

import numpy as np


def numpy_dtype(name: str, code: str) -> Any:
    if name == "string":
        return np.dtype(object)
    if name in ("variant", "resource"):
        raise ValueError(f"NumPy cannot hold a {name}")
    if name.startswith("q"):  # As TensorFlow spells them.
        return np.dtype([(name, name[1:])])
    if code:
        return np.dtype(code)
    try:
        import ml_dtypes
    except ImportError:
        raise ValueError(f"NumPy has no {name}; install ml_dtypes") from None
    return np.dtype(getattr(ml_dtypes, name))


def name_of(dtype: Any) -> str:
    if isinstance(dtype, str):
        return dtype
    if type(dtype).__module__.startswith(("tensorflow", "torch")):
        return str(getattr(dtype, "name", dtype)).removeprefix("torch.")
    numpy = np.dtype(dtype)
    if numpy.kind in "OSUT":
        return "string"
    if numpy.names and numpy.names[0].startswith("q") and numpy.isnative:
        return str(numpy.names[0])
    return str(numpy.name)
