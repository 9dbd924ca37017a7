"""tf.train.Examples as columns."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from tensorwire import _native


class Feature(NamedTuple):
    """What to read of one feature. tf.io's own classes are taken too.

    `dtype` is float32, int64 or string. With a shape the column is dense, and a record without the
    feature gets `default`; a first dim of None pads the records. Without one it is ragged, or
    else sparse.
    """

    dtype: Any
    shape: tuple[int | None, ...] | None = None
    default: Any = None
    sparse: bool = False


Features = Mapping[str, Any] | None
Spec = tuple[dict[str, Feature], dict[str, Feature]]


def _feature_of(given: Any, is_list: bool) -> Feature:
    kind = type(given).__name__
    if isinstance(given, Feature):
        return given
    if kind == "FixedLenFeature":
        return Feature(given.dtype.name, tuple(given.shape), given.default_value)
    if kind == "FixedLenSequenceFeature":
        padding = given.default_value
        if padding is None and given.allow_missing:
            padding = "" if given.dtype.name == "string" else 0
        return Feature(given.dtype.name, (*([] if is_list else [None]), *given.shape), padding)
    if kind == "VarLenFeature":
        return Feature(given.dtype.name, sparse=True)
    if kind == "RaggedFeature" and not given.partitions and not given.value_key:
        return Feature(given.dtype.name)
    raise ValueError(f"cannot read {given!r}; expected a Feature")


def _spec_of(features: Features, feature_lists: Features) -> Spec | None:
    if features is None and feature_lists is None:
        return None
    return (
        {name: _feature_of(one, is_list=False) for name, one in (features or {}).items()},
        {name: _feature_of(one, is_list=True) for name, one in (feature_lists or {}).items()},
    )


class ExampleReader:
    """What read_examples returns. Each iteration reads the files anew, and it pickles."""

    __module__ = "tensorwire"

    def __init__(self, paths: list[str], spec: Spec | None, *options: Any) -> None:
        self.paths = paths
        self._options = options
        self.features, self.feature_lists = _native.Examples(paths, spec, *options).spec()

    def shards(self) -> list[ExampleReader]:
        """A reader for each file, all with the same columns."""
        spec = self.features, self.feature_lists
        return [ExampleReader([path], spec, *self._options) for path in self.paths]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        spec = self.features, self.feature_lists
        return iter(_native.Examples(self.paths, spec, *self._options).next, None)


def read_examples(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    features: Features = None,
    feature_lists: Features = None,
    *,
    batch_size: int = 1024,
    skip_damaged: bool = False,
    **limits: int,
) -> ExampleReader:
    """Dicts of columns from TFRecord files or patterns, in the memory of one batch.

    Without features, the files are first read through to infer them.
    """
    patterns = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = [os.path.abspath(shard) for one in patterns for shard in _native.find_shards(one)]
    for file in files:
        os.stat(file)
    return ExampleReader(files, _spec_of(features, feature_lists), batch_size, skip_damaged, limits)


def parse_examples(
    records: Any, features: Features = None, feature_lists: Features = None, **limits: int
) -> dict[str, Any]:
    """The columns of serialized Examples or SequenceExamples, as tf.io.parse_example gives them."""
    return _native.parse_examples(records, _spec_of(features, feature_lists), limits)


def encode_examples(columns: Mapping[str, Any]) -> list[bytes]:
    """A serialized Example for each row. A column with two ragged dims is a feature list."""
    return list(_native.encode_examples(dict(columns)))


def write_examples(
    path: str | os.PathLike[str], batches: Mapping[str, Any] | Iterable[Mapping[str, Any]]
) -> None:
    """Writes columns, or batches of them, as a TFRecord; whole or not at all. ".gz" compresses."""
    _native.write_examples(path, map(dict, [batches] if isinstance(batches, Mapping) else batches))
