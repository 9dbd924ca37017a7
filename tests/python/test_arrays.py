"""cast and summarize, against NumPy and TensorFlow."""

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf

import tensorwire as tw


def layouts(dtype):
    whole = np.random.default_rng(0).integers(0, 100, (37, 45, 3)).astype(dtype)
    stretched = np.broadcast_to(whole[:, :1, 0], (37, 8))
    return whole, whole.T, whole[:, ::-1], whole[::2, 1:, ::-1], whole[:0], stretched


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "i8", "c16", ml_dtypes.bfloat16])
def test_without_a_dtype_it_is_a_row_major_copy(dtype):
    for view in layouts(dtype):
        copy = tw.cast(view)
        np.testing.assert_array_equal(copy, view, strict=True)
        assert copy.flags.c_contiguous
        assert copy.flags.writeable
        assert not np.shares_memory(copy, view)


@pytest.mark.parametrize("dtype", ["i1", "f2", "f8", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
def test_out_gives_the_dtype_and_the_layout(dtype):
    for view in layouts("f4"):
        out = np.empty(view.shape[::-1], dtype).T
        assert tw.cast(view, out=out) is out
        np.testing.assert_array_equal(out, view.astype(dtype), strict=True)


def test_out_may_overlap_the_source():
    array = np.arange(1000)
    tw.cast(array[::-1], out=array)
    assert array.tolist() == list(range(999, -1, -1))


def test_out_may_be_a_mapped_file(tmp_path):
    out = np.memmap(tmp_path / "raw", "f4", "w+", shape=(2,))
    tw.cast([1, 2], out=out).flush()
    assert np.fromfile(tmp_path / "raw", "f4").tolist() == [1, 2]


def test_strings_are_copied():
    assert tw.cast(np.array([[b"a", b"cat"]], object).T).tolist() == [[b"a"], [b"cat"]]


def test_a_list_is_not_rounded_to_float32_first():
    assert tw.cast([0.1], "float64").tolist() == [0.1]


def test_a_value_that_does_not_fit_is_refused_by_default():
    with pytest.raises(ValueError, match=r"element \[1\]: uint8 cannot hold 300"):
        tw.cast(np.int32([1, 300]), "uint8")


def test_saturation_rounds_and_clamps():
    values = np.float32([-1, 0.5, 1.5, 254.6, 1e30, np.nan])
    assert tw.cast(values, "uint8", policy="saturate").tolist() == [0, 0, 2, 255, 255, 0]


def test_the_policy_of_tensorflow():
    values = np.int32([-1, 300])
    ours = tw.cast(values, tf.uint8, policy="tensorflow")
    np.testing.assert_array_equal(ours, tf.cast(values, tf.uint8).numpy(), strict=True)


def test_each_channel_has_its_scale_and_offset():
    planes = layouts("u1")[0].transpose(2, 0, 1)
    scale, offset = np.float32([0.1, 0.2, 0.3]), np.float32([-1, 0, 1])
    ours = tw.cast(planes, "float32", scale=scale, offset=offset, channel_axis=0)
    np.testing.assert_array_equal(ours, planes * scale[:, None, None] + offset[:, None, None])


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"out": [0, 0]}, TypeError, "out must be a NumPy array"),
        ({"out": np.ma.zeros(2)}, TypeError, "out must be a NumPy array"),
        ({"out": np.zeros(3)}, ValueError, r"float32\[2\] into float64\[3\]"),
        ({"out": np.frombuffer(bytes(16))}, ValueError, "read-only"),
        ({"out": np.zeros(2, ">f4")}, ValueError, "byte order"),
        ({"out": np.zeros(2, object)}, ValueError, "numbers"),
        ({"out": np.zeros(2), "dtype": "int8"}, ValueError, "dtype is int8, but out is float64"),
        ({"policy": "wrap"}, ValueError, "policy must be"),
        ({"scale": "2"}, TypeError, "scale must be a number"),
        ({"scale": []}, ValueError, "scale must have one number"),
        ({"offset": [1, 2, 3]}, ValueError, "offset has 3 numbers"),
        ({"channel_axis": 2**40}, ValueError, "channel_axis"),
    ],
)
def test_bad_arguments(keywords, error, words):
    with pytest.raises(error, match=words):
        tw.cast(np.float32([1, 2]), **keywords)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ml_dtypes.bfloat16])
def test_a_summary_has_the_exact_range_without_nans(dtype):
    values = np.array([0.1, np.nan, -7.038531e-5, np.nan]).astype(dtype)
    assert tw.summarize(values[::-1]) == tw.Summary(float(values[2]), float(values[0]), 2, 0)


def test_a_summary_counts_infinities():
    assert tw.summarize([1, np.inf, -np.inf]) == tw.Summary(-np.inf, np.inf, 0, 2)


def test_a_summary_of_integers_is_not_rounded():
    assert tw.summarize(np.uint64([2**64 - 1, 3])) == tw.Summary(3, 2**64 - 1, 0, 0)
    assert tw.summarize([True, False]) == tw.Summary(False, True, 0, 0)


@pytest.mark.parametrize("values", [np.float32([]), ["a"], [1j]])
def test_values_without_an_order_have_no_range(values):
    assert tw.summarize(values) == tw.Summary(None, None, 0, 0)


@pytest.mark.parametrize(
    ("value", "keywords"),
    [
        (1700000000123456789, {"offset": -1700000000000000000}),
        (2**53 + 1, {"scale": 1}),
        (-(2**53) - 1, {"scale": 1}),
        (2**53, {"offset": 1}),
        (2**52 + 1, {"scale": 3}),
        (0, {"offset": 2**53 + 1}),
    ],
)
def test_scaling_refuses_to_round_an_integer(value, keywords):
    with pytest.raises(ValueError, match="would round"):
        tw.cast(np.int64([0, value]), "int64", **keywords)


def test_large_integers_are_scaled_where_that_is_exact():
    values = [0, -7, 2**60, -(2**61)]
    assert tw.cast(np.int64(values), scale=2).tolist() == [2 * value for value in values]
