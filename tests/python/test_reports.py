"""diff and verify, held against the command's own reports."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import DATA

import tensorwire as tw

MODELS = DATA / "models"


def command(*arguments):
    line = [sys.executable, "-m", "tensorwire", *arguments]
    return subprocess.run(line, capture_output=True, text=True, check=False).stdout


@pytest.fixture
def pair(tmp_path):
    tw.save(tmp_path / "a.twa", {"x": np.float32([1, 2]), "y": [1], "z": ["a"]})
    tw.save(tmp_path / "b.twa", {"x": np.float32([1, 2.5]), "y": [1]})
    return tmp_path / "a.twa", tmp_path / "b.twa"


def assert_same_diff(first, second, flags, **keywords):
    report = tw.diff(first, second, **keywords)
    theirs = json.loads(command("diff", first, second, "--json", *flags))
    fields = ("part", "where", "description", "breaking")
    assert theirs == {
        "ok": report.ok,
        "differences": [{key: getattr(one, key) for key in fields} for one in report.differences],
        "unchecked": list(report.unchecked),
    }
    text = command("diff", first, second, *flags).replace("--json", "`differences`")
    assert str(report) == text.rstrip("\n")
    return report


@pytest.mark.parametrize(
    ("keywords", "ok"),
    [
        ({}, False),
        ({"name": "y"}, True),
        ({"match": "x", "atol": 0.5}, True),
        ({"match": "x", "rtol": 0.1}, False),
        ({"name": "x", "dtype": "float16"}, False),
    ],
)
def test_diff_of_values_is_the_commands(pair, keywords, ok):
    flags = [f"--{key}={value}" for key, value in keywords.items()]
    assert assert_same_diff(*pair, flags, **keywords).ok == ok


@pytest.mark.parametrize("part", [None, "signatures", "weights"])
def test_diff_of_models_is_the_commands(part):
    flags, keywords = ([f"--{part}"], {part: True}) if part else ([], {})
    report = assert_same_diff(MODELS / "classifier", MODELS / "image_and_text", flags, **keywords)
    assert bool(report.unchecked) or not part
    assert not report.ok or part == "weights"


@pytest.mark.parametrize(("value", "ok"), [(2, True), (np.nan, False)])
def test_fail_on_breaking_passes_retraining_but_no_new_nan(tmp_path, value, ok):
    old, new = tmp_path / "old.index", tmp_path / "new.index"
    tw.save(old, {"w": np.float32([1])})
    tw.save(new, {"w": np.float32([value])})
    report = assert_same_diff(old, new, ["--fail-on=breaking"], fail_on="breaking")
    assert (report.ok, len(report.differences)) == (ok, 1)


def test_a_diff_report_is_neither_true_nor_false(pair):
    with pytest.raises(TypeError, match="use its ok"):
        bool(tw.diff(*pair))


@pytest.mark.parametrize("is_whole", [True, False])
def test_verify_is_the_commands(tmp_path, is_whole):
    run = shutil.copytree(DATA / "training/run", tmp_path / "run")
    if not is_whole:
        data = min(run.glob("*.data-*"))
        data.write_bytes(bytes(data.stat().st_size))
    report = tw.verify(run)
    assert bool(report) == report.ok == is_whole
    assert json.loads(command("verify", run, "--json")) == json.loads(json.dumps(report._asdict()))
    assert str(report) == command("verify", run).rstrip("\n")


def test_a_doubt_about_the_type_is_a_warning(tmp_path):
    path = tmp_path / "a.pb"
    # Both a TensorProto and a TensorDescription.
    path.write_bytes(bytes.fromhex("0801120812020801120208042210081010101a0a74656e736f7277697265"))
    with pytest.warns(UserWarning, match="TensorDescription"):
        tw.diff(path, path)
    with pytest.warns(UserWarning, match="TensorDescription"):
        tw.verify(path)


def test_a_missing_shard_fails_verify(tmp_path):
    tw.write_examples(tmp_path / "a-00000-of-00002.tfrecord", {"id": [1]})
    assert "a-00001-of-00002" in tw.verify(tmp_path / "a-*").faults[0]


def test_no_answer_is_an_exception(pair, tmp_path):
    with pytest.raises(FileNotFoundError):
        tw.verify(tmp_path / "none")
    with pytest.raises(FileNotFoundError):
        tw.diff(pair[0], tmp_path / "none")
    with pytest.raises(ValueError, match="fail_on"):
        tw.diff(*pair, fail_on="some")
    with pytest.raises(TypeError, match="'tolerance'"):
        tw.diff(*pair, tolerance=1)
