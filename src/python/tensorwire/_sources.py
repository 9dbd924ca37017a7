"""What the readers read from and the writers write to: paths, or binary file objects."""

from __future__ import annotations

import contextlib
import io
import os
import stat
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeAlias

from tensorwire import _native
from tensorwire._arguments import Path, encode_path, wrong_type
from tensorwire._other_formats import refuse_other_format

if TYPE_CHECKING:
    from tensorwire._features import Feature, Spec

File: TypeAlias = Path | IO[bytes]
Read: TypeAlias = Callable[[int], bytes]
Write: TypeAlias = Callable[[bytes], None]


class Copy(NamedTuple):
    """Files that lie one after another in an open file, from each bound to the next."""

    descriptor: int
    bounds: list[int]


class Reading(NamedTuple):
    """All that the extension needs for one pass over some files."""

    names: list[bytes]
    open: Callable[[int], Read | None] | None
    limits: dict[str, int]
    arrays: dict[str, Feature]
    spec: Spec | None = None
    skip_damaged: bool = False
    batch_size: int = 1
    shuffle: int = 0
    seed: int = 0
    epoch: int = 0
    rank: int = 0
    world: int = 1
    drop_remainder: bool = False
    first_batch: int = 0
    worker: int = 0
    workers: int = 1
    counts: tuple[int, ...] = ()
    threads: int = 1
    copy: Copy | None = None


class FileObject:
    """Each pass starts where the file stood when it was given, and keeps its own position."""

    def __init__(self, file: Any) -> None:
        if isinstance(file, io.TextIOBase):
            raise TypeError("a file object must be binary; open it with 'rb'")
        self.file = file
        name = getattr(file, "name", None) or getattr(file, "path", None)
        self.name = name if isinstance(name, str) else f"<{type(file).__name__}>"
        self.start: int | None = file.tell() if getattr(file, "seekable", bool)() else None
        self._is_used = False
        self._lock = threading.RLock()
        self._process = os.getpid()

    def __reduce__(self) -> tuple[Any, ...]:
        if self.start is not None:
            self.file.seek(self.start)
        return FileObject, (self.file,)

    def open(self) -> Read:
        if self.start is None and self._is_used:
            raise ValueError(
                f"{self.name} cannot seek, so it can be read only once; pass features, and no shard"
            )
        # Two processes would move one offset, or share one connection.
        if os.getpid() != self._process and not isinstance(self.file, io.BytesIO):
            raise RuntimeError(f"{self.name} was opened before a fork; open it in this process")
        self._is_used = True
        position = self.start

        def read(size: int) -> bytes:
            nonlocal position
            with self._lock:
                if position is not None and self.file.tell() != position:
                    self.file.seek(position)
                data = self.file.read(size)
            if not isinstance(data, bytes | bytearray | memoryview):
                raise wrong_type(f"what read() of {self.name} returns", "bytes", data)
            if position is not None:
                position += len(data)
            return bytes(data)

        return read


class Sources:
    """The files of a dataset, in their order."""

    def __init__(self, files: list[str | FileObject], patterns: Iterable[bytes] = ()) -> None:
        self.files = files
        self.patterns = list(patterns)
        self.names = [one if isinstance(one, str) else one.name for one in files]
        self.has_objects = any(isinstance(one, FileObject) for one in files)

    @classmethod
    def find(cls, given: Any) -> Sources:
        is_one = isinstance(given, str | bytes) or hasattr(given, "read")
        files: list[str | FileObject] = []
        patterns = []
        for one in [given] if is_one or not isinstance(given, Iterable) else given:
            if hasattr(one, "read"):
                files.append(FileObject(one))
                continue
            patterns.append(encode_path(one, "each of paths"))
            for shard in _native.find_shards(patterns[-1]):
                path = os.path.abspath(os.fsdecode(shard))
                if stat.S_ISDIR(os.stat(path).st_mode):
                    raise FileNotFoundError(f"the folder {path!r} has no TFRecord files")
                refuse_other_format(path)
                files.append(path)
        return cls(files, map(os.path.abspath, patterns))

    def reading(self, limits: dict[str, int], **options: Any) -> Reading:
        names = [os.fsencode(name) for name in self.names]
        arrays = options.pop("arrays", {})
        return Reading(names, self._open if self.has_objects else None, limits, arrays, **options)

    def _open(self, number: int) -> Read | None:
        file = self.files[number]
        return None if isinstance(file, str) else file.open()

    @contextlib.contextmanager
    def copied(self) -> Iterator[Copy]:
        """The files in a temporary file, which any thread can read any number of times."""
        import tempfile  # It would be a fifth of the time to import this package.

        with tempfile.TemporaryFile() as target:
            bounds = [0]
            for file in self.files:
                with contextlib.ExitStack() as stack:
                    if isinstance(file, str):
                        read: Read = stack.enter_context(open(file, "rb")).read
                    else:
                        read = file.open()
                    while data := read(1 << 20):
                        target.write(data)
                bounds.append(target.tell())
            target.flush()
            yield Copy(target.fileno(), bounds)

    def can_repeat(self) -> bool:
        return all(
            os.path.isfile(one) if isinstance(one, str) else one.start is not None
            for one in self.files
        )

    def stamps(self) -> list[tuple[int, int]]:
        """The size and the time of each path."""
        found = [os.stat(one) for one in self.files if isinstance(one, str)]
        return [(one.st_size, one.st_mtime_ns) for one in found]


def target_of(file: Any) -> bytes | Write:
    """A path, or a function that writes all that it is given."""
    if not hasattr(file, "write"):
        return encode_path(file)
    if isinstance(file, io.TextIOBase):
        raise TypeError("a file object must be binary; open it with 'wb'")

    def write(data: bytes) -> None:
        while data:
            count = file.write(data)
            if count == 0 or (count is None and isinstance(file, io.RawIOBase)):
                raise BlockingIOError("the file object takes no more bytes")
            data = data[count:] if isinstance(count, int) else b""

    return write


def compression_number(compression: str | None) -> int | None:
    names = ("none", "gzip", "zlib")
    if compression is None:
        return None
    if compression not in names:
        raise ValueError(f"compression must be 'none', 'gzip' or 'zlib', not {compression!r}")
    return names.index(compression)
