"""Files and names of other formats, which must not be taken for TFRecords."""

from __future__ import annotations

import os
import re
import zlib

# A TFRecord file starts with a length of 8 bytes, whose upper half none of these leaves zero.
_STARTS = {
    "a .twa archive": rb"\x89TWA\r\n",
    "a .npy file": rb"\x93NUMPY",
    "a .npz file or another ZIP archive": rb"PK\x03\x04[^\0]",
    "JSON or JSON Lines": rb'(\xef\xbb\xbf)?\s*\{\s*["}][^\0]*\Z',
}

_FOREIGN_NAME = re.compile(
    r"\.(parquet|pq|arrows?|feather|ipc|orc|avro|h5|hdf5?|keras|pt|pth|pkl|pickle|onnx|gguf|tflite"
    r"|xlsx?|sqlite3?|duckdb|lance|tar|tgz|zip|zst|bz2|xz|lz4)(\.gz|\.zlib|\.zz)?(@\d+)?\Z",
    re.IGNORECASE,
)


def refuse_foreign_name(path: str) -> None:
    if found := _FOREIGN_NAME.search(path):
        raise ValueError(
            f"{path!r} names a .{found[1]} file, a format that tensorwire does not write; "
            "for a TFRecord file, use a name such as 'data.tfrecord'"
        )


def _head_of(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            head = file.read(4096)
        is_gzip = head.startswith(b"\x1f\x8b")
        return zlib.decompressobj(31).decompress(head, 64) if is_gzip else head[:64]
    except (OSError, zlib.error):  # The reader says what is wrong.
        return b""


def refuse_other_format(path: str) -> None:
    if not os.path.isfile(path):  # A pipe would lose what is read here.
        return
    head = _head_of(path)
    found = [name for name, start in _STARTS.items() if re.match(start, head)]
    if path.endswith(".safetensors") and head[8:10] == b'{"':
        found.append("a safetensors file")
    if found:
        raise ValueError(f"{path!r} is {found[0]}, not a TFRecord file; tensorwire.load reads it")
