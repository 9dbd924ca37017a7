"""The headers of a call, which gRPC calls its metadata."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from tensorwire._arguments import checked, wrong_type

Header: TypeAlias = tuple[str, str | bytes]
Headers: TypeAlias = Mapping[str, str | bytes] | Iterable[Header]
_NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789_.-")


def _checked_header(pair: Any) -> Header:
    if not isinstance(pair, Iterable) or isinstance(pair, str | bytes) or len(pair := [*pair]) != 2:
        raise wrong_type("each of metadata", "a pair of a name and a value", pair)
    given, value = pair
    name = checked(given, "each name in metadata", str).lower()
    if not name or not given.isascii() or not _NAME_CHARACTERS.issuperset(name):
        raise ValueError(f"the header name {given!r} may have only letters, digits and '_.-'")
    if name.startswith("grpc-") and name != "grpc-trace-bin":
        raise ValueError(f"the header {name!r} belongs to gRPC itself")
    # A value may be a credential, so no message shows it. gRPC's own would.
    checked(value, f"the header {name!r}", bytes if name.endswith("-bin") else str)
    if isinstance(value, str) and not (value.isascii() and value.isprintable()):
        raise ValueError(f"the header {name!r} must be printable ASCII, unless it ends in '-bin'")
    return name, value


def headers_of(metadata: Headers | None) -> list[Header]:
    """With names in lower case, as HTTP/2 needs them."""
    if not isinstance(metadata, Iterable | None):
        raise wrong_type("metadata", "a mapping or a list of pairs", metadata)
    pairs = metadata.items() if isinstance(metadata, Mapping) else metadata or ()
    return [_checked_header(pair) for pair in pairs]


def overlaid(shared: list[Header], own: list[Header]) -> tuple[Header, ...]:
    names = {name for name, _ in own}
    return (*(header for header in shared if header[0] not in names), *own)
