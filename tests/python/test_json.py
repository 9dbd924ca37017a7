"""Values and REST replies as JSON in memory."""

import json

import numpy as np
import pytest

import tensorwire as tw


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "int64", "uint64"])
def test_any_bits_come_back(dtype):
    array = np.frombuffer(np.random.default_rng(0).bytes(48000), dtype).reshape(3, -1).T
    text = tw.to_json(array)
    back = tw.from_json(text, dtype=dtype)
    assert back.dtype == dtype
    assert back.flags.writeable
    np.testing.assert_array_equal(back, array)
    np.testing.assert_array_equal(np.array(json.loads(text), object).astype(dtype), array)


def test_pythons_json_reads_as_the_same_doubles():
    array = np.random.default_rng(1).lognormal(0, 10, 5000)
    np.testing.assert_array_equal(tw.from_json(json.dumps(array.tolist())), array)


@pytest.mark.parametrize("order", [1, -1])
def test_the_first_strings_need_not_foretell_the_size(order):
    strings = (["x" * 50_000] * 2 + ["y"] * 100_000)[::order]
    assert tw.to_json(np.array(strings, object)) == json.dumps(strings).encode()


def test_uneven_lists_are_ragged():
    rows = tw.from_json(bytearray(b'[["a"], []]'))
    assert rows.to_list() == [[b"a"], []]
    assert tw.to_json(rows) == b'[["a"], []]'


def test_a_number_that_does_not_fit_is_refused():
    with pytest.raises(ValueError, match="uint8 cannot hold 256"):
        tw.from_json("[255, 256]", dtype="uint8")


def test_parsed_json_is_no_text():
    with pytest.raises(TypeError, match="data must be a str or bytes, not list"):
        tw.from_json([1])


def test_a_reply_has_the_form_that_is_asked_for():
    outputs = {"a": [1, 2], "b": [[0.5], [1.5]]}
    rows = [{"a": 1, "b": [0.5]}, {"a": 2, "b": [1.5]}]
    assert json.loads(tw.to_rest_reply(outputs)) == {"predictions": rows}
    assert json.loads(tw.to_rest_reply(outputs, form="columns")) == {"outputs": outputs}
    with pytest.raises(ValueError, match="form must be 'rows' or 'columns'"):
        tw.to_rest_reply(outputs, form="instances")


def test_rows_need_one_batch_size():
    with pytest.raises(ValueError, match="only a REST body in columns"):
        tw.to_rest_reply({"a": [1, 2], "b": [1]})


def test_a_dict_is_refused_as_a_whole():
    with pytest.raises(TypeError, match="value must be one array"):
        tw.to_json({"x": [1]})


def test_uneven_lists_point_to_ragged():
    with pytest.raises(ValueError, match=r"Ragged\.from_list"):
        tw.to_json([[1, 2], [3]])
