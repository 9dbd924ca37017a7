"""The package as a guest: among its neighbours, and in the docs."""

import itertools
import os
import re
import subprocess
import sys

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


def test_importing_it_imports_nothing_large():
    script = "import sys, tensorwire; assert not {'numpy', 'grpc', 'tensorflow'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_of_the_docs_run(page, tmp_path):
    for name in ("examples", "tests"):
        (tmp_path / name).symlink_to(ROOT / name)
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert blocks
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], check=True, cwd=tmp_path)
