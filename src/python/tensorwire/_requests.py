"""The parts that Serving's requests share, checked and in the form that the extension takes."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from tensorwire._arguments import integer, message_view, named, text, wrong_type
from tensorwire._examples import encode_examples
from tensorwire._tables import is_table

if TYPE_CHECKING:
    from tensorwire._types import Example, Examples


def model_spec(
    model: str, signature: str, version: int | str | None
) -> tuple[str, str, int | None, str]:
    """`version` is a number or a label."""
    names = text(model, "model"), text(signature, "signature")
    if isinstance(version, str):
        return *names, None, text(version, "version")
    return *names, None if version is None else integer(version, "version", 0), ""


def oip_parameters(parameters: Mapping[str, Any]) -> dict[str, bool | int | float | str]:
    import numpy as np

    checked: dict[str, bool | int | float | str] = {}
    for name, value in named(parameters, "parameters").items():
        label = f"parameter {name!r}"
        if isinstance(value, bool | np.bool_):
            checked[name] = bool(value)
        elif isinstance(value, str):
            checked[name] = str(text(value, label))
        elif isinstance(value, numbers.Integral):
            if not -(2**63) <= int(value) < 2**64:
                raise ValueError(f"{label} is {value}, which does not fit in 64 bits")
            checked[name] = int(value)
        elif isinstance(value, numbers.Real):
            checked[name] = float(value)
        else:
            raise wrong_type(label, "a bool, an int, a float or a str", value)
    return checked


def _serialized(example: Any, name: str) -> bytes:
    if not hasattr(example, "SerializeToString"):
        return bytes(message_view(example, name))
    if example.DESCRIPTOR.name != "Example":
        raise wrong_type(name, "a tf.train.Example or its bytes", example)
    return bytes(example.SerializeToString())


def example_input(examples: Examples, context: Example | None) -> tuple[list[bytes], bytes | None]:
    table: Any = examples
    if is_table(table):
        records = encode_examples(table)
    elif isinstance(examples, Iterable) and not isinstance(examples, str | bytes):
        records = [_serialized(example, "each of examples") for example in examples]
    else:
        raise wrong_type("examples", "a mapping of columns, or a list of Examples", examples)
    row: Any = context
    if hasattr(row, "keys"):
        columns = {name: [value] for name, value in named(row, "context").items()}
        return records, encode_examples(columns)[0] if columns else None
    return records, None if context is None else _serialized(context, "context")
