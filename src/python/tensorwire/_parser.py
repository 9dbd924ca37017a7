"""The parser of the last call. A loop gives the same features each time, and preparing them can
take as long as parsing a batch."""

from __future__ import annotations

import itertools
import operator
from typing import Any

from tensorwire import _native
from tensorwire._features import Features, Plan

_CONSTANTS = (type(None), int, float, str, bytes, type)


def _find_lists(value: Any, lists: list[list[Any]]) -> bool:
    """Adds the lists in a feature. Returns whether nothing else in it can change."""
    if isinstance(value, list):
        lists.append(value)
    if isinstance(value, list | tuple):
        return all(_find_lists(item, lists) for item in value)
    # The dtypes of TensorFlow and of NumPy.
    return isinstance(value, _CONSTANTS) or type(value).__name__.endswith("DType")


class Parser:
    def __init__(self, features: Features, feature_lists: Features) -> None:
        self._plan = Plan(features, feature_lists)
        self._parser = _native.ExampleParser(self._plan.spec, self._plan.arrays)
        self._lists: list[list[Any]] = []
        is_reusable = all(
            one is None or (type(one) is dict and _find_lists(tuple(one.values()), self._lists))
            for one in (features, feature_lists)
        )
        self._given = self._snapshot(features, feature_lists) if is_reusable else None

    def _snapshot(self, *given: Any) -> tuple[list[Any], list[Any]]:
        """What must stay equal, and what must stay the same object."""
        names = [None if one is None else list(one) for one in given]
        values = (one.values() for one in given if one is not None)
        return [names, *map(len, self._lists)], list(itertools.chain(*values, *self._lists))

    def fits(self, *given: Features) -> bool:
        if self._given is None or any(one is not None and type(one) is not dict for one in given):
            return False
        outline, objects = self._snapshot(*given)
        return outline == self._given[0] and all(map(operator.is_, objects, self._given[1]))

    def parse(self, records: object, limits: dict[str, int]) -> dict[str, Any]:
        return self._plan.finish(self._parser.parse(records, limits))


_last: list[Parser] = []


def parser_of(features: Features, feature_lists: Features) -> Parser:
    for parser in _last:
        if parser.fits(features, feature_lists):
            return parser
    parser = Parser(features, feature_lists)
    _last[:] = [parser]
    return parser
