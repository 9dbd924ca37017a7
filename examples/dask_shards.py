"""Converts each shard of a dataset of Examples to Parquet, on a Dask cluster.

Usage: dask_shards.py 'train-*' OUT_FOLDER [SCHEDULER]   without a scheduler, on two local workers

The workers must see the same files.
"""

from __future__ import annotations

import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster

import tensorwire as tw


def convert(shard: tw.ExampleReader, path: Path, schema: pa.Schema) -> int:
    """Writes one file, a batch at a time, and returns how many rows it has."""
    rows = 0
    with pq.ParquetWriter(path, schema) as writer:
        for batch in pa.RecordBatchReader.from_stream(shard):
            writer.write_batch(batch)
            rows += len(batch)
    return rows


def main(pattern: str, folder: str, scheduler: str = "") -> None:
    reader = tw.read_examples(pattern, batch_size=65536)
    # The types are found here, once, and travel to the workers with the shards.
    schema = pa.RecordBatchReader.from_stream(reader).schema
    shards = reader.shards()
    out = Path(folder).resolve()
    out.mkdir(parents=True, exist_ok=True)
    paths = [out / f"shard-{number:05}.parquet" for number in range(len(shards))]
    cluster = scheduler or LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None)
    with Client(cluster) as client:
        counts = client.gather(client.map(convert, shards, paths, schema=schema))
        print(f"{sum(counts)} rows to {len(paths)} files, on {len(client.nthreads())} workers")
    if not isinstance(cluster, str):
        cluster.close()


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
