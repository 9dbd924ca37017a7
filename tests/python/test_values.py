"""encode, decode and the caller's own messages, against real TensorFlow."""

import array
import contextlib
import gc
import pickle
import resource

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
from conftest import DATA
from tensorflow.core.framework import attr_value_pb2, tensor_pb2
from tensorflow.python.ops import composite_tensor_ops

import tensorwire as tw

NUMBERS = "? i1 u1 i2 u2 i4 i8 u8 f2 f4 f8 c8 c16"


def serialized(value):
    return tf.io.serialize_tensor(value).numpy()


@pytest.mark.parametrize("code", NUMBERS.split())
def test_any_layout_has_tensorflows_bytes(code):
    whole = np.random.default_rng(0).integers(0, 100, (5, 4, 300)).astype(code)
    swapped = whole.astype(whole.dtype.newbyteorder())
    stretched = np.broadcast_to(whole[0, 0], (300, 300))
    for value in (whole, whole[::-2, 1:].T, whole[:0], whole[0, 0, 0], swapped, stretched):
        native = np.asarray(value).astype(code)
        assert tw.encode(value) == serialized(native)
        for encoding in ("fields", "smallest"):
            back = tw.decode(tw.encode(value, encoding=encoding))
            np.testing.assert_array_equal(back, native, strict=True)


@pytest.mark.parametrize(
    "dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.int4, tf.qint8.as_numpy_dtype]
)
def test_dtypes_that_numpy_lacks(dtype):
    value = np.array([1, 2, -3]).astype(dtype)
    theirs = tf.make_tensor_proto(value)
    assert tw.to_proto(value, tensor_pb2.TensorProto()).dtype == theirs.dtype
    assert tw.from_proto(theirs).dtype == tf.make_ndarray(theirs).dtype
    assert tw.decode(tw.encode(value)).tobytes() == value.tobytes()


@pytest.mark.parametrize(
    "value",
    [
        1,
        [2**40],
        0.5,
        [[1, 2.5]],
        [True],
        1j,
        [],
        "é",
        b"a\0",
        [["a", b"\xff\0"]],
        np.array(["ab", "c"]),
    ],
)
def test_plain_values_are_typed_as_tensorflow_types_them(value):
    assert tw.encode(value) == serialized(value) == tw.encode(tf.constant(value))


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([12345678901234567891, 7], "uint64"),
        ([12345678901234567891, 7], None),
        ([[2**63 + 1], [True]], None),
        ([2**60 + 1, 2.0], "int64"),
        ([2.0, -(2**60) - 1], "int64"),
        ([np.uint64(2**63 + 1), 1], None),
        ([np.array([2**63 + 1], "u8"), np.array([1], "i8")], None),
        ([2**70, 0.5], "float64"),
        ([1e300], "float64"),
    ],
)
def test_numbers_in_lists_are_not_rounded(values, dtype):
    expected = np.array(values, object).tolist()
    assert tw.decode(tw.encode(values, dtype=dtype)).tolist() == expected
    assert tw.Ragged.from_list([values], dtype).to_list() == [expected]


@pytest.mark.parametrize("values", [[2**63 + 1, -1], [2**64], [1e300], -1e39, [0.5, 10**400]])
def test_numbers_that_do_not_fit_are_refused(values):
    with pytest.raises(ValueError, match=r"64"):
        tw.encode(values)


@pytest.mark.parametrize("values", [[2**24 + 1, 0.5], [[np.nan], [2**60 + 1]]])
def test_a_float_in_a_list_does_not_round_its_integers(values):
    with pytest.raises(ValueError, match="would round the integer"):
        tw.encode(values)
    assert tw.decode(tw.encode(values, dtype="float32")).dtype == np.float32


def test_assert_equal_does_not_round_the_integers_among_floats():
    with pytest.raises(ValueError, match="would round the integer"):
        tw.assert_equal([2**60 + 1, 0.5], [2**60, 0.5])


