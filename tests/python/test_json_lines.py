"""JSON Lines from Python."""

import json

import numpy as np
import pytest

import tensorwire as tw

TABLES = {
    "scalars": {"id": np.arange(5), "name": list("abcde"), "score": np.linspace(0, 1, 5)},
    "lists": {"ids": [[1], [], [2, 3]], "pair": np.ones((3, 2), np.float32)},
    "missing rows": {"id": [1, None, 3], "none": [None] * 3},
    "empty lists": {"ids": tw.Ragged(np.zeros(0, np.int64), [0, 0, 0]), "other": [[], []]},
    "feature lists": {"steps": tw.Ragged.from_list([[[1], [2, 3]], []])},
    "narrow dtypes": {"flag": np.array([True, False]), "half": np.array([0.1, 2], np.float16)},
    "no rows": {"id": np.zeros(0, np.int64)},
    "no columns": {},
}


def written(folder, name, batches):
    folder.mkdir()
    try:
        tw.write_examples(folder / name, batches)
    except ValueError as error:
        return str(error).replace(str(folder), "")
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(
    "name", ["a.jsonl", "a@2.jsonl.gz", "a.tfrecord", "a@4.tfrecord", "a.csv", "a.twa"]
)
def test_a_dict_is_written_as_a_stream_of_it_alone(tmp_path, kind, name):
    table = TABLES[kind]
    assert written(tmp_path / "dict", name, table) == written(tmp_path / "stream", name, [table])


def many_rows():
    random = np.random.default_rng(0)
    return [
        {"id": row, "score": random.normal(), "text": f'é"{row}\n' * (row % 40)}
        for row in range(12000)
    ]


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_load_agrees_with_pythons_json(tmp_path, threads):
    rows = many_rows()
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    columns = tw.load(tmp_path / "a.jsonl", threads=threads)
    assert columns["id"].tolist() == [row["id"] for row in rows]
    assert columns["score"].tolist() == [row["score"] for row in rows]
    assert columns["text"].tolist() == [row["text"].encode() for row in rows]


@pytest.mark.parametrize("threads", [1, 2, 8])
def test_pythons_json_reads_what_is_saved(tmp_path, threads):
    rows = many_rows()
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    tw.save(tmp_path / "a.jsonl", columns, threads=threads)
    assert list(map(json.loads, (tmp_path / "a.jsonl").read_bytes().splitlines())) == rows
