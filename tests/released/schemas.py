"""Usage: schemas.py RELEASED TODAY, two descriptor sets.

Every released field and enum value must keep its name, number and type.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2


def facts_in(scope: str, messages: Any, enums: Any) -> Iterator[str]:
    for enum in enums:
        yield from (f"{scope}.{enum.name}.{value.name} = {value.number}" for value in enum.value)
    for message in messages:
        name = f"{scope}.{message.name}"
        yield name
        for field in message.field:
            oneof = message.oneof_decl[field.oneof_index] if field.HasField("oneof_index") else None
            yield (
                f"{name}.{field.name} = {field.number}: {field.Label.Name(field.label)} "
                f"{field.type_name or field.Type.Name(field.type)}"
                + (f" in {oneof.name}" if oneof else "")
            )
        yield from facts_in(name, message.nested_type, message.enum_type)


def facts_of(path: str) -> set[str]:
    return {
        fact
        for file in descriptor_pb2.FileDescriptorSet.FromString(Path(path).read_bytes()).file
        for fact in facts_in(f"{file.name}: {file.package}", file.message_type, file.enum_type)
    }


def main() -> int:
    released, today = map(facts_of, sys.argv[1:])
    lost = released - today
    for fact in sorted(lost):
        print(f"no longer true: {fact}")
    print(f"schemas: {len(released) - len(lost)} passed, {len(lost)} failed")
    return 1 if lost or not released else 0


if __name__ == "__main__":
    sys.exit(main())
