"""The Python examples of the manual and of the docstrings. tables/ runs those with dataframes."""

import doctest
import inspect
import os
import re
import sys

import numpy as np
import pytest
from manual import SERVER, examples, link_sample_files, run_python
from model_server import ModelServer, save_model

import tensorwire as tw

EXAMPLES = [example for example in examples("python") if not example.needs_table_libraries()]
NAMES = sorted({*tw.__all__} - {"__version__"})


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("model")
    save_model(path)
    with ModelServer(path, name="my_model").listening() as server:
        yield server.address


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_an_example_runs_alone_and_prints_what_it_says(example, tmp_path, request):
    code, python = example.code, sys.executable
    if example.imports("torch"):
        python = os.environ.get("TENSORWIRE_NEIGHBOURS_PYTHON") or pytest.skip("needs PyTorch")
    if SERVER in code:
        code = code.replace(SERVER, repr(request.getfixturevalue("address")))
    assert run_python(code, python, tmp_path) == example.printed()


def test_the_examples_of_the_docstrings_run(tmp_path, monkeypatch, address):
    link_sample_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    finder, runner = doctest.DocTestFinder(), doctest.DocTestRunner()
    for name in NAMES:
        for test in finder.find(getattr(tw, name), name, False, {"tw": tw, "np": np}):
            for example in test.examples:
                example.source = example.source.replace(SERVER, repr(address))
            runner.run(test)
    assert runner.tries > 20
    assert runner.failures == 0


@pytest.mark.parametrize("name", [name for name in NAMES if inspect.isfunction(getattr(tw, name))])
def test_a_function_documents_its_arguments_result_and_an_example(name):
    function = getattr(tw, name)
    for argument in inspect.signature(function).parameters:
        assert re.search(rf"^ +\**{argument}: ", function.__doc__, re.M), argument
    assert ("Returns:" in function.__doc__) == (function.__annotations__["return"] != "None")
    assert "Examples:" in function.__doc__
    assert not re.search(r"\bAny\b", " ".join(function.__annotations__.values()))


@pytest.mark.parametrize("name", [name for name in NAMES if inspect.isclass(getattr(tw, name))])
def test_a_class_has_an_example_and_documents_its_methods(name):
    kind = getattr(tw, name)
    assert "Examples:" in kind.__doc__
    for member in vars(kind):
        assert member.startswith("_") or getattr(kind, member).__doc__, member