@pytest.mark.parametrize("values", [[1, None], [None, 0.5], [[2**60], [None]]])
def test_none_in_a_list_is_refused(values):
    with pytest.raises(ValueError, match="is None"):
        tw.encode(values)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        ([1700000001.5], [1700000050.5]),
        (1e-60, 0.0),
        ([1e300], [1e200]),
        ([2**63 + 1, 0], [2**63 + 2, 0]),
        (np.float64([0.1]), [0.1 + 1e-12]),
        (np.float32([1700000001.5]), [1700000050.5]),
        (np.float32([0]), [1e-60]),
        (np.float32([np.inf]), [1e300]),
        (np.float64([2**60]), [2**60 + 1]),
        (np.uint8([44]), [300]),
        (np.int32([1]), [1.0]),
        (np.int32([1]), [True]),
        (tw.Ragged([1], [0, 1]), [[1]]),
    ],
)
def test_assert_equal_sees_every_difference_from_a_list(actual, expected):
    for pair in ((actual, expected), (expected, actual)):
        with pytest.raises(AssertionError):
            tw.assert_equal(*pair)


@pytest.mark.parametrize(
    ("array", "plain"),
    [
        *((np.array([0.1, np.nan, np.inf], code), [0.1, np.nan, np.inf]) for code in "efdF"),
        (np.array([0.1], ml_dtypes.bfloat16), [0.1]),
        (np.float32(2), 2),
        (np.uint64([2**63 + 1, 1]), [2**63 + 1, 1]),
        (np.array([], object), []),
        (tf.constant(["a"]), ["a"]),
    ],
)
def test_assert_equal_gives_a_list_the_dtype_of_the_array(array, plain):
    tw.assert_equal(array, plain)
    tw.assert_equal(plain, array)


def test_tensorflow_strings_keep_every_byte():
    text = b"a\0"
    assert tw.decode(tw.encode(tf.Variable(text))).item() == text
    for strings in (tf.Variable([text]), [tf.constant(text)], [np.bytes_(text)]):
        assert tw.decode(tw.encode(strings)).tolist() == [text]
    assert tw.Ragged.from_list([tf.constant([text])]).to_list() == [[text]]


def test_decodes_a_tensorflow_string():
    data = tf.io.serialize_tensor([1, 2])
    assert tw.decode(data).tolist() == tw.decode(tf.Variable(data)).tolist() == [1, 2]
    with pytest.raises(TypeError, match=r"shape \(1,\)"):
        tw.decode(tf.stack([data]))


def test_buffers_dlpack_and_casts():
    class OnlyDlpack:
        def __dlpack__(self, **options):
            return np.arange(6, dtype=np.int16).reshape(2, 3).T.__dlpack__(**options)

    assert tw.decode(tw.encode(OnlyDlpack())).tolist() == [[0, 3], [1, 4], [2, 5]]
    assert tw.encode(array.array("d", [1, 2])) == serialized(np.array([1.0, 2.0]))
    assert tw.decode(tw.encode([0.1], dtype=tf.float64)).tolist() == [0.1]
    with pytest.raises(ValueError, match="300"):
        tw.encode([300], dtype=np.int8)


def test_results_own_their_memory_or_keep_its_owner():
    data = tw.encode(np.arange(100_000))
    assert tw.decode(data).flags.writeable
    view = tw.decode(data, copy=False)
    assert not view.flags.writeable
    assert np.shares_memory(view, np.frombuffer(data, np.uint8))
    growing = bytearray(data)
    pinned = tw.decode(growing, copy=False)
    with pytest.raises(BufferError):
        growing.clear()
    del data, growing
    gc.collect()
    assert view[-1] == pinned[-1] == pickle.loads(pickle.dumps(view))[-1] == 99_999


