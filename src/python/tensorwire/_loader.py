"""Imports the extension so that it uses its own protobuf, and shares it with no other library."""

import ctypes
import os
import sys

# Every version of libprotobuf defines google::protobuf::ShutdownProtobufLibrary.
_PROTOBUF_SYMBOL = "_ZN6google8protobuf23ShutdownProtobufLibraryEv"

_flags = os.RTLD_NOW | os.RTLD_LOCAL
# A protobuf that was loaded with RTLD_GLOBAL would take the place of ours. RTLD_DEEPBIND prevents
# that, but it also bypasses a preloaded malloc, so it is used only when it is needed.
if sys.platform == "linux" and hasattr(ctypes.CDLL(None), _PROTOBUF_SYMBOL):
    _flags |= os.RTLD_DEEPBIND

_callers_flags = sys.getdlopenflags()
sys.setdlopenflags(_flags)
try:
    from tensorwire._native import __version__
finally:
    sys.setdlopenflags(_callers_flags)

__all__ = ["__version__"]
