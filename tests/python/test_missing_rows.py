"""A missing feature stays missing. TensorFlow's own protobuf is the judge."""

import json
import pickle

import numpy as np
import pytest
import tensorflow as tf

import tensorwire as tw

LARGE = 2**60 + 1


def integers(*values):
    return {"int64_list": {"value": values}}


def example(**features):
    return tf.train.Example(features={"feature": features})


def sequence(**lists):
    steps = {name: {"feature": one} for name, one in lists.items()}
    return tf.train.SequenceExample(
        context={"feature": {"id": integers(1)}},
        feature_lists={"feature_list": steps} if steps else None,
    )


# Values, an empty list, no feature, and a feature of no kind.
EXAMPLES = [
    example(id=integers(0), a=integers(1, 2), never={}),
    example(id=integers(1), a=integers()),
    example(id=integers(2)),
    example(id=integers(3), a={}),
]
SEQUENCES = [
    sequence(a=[integers(1), {}, integers()]),
    sequence(),
    sequence(a=[]),
    sequence(a=[{}]),
]
each_dataset = pytest.mark.parametrize("rows", [EXAMPLES, SEQUENCES], ids=["examples", "sequences"])


def serialized(rows):
    return [row.SerializeToString() for row in rows]


def write(path, rows):
    with tf.io.TFRecordWriter(str(path)) as writer:
        for record in serialized(rows):
            writer.write(record)
    return path


def read(path, kind=tf.train.Example):
    return [kind.FromString(one.numpy()) for one in tf.data.TFRecordDataset(str(path))]


def encoded(columns, kind=tf.train.Example):
    return [kind.FromString(record) for record in tw.encode_examples(columns)]


def test_every_reader_says_which_rows_are_present(tmp_path):
    path = write(tmp_path / "a.tfrecord", EXAMPLES)
    [batch] = tw.read_examples(path)
    for columns in (batch, tw.load(path), tw.parse_examples(serialized(EXAMPLES))):
        assert columns["a"].present.tolist() == [True, True, False, False]
        assert columns["a"].to_list() == [[1, 2], [], [], []]


def test_features_that_were_changed_in_place_are_followed():
    default = [5]
    features = {"b": tf.io.FixedLenFeature([], tf.int64, default)}
    assert tw.parse_examples([b""], features)["b"].tolist() == [5]
    default[0] = 6
    assert tw.parse_examples([b""], features)["b"].tolist() == [6]
    features["b"].shape.append(1)
    assert tw.parse_examples([b""], features)["b"].tolist() == [[6]]
    features["b"] = tw.Feature("int64", (), np.array(7))
    assert tw.parse_examples([b""], features)["b"].tolist() == [7]
    features["b"].default[...] = 8
    assert tw.parse_examples([b""], features)["b"].tolist() == [8]


def test_a_sparse_column_keeps_its_missing_rows():
    columns = tw.parse_examples(serialized(EXAMPLES), {"a": tf.io.VarLenFeature(tf.int64)})
    assert columns["a"].present.tolist() == [True, True, False, False]
    assert encoded({"a": columns["a"][[2, 0, -1, 1]]}) == [
        example(),
        example(a=integers(1, 2)),
        example(a={}),
        example(a=integers()),
    ]


def test_a_sparse_feature_list_keeps_its_missing_rows(tmp_path):
    lists = tw.parse_examples(serialized(SEQUENCES), None, {"a": tf.io.VarLenFeature(tf.int64)})
    tw.save(tmp_path / "a.twa", {"a": lists["a"][::-1]})
    copy = tw.load(tmp_path / "a.twa")["a"]
    assert copy.present.tolist() == [True, True, False, True]
    assert copy.indices.tolist() == [[3, 0, 0]]


def test_a_sparse_feature_list_keeps_its_steps_of_no_kind(tmp_path):
    lists = tw.parse_examples(serialized(SEQUENCES), None, {"a": tf.io.VarLenFeature(tf.int64)})
    tw.save(tmp_path / "a.twa", {"a": lists["a"][[3, 0]]})
    marks = tw.load(tmp_path / "a.twa")["a"]._kindless
    assert marks.tolist() == [[True, False, False], [False, True, False]]


