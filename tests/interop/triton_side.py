"""Triton's own client and generated classes, which need an environment without TensorFlow.

Usage: triton_side.py goldens FOLDER    writes the messages of tests/data/oip
       triton_side.py call ADDRESS      makes the calls on its standard input, as JSON lines
       triton_side.py serve             prints the address of a server that echoes its inputs
"""

from __future__ import annotations

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import tritonclient.grpc as triton
from tritonclient.grpc import service_pb2, service_pb2_grpc
from tritonclient.grpc._utils import _get_inference_request
from tritonclient.utils import InferenceServerException, triton_to_np_dtype

TYPED_FIELDS = {
    "BOOL": "bool",
    "BYTES": "bytes",
    "FP32": "fp32",
    "FP64": "fp64",
    **dict.fromkeys(("INT8", "INT16", "INT32"), "int"),
    "INT64": "int64",
    **dict.fromkeys(("UINT8", "UINT16", "UINT32"), "uint"),
    "UINT64": "uint64",
}


def input_of(name: str, datatype: str, values: Any) -> Any:
    array = np.array(values, np.float32 if datatype == "BF16" else triton_to_np_dtype(datatype))
    return triton.InferInput(name, list(array.shape), datatype).set_data_from_numpy(array)


def echo(request: Any) -> Any:
    return service_pb2.ModelInferResponse(
        model_name=request.model_name,
        model_version=request.model_version,
        id=request.id,
        parameters=request.parameters,
        outputs=[
            {"name": t.name, "datatype": t.datatype, "shape": t.shape} for t in request.inputs
        ],
        raw_output_contents=request.raw_input_contents,
    )


def metadata() -> Any:
    tensors = [{"name": "x", "datatype": "FP32", "shape": [-1, 3]}]
    return service_pb2.ModelMetadataResponse(
        name="m", versions=["9", "10"], platform="onnxruntime_onnx", inputs=tensors, outputs=tensors
    )


def write_goldens(folder: Path) -> None:
    """Each tensor is named after its datatype, and counts from 0 to 5."""

    def counting(datatype: str) -> Any:
        numbers = np.arange(6).reshape(2, 3)
        return numbers.astype("S").astype(object) if datatype == "BYTES" else numbers

    request = _get_inference_request(
        model_name="m",
        inputs=[input_of(t, t, counting(t)) for t in sorted([*TYPED_FIELDS, "BF16", "FP16"])],
        model_version="3",
        request_id="r1",
        outputs=[triton.InferRequestedOutput("FP32")],
        sequence_id=0,
        sequence_start=False,
        sequence_end=False,
        priority=0,
        timeout=None,
        parameters={"count": -2, "flag": True, "ratio": 0.5, "text": "é"},
    )
    typed = service_pb2.ModelInferRequest(model_name="m")
    for datatype, field in sorted(TYPED_FIELDS.items()):
        values = counting(datatype).astype(triton_to_np_dtype(datatype)).ravel().tolist()
        contents = {f"{field}_contents": values}
        typed.inputs.add(name=datatype, datatype=datatype, shape=[2, 3], contents=contents)
    messages = {
        "request": request,
        "typed_request": typed,
        "response": echo(request),
        "metadata": metadata(),
    }
    for name, message in messages.items():
        (folder / f"{name}.pb").write_bytes(message.SerializeToString(deterministic=True))


def call(client: Any, method: str, arguments: dict[str, Any]) -> Any:
    if method != "infer":
        return getattr(client, method)(**arguments)
    arguments["inputs"] = [input_of(*fields) for fields in arguments["inputs"]]
    arguments["outputs"] = [triton.InferRequestedOutput(*o) for o in arguments.get("outputs", [])]
    result = client.infer(**arguments)
    reply = result.get_response(as_json=True)
    return {
        "id": reply.get("id"),
        "parameters": reply.get("parameters"),
        "outputs": {t["name"]: result.as_numpy(t["name"]).tolist() for t in reply["outputs"]},
    }


class Echo(service_pb2_grpc.GRPCInferenceServiceServicer):
    def ModelInfer(self, request: Any, _: Any) -> Any:
        return echo(request)

    def ModelMetadata(self, *_: Any) -> Any:
        return metadata()

    def ModelReady(self, request: Any, _: Any) -> Any:
        return service_pb2.ModelReadyResponse(ready=request.name == "m")


def main(command: str, argument: str = "") -> None:
    if command == "goldens":
        write_goldens(Path(argument))
    elif command == "call":
        options = [("grpc.enable_http_proxy", 0)]
        with triton.InferenceServerClient(argument, channel_args=options) as client:
            for line in sys.stdin:
                try:
                    answer = call(client, *json.loads(line))
                except InferenceServerException as error:
                    answer = f"{error.status()}: {error.message()}"
                print(json.dumps(answer, default=bytes.decode))
    else:
        server = grpc.server(ThreadPoolExecutor(1))
        service_pb2_grpc.add_GRPCInferenceServiceServicer_to_server(Echo(), server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        print(f"127.0.0.1:{port}", flush=True)
        sys.stdin.read()
        server.stop(None).wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
