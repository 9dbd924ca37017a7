"""Specs in the caller's own messages, against what TensorFlow writes and reads."""

import pickle

import models
import numpy as np
import pytest
import tensorflow as tf
from conftest import DATA
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from model_server import CLASSES
from tensorflow.core.framework.tensor_description_pb2 import TensorDescription
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from tensorflow.core.protobuf.meta_graph_pb2 import SignatureDef, TensorInfo
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.core.protobuf.struct_pb2 import StructuredValue, TensorSpecProto, TypeSpecProto
from tensorflow.python.saved_model.nested_structure_coder import decode_proto, encode_structure

import tensorwire as tw

RAGGED = tf.ragged.constant([[[1, 2]], []], ragged_rank=1, row_splits_dtype=tf.int32)
SPARSE = tf.SparseTensor([[0, 1]], ["a"], [2, 3])
SPECS = [
    (tw.Spec("float32", (None, 3), name="x"), tf.TensorSpec([None, 3], tf.float32, "x")),
    (tw.Spec(np.uint8), tf.TensorSpec(None, tf.uint8)),
    (tw.Spec(tf.bfloat16, tf.TensorShape([])), tf.TensorSpec([], tf.bfloat16)),
    (tw.Spec("string", (None, None), "ragged"), tf.RaggedTensorSpec([None, None], tf.string)),
    (
        tw.Spec("int32", (2, None, 4), "ragged", ragged_rank=1, splits_dtype="int32"),
        tf.RaggedTensorSpec([2, None, 4], tf.int32, 1, tf.int32),
    ),
    (tw.Spec("int64", (None, 9), "sparse"), tf.SparseTensorSpec([None, 9], tf.int64)),
]


@pytest.mark.parametrize("value", [tf.ones([2, 0, 3]), tf.constant("a"), RAGGED, SPARSE])
def test_tensorflow_reads_the_spec_of_a_value(value):
    holder = StructuredValue()
    is_dense = isinstance(value, tf.Tensor)
    tw.describe(value, holder.tensor_spec_value if is_dense else holder.type_spec_value)
    assert decode_proto(holder) == tf.type_spec_from_value(value)
    assert tf.TensorShape(tw.describe(value, TensorShapeProto())) == value.shape


@pytest.mark.parametrize(("ours", "theirs"), SPECS)
def test_specs_go_both_ways(ours, theirs):
    written = encode_structure(theirs)
    inner = getattr(written, written.WhichOneof("kind"))
    assert tw.to_proto(ours, StructuredValue()) == written
    assert tw.from_proto(written) == tw.from_proto(inner) == ours
    assert tw.from_proto(tw.to_proto(ours, TensorInfo())) == ours


@pytest.mark.parametrize("make", ["placeholder", "sparse_placeholder", "ragged"])
def test_a_tensor_info_is_the_one_that_tensorflow_builds(make):
    v1 = tf.compat.v1
    with tf.Graph().as_default():
        if make == "ragged":
            tensor, spec = v1.ragged.placeholder(tf.int32, 1, []), (None, None)
        else:
            tensor, spec = getattr(v1, make)(tf.int32, (None, 2)), (None, 2)
        theirs = v1.saved_model.build_tensor_info(tensor)
        names = [part.name for part in tf.nest.flatten(tensor, expand_composites=True)]
        read = tw.from_proto(theirs)
        assert (read.dtype, read.shape) == ("int32", spec)
        assert tw.describe(read, TensorInfo(), tensor_names=names) == theirs


def test_a_description_has_tensorflows_dtype_shape_and_size():
    description = tw.describe(np.zeros((4, 6), "i2").T, TensorDescription())
    assert tf.as_dtype(description.dtype) == tf.int16
    assert tf.TensorShape(description.shape) == [6, 4]
    assert description.allocation_description.requested_bytes == 48
    assert tw.from_proto(description) == tw.Spec("int16", (6, 4))


@pytest.mark.parametrize("shape", [None, (), (None, 0, 3)])
def test_a_shape_is_a_tuple(shape):
    assert tw.from_proto(tf.TensorShape(shape).as_proto()) == shape


def test_an_extension_type_is_carried_through():
    def written(dtype):
        masked = models.Masked.Spec(tf.TensorSpec([None], dtype), tf.TensorSpec([None], tf.bool))
        return encode_structure(masked).type_spec_value

    spec = tw.from_proto(written(tf.float32))
    assert (spec.kind, spec.dtype) == ("composite", None)
    assert tw.to_proto(spec, TypeSpecProto()) == written(tf.float32)
    assert spec == pickle.loads(pickle.dumps(spec)) != tw.from_proto(written(tf.int32))


