"""Converts each shard of a dataset of Examples to NumPy's .npz, on a Dask cluster.

Usage: dask_shards.py 'train-*' OUT_FOLDER [SCHEDULER]   without a scheduler, on two local workers

The workers must see the same files. Ragged columns become NAME/values and NAME/splits_0.
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster

import tensorwire as tw


def convert(shard: tw.ExampleReader, stem: Path) -> int:
    """Writes a file for each batch, and returns how many."""
    count = 0
    for count, batch in enumerate(shard, 1):
        arrays = {name: one for name, one in batch.items() if isinstance(one, np.ndarray)}
        for name, column in batch.items():
            if isinstance(column, tw.Ragged):
                arrays[f"{name}/values"] = column.values
                arrays |= {f"{name}/splits_{i}": one for i, one in enumerate(column.row_splits)}
        # An .npz holds bytes as objects only by pickling them.
        plain = {
            name: one.astype("S") if one.dtype == object else one for name, one in arrays.items()
        }
        np.savez(f"{stem}-{count:05}.npz", **plain)  # type: ignore[arg-type]
    return count


def main(pattern: str, folder: str, scheduler: str = "") -> None:
    # The columns are inferred once, so that all shards agree on them.
    shards = tw.read_examples(pattern, batch_size=65536).shards()
    out = Path(folder).resolve()
    out.mkdir(parents=True, exist_ok=True)
    stems = [out / f"shard-{number:05}" for number in range(len(shards))]
    cluster = scheduler or LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None)
    with Client(cluster) as client:
        counts = client.gather(client.map(convert, shards, stems))
        print(f"{len(shards)} shards to {sum(counts)} files, on {len(client.nthreads())} workers")
    if not isinstance(cluster, str):
        cluster.close()


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
