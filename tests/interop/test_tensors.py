"""Dense tensors and their files, both ways."""

import io

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy
import tensorflow as tf
from google.protobuf import json_format, text_format
from tensorflow.core.framework.tensor_pb2 import TensorProto

NUMPY_DTYPES = (
    "float16 float32 float64 int8 uint8 int16 uint16 int32 int64 uint64 complex64 complex128 bool"
).split()


def random_array(random, dtype):
    shape = random.integers(0, 6, random.integers(0, 5))
    count = int(np.prod(shape))
    if dtype == "string":
        return np.array(
            [random.bytes(random.integers(0, 200)) for _ in range(count)], object
        ).reshape(shape)
    if dtype == "bool":
        return random.integers(0, 2, count).astype(bool).reshape(shape)
    kind = np.dtype(tf.as_dtype(dtype).as_numpy_dtype)
    return np.frombuffer(random.bytes(count * kind.itemsize), kind).reshape(shape)


def serialize(tensor):
    return tf.io.serialize_tensor(tensor).numpy()


@pytest.mark.parametrize("dtype", [*NUMPY_DTYPES, "bfloat16", "string"])
def test_random_tensors_both_ways(convert, dtype):
    random = np.random.default_rng(list(dtype.encode()))
    for _ in range(8):
        array = random_array(random, dtype)
        expected = serialize(tf.constant(array, tf.as_dtype(dtype)))
        message = TensorProto.FromString(expected)
        assert convert(expected) == expected
        assert convert(text_format.MessageToString(message).encode(), "--from", "pbtxt") == expected
        assert convert(json_format.MessageToJson(message).encode(), "--from", "json") == expected
        assert text_format.Parse(convert(expected, to="pbtxt"), TensorProto()) == message
        assert json_format.Parse(convert(expected, to="json"), TensorProto()) == message
        for flags in (
            "--encoding content",
            "--encoding fields",
            "--encoding smallest",
            "--align 64",
        ):
            assert (
                serialize(tf.io.parse_tensor(convert(expected, *flags.split()), dtype)) == expected
            )


def test_alignment_leaves_the_same_message(convert):
    for rank in range(6):
        plain = serialize(tf.ones([130] + [1] * rank))
        for alignment in (2, 4, 64, 4096):
            padded = convert(plain, "--align", alignment)
            assert (len(padded) - 520) % alignment == 0
            assert TensorProto.FromString(padded).SerializeToString() == plain


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_npy_in_every_order_and_endianness(convert, dtype):
    array = random_array(np.random.default_rng(list(dtype.encode())), dtype)
    for saved in (
        array,
        array.copy(order="F"),
        array.byteswap().view(array.dtype.newbyteorder(">")),
    ):
        file = io.BytesIO()
        np.save(file, saved)
        assert convert(file.getvalue()) == serialize(array)
    back = np.load(io.BytesIO(convert(serialize(array), to="npy")))
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.shape, array.tobytes())


@pytest.mark.parametrize(
    "name",
    ["float16", "bfloat16"]
    + [f"float8_{kind}" for kind in "e5m2 e4m3fn e4m3fnuz e4m3b11fnuz e5m2fnuz".split()],
)
def test_small_floats_round_as_tensorflows_types_do(convert, name):
    kind = np.dtype(getattr(ml_dtypes, name, name))
    every = np.arange(256**kind.itemsize).astype(f"u{kind.itemsize}").view(kind)
    widened = TensorProto.FromString(
        convert(
            TensorProto(
                dtype=tf.as_dtype(kind.type).as_datatype_enum,
                tensor_shape=tf.TensorShape([every.size]).as_proto(),
                tensor_content=every.tobytes(),
            ).SerializeToString(),
            "--dtype",
            "float32",
        )
    )
    np.testing.assert_array_equal(tf.make_ndarray(widened), every.astype(np.float32))
    finite = np.unique(every.astype(np.float32)[np.isfinite(every.astype(np.float32))])
    ties = finite[:-1] / 2 + finite[1:] / 2
    probes = np.concatenate(
        [
            finite,
            ties,
            np.nextafter(ties, np.float32("inf")),
            np.nextafter(ties, np.float32("-inf")),
        ]
    )
    narrowed = TensorProto.FromString(convert(serialize(probes), "--dtype", name))
    assert narrowed.tensor_content == probes.astype(kind).tobytes()