def test_a_field_of_another_message_is_replaced_and_marked_as_set():
    signature = SignatureDef(inputs={"x": {"name": "old:0"}})
    tw.describe(RAGGED, signature.inputs["x"])
    assert signature.inputs["x"].WhichOneof("encoding") == "composite_tensor"
    tw.describe(1.5, signature.outputs["y"].tensor_shape)
    assert signature.outputs["y"].HasField("tensor_shape")


def test_a_spec_says_which_values_fit():
    spec = tw.Spec("int32", (None, None), "ragged")
    assert spec.is_compatible_with(tw.Ragged.from_list([[1], []]))
    for other in (tw.Ragged.from_list([[1]], "int64"), [[1]], tw.Spec("int32", (None, None))):
        assert not spec.is_compatible_with(other)
    assert len({spec, tw.Spec(np.int32, [-1, None], "ragged", ragged_rank=1)}) == 1


def test_signatures_go_both_ways():
    path = DATA / "models/with_default"
    saved = SavedModel.FromString((path / "saved_model.pb").read_bytes())
    theirs = saved.meta_graphs[0].signature_def["serving_default"]
    assert tw.to_proto(tw.Model(path).signatures["serving_default"], SignatureDef()) == theirs
    signature = tw.from_proto(theirs)
    assert signature.inputs["gain"].has_default
    assert signature.bind({"x": [[1, 2, 3]]})["x"].dtype == np.float32
    assert tw.to_proto(signature, SignatureDef()) == theirs
    several = CLASSES["SignatureDefMap"](signature_def=[{"key": "a", "value": theirs}])
    assert tw.from_proto(several).signatures["a"].inputs == signature.inputs


@pytest.mark.parametrize(
    ("value", "message", "advice"),
    [
        (RAGGED, TensorDescription(dtype=1), "TypeSpecProto"),
        (SPARSE, TensorSpecProto(name="kept"), "TypeSpecProto"),
        ([1], TypeSpecProto(num_flat_components=1), "TensorSpecProto"),
    ],
)
def test_a_message_that_cannot_describe_a_value_stays_as_it_was(value, message, advice):
    before = message.SerializeToString()
    with pytest.raises(ValueError, match=f"use a {advice}"):
        tw.describe(value, message)
    assert message.SerializeToString() == before


def test_a_message_of_another_type_is_refused():
    file = descriptor_pb2.FileDescriptorProto(name="other.proto", package="other")
    file.message_type.add(name="TensorShapeProto")
    types = descriptor_pool.DescriptorPool().AddSerializedFile(file.SerializeToString())
    namesake = message_factory.GetMessageClass(types.message_types_by_name["TensorShapeProto"])
    for stranger in (namesake(), tf.train.Example(), TensorInfo, b"", None):
        with pytest.raises(TypeError, match="message must be"):
            tw.describe([1], stranger)
        with pytest.raises(TypeError, match="message must be"):
            tw.from_proto(stranger)
    with pytest.raises(TypeError, match="message must be"):
        tw.describe([1], TensorProto())
    with pytest.raises(TypeError, match="use describe"):
        tw.to_proto([1], TensorInfo())


@pytest.mark.parametrize(
    "message",
    [TensorInfo(dtype=99), TensorShapeProto(dim=[{"size": -2}]), StructuredValue(int64_value=1)],
)
def test_a_message_that_describes_no_value_is_refused(message):
    with pytest.raises(ValueError):
        tw.from_proto(message)


@pytest.mark.parametrize(
    "make",
    [
        lambda: tw.Spec("float", (-2,)),
        lambda: tw.Spec("float32", 3),
        lambda: tw.Spec("float32", [1] * 300),
        lambda: tw.Spec(None),
        lambda: tw.Spec("float32", kind="jagged"),
        lambda: tw.Spec("float32", (2, None), "ragged", ragged_rank=5),
        lambda: tw.Spec("float32", (2, None), "ragged", splits_dtype="uint8"),
    ],
)
def test_an_impossible_spec_is_refused(make):
    with pytest.raises((TypeError, ValueError)):
        make()


@pytest.mark.parametrize("shape", [(5, None), (), None])
def test_a_shape_is_written_as_tensorflow_writes_it(shape):
    for given in (shape, tf.TensorShape(shape)):
        assert tw.to_proto(given, TensorShapeProto()) == tf.TensorShape(shape).as_proto()


def test_describe_does_not_take_a_shape_for_a_vector():
    with pytest.raises(TypeError, match="to_proto"):
        tw.describe((5, 7), TensorShapeProto())


def test_a_spec_of_tensorflow_gets_advice():
    with pytest.raises(TypeError, match=r"Spec\(spec.dtype"):
        tw.to_proto(tf.TensorSpec([None, 3]), TensorInfo())