def test_composites_are_tensorflows():
    ragged = tf.ragged.constant([[["a"], []], [], [["b", "c"]]])
    sparse = tf.SparseTensor([[0, 1], [2, 0]], [1.5, -2.0], [3, 4])
    for theirs, to_dense in ((ragged, tf.RaggedTensor.to_tensor), (sparse, tf.sparse.to_dense)):
        ours = tw.decode(serialized(composite_tensor_ops.composite_tensor_to_variants(theirs)))
        tw.assert_equal(pickle.loads(pickle.dumps(ours)), theirs)
        tw.assert_equal(ours.to_dense(), to_dense(ours.to_tensorflow()))
        back = composite_tensor_ops.composite_tensor_from_variant(
            tf.io.parse_tensor(tw.encode(theirs), tf.variant), tf.type_spec_from_value(theirs)
        )
        tw.assert_equal(to_dense(back), to_dense(theirs))
    assert tw.Ragged.from_list(ragged.to_list()).to_list() == ragged.to_list()
    assert tw.Ragged([1, 2], [0, 2, 2]).to_dense(-1).tolist() == [[1, 2], [-1, -1]]
    assert tw.Sparse([], [], [2]).to_dense().tolist() == [0, 0]
    nested = (DATA / "composites/nested.pb").read_bytes()
    tw.assert_equal(tw.decode(tw.encode(tw.decode(nested))), tw.decode(nested))


def test_fills_a_message_inside_another():
    holder = attr_value_pb2.AttrValue()
    holder.tensor.int_val.append(9)
    assert tw.to_proto(np.eye(2), holder.tensor).dtype == tf.float64.as_datatype_enum
    assert tf.make_ndarray(holder.tensor).tolist() == [[1, 0], [0, 1]]
    assert not holder.tensor.int_val
    assert tw.from_proto(tf.make_tensor_proto(7, shape=[3])).tolist() == [7, 7, 7]
    with pytest.raises(TypeError, match="AttrValue"):
        tw.from_proto(holder)


def test_errors_are_ordinary_and_name_keywords():
    huge = tf.make_tensor_proto(0.0, shape=[10**6]).SerializeToString()
    with pytest.raises(MemoryError, match="max_fill_bytes="):
        tw.decode(huge, max_fill_bytes=100)
    surplus = tensor_pb2.TensorProto(dtype=1, float_val=[1, 2])
    with pytest.raises(ValueError, match="lenient=True"):
        tw.from_proto(surplus)
    assert tw.from_proto(surplus, lenient=True) == 1
    with pytest.raises(TypeError, match="max_fil"):
        tw.decode(huge, max_fil=1)
    with pytest.raises(AssertionError, match=r"'y': 1 of 2 elements differ[^!]*\[1\]: 2 vs 2\.5"):
        tw.assert_equal({"y": [1.0, 2.0]}, {"y": tf.make_tensor_proto([1, 2.5])}, atol=0.1)


def test_no_input_crashes_the_interpreter():
    broken = tw.Ragged([1, 2], [0, 2])
    broken.row_splits[0][1] = 99
    loop = []
    loop.append(loop)
    strangers = [
        object(),
        {},
        loop,
        [[1], 2],
        ["a", 1],
        [1, "a"],
        [np.int8(1), "a"],
        "\ud800",
        broken,
    ]
    strangers += [np.zeros(2, "i4,f4"), np.zeros(2, "M8[s]"), np.zeros(2, [("qint8", "i8")])]
    strangers += [np.ma.array([1]), np.longdouble(1), tw.Composite(b"\xff", [1])]
    for value in strangers:
        with pytest.raises(ValueError):
            tw.encode(value)
    random = np.random.default_rng(0)
    for golden in [*DATA.glob("tensors/*"), *DATA.glob("composites/*")]:
        for _ in range(100):
            data = bytearray(golden.read_bytes())
            data[random.integers(len(data))] = random.integers(256)
            with contextlib.suppress(ValueError, MemoryError):
                tw.decode(data, max_fill_bytes=1000)


def test_a_million_round_trips_do_not_grow_in_memory():
    values = [np.zeros((1, 16), np.float32)] * 97
    values += [np.array([b"abc", b"de"], object), tw.Ragged([1], [0, 1]), [1.5]]

    def resident_after(rounds):
        for _ in range(rounds):
            for value in values:
                tw.decode(tw.encode(value), copy=value is values[0])
            with contextlib.suppress(ValueError):
                tw.decode(b"\xff")
        with open("/proc/self/statm") as pages:
            return int(pages.read().split()[1]) * resource.getpagesize()

    before = resident_after(100)
    assert resident_after(10_000) - before < 200_000