@pytest.mark.parametrize("writer", [tw.save, tw.write_examples])
@pytest.mark.parametrize("reader", [tw.load, lambda path: next(iter(tw.read_examples(path)))])
def test_a_copy_keeps_examples_without_features(tmp_path, reader, writer):
    writer(tmp_path / "b.tfrecord", reader(write(tmp_path / "a.tfrecord", [example()] * 3)))
    assert [dict(row.features.feature) for row in read(tmp_path / "b.tfrecord")] == [{}] * 3


@pytest.mark.parametrize("name", ["b.npz", "b.safetensors", "b.twa"])
def test_a_feature_called_0_stays_a_feature(tmp_path, name):
    rows = [example(**{"0": integers(number)}) for number in (5, 6)]
    tw.save(tmp_path / name, tw.load(write(tmp_path / "a.tfrecord", rows)))
    assert tw.load(tmp_path / name).metadata == {}
    tw.save(tmp_path / "c.tfrecord", tw.load(tmp_path / name))
    assert read(tmp_path / "c.tfrecord") == rows


@pytest.mark.parametrize("name", ["a/present", "a/kindless", "a/values"])
def test_an_archive_holds_a_feature_with_the_name_of_a_part(tmp_path, name):
    rows = [example(**{name: integers(7)}, **row.features.feature) for row in EXAMPLES]
    tw.save(tmp_path / "b.twa", tw.load(write(tmp_path / "a.tfrecord", rows)))
    tw.save(tmp_path / "c.tfrecord", tw.load(tmp_path / "b.twa"))
    assert read(tmp_path / "c.tfrecord") == rows


@each_dataset
@pytest.mark.parametrize("batch_size", [1, 3, 1024])
def test_a_copy_by_batches_is_the_same(tmp_path, rows, batch_size):
    reader = tw.read_examples(write(tmp_path / "a.tfrecord", rows), batch_size=batch_size)
    tw.write_examples(tmp_path / "b.tfrecord", pickle.loads(pickle.dumps(list(reader))))
    assert read(tmp_path / "b.tfrecord", type(rows[0])) == rows


@each_dataset
@pytest.mark.parametrize("name", ["b.twa", "b.jsonl", "b.tfrecord"])
@pytest.mark.parametrize("writer", [tw.save, tw.write_examples])
def test_a_copy_through_a_dict_is_the_same(tmp_path, rows, name, writer):
    writer(tmp_path / name, dict(tw.load(write(tmp_path / "a.tfrecord", rows))))
    tw.save(tmp_path / "c.tfrecord", dict(tw.load(tmp_path / name, copy=False)))
    assert read(tmp_path / "c.tfrecord", type(rows[0])) == rows


@each_dataset
@pytest.mark.parametrize(
    "key", [slice(1, None), slice(None, None, -1), [3, 0, 0, -3], [True, False, False, True], []]
)
def test_chosen_rows_encode_as_their_records(rows, key):
    chosen = {name: column[key] for name, column in tw.parse_examples(serialized(rows)).items()}
    assert encoded(chosen, type(rows[0])) == [rows[row] for row in np.arange(4)[key]]


def test_a_number_chooses_one_row():
    nested = tw.Ragged.from_list([[[1], [2, 3]], [[4]]], splits_dtype="int32")
    assert nested[0][-1].tolist() == [2, 3]
    assert [row.to_list() for row in nested] == nested.to_list()
    assert nested[1:].row_splits[1].dtype == np.int32


@pytest.mark.parametrize(
    ("key", "error"),
    [
        (2, IndexError),
        ([-3], IndexError),
        ([True], IndexError),
        ((0, 1), TypeError),
        ("a", TypeError),
    ],
)
def test_a_wrong_choice_of_rows_is_refused(key, error):
    with pytest.raises(error):
        tw.Ragged.from_list([[1], []])[key]


def test_records_without_features_are_copied(tmp_path):
    reader = tw.read_examples(write(tmp_path / "a.tfrecord", [example()] * 3), batch_size=2)
    tw.write_examples(tmp_path / "b.tfrecord", pickle.loads(pickle.dumps(list(reader))))
    assert read(tmp_path / "b.tfrecord") == [example()] * 3


