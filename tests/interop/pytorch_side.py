"""What needs PyTorch: FOLDER gets logs from its writer, and the outputs of a model's weights."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter


def write_logs(folder: Path) -> None:
    random = np.random.default_rng(3)
    for run in ("version_0", "version_1"):
        for number, first in enumerate((0, int(random.integers(3, 12)))):
            with SummaryWriter(str(folder / run), purge_step=first) as writer:
                for step in range(first, first + 15):
                    writer.add_scalar("loss", random.normal(), step)
                    writer.add_scalar(
                        "fine", random.normal(), step, new_style=True, double_precision=True
                    )
                    writer.add_histogram("weights", random.normal(size=30), step)
            # Two files of one second would be ordered by chance.
            newest = next((folder / run).glob("events*"))
            newest.rename(newest.with_name(f"{number}.tfevents"))
    with SummaryWriter(str(folder / "sweep")) as writer:
        writer.add_hparams(
            {"rate": 0.125, "kind": "sgd", "fused": True}, {"acc": 0.5}, run_name="a"
        )


def run_model(folder: Path) -> None:
    weights = np.load(folder / "weights.npz")
    hidden, norm, out = torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4, 1e-3), torch.nn.Linear(4, 2)
    places = {
        "hidden/kernel": hidden.weight,
        "hidden/bias": hidden.bias,
        "norm/gamma": norm.weight,
        "norm/beta": norm.bias,
        "norm/moving_mean": norm.running_mean,
        "norm/moving_variance": norm.running_var,
        "out/kernel": out.weight,
        "out/bias": out.bias,
    }
    assert sorted(weights) == sorted(places), list(weights)
    with torch.no_grad():
        for name, place in places.items():
            place.copy_(torch.from_numpy(weights[name].T))
        model = torch.nn.Sequential(hidden, torch.nn.ReLU(), norm, out).eval()
        outputs = model(torch.from_numpy(np.load(folder / "x.npy")))
    (folder / "y.json").write_text(json.dumps(outputs.tolist()))


if __name__ == "__main__":
    write_logs(Path(sys.argv[1], "logs"))
    run_model(Path(sys.argv[1]))
