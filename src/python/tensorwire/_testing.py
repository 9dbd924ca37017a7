from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from tensorwire import _native
from tensorwire._messages import from_proto, is_tensor_proto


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
    else:
        first, second = (from_proto(x) if is_tensor_proto(x) else x for x in (actual, expected))
        if difference := _native.find_difference(first, second, rtol, atol):
            yield difference


def assert_equal(actual: Any, expected: Any, *, rtol: float = 0, atol: float = 0) -> None:
    """Compares values, TensorProtos or mappings of them. Dtypes and shapes must be equal too.

    An element passes if |actual - expected| <= atol + rtol * |expected|. NaN equals NaN.
    """
    __tracebackhide__ = True  # For pytest.
    if report := "\n".join(_differences(actual, expected, rtol, atol)):
        raise AssertionError(report)
