"""Files of Examples, in batches."""

from __future__ import annotations

import copy
import os
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from tensorwire import _native
from tensorwire._arguments import integer, named, thread_count, wrong_type
from tensorwire._features import Features, Plan
from tensorwire._sources import File, Reading, Sources
from tensorwire._turns import Turns

if TYPE_CHECKING:
    from tensorwire._torch import TorchBatches
    from tensorwire._types import Column


class Batches(Iterator[dict[str, "Column"]]):
    """One pass over an ExampleReader. Threads may share it, and each batch goes to one of them.

    Examples:
        >>> tw.write_examples("ids.tfrecord", {"id": [1, 2, 3]})
        >>> batches = iter(tw.read_examples("ids.tfrecord", batch_size=2))
        >>> next(batches)["id"].tolist(), batches.state_dict()["batch"]
        ([1, 2], 1)
    """

    __module__ = "tensorwire"

    def __init__(self, reader: ExampleReader, reading: Reading) -> None:
        self._reader = reader
        self._turns = Turns()
        self._process = os.getpid()
        self._start(reading)

    def _start(self, reading: Reading) -> None:
        self._examples = _native.Examples.open(reading)
        self._reading = reading

    def _run(self, function: Callable[[], Any]) -> Any:
        # A child would repeat the parent's batches, or take those of a pipe away from it.
        if os.getpid() != self._process:
            raise RuntimeError(
                "this iterator belongs to the process that made it; "
                "after a fork, iterate over the reader again"
            )
        return self._turns.run(function)

    def __next__(self) -> dict[str, Column]:
        batch = self._run(lambda: self._examples.next())
        if batch is None:
            raise StopIteration
        return self._reader._plan.finish(batch)

    def state_dict(self) -> dict[str, int]:
        """Saves the position of this pass.

        Returns:
            A few integers, which any rank can pass to load_state_dict.
        """
        place = self._run(
            lambda: {"epoch": self._reading.epoch, "batch": self._examples.position()}
        )
        return {**place, **self._reader._order()}

    def load_state_dict(self, state: Mapping[str, int]) -> Self:
        """Moves this iterator to a saved epoch and batch.

        The earlier records are read again, but not parsed. The reader keeps its own epoch, so call
        set_epoch before its next pass.

        Args:
            state: The result of state_dict. It is a ValueError if the files or their order differ.

        Returns:
            This iterator.

        Examples:
            >>> tw.write_examples("ids.tfrecord", {"id": [1, 2, 3]})
            >>> reader = tw.read_examples("ids.tfrecord", batch_size=2)
            >>> batches = iter(reader)
            >>> first = next(batches)
            >>> next(iter(reader).load_state_dict(batches.state_dict()))
            {'id': array([3])}
        """
        state = named(state, "state")
        order = self._reader._order()
        if lacking := [key for key in ("epoch", "batch", *order) if key not in state]:
            raise ValueError(f"state has no {lacking[0]!r}; expected the result of state_dict()")
        for key, own in order.items():
            if state[key] != own:
                detail = "" if key == "files" else f": {state[key]}, not {own}"
                raise ValueError(f"the state is of a reader that differs in {key}{detail}")
        epoch, batch = (integer(state[key], f"state[{key!r}]", 0) for key in ("epoch", "batch"))
        self._run(lambda: self._start(self._reading._replace(epoch=epoch, first_batch=batch)))
        return self


class _ArrowSchema:
    """The types that fit all rows of a reader. Its shards share this, and it pickles with them."""

    def __init__(self, sources: Sources, reading: Reading, lists: list[str]) -> None:
        self.sources = sources
        self._reading = reading
        self._lists = lists
        self._known: tuple[object, dict[str, Any]] | None = None

    def survey(self, reading: Reading) -> dict[str, Any]:
        every_row = reading._replace(rank=0, world=1, shuffle=0, drop_remainder=False)
        return _native.survey_for_arrow(every_row, self._lists)

    def layout(self) -> dict[str, Any]:
        stamps = self.sources.stamps()
        if self._known is None or self._known[0] != stamps:
            self._known = stamps, self.survey(self._reading)
        return self._known[1]