@pytest.mark.parametrize(
    "column",
    [
        [LARGE, None],
        [[LARGE], None],
        np.array([LARGE, None], object),
        np.ma.array([LARGE, 0], mask=[False, True]),
        tw.Ragged.from_list([[LARGE], None]),
        tw.Ragged([LARGE], [0, 1, 1], present=[True, False]),
        tw.Sparse([[0, 0]], [LARGE], [2, 1], present=[True, False]),
    ],
)
def test_the_ways_to_give_a_missing_row(tmp_path, column):
    assert encoded({"a": column}) == [example(a=integers(LARGE)), example()]
    tw.save(tmp_path / "a.twa", {"a": column})
    assert tw.load(tmp_path / "a.twa")["a"].present.tolist() == [True, False]


def test_rows_of_any_length_beside_none():
    rows = encoded({"a": [[1, 2], None, []], "b": [None] * 3, "c": [None, [[1], [2]], None]})
    assert rows == [example(a=integers(1, 2)), example(c=integers(1, 2)), example(a=integers())]


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ([[1, None]], "is None"),
        (np.ma.array([[1, 2]], mask=[[False, True]]), "masked in part"),
        ([[[1], [2, 3]], [[4]]], "Ragged.from_list"),
    ],
)
def test_only_a_whole_row_can_be_missing(column, words):
    with pytest.raises(ValueError, match=f"'a': .*{words}"):
        tw.encode_examples({"a": column})


@pytest.mark.parametrize("present", [[False, True], [True], [1, 0]])
def test_a_mask_that_does_not_fit_is_refused(present):
    with pytest.raises(ValueError, match="present"):
        tw.Ragged([1], [0, 1, 1], present=present)
    with pytest.raises(ValueError, match="present"):
        tw.Sparse([[0, 0]], [1], [2, 1], present=present)


def test_a_format_without_missing_rows_refuses_them(tmp_path):
    with pytest.raises(ValueError, match=r"'a'.*\.twa"):
        tw.save(tmp_path / "a.npz", {"a": [1, None]})


def test_assert_equal_tells_missing_from_empty():
    with pytest.raises(AssertionError, match="row 1 is missing, but should be present"):
        tw.assert_equal(tw.Ragged.from_list([[1], None]), tw.Ragged.from_list([[1], []]))


def test_json_lines_keep_large_floats_and_missing_rows(tmp_path):
    tw.write_examples(tmp_path / "a.jsonl", [{"time": [1700000001.5, None]}, {"id": [LARGE]}])
    lines = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    given = [{key: np.ravel(one).tolist() for key, one in line.items()} for line in lines]
    assert given == [{"time": [1700000001.5]}, {}, {"id": [LARGE]}]


def test_a_list_of_floats_keeps_its_digits(tmp_path):
    tw.write_examples(tmp_path / "a.jsonl", {"lat": [37.7749295], "p": [1e-60], "x": [0.1]})
    expected = {"lat": np.float64([37.7749295]), "p": np.float64([1e-60]), "x": np.float32([0.1])}
    tw.assert_equal(tw.load(tmp_path / "a.jsonl"), expected)
    with pytest.warns(UserWarning, match="'lat' is rounded"):
        tw.encode_examples({"lat": [37.7749295]})


def test_a_list_of_timestamps_is_not_rounded_unasked():
    with pytest.raises(ValueError, match="pass an array of float32"):
        tw.encode_examples({"time": [1700000001.5]})
    assert encoded({"time": np.float32([1700000001.5])}) == [
        example(time={"float_list": {"value": [1.7e9]}})
    ]


def test_a_copied_checkpoint_restores(tmp_path):
    tf.train.Checkpoint(v=tf.Variable([1.0, 2.0])).write(str(tmp_path / "a"))
    tw.save(tmp_path / "b.index", tw.load(tmp_path / "a"))
    restored = tf.train.Checkpoint(v=tf.Variable([0.0, 0.0]))
    restored.read(str(tmp_path / "b")).assert_consumed()
    assert restored.v.numpy().tolist() == [1, 2]


def test_a_copy_is_not_saved_among_its_own_shards(tmp_path):
    write(tmp_path / "a-0.tfrecord", EXAMPLES)
    with pytest.raises(ValueError, match="pattern"):
        tw.save(tmp_path / "a-all.tfrecord", tw.load(tmp_path / "a-*"))
