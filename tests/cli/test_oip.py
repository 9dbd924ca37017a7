"""The Open Inference Protocol through the command."""

import json

from test_harness import DATA, CommandTest

MODEL = "data/models/with_default"
COUNTING = [[0, 1, 2], [3, 4, 5]]
REFUSAL = "a REST body of the Open Inference Protocol"


class OipTest(CommandTest):
    def test_each_message_is_recognized_in_every_encoding(self):
        types = {
            "request": "ModelInferRequest",
            "response": "ModelInferResponse",
            "metadata": "ModelMetadataResponse",
        }
        for name, kind in types.items():
            for copy in ("copy.pb", "copy.pbtxt", "copy.json"):
                with self.subTest(name=name, copy=copy):
                    self.call(f"convert data/oip/{name}.pb {copy}")
                    self.assertEqual(
                        self.call(f"convert {copy} - --to oip"),
                        (DATA / f"oip/{name}.pb").read_bytes(),
                    )
                    self.call(f"inspect {copy} --type inference.{kind}")

    def test_tensors_are_entries(self):
        for name in ("request", "typed_request", "response"):
            self.assertEqual(self.values(f"data/oip/{name}.pb --name UINT16"), COUNTING)

    def test_typed_contents_may_be_a_response_too(self):
        self.call("inspect data/oip/typed_request.pb", says="also a valid ModelInferResponse")

    def test_a_faulty_message_is_still_recognized(self):
        whole = (DATA / "oip/request.pb").read_bytes()
        self.write("lacking.pb", whole[:-8])
        self.call("inspect lacking.pb", 2, "raw_input_contents has 13 buffers")

    def test_diff_sees_the_id(self):
        self.write("other.pb", (DATA / "oip/request.pb").read_bytes().replace(b"r1", b"r2"))
        self.call("diff data/oip/request.pb other.pb", 1, "r2")

    def test_request_and_check_take_the_servers_metadata(self):
        self.write("x.json", "[[1, 2, 3]]")
        self.call("request data/oip/metadata.pb x=x.json --model-name m --to oip -o r.pb")
        self.call("check data/oip/metadata.pb r.pb", says="Open Inference Protocol")
        self.call(f"check {MODEL} r.pb")
        self.call("check data/oip/metadata.pb data/oip/request.pb", 1, "'x' is missing")
        self.call("check data/oip/metadata.pb data/oip/response.pb", 1, "not a request")

    def test_request_writes_typed_contents(self):
        self.call(f"request {MODEL} --fill zeros --model-name m --to oip --encoding fields -o r.pb")
        self.assertIn(b"fp32_contents", self.call("convert r.pb - --to pbtxt"))

    def test_a_model_becomes_metadata(self):
        self.call(f"convert {MODEL} metadata.pb --to oip")
        self.call("inspect metadata.pb", says="float32[?, 3]")

    def test_a_request_becomes_servings_rest_body(self):
        self.call(f"request {MODEL} --fill zeros --model-name m --to oip -o r.pb")
        self.assertIn("inputs", json.loads(self.call("convert r.pb - --to rest-columns")))

    def test_bare_tensors_are_no_call(self):
        self.write("x.json", "[1]")
        self.call("convert x.json r.pb --to oip", 2, "bare tensors")

    def test_a_rest_body_is_named(self):
        tensor = {"name": "x", "shape": [1, 3], "datatype": "FP32", "data": [1, 2, 3]}
        binary = {"name": "x", "shape": [1], "parameters": {"binary_data_size": 4}}
        for body in (
            json.dumps({"id": "1", "inputs": [tensor]}, indent=2),
            json.dumps({"model_name": "m", "outputs": [tensor]}),
            json.dumps({"inputs": [binary]}) + "\0\0\0\0",
        ):
            self.write("body.json", body)
            self.call("inspect body.json", 2, REFUSAL)
            self.call(f"check {MODEL} body.json", 1, REFUSAL)
        self.write("body.json", json.dumps({"inputs": [tensor]}))
        self.call(f"request {MODEL} --inputs body.json --model-name m -o r.pb", 2, REFUSAL)
