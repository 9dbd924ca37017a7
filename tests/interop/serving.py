"""Real TensorFlow behind Serving's Predict call, and the example gateway before it."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import tensorflow as tf
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

GATEWAY = Path(__file__).resolve().parents[2] / "build/bin/gateway"
SERVICE = "tensorflow.serving.PredictionService"
OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]

# Serving's messages around TensorFlow's own TensorProto, without our schemas.
SCHEMA = """
name: "predict_for_tests.proto" package: "test" syntax: "proto3"
dependency: "tensorflow/core/framework/tensor.proto"
message_type { name: "Entry"
  field { name: "key" number: 1 type: TYPE_STRING }
  field { name: "value" number: 2 type_name: ".tensorflow.TensorProto" } }
message_type { name: "ModelSpec" field { name: "name" number: 1 type: TYPE_STRING } }
message_type { name: "Request"
  field { name: "model_spec" number: 1 type_name: ".test.ModelSpec" }
  field { name: "inputs" number: 2 label: LABEL_REPEATED type_name: ".test.Entry" }
  field { name: "output_filter" number: 3 label: LABEL_REPEATED type: TYPE_STRING }
  field { name: "client_id" number: 6 type: TYPE_BYTES } }
message_type { name: "Response"
  field { name: "outputs" number: 1 label: LABEL_REPEATED type_name: ".test.Entry" } }
"""
FILE = descriptor_pool.Default().AddSerializedFile(
    text_format.Parse(SCHEMA, descriptor_pb2.FileDescriptorProto()).SerializeToString()
)
Request, Response = (
    message_factory.GetMessageClass(FILE.message_types_by_name[n]) for n in ("Request", "Response")
)


def inputs_of(request: Any) -> dict[str, Any]:
    return {
        e.key: tf.io.parse_tensor(e.value.SerializeToString(), e.value.dtype)
        for e in request.inputs
    }


def request_with(model: str = "m", **arrays: Any) -> Any:
    request = Request(model_spec={"name": model})
    for key, array in arrays.items():
        request.inputs.add(key=key, value=tf.make_tensor_proto(array))
    return request


@contextlib.contextmanager
def serving(model: Any) -> Iterator[tuple[str, list[Any]]]:
    """Yields the address of a Predict server on loopback, and the list of its requests."""
    requests = []

    def predict(request: Any, context: Any) -> Any:
        requests.append(request)
        try:
            outputs = model.signatures["serving_default"](**inputs_of(request))
        except tf.errors.InvalidArgumentError as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, error.message[-500:])
        response = Response()
        for key, value in outputs.items():
            # In typed fields, as Serving answers.
            proto = response.outputs.add(key=key).value
            proto.dtype = value.dtype.as_datatype_enum
            proto.tensor_shape.CopyFrom(value.shape.as_proto())
            field = proto.string_val if value.dtype == tf.string else proto.float_val
            field.extend(value.numpy().ravel().tolist())
        return response

    method = grpc.unary_unary_rpc_method_handler(
        predict, Request.FromString, Response.SerializeToString
    )
    handler = grpc.method_handlers_generic_handler(SERVICE, {"Predict": method})
    server = grpc.server(ThreadPoolExecutor(1), [handler], options=OPTIONS)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}", requests
    finally:
        server.stop(None).wait()


@contextlib.contextmanager
def gateway(*words: str | Path) -> Iterator[tuple[subprocess.Popen[str], str, str]]:
    """Yields the process, and its addresses for gRPC and REST."""
    command = [GATEWAY, *words, "--grpc-port", "0", "--rest-port", "0"]
    environment = {**os.environ, "no_grpc_proxy": "127.0.0.1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            assert process.stdout
            grpc_address, rest_address = re.findall(r"127\.0\.0\.1:\d+", process.stdout.readline())
            yield process, grpc_address, rest_address
        finally:
            process.terminate()
