"""A reader as a dataset of PyTorch. Only to_torch imports this."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.utils.data import IterableDataset, get_worker_info

from tensorwire._reader import Batches, ExampleReader

if TYPE_CHECKING:
    from tensorwire._types import Column


def _as_tensor(column: Any) -> Any:
    is_numbers = isinstance(column, np.ndarray) and column.dtype.kind in "biufc"
    return torch.from_numpy(column) if is_numbers else column


class TorchBatches(IterableDataset):
    def __init__(self, reader: ExampleReader, start: int) -> None:
        self._reader = reader
        self._start = {reader.epoch: start}
        # Shared, so that set_epoch also reaches persistent workers.
        self._epoch = torch.tensor(reader.epoch).share_memory_()

    def _set_epoch(self, epoch: int) -> None:
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        return max(0, len(self._reader) - self._start.get(int(self._epoch), 0))

    def __iter__(self) -> Iterator[dict[str, torch.Tensor | Column]]:
        epoch = int(self._epoch)
        reading = self._reader._pass()._replace(epoch=epoch, first_batch=self._start.get(epoch, 0))
        if (worker := get_worker_info()) is not None:
            if worker.num_workers > 1 and not self._reader._sources.can_repeat():
                raise ValueError("workers cannot share a file that can be read only once")
            reading = reading._replace(worker=worker.id, workers=worker.num_workers, threads=1)
        for batch in Batches(self._reader, reading):
            yield {name: _as_tensor(column) for name, column in batch.items()}
