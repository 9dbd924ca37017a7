"""The examples of the manual that use dataframes or SQL."""

import sys

import pytest
from manual import examples, run_python

EXAMPLES = [example for example in examples("python") if example.needs_table_libraries()]


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_an_example_runs_alone_and_prints_what_it_says(example, tmp_path):
    assert run_python(example.code, sys.executable, tmp_path) == example.printed()
