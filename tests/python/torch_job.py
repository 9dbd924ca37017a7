"""Usage: torch_job.py kill|resume. Two ranks with two workers each, on the shards in this folder.

"kill" logs the ids of three batches of each rank and kills its process. "resume" logs the rest.
"""

import json
import os
import signal
import sys

from torch.utils.data import DataLoader

import tensorwire as tw

STEPS_BEFORE_KILL = 3


def reader_of(rank: int) -> tw.ExampleReader:
    return tw.read_examples("train-*", batch_size=4, shuffle=16, seed=1, shard=(rank, 2))


def run_until_killed() -> None:
    loaders = [
        iter(DataLoader(reader_of(rank).to_torch(epoch=1), batch_size=None, num_workers=2))
        for rank in range(2)
    ]
    for _ in range(STEPS_BEFORE_KILL):
        for rank, loader in enumerate(loaders):
            print(json.dumps([rank, 1, next(loader)["id"].tolist()]), flush=True)
    os.killpg(0, signal.SIGKILL)  # The test gives this program a process group of its own.


def resume() -> None:
    for rank, context in enumerate(["fork", "spawn"]):
        reader = reader_of(rank)
        loader = DataLoader(
            reader.to_torch(epoch=1, start=STEPS_BEFORE_KILL),
            batch_size=None,
            num_workers=2,
            multiprocessing_context=context,
            persistent_workers=True,
        )
        for epoch in (1, 2):
            reader.set_epoch(epoch)
            for batch in loader:
                print(json.dumps([rank, epoch, batch["id"].tolist()]))
    rows = DataLoader(tw.Dataset("plain.tfrecord"), batch_size=2, sampler=[2, 0], num_workers=1)
    assert [batch["id"].tolist() for batch in rows] == [[7, 5]]


if __name__ == "__main__":
    if sys.argv[1] == "kill" and os.getpgid(0) == os.getpid():
        run_until_killed()
    resume()
