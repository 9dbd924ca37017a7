"""The package as a guest: among its neighbours."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

USES = {
    "tensorwire as tw": f"assert tw.Model('{ROOT}/tests/data/models/v1').signatures",
    "tensorflow as tf": "assert tf.reduce_sum([1, 2]) == 3",
    "torch, grpc": "assert torch.ones(2).sum() == 2; grpc.insecure_channel('127.0.0.1:1').close()",
}
TOGETHER = """
planes = torch.arange(6, dtype=torch.bfloat16).reshape(2, 3).T.requires_grad_()
assert tf.io.parse_tensor(tw.encode(planes), tf.bfloat16).numpy().tolist() == planes.tolist()
assert torch.from_numpy(tw.decode(tw.encode(torch.tensor([True])))).all()
"""


@pytest.mark.parametrize("order", [*itertools.permutations(USES)])
def test_lives_beside_tensorflow_pytorch_and_grpc(order):
    script = "".join(f"import {name}\n{USES[name]}\n" for name in order) + TOGETHER
    subprocess.run([os.environ["TENSORWIRE_NEIGHBOURS_PYTHON"], "-c", script], check=True)


HOLLOW_TENSORS = """
import torch, tensorwire as tw
from torch.distributed.tensor import DeviceMesh, distribute_tensor

store = torch.distributed.HashStore()
torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
spread = distribute_tensor(torch.ones(4), DeviceMesh("cpu", [0]))
freed = torch.ones(1 << 20)[1 << 19 :]
freed.untyped_storage().resize_(0)
masked = torch.masked.masked_tensor(torch.ones(2), torch.tensor([True, False]))
for tensor in (spread, masked, freed, torch.ones(2, device="meta"), torch.ones(2).to_sparse()):
    try:
        tw.encode(tensor)
    except ValueError:
        continue
    raise SystemExit(f"a {type(tensor)} was not refused")
for tensor in (spread.full_tensor(), masked.to_tensor(0), torch.nn.Parameter(torch.ones(0, 2))):
    assert tw.decode(tw.encode(tensor)).tolist() == tensor.tolist()
"""


def test_pytorch_tensors_without_memory_are_refused(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    subprocess.run([os.environ["TENSORWIRE_NEIGHBOURS_PYTHON"], "-c", HOLLOW_TENSORS], check=True)


def test_lives_beside_a_protobuf_that_was_loaded_globally():
    [library, *_] = Path(sys.prefix, "lib").glob("libprotobuf.so.*")
    script = f"""
import ctypes
ctypes.CDLL("{library}", ctypes.RTLD_GLOBAL)
import tensorwire as tw
{USES["tensorwire as tw"]}
assert tw.decode(tw.encode(tw.Ragged([1], [0, 1]))).to_list() == [[1]]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_shares_no_protobuf_when_the_caller_asks_for_global_symbols():
    script = """
import ctypes, os, sys
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
import tensorwire
assert sys.getdlopenflags() & os.RTLD_GLOBAL
assert not hasattr(ctypes.CDLL(None), "_ZN6google8protobuf23ShutdownProtobufLibraryEv")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_importing_it_imports_nothing_large():
    large = {"numpy", "grpc", "asyncio", "dataclasses", "tempfile"}
    script = f"import sys, tensorwire; assert not {large} & {{*sys.modules}}"
    subprocess.run([sys.executable, "-c", script], check=True)
