"""Our schemas against TensorFlow's own descriptors, and our symbols against its namespace."""

import subprocess
import sys
from pathlib import Path

import pytest
import tensorflow  # noqa: F401  (it registers the descriptors)
from conftest import BUILD
from google.protobuf import descriptor_pb2, descriptor_pool
from tensorflow.core.protobuf import tensor_bundle_pb2  # noqa: F401

SCHEMAS = BUILD.parent / "proto"
# Of these we mirror only what their readers need.
PARTIAL = ("saved_model", "training")
# It is TensorFlow Serving's, whose descriptors TensorFlow does not install.
NOT_IN_TENSORFLOW = {"SignatureDefMap"}
# They came after the TensorFlow that we test against.
LATER_DTYPES = range(31, 35)


def fields_of(message):
    def kind(field):
        return field.type_name.removeprefix(".tensorwire.v1").removeprefix(".tensorflow")

    return {
        (
            f.number,
            f.name,
            f.type,
            f.label,
            kind(f),
            message.oneof_decl[f.oneof_index].name if f.HasField("oneof_index") else "",
        )
        for f in message.field
    }


def values_of(enum):
    return {(value.name, value.number) for value in enum.value}


def compare(ours, scope, whole):
    """Returns how many fields and enum values it compared."""
    pool = descriptor_pool.Default()
    count = 0
    for enum in ours.enum_type:
        assert {value for value in values_of(enum) if value[1] % 100 not in LATER_DTYPES} == {
            (v.name, v.number) for v in pool.FindEnumTypeByName(f"{scope}.{enum.name}").values
        }
        count += len(enum.value)
    for message in ours.message_type if hasattr(ours, "message_type") else ours.nested_type:
        if message.name in NOT_IN_TENSORFLOW:
            continue
        theirs = descriptor_pb2.DescriptorProto()
        pool.FindMessageTypeByName(f"{scope}.{message.name}").CopyToProto(theirs)
        assert (
            fields_of(message) == fields_of(theirs)
            if whole
            else fields_of(message) <= fields_of(theirs)
        )
        count += len(message.field) + compare(message, f"{scope}.{message.name}", whole)
    return count


@pytest.mark.parametrize(
    "name", ["tensor", "description", "type_spec", "signature", "example", *PARTIAL]
)
def test_every_mirrored_field(tmp_path, name):
    protoc = Path(sys.executable).parent / "protoc"
    subprocess.run(
        [protoc, f"-I{SCHEMAS}", f"-o{tmp_path / 'set'}", f"tensorwire/v1/{name}.proto"], check=True
    )
    (file,) = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    assert compare(file, "tensorflow", whole=name not in PARTIAL) >= 9


def test_our_libraries_define_no_tensorflow_symbol():
    libraries = list(BUILD.glob("tensorflow/src/*/libtensorwire_*.a"))
    assert len(libraries) == 4
    symbols = subprocess.run(
        ["nm", "-C", "--defined-only", *libraries], capture_output=True, text=True, check=True
    ).stdout
    assert "tensorwire::v1::TensorProto" in symbols
    assert "tensorflow::" not in symbols