@pytest.mark.parametrize("source", [*NUMPY_DTYPES, "bfloat16"])
@pytest.mark.parametrize("values", ["mild", "extreme"])
def test_the_tensorflow_policy_is_tf_cast(built, values, source):
    def load(dtype):
        return tf.io.parse_tensor(
            (built / f"cast-{values}-{source}-{dtype}.pb").read_bytes(), dtype
        )

    def subnormal(tensor):
        """TensorFlow's kernels flush these to 0, and we keep them."""
        wide = tensor.numpy().astype(np.complex128)
        tiny = np.finfo("f8" if tensor.dtype in (tf.float64, tf.complex128) else "f4").tiny
        return np.any([(part != 0) & (abs(part) < tiny) for part in (wide.real, wide.imag)], 0)

    for target in map(tf.as_dtype, [*NUMPY_DTYPES, "bfloat16"]):
        defined = ~(subnormal(load(source)) | subnormal(load(target.name)))
        if target.is_integer and "int" not in source:
            real = load(source).numpy().astype(np.complex128).real
            defined &= (real > target.min - 1.0) & (real < target.max + 1.0)
        got, expected = load(target.name).numpy(), tf.cast(load(source), target).numpy()
        if target == tf.bfloat16:
            got, expected = got.astype(np.float32), expected.astype(np.float32)
        np.testing.assert_array_equal(got[defined], expected[defined], target.name)


@pytest.mark.parametrize("compression", ["none", "gzip", "zlib"])
def test_tf_data_reads_our_chunk_streams(tensorwire, tmp_path, compression):
    whole = np.arange(70, dtype=np.float32).reshape(10, 7)
    path = tmp_path / "chunks.tfrecord"
    tensorwire(
        "split", "-", path, "--chunk", 3, "--compression", compression, stdin=serialize(whole)
    )
    records = tf.data.TFRecordDataset(
        str(path), "" if compression == "none" else compression.upper()
    )
    np.testing.assert_array_equal(
        tf.concat([tf.io.parse_tensor(r, tf.float32) for r in records], 0), whole
    )


def test_numpy_and_safetensors_read_our_containers(tensorwire, tmp_path):
    random = np.random.default_rng(0)
    arrays = {
        f"é/{dtype}": random_array(random, dtype)
        for dtype in NUMPY_DTYPES
        if "complex" not in dtype
    }
    safetensors.numpy.save_file(arrays, tmp_path / "in.safetensors", {"note": "kept"})
    tensorwire("convert", tmp_path / "in.safetensors", tmp_path / "stored.npz")
    tensorwire(
        "convert", tmp_path / "stored.npz", tmp_path / "deflated.npz", "--compression", "zlib"
    )
    tensorwire("convert", tmp_path / "deflated.npz", tmp_path / "out.safetensors")
    with safetensors.safe_open(tmp_path / "out.safetensors", "numpy") as file:
        assert file.metadata() == {"note": "kept"}
    npz_files = [np.load(tmp_path / name) for name in ("stored.npz", "deflated.npz")]
    for read in (safetensors.numpy.load_file(tmp_path / "out.safetensors"), *npz_files):
        assert {k: serialize(v) for k, v in read.items()} == {
            k: serialize(v) for k, v in arrays.items()
        }


def test_an_npz_with_more_entries_than_plain_zip_holds(tensorwire, tmp_path):
    np.savez(tmp_path / "in.npz", **{f"a{i}": np.int32(i) for i in range(66000)})
    tensorwire("convert", tmp_path / "in.npz", tmp_path / "out.npz")
    assert np.load(tmp_path / "out.npz")["a65999"] == 65999


@pytest.mark.parametrize("chunk", [1, 5, -1, -5])
def test_the_scan_driver_equals_tf_scan(built, chunk):
    expected = tf.scan(
        lambda state, x: 3 * state + x, np.load(built / "xs.npy"), np.int64(1), reverse=chunk < 0
    )
    np.testing.assert_array_equal(np.load(built / f"scan{chunk}.npy"), expected)
