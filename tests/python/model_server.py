"""Real TensorFlow behind every call of TensorFlow Serving, on the loopback address.

The messages have Serving's field numbers around TensorFlow's own classes, without our schemas.
It also answers the Open Inference Protocol's ModelInfer, for raw numbers.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import numpy as np
import tensorflow as tf
from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory, wrappers_pb2
from tensorflow.core.protobuf import saved_model_pb2

# Each field is NAME:NUMBER:TYPE, and a star repeats it. A map is its repeated entries.
MESSAGES = {
    "ModelSpec": "name:1:string version:2:.google.protobuf.Int64Value signature_name:3:string "
    "version_label:4:string",
    "Tensor": "key:1:string value:2:.tensorflow.TensorProto",
    "PredictRequest": "model_spec:1:ModelSpec inputs:2:*Tensor output_filter:3:*string",
    "PredictResponse": "outputs:1:*Tensor",
    "Examples": "examples:1:*.tensorflow.Example context:2:.tensorflow.Example",
    "Input": "example_list:1:Examples example_list_with_context:2:Examples",
    "ClassifyRequest": "model_spec:1:ModelSpec input:2:Input",
    "Class": "label:1:string score:2:float",
    "Classes": "classes:1:*Class",
    "ClassifyResult": "classifications:1:*Classes",
    "ClassifyResponse": "result:1:ClassifyResult",
    "RegressRequest": "model_spec:1:ModelSpec input:2:Input",
    "Regression": "value:1:float",
    "RegressResult": "regressions:1:*Regression",
    "RegressResponse": "result:1:RegressResult",
    "Task": "model_spec:1:ModelSpec method_name:2:string",
    "MultiInferenceRequest": "tasks:1:*Task input:2:Input",
    "Result": "classify:2:ClassifyResult regress:3:RegressResult",
    "MultiInferenceResponse": "results:1:*Result",
    "GetModelMetadataRequest": "model_spec:1:ModelSpec metadata_field:2:*string",
    "Signature": "key:1:string value:2:.tensorflow.SignatureDef",
    "SignatureDefMap": "signature_def:1:*Signature",
    "Metadata": "key:1:string value:2:.google.protobuf.Any",
    "GetModelMetadataResponse": "metadata:2:*Metadata",
    "GetModelStatusRequest": "model_spec:1:ModelSpec",
    "Status": "error_code:1:int32 error_message:2:string",
    "Version": "version:1:int64 state:2:int32 status:3:Status",
    "GetModelStatusResponse": "model_version_status:1:*Version",
    "Infer": "name:1:string datatype:2:string shape:3:*int64",
    "ModelInferRequest": "name:1:string inputs:5:*Infer raw:7:*bytes",
    "ModelInferResponse": "outputs:5:*Infer raw:6:*bytes",
    "PredictLog": "request:1:PredictRequest",
    "ExampleLog": "request:1:ClassifyRequest",
    "PredictionLog": "classify_log:2:ExampleLog regress_log:3:ExampleLog predict_log:6:PredictLog",
}


def _make_classes() -> dict[str, Any]:
    sources = (any_pb2.Any, wrappers_pb2.Int64Value, tf.train.Example, tf.compat.v1.TensorInfo)
    file = descriptor_pb2.FileDescriptorProto(
        name="model_server.proto",
        package="model_server",
        syntax="proto3",
        dependency=[
            "tensorflow/core/framework/tensor.proto",
            *(source.DESCRIPTOR.file.name for source in sources),
        ],
    )
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, number, kind in (field.split(":") for field in fields.split()):
            field = message.field.add(name=field_name, number=int(number))
            field.label = field.LABEL_REPEATED if kind[0] == "*" else field.LABEL_OPTIONAL
            kind = kind.lstrip("*")
            if kind.islower():
                field.type = getattr(field, f"TYPE_{kind.upper()}")
            else:
                field.type = field.TYPE_MESSAGE
                field.type_name = kind if kind[0] == "." else f".model_server.{kind}"
    types = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    return {n: message_factory.GetMessageClass(types.message_types_by_name[n]) for n in MESSAGES}


CLASSES = _make_classes()


def save_model(path: Path) -> None:
    """It has a signature for each of Predict, Classify and Regress."""
    module = tf.Module()
    module.weights = tf.Variable([0.5, -2.0])
    records = [tf.TensorSpec([None], tf.string)]
    features = {
        "box": tf.io.FixedLenFeature([2], tf.float32),
        "shift": tf.io.FixedLenFeature([], tf.int64, 0),
    }

    def logits(inputs: tf.Tensor) -> tf.Tensor:
        parsed = tf.io.parse_example(inputs, features)
        return parsed["box"] * module.weights + tf.cast(parsed["shift"], tf.float32)[:, None]

    def serve(ids: tf.RaggedTensor, gain: tf.Tensor) -> dict[str, tf.Tensor]:
        sums = tf.reduce_sum(tf.gather(module.weights, ids), axis=1)
        return {"sums": sums * gain, "gain": gain}

    def classify(inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        classes = tf.tile([["cat", "dög"]], [tf.size(inputs), 1])
        return {"scores": logits(inputs), "classes": classes}

    def regress(inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"outputs": tf.reduce_sum(logits(inputs), axis=1)}

    specs = [tf.RaggedTensorSpec([None, None], tf.int64), tf.TensorSpec([None])]
    module.serve = tf.function(serve, input_signature=specs, autograph=False)
    signatures = {
        "serving_default": module.serve,
        "kind": tf.function(classify, input_signature=records, autograph=False),
        "size": tf.function(regress, input_signature=records, autograph=False),
    }
    tf.saved_model.save(module, str(path), signatures=signatures)


class Received(NamedTuple):
    request: Any
    headers: list[tuple[str, str | bytes]]
    seconds_left: float


class ModelServer:
    """Serves one SavedModel. Each call first runs the next function of `script`."""

    def __init__(self, path: Path, name: str = "m") -> None:
        self.path, self.name, self.address = path, name, ""
        self.loaded = tf.saved_model.load(str(path))
        self.received: list[Received] = []
        self.script: list[Callable[[Any], object]] = []

    def _run(self, model_spec: Any, **inputs: Any) -> dict[str, Any]:
        function = self.loaded.signatures[model_spec.signature_name or "serving_default"]
        return {name: output.numpy() for name, output in function(**inputs).items()}

    def _run_examples(self, model_spec: Any, given: Any) -> dict[str, Any]:
        shared = given.example_list_with_context
        records = [
            shared.context.SerializeToString() + example.SerializeToString()
            for example in (*given.example_list.examples, *shared.examples)
        ]
        return self._run(model_spec, inputs=tf.constant(records, tf.string))

    def Predict(self, request: Any) -> dict[str, Any]:
        inputs = {
            entry.key: tf.io.parse_tensor(entry.value.SerializeToString(), entry.value.dtype)
            for entry in request.inputs
        }
        outputs = self._run(request.model_spec, **inputs)
        wanted = request.output_filter or outputs
        return {"outputs": [{"key": k, "value": tf.make_tensor_proto(outputs[k])} for k in wanted]}

    def ModelInfer(self, request: Any) -> dict[str, Any]:
        inputs = {
            t.name: np.frombuffer(raw, t.datatype.lower().replace("fp", "float")).reshape(t.shape)
            for t, raw in zip(request.inputs, request.raw, strict=True)
        }
        outputs = self._run(CLASSES["ModelSpec"](), **inputs)
        return {
            "outputs": [
                {
                    "name": k,
                    "datatype": v.dtype.name.replace("float", "fp").upper(),
                    "shape": v.shape,
                }
                for k, v in outputs.items()
            ],
            "raw": [v.tobytes() for v in outputs.values()],
        }

    def Classify(self, request: Any) -> dict[str, Any]:
        outputs = self._run_examples(request.model_spec, request.input)
        rows = [
            {"classes": [{"label": a.decode(), "score": b} for a, b in zip(*row, strict=True)]}
            for row in zip(outputs["classes"], outputs["scores"].tolist(), strict=True)
        ]
        return {"result": {"classifications": rows}}

    def Regress(self, request: Any) -> dict[str, Any]:
        values = self._run_examples(request.model_spec, request.input)["outputs"].tolist()
        return {"result": {"regressions": [{"value": value} for value in values]}}

    def MultiInference(self, request: Any) -> dict[str, Any]:
        results = []
        for task in request.tasks:
            method = task.method_name.removeprefix("tensorflow/serving/")
            alone = CLASSES["ClassifyRequest"](model_spec=task.model_spec, input=request.input)
            results.append({method: getattr(self, method.title())(alone)["result"]})
        return {"results": results}

    def GetModelMetadata(self, request: Any) -> dict[str, Any]:
        saved = saved_model_pb2.SavedModel.FromString((self.path / "saved_model.pb").read_bytes())
        entries = [{"key": k, "value": v} for k, v in saved.meta_graphs[0].signature_def.items()]
        packed = any_pb2.Any(
            type_url="type.googleapis.com/tensorflow.serving.SignatureDefMap",
            value=CLASSES["SignatureDefMap"](signature_def=entries).SerializeToString(),
        )
        return {"metadata": [{"key": field, "value": packed} for field in request.metadata_field]}

    def GetModelStatus(self, request: Any) -> dict[str, Any]:
        failure = {"error_code": 5, "error_message": "no variables"}
        versions: list[dict[str, Any]] = [
            {"version": 2, "state": 50, "status": failure},
            {"version": 1, "state": 30},
        ]
        if request.model_spec.HasField("version"):
            versions = [
                one for one in versions if one["version"] == request.model_spec.version.value
            ]
        return {"model_version_status": versions}

    def _answer(self, method: str, data: bytes, context: Any) -> Any:
        request = CLASSES[method + "Request"].FromString(data)
        headers = [tuple(h) for h in context.invocation_metadata() if h.key != "user-agent"]
        self.received.append(Received(request, headers, context.time_remaining()))
        if self.script and isinstance(reply := self.script.pop(0)(context), bytes):
            return reply
        first = request.tasks[0] if hasattr(request, "tasks") else request
        model_spec = getattr(first, "model_spec", first)
        if model_spec.name != self.name:
            context.abort(grpc.StatusCode.NOT_FOUND, f"no model {model_spec.name}")
        try:
            fields = getattr(self, method)(request)
        except tf.errors.InvalidArgumentError as error:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, error.message[-500:])
        return CLASSES[method + "Response"](**fields).SerializeToString()

    @contextlib.contextmanager
    def listening(self) -> Iterator[ModelServer]:
        services = {
            "tensorflow.serving.PredictionService": "Predict Classify Regress MultiInference "
            "GetModelMetadata",
            "tensorflow.serving.ModelService": "GetModelStatus",
            "inference.GRPCInferenceService": "ModelInfer",
        }
        handlers = [
            grpc.method_handlers_generic_handler(
                service,
                {
                    m: grpc.unary_unary_rpc_method_handler(functools.partial(self._answer, m))
                    for m in methods.split()
                },
            )
            for service, methods in services.items()
        ]
        options = [("grpc.max_receive_message_length", -1)]
        server = grpc.server(ThreadPoolExecutor(8), handlers, options=options)
        self.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        try:
            yield self
        finally:
            server.stop(None).wait()
