"""TFRecord files of any bytes."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

from tensorwire import _native
from tensorwire._arguments import message_view, thread_count, wrong_type
from tensorwire._sources import File, Sources, compression_number, target_of

_BYTES_AT_ONCE = 256 << 10


def read_records(
    paths: File | Iterable[File],
    *,
    skip_damaged: bool = False,
    threads: int | None = None,
    **limits: int,
) -> Iterator[bytes]:
    """Reads the records of TFRecord files, compressed or not, and verifies their checksums.

    Args:
        paths: As in read_examples.
        skip_damaged: Skips damaged records with a warning.
        threads: With more than 1, a compressed file is inflated ahead. By default, the cores.
        **limits: Such as max_message_bytes.

    Returns:
        The bytes of each record in turn.

    Examples:
        >>> tw.write_records("raw.tfrecord", [b"a", b""])
        >>> list(tw.read_records("raw.tfrecord"))
        [b'a', b'']
    """
    files = Sources.find(paths).files
    options = {"skip_damaged": bool(skip_damaged), "threads": thread_count(threads)}

    def blocks() -> Iterator[list[bytes]]:
        for file in files:
            reader = _native.RawRecords(Sources([file]).reading(limits, **options))
            while some := reader.next():
                yield some

    return itertools.chain.from_iterable(blocks())


def write_records(
    path: File,
    records: Iterable[bytes | bytearray | memoryview],
    *,
    compression: str | None = None,
    threads: int | None = None,
) -> None:
    """Writes a TFRecord file. A file is written completely or not at all.

    Args:
        path: A path, "NAME@N" for N shards, or a binary file object, which stays open.
        records: Bytes, or buffers of bytes.
        compression: "none", "gzip" or "zlib". The default goes by the extension of a path.
        threads: How many compress; by default one for each core. It changes no byte.

    Examples:
        >>> tw.write_records("raw@2.tfrecord.gz", [b"a", b"b", b"c"])
        >>> list(tw.read_records("raw-00001-of-00002.tfrecord.gz"))
        [b'c']
    """
    if isinstance(records, str | bytes | bytearray) or not isinstance(records, Iterable):
        raise wrong_type("records", "an iterable of bytes", records)
    remaining = iter(records)

    def next_records() -> list[bytes]:
        some, size = [], 0
        for one in remaining:
            record = one if type(one) is bytes else message_view(one, "each of records").tobytes()
            some.append(record)
            size += len(record) + 64
            if size >= _BYTES_AT_ONCE:
                break
        return some

    _native.write_records(
        target_of(path), compression_number(compression), thread_count(threads), next_records
    )
