"""The package against ONNX itself, and on all of ONNX's test data."""

import collections
import contextlib
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import tensorwire as tw

TEST_DATA = Path("/usr/share/libonnx-testdata/data")  # From Debian's libonnx-testdata.
LACKING = {"FLOAT4E2M1", "FLOAT8E8M0", "UINT2", "INT2"}
TYPES = onnx.TensorProto.DataType.keys()[1:23]  # From FLOAT to INT4.
SHAPES = [(), (0, 3), (7,), (3, 1, 5), (2, 3000)]


def sample(type_name, shape):
    """Any bit patterns, but for NaN, whose payload Python's floats do not keep."""
    random = np.random.default_rng(29)
    count = int(np.prod(shape))
    if type_name == "STRING":
        words = np.array(["é" * size for size in random.integers(0, 80, count)], object)
        return words.reshape(shape)
    dtype = helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(type_name))
    high = {"BOOL": 2, "INT4": 16, "UINT4": 16}.get(type_name, 256)
    values = random.integers(0, high, count * dtype.itemsize, np.uint8).view(dtype)
    with np.errstate(invalid="ignore"):
        values[~np.isfinite(values)] = 1
    return values.reshape(shape)


def assert_same(ours, theirs):
    assert ours.shape == theirs.shape
    if theirs.dtype == object:
        texts = [text if isinstance(text, bytes) else text.encode() for text in theirs.flat]
        assert [text if isinstance(text, bytes) else text.encode() for text in ours.flat] == texts
    else:
        assert (ours.dtype, ours.tobytes()) == (theirs.dtype, theirs.tobytes())


def declared_type(file):
    """What the test's model says that the file holds, such as "tensor_type"."""
    model = file.parents[1] / "model.onnx"
    if not model.exists():
        return "tensor_type"
    side, index = file.stem.split("_")
    return getattr(onnx.load(model).graph, side)[int(index)].type.WhichOneof("value")


def test_every_file_of_onnxs_test_data_is_read_as_onnx_does_or_refused():
    counts = collections.Counter()
    for file in sorted(TEST_DATA.rglob("*.pb")):
        if (kind := declared_type(file)) != "tensor_type":
            other = onnx.SequenceProto if kind == "sequence_type" else onnx.OptionalProto
            is_empty = len(other.FromString(file.read_bytes()).ListFields()) <= 2
            if is_empty:  # Nothing in the bytes says whose message they are.
                with contextlib.suppress(ValueError):
                    assert not tw.load(file)
            else:
                with pytest.raises(ValueError, match="ONNX sequence or optional"):
                    tw.load(file)
            counts[f"empty {kind}" if is_empty else f"refused {kind}"] += 1
            continue
        message = onnx.load_tensor(file)
        [(name, ours)] = tw.load(file).items()
        assert name == (message.name or file.stem)
        assert_same(ours, numpy_helper.to_array(message))
        counts["equal"] += 1
    print(dict(counts))
    assert counts["equal"] > 3000


@pytest.mark.parametrize("type_name", TYPES)
def test_the_default_gives_the_bytes_of_from_array(type_name):
    for shape in SHAPES:
        values = sample(type_name, shape).T
        expected = numpy_helper.from_array(values).SerializeToString()
        assert tw.encode(values, format="onnx-tensor") == expected
        assert_same(tw.decode(expected), values)


@pytest.mark.parametrize("encoding", ["content", "fields", "smallest"])
@pytest.mark.parametrize("type_name", TYPES)
def test_onnx_checks_and_reads_what_we_write(type_name, encoding):
    for shape in SHAPES:
        values = sample(type_name, shape)
        message = tw.to_proto(values, onnx.TensorProto(), encoding=encoding)
        onnx.checker.check_tensor(message)
        assert_same(values, numpy_helper.to_array(message))


