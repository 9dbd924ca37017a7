"""Trains a small PyTorch classifier from GZIP shards.

Usage: train_pytorch.py FOLDER

It writes some shards into FOLDER first, unless that has them. Under torchrun, give
read_examples shard=(rank, world).
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader

import tensorwire as tw

FEATURES = {"point": tw.Feature("float32", 2), "label": tw.Feature("int64", ())}


def write_shards(path: Path) -> None:
    """Points inside and outside a circle, sorted by label: without a shuffle, little is learnt."""
    points = np.random.default_rng(0).normal(size=(4096, 2)).astype(np.float32)
    radii = np.linalg.norm(points, axis=1)
    order = np.argsort(radii)
    tw.write_examples(path, {"point": points[order], "label": radii[order] > 1.2})


def main(folder: str) -> None:
    shards = Path(folder, "train@4.tfrecord.gz")
    if not any(Path(folder).glob("train-*")):
        Path(folder).mkdir(parents=True, exist_ok=True)
        write_shards(shards)

    reader = tw.read_examples(
        shards, FEATURES, batch_size=64, shuffle=10_000, seed=1, drop_remainder=True
    )
    loader = DataLoader(reader.to_torch(), batch_size=None, num_workers=2)
    torch.manual_seed(0)
    torch.set_num_threads(1)  # The model is too small for more.
    model = torch.nn.Sequential(torch.nn.Linear(2, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for epoch in range(3):
        reader.set_epoch(epoch)
        accuracy = 0.0
        for batch in loader:
            scores = model(batch["point"])
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(scores, batch["label"]).backward()
            optimizer.step()
            accuracy += (scores.argmax(1) == batch["label"]).float().mean().item() / len(reader)
        print(f"epoch {epoch}: accuracy {accuracy:.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
