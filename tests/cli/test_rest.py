"""REST bodies and made-up inputs through the command."""

import json

from test_harness import CommandTest

MODEL = "data/models/with_default"
REQUEST = f"request {MODEL} --model-name m"


class RestTest(CommandTest):
    def test_a_body_goes_in_and_comes_out(self):
        self.write("body.json", '{"instances": [[1, 2, 3]]}')
        self.write("gain.json", "4")
        self.call(f"check {MODEL} body.json", says="a REST body")
        written = self.call(f"{REQUEST} --inputs body.json gain=gain.json --to rest-columns -o -")
        self.assertEqual(json.loads(written)["inputs"], {"gain": 4, "x": [[1, 2, 3]]})
        self.call(f"{REQUEST} --inputs body.json x=body.json -o r.pb", 2, "'x'")
        self.write("short.json", '{"inputs": [[1, 2]]}')
        self.call(f"check {MODEL} short.json", 1, "float32[?, 3]")

    def test_a_classify_body(self):
        self.write("body.json", '{"examples": [{"box": [1, 2]}]}')
        self.call("check data/models/classifier body.json")
        request = "request data/models/classifier --model-name m --call classify"
        written = self.call(f"{request} --inputs body.json --to rest-rows -o -")
        self.assertEqual(json.loads(written)["examples"], [{"box": [1, 2]}])

    def test_only_a_body_needs_no_model_name(self):
        self.call(f"request {MODEL} --fill zeros --to rest-columns -o body.json")
        self.call("request data/models/classifier --fill zeros --call classify --to rest-rows -o -")
        self.call(f"request {MODEL} --fill zeros -o r.pb", 2, "--model-name")

    def test_proto3_json_is_no_rest_body(self):
        self.assertIn(b"PredictRequest", self.call("inspect data/formats/request.json"))
        self.write("reply.json", '{"outputs": {"y": {"dtype": "DT_INT32", "intVal": [7]}}}')
        self.assertEqual(self.values("reply.json"), 7)

    def test_a_warmup_file_from_the_signature_alone(self):
        for model in ("image_and_text", "classifier"):
            request = f"request data/models/{model} --model-name m --fill zeros --batch 1,8"
            self.call(f"{request} --warmup -o w")
            self.call(f"check data/models/{model} w", says="2 warmup records")
            self.call(f"{request} -o r.pb", 2, "--warmup")

    def test_made_up_flat_keys_get_a_warning(self):
        request = "request data/models/detached --model-name m --fill zeros -o r.pb"
        self.call(request, says="flat keys only")

    def test_a_files_bytes_are_a_string(self):
        self.write("cat.jpg", b"\xff\xd8\xff")
        request = "request data/models/classifier --model-name m -o r.pb"
        self.call(f"{request} inputs=@cat.jpg", 2, "Example 0")
        self.call(f"{REQUEST} x=@cat.jpg -o r.pb", 2, "string")
        self.write("row.jsonl", '{"box": [1.0, 2.0]}')
        self.call("convert row.jsonl one.pb")
        self.call(f"{request} inputs=@one.pb")
        self.assertEqual(len(self.values("r.pb")), 1)
