"""TensorFlow reads what we wrote into classes that were generated from its own schemas."""

import os
import subprocess

import pytest
import tensorflow as tf
from conftest import BUILD
from google.protobuf import empty_pb2, unknown_fields
from tensorflow.core.framework import tensor_description_pb2, tensor_shape_pb2
from tensorflow.core.protobuf import meta_graph_pb2, struct_pb2
from tensorflow.python.saved_model import nested_structure_coder

RAGGED = tf.RaggedTensorSpec([2, None], tf.int32)
FEATURES = {
    "id": tf.io.FixedLenFeature([], tf.int64),
    "words": tf.io.FixedLenFeature([2], tf.string),
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Runs the round trips in C++, and gives the bytes of each message by name."""
    folder = tmp_path_factory.mktemp("own_classes")
    subprocess.run(
        [BUILD / "tensorflow/bin/own_classes_test", "--gtest_brief=1"],
        check=True,
        env={**os.environ, "TEST_TMPDIR": f"{folder}/"},
    )
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def spec_of(**field):
    return nested_structure_coder.decode_proto(struct_pb2.StructuredValue(**field))


def fields(message, *path):
    """The values at a path of field numbers, as TensorFlow has no classes for Serving's calls."""
    found = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message))
    values = [field.data for field in found if field.field_number == path[0]]
    return [inner for value in values for inner in fields(value, *path[1:])] if path[1:] else values


def tensor_named(name, dtype, message, map_field):
    tensors = dict(zip(fields(message, map_field, 1), fields(message, map_field, 2), strict=True))
    return tf.io.parse_tensor(tensors[name], dtype).numpy().tolist()


def assert_features(parsed):
    assert {k: v.numpy().tolist() for k, v in parsed.items()} == {"id": -7, "words": [b"a", b"cat"]}


def test_shape(saved):
    shape = tensor_shape_pb2.TensorShapeProto.FromString(saved["shape"])
    assert tf.TensorShape(shape).as_list() == [None, 3]


def test_description(saved):
    description = tensor_description_pb2.TensorDescription.FromString(saved["description"])
    assert (tf.as_dtype(description.dtype), tf.TensorShape(description.shape)) == (
        tf.float32,
        [3, 2],
    )
    assert description.allocation_description.requested_bytes == 24


def test_specs(saved):
    dense = struct_pb2.TensorSpecProto.FromString(saved["tensor_spec"])
    assert spec_of(tensor_spec_value=dense) == tf.TensorSpec([None, 3], tf.float16, "x:0")
    assert (
        spec_of(type_spec_value=struct_pb2.TypeSpecProto.FromString(saved["type_spec"])) == RAGGED
    )
    structured = struct_pb2.StructuredValue.FromString(saved["structured_value"])
    assert nested_structure_coder.decode_proto(structured) == RAGGED


def test_tensor_infos(saved):
    dense, sparse, ragged = (
        meta_graph_pb2.TensorInfo.FromString(saved[f"{kind}_info"])
        for kind in ("dense", "sparse", "ragged")
    )
    assert tf.TensorSpec(dense.tensor_shape, dense.dtype) == tf.TensorSpec([None, 3], tf.float16)
    assert sparse.HasField("coo_sparse")
    assert tf.TensorSpec(sparse.tensor_shape, sparse.dtype) == tf.TensorSpec([4, 5], tf.float32)
    assert spec_of(type_spec_value=ragged.composite_tensor.type_spec) == RAGGED
    assert ragged.composite_tensor == type(ragged.composite_tensor).FromString(
        saved["composite_tensor"]
    )


def test_a_signature_finds_its_tensors_in_a_graph(saved):
    signature = meta_graph_pb2.SignatureDef.FromString(saved["signature"])
    assert meta_graph_pb2.SignatureDef.FromString(*fields(saved["signatures"], 1, 2)) == signature
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.constant([7, 8, 9], name="values")
        tf.constant([0, 1, 3], tf.int64, name="splits")
        rows = tf.compat.v1.saved_model.get_tensor_from_tensor_info(signature.outputs["y"])
        assert session.run(rows).to_list() == [[7], [8, 9]]


def test_example(saved):
    assert_features(tf.io.parse_single_example(saved["example"], FEATURES))


def test_sequence_example(saved):
    context, lists = tf.io.parse_single_sequence_example(
        saved["sequence_example"], FEATURES, {"steps": tf.io.RaggedFeature(tf.float32)}
    )
    assert_features(context)
    assert lists["steps"].to_list() == [[1, 2], [], [3]]


def test_predict(saved):
    request, response = saved["predict_request"], saved["predict_response"]
    assert tensor_named(b"x", tf.float32, request, 2) == [[1, 4], [2, 5], [3, 6]]
    assert tensor_named(b"words", tf.string, request, 2) == [b"a", b"cat"]
    assert tensor_named(b"scores", tf.float32, response, 1) == [[0.25, 0.75]]


@pytest.mark.parametrize("call", ["classification", "regression", "multi_inference"])
def test_the_examples_of_a_request(saved, call):
    (example,) = fields(saved[f"{call}_request"], 2, 1, 1)
    assert_features(tf.io.parse_single_example(example, FEATURES))