@pytest.mark.parametrize("type_name", TYPES)
def test_we_read_the_typed_fields_of_make_tensor(type_name):
    for shape in SHAPES:
        number = onnx.TensorProto.DataType.Value(type_name)
        message = helper.make_tensor("x", number, shape, sample(type_name, shape).ravel())
        assert not message.HasField("raw_data")
        assert_same(tw.from_proto(message), numpy_helper.to_array(message))
        assert_same(tw.decode(message.SerializeToString()), numpy_helper.to_array(message))


@pytest.mark.parametrize("type_name", sorted(LACKING))
def test_a_dtype_that_we_lack_is_refused_by_name(type_name):
    message = onnx.TensorProto(name="w", data_type=getattr(onnx.TensorProto, type_name))
    message.raw_data = b"\x01"
    with pytest.raises(ValueError, match=f"tensor 'w'.*{type_name}"):
        tw.from_proto(message)


def test_external_data_is_refused_by_name(tmp_path):
    message = numpy_helper.from_array(np.arange(3), "w")
    onnx.external_data_helper.set_external_data(message, "w.bin")
    message.ClearField("raw_data")
    onnx.save_tensor(message, tmp_path / "w.pb")
    with pytest.raises(ValueError, match=r"tensor 'w'.*external data in 'w\.bin'"):
        tw.load(tmp_path / "w.pb")


def test_decode_takes_the_format_where_the_bytes_do_not_tell():
    without_values = onnx.TensorProto(dims=[3], data_type=1).SerializeToString()
    with pytest.raises(ValueError, match="neither raw_data nor float_data"):
        tw.decode(without_values, format="onnx-tensor")


def test_a_model_is_only_named():
    with pytest.raises(ValueError, match="ONNX model"):
        tw.load(TEST_DATA / "node/test_abs/model.onnx")


def test_to_proto_replaces_an_initializer_and_keeps_its_name():
    graph = onnx.GraphProto(initializer=[helper.make_tensor("w", onnx.TensorProto.FLOAT, [1], [1])])
    tw.to_proto(np.arange(3), graph.initializer[0])
    assert graph.initializer[0] == numpy_helper.from_array(np.arange(3), "w")


def test_to_proto_leaves_the_message_as_it_was_on_an_error():
    message = numpy_helper.from_array(np.arange(3))
    with pytest.raises(ValueError, match="dense"):
        tw.to_proto(tw.Ragged.from_list([[1], []]), message)
    assert message == numpy_helper.from_array(np.arange(3))


def test_save_writes_the_name_and_the_metadata(tmp_path):
    metadata = {"doc_string": "ids", "step": "7"}
    tw.save(tmp_path / "a.pb", {"x": np.arange(3)}, format="onnx-tensor", metadata=metadata)
    expected = numpy_helper.from_array(np.arange(3), "x")
    expected.doc_string = "ids"
    expected.metadata_props.add(key="step", value="7")
    assert (tmp_path / "a.pb").read_bytes() == expected.SerializeToString()
    assert tw.load(tmp_path / "a.pb").metadata == metadata


def test_decode_can_give_a_view_of_the_message():
    data = numpy_helper.from_array(np.arange(5, dtype=np.uint8)).SerializeToString()
    assert np.shares_memory(tw.decode(data, copy=False), np.frombuffer(data, np.uint8))


def test_assert_equal_takes_the_message():
    tw.assert_equal(numpy_helper.from_array(np.arange(2)), [0, 1])
    with pytest.raises(AssertionError):
        tw.assert_equal(numpy_helper.from_array(np.arange(2)), [0, 2])


def test_the_schema_of_the_cpp_tests_has_onnxs_fields():
    def fields(file):
        body = re.search(r"^message TensorProto \{.*?^\}", file.read_text(), re.M | re.S)[0]
        return {*re.findall(r"^ +((?:optional|repeated) .*?);", body, re.M)}

    ours = Path(__file__).parents[2] / "onnx_tensor.proto"
    assert fields(ours) == fields(Path(onnx.__file__).with_name("onnx.proto"))