class ExampleReader:
    """The iterable of batches that read_examples returns. Each iteration reads the files again.

    len() counts the batches of this rank. pyarrow, Polars and DuckDB take a reader as a table. It
    can be pickled.

    Attributes:
        paths: The files that it reads.
        features: The Feature of each column, as given or as inferred.
        feature_lists: The same for feature lists.

    Examples:
        >>> tw.write_examples("ids.tfrecord", {"id": [1, 2, 3]})
        >>> reader = tw.read_examples("ids.tfrecord", batch_size=2)
        >>> len(reader), list(reader.features)
        (2, ['id'])
    """

    __module__ = "tensorwire"

    def __init__(self, sources: Sources, plan: Plan, reading: Reading) -> None:
        self.paths = sources.names
        self._sources = sources
        self._plan = plan
        spec = _native.Examples.open(reading._replace(rank=0, world=1)).spec()
        self._reading = reading._replace(spec=spec)
        self.features, self.feature_lists = spec[0] | plan.arrays, spec[1]
        self._schema = _ArrowSchema(sources, self._reading, plan.declared_ragged())
        self._counted: tuple[object, tuple[int, ...]] | None = None
        self._views: weakref.WeakSet[TorchBatches] = weakref.WeakSet()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_views": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _views=weakref.WeakSet())

    def _counts(self) -> tuple[int, ...]:
        """The records of each file, which are counted again if the files change."""
        stamps = self._sources.stamps()
        if self._counted is None or self._counted[0] != stamps:
            self._counted = stamps, tuple(_native.count_records(self._reading))
        return self._counted[1]

    def _pass(self) -> Reading:
        reading = self._reading
        return reading._replace(counts=self._counts()) if reading.world > 1 else reading

    def _order(self) -> dict[str, int]:
        """What, beside the epoch and the rank, decides which rows make each batch."""
        sizes = [size for size, _ in self._sources.stamps()]
        files = repr(([os.path.basename(path) for path in self.paths], sizes))
        keys = "batch_size", "shuffle", "seed", "world", "drop_remainder"
        options = {key: int(getattr(self._reading, key)) for key in keys}
        return options | {"files": zlib.crc32(files.encode())}

    @property
    def epoch(self) -> int:
        """The epoch that the next iteration shuffles for."""
        return self._reading.epoch

    def set_epoch(self, epoch: int) -> None:
        """Chooses the shuffle order of later iterations.

        Args:
            epoch: 0 or more. Give all ranks the same.
        """
        self._reading = self._reading._replace(epoch=integer(epoch, "epoch", 0))
        for view in self._views:
            view._set_epoch(self.epoch)

    def shards(self) -> list[ExampleReader]:
        """Splits the reader by file, for example to give each file to one worker.

        Returns:
            A reader for each file. All have the same columns and the same Arrow schema.

        Examples:
            >>> tw.write_examples("part@2.tfrecord", {"id": [1, 2, 3]})
            >>> len(tw.read_examples("part-*").shards())
            2
        """
        if self._reading.world > 1:
            raise ValueError("a reader with shard= has only a part of its files")
        readers = []
        for file in self._sources.files:
            reader, sources = copy.copy(self), Sources([file])
            own = sources.reading({})
            reader.paths, reader._sources, reader._counted = sources.names, sources, None
            reader._reading = self._reading._replace(names=own.names, open=own.open)
            readers.append(reader)
        return readers

    def to_torch(self, *, epoch: int | None = None, start: int = 0) -> TorchBatches:
        """Wraps the reader for PyTorch's DataLoader(..., batch_size=None).

        Workers take turns with the batches, so the order is the same with any number of them.
        Dense numbers become tensors. This imports PyTorch.

        Args:
            epoch: The epoch to resume. The reader is set to it, as by set_epoch.
            start: How many batches to skip, in that epoch only. It needs `epoch`, and may be at
                most len(reader).

        Returns:
            An IterableDataset of the batches.
        """
        start = integer(start, "start", 0)
        if epoch is not None and start > 0 and self._sources.can_repeat() and start > len(self):
            raise ValueError(f"start is {start}, but an epoch has {len(self)} batches")
        if epoch is not None:
            self.set_epoch(epoch)
        elif start > 0:
            raise TypeError("start= needs epoch=, the epoch whose first batches it skips")
        from tensorwire._torch import TorchBatches

        self._pass()  # Counts here, and not in each worker.
        view = TorchBatches(self, start)
        self._views.add(view)
        return view

    def __iter__(self) -> Batches:
        return Batches(self, self._pass())

    def __len__(self) -> int:
        # list() asks for the length first, and takes this error as "unknown".
        if not self._sources.can_repeat():
            raise TypeError("a file that can be read only once has no len()")
        return _native.count_batches(sum(self._counts()), self._reading)

    def __bool__(self) -> bool:
        return True

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows as an Arrow stream.

        The first call reads all files through to find the types, which ranks and shards share.
        """
        reading, schema = self._pass(), self._schema
        if not self._sources.has_objects and schema.sources.can_repeat():
            return _native.stream_to_arrow(reading, schema.layout())
        # The consumer may read on any thread, where a file object cannot be called.
        with self._sources.copied() as files:
            reading = reading._replace(copy=files)
            is_shard = schema.sources is not self._sources and schema.sources.can_repeat()
            layout = schema.layout() if is_shard else schema.survey(reading)
            return _native.stream_to_arrow(reading, layout)


def _rank_and_world(shard: Any) -> tuple[int, int]:
    if shard is None:
        return 0, 1
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise wrong_type("shard", "a pair (rank, world)", shard)
    rank = integer(shard[0], "the rank in shard", 0)
    world = integer(shard[1], "the world size in shard", 1)
    if rank >= world:
        raise ValueError(f"the rank in shard must be below the world size {world}, not {rank}")
    return rank, world


def read_examples(
    paths: File | Iterable[File],
    features: Features = None,
    feature_lists: Features = None,
    *,
    batch_size: int = 1024,
    shuffle: int = 0,
    seed: int = 0,
    shard: tuple[int, int] | None = None,
    drop_remainder: bool = False,
    threads: int | None = None,
    skip_damaged: bool = False,
    **limits: int,
) -> ExampleReader:
    """Reads TFRecord files of Examples or SequenceExamples, with only a few batches in memory.

    Args:
        paths: A file, a pattern, "NAME@N", a folder or a binary file object; or several.
        features: A Feature, or one of tf.io's, for each column to read. Without these and
            `feature_lists`, the files are first read through to infer them.
        feature_lists: The same, for the feature lists of SequenceExamples.
        batch_size: The number of rows in a batch. The last batch may have fewer.
        shuffle: If positive, the files come in a random order, and each row is drawn from a buffer
            of this many.
        seed: With the reader's set_epoch, it fixes that order. Give all ranks the same.
        shard: (rank, world) reads this rank's part of the rows. The files are counted first.
        drop_remainder: Gives only full batches, and equally many to each rank.
        threads: How many read and parse; by default one for each core. It changes no batch.
        skip_damaged: Skips damaged records with a warning.
        **limits: Such as max_message_bytes.

    Returns:
        An iterable of batches, each a dict of columns. A ragged or sparse column says in
        `present` which records have its feature.

    Examples:
        >>> tw.write_examples("ids.tfrecord", {"id": [1, 2, 3]})
        >>> [batch["id"].tolist() for batch in tw.read_examples("ids.tfrecord", batch_size=2)]
        [[1, 2], [3]]
    """
    rank, world = _rank_and_world(shard)
    plan = Plan(features, feature_lists)
    sources = Sources.find(paths)
    reading = sources.reading(
        limits,
        arrays=plan.arrays,
        spec=plan.spec,
        skip_damaged=bool(skip_damaged),
        batch_size=integer(batch_size, "batch_size", 1),
        shuffle=integer(shuffle, "shuffle, the number of rows in the buffer,", 0),
        seed=integer(seed, "seed", 0),
        rank=rank,
        world=world,
        drop_remainder=bool(drop_remainder),
        threads=thread_count(threads),
    )
    return ExampleReader(sources, plan, reading)
