"""Assertions for tests."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from tensorwire import _native
from tensorwire._arguments import non_negative
from tensorwire._conversion import normalize
from tensorwire._lists import exact_array, is_plain
from tensorwire._messages import from_proto, is_tensor_proto
from tensorwire._values import Composite, Ragged, Rows, Sparse

if TYPE_CHECKING:
    from tensorwire._types import Message, ValueLike


def _in_one_dtype(plain: Any, typed: Any) -> tuple[Any, Any]:
    """A list takes the dtype of the array that it is compared with, unless that hides a gap."""
    import numpy as np

    exact = exact_array(plain)
    if isinstance(normalize(typed, None), Ragged | Sparse | Composite):
        return exact, typed
    typed = _native.to_array(typed)
    is_float = "float" in typed.dtype.name
    is_integer = "int" in typed.dtype.name
    kinds = "iufc" if typed.dtype.kind == "c" else "iuf" if is_float else "iu" if is_integer else ""
    if exact.size > 0 and exact.dtype.kind not in kinds:
        return exact, typed
    with contextlib.suppress(ValueError), np.errstate(invalid="ignore"):
        if typed.dtype.kind == "c" and exact.size > 0:
            exact = exact.astype(np.complex128)
        rounded = _native.to_array(exact, typed.dtype)
        # As Python's numbers, which compare an int with a float exactly.
        after, before = rounded.astype(object), exact.astype(object)
        if exact.dtype.kind in "iu":
            is_lost = np.any(after != before)
        else:
            is_lost = np.any((abs(after - before) >= 1) | ((after == 0) & (before != 0)))
        if not is_lost:
            return rounded, typed
    with contextlib.suppress(ValueError):
        typed = _native.to_array(typed, exact.dtype)
    return exact, typed


def _comparable(actual: Any, expected: Any) -> tuple[Any, Any]:
    actual, expected = (from_proto(x) if is_tensor_proto(x) else x for x in (actual, expected))
    if is_plain(actual) and is_plain(expected):
        return exact_array(actual), exact_array(expected)
    if is_plain(actual):
        return _in_one_dtype(actual, expected)
    if is_plain(expected):
        return _in_one_dtype(expected, actual)[::-1]
    return actual, expected


def _first_missing_row(actual: Rows, expected: Rows) -> Iterator[str]:
    if actual._present is None and expected._present is None:
        return
    for row in (actual.present != expected.present).nonzero()[0][:1]:
        found, wanted = ("present", "missing") if actual.present[row] else ("missing", "present")
        yield f"row {row} is {found}, but should be {wanted}"


def _differences(actual: Any, expected: Any, rtol: float, atol: float) -> Iterator[str]:
    if isinstance(actual, Mapping) != isinstance(expected, Mapping):
        yield "only one of the two is a mapping"
    elif isinstance(actual, Mapping):
        yield from (f"{name!r} is not expected" for name in actual if name not in expected)
        for name in expected:
            if name not in actual:
                yield f"{name!r} is missing"
                continue
            for report in _differences(actual[name], expected[name], rtol, atol):
                yield f"{name!r}: {report}"
    elif difference := _native.find_difference(*_comparable(actual, expected), rtol, atol):
        yield difference
    elif isinstance(actual, Rows) and isinstance(expected, Rows):
        yield from _first_missing_row(actual, expected)


def assert_equal(
    actual: ValueLike | Message | Mapping[str, object],
    expected: ValueLike | Message | Mapping[str, object],
    *,
    rtol: float = 0,
    atol: float = 0,
) -> None:
    """Raises AssertionError, with the report of diff, unless two values are equal.

    Dtypes and shapes must be equal too, and NaN equals NaN. Two lists are compared in 64 bits. A
    list takes the dtype of an array, unless a number would move by 1 or more, or become zero.
    Between two of our Ragged or Sparse values, a missing row differs from an empty one.

    Args:
        actual: A value, a TensorProto, or a mapping of them.
        expected: The same.
        rtol: An element passes if |actual - expected| <= atol + rtol * |expected|.
        atol: The absolute tolerance in that formula.

    Examples:
        >>> tw.assert_equal({"y": np.float32([0.1, 2])}, {"y": [0.1, 2.001]}, atol=0.01)
    """
    __tracebackhide__ = True  # For pytest.
    limits = non_negative(rtol, "rtol"), non_negative(atol, "atol")
    if report := "\n".join(_differences(actual, expected, *limits)):
        raise AssertionError(report)
