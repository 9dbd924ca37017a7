"""What diff, verify, check and request promise to a release gate."""

import json
import shutil

from test_harness import DATA, CommandTest

# It restores the weight "scale" and reads the asset "words.txt".
SAVED_MODEL = """meta_graphs {
  meta_info_def { tags: "serve" }
  graph_def {
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "scale" op: "VariableV2" }
    node { name: "y" op: "%s" input: "x" input: "scale" }
    node { name: "prefix" op: "Placeholder" }
    node { name: "keys" op: "Const" attr { key: "value" value {
      tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val: "scale" } } } }
    node { name: "read" op: "RestoreV2" input: "prefix" input: "keys" }
    node { name: "restore" op: "Assign" input: "scale" input: "read" }
    node { name: "words" op: "Placeholder" }
  }
  saver_def { restore_op_name: "restore" }
  asset_file_def { tensor_info { name: "words:0" } filename: "words.txt" }
  signature_def { key: "serving_default" value {
    inputs { key: "x" value { name: "x:0" dtype: DT_FLOAT tensor_shape { dim { size: -1 } } } }
    outputs { key: "y" value { name: "y:0" dtype: DT_FLOAT tensor_shape { dim { size: -1 } } } }
  } }
}"""


class GateTest(CommandTest):
    def model(self, name, op="Mul", scale="[1.5, 2.5]", words="a\nb\n"):
        for part in ("variables", "assets"):
            (self.folder / name / part).mkdir(parents=True)
        self.write(f"{name}/saved_model.pbtxt", SAVED_MODEL % op)
        self.write(f"{name}/assets/words.txt", words)
        self.write("scale.json", scale)
        self.call(f"pack {name}/variables/variables.index scale=scale.json")

    def report(self, command, status=0):
        return json.loads(self.call(f"{command} --json", status))

    def flip(self, name):
        damaged = bytearray((self.folder / name).read_bytes())
        damaged[-1] ^= 1
        self.write(name, damaged)


class DiffTest(GateTest):
    def setUp(self):
        super().setUp()
        self.model("old")

    def test_equal_models_leave_nothing_unchecked(self):
        self.model("new")
        self.assertEqual(
            self.report("diff old new"), {"ok": True, "differences": [], "unchecked": []}
        )

    def test_retraining_is_a_difference_that_breaks_nobody(self):
        self.model("new", scale="[1.5, 3.5]")
        self.call("diff old new", 1, "compatible: weight 'scale'")
        self.call("diff old new --fail-on breaking")
        self.call("diff old new --atol 1")

    def test_a_new_nan_is_breaking(self):
        self.model("new", scale="[1.5, NaN]")
        self.call("diff old new --fail-on breaking", 1, "breaking: weight 'scale': 1 new NaN")

    def test_a_new_infinity_is_breaking(self):
        self.model("new", scale="[1.5, Infinity]")
        report = self.call("diff old new --fail-on breaking", 1, "'scale': 1 new infinity")
        self.assertNotIn(b"relative error", report)

    def test_an_infinity_is_new_only_in_a_new_place(self):
        self.model("masked", scale="[1.5, -Infinity]")
        self.model("retrained", scale="[2.5, -Infinity]")
        self.model("moved", scale="[-Infinity, 1.5]")
        self.call("diff masked retrained --fail-on breaking")
        self.call("diff masked moved --fail-on breaking", 1, "1 new infinity")

    def test_another_op(self):
        self.model("new", op="Sub")
        self.call("diff old new", 1, ["node 'y'", "Mul", "Sub"])

    def test_another_asset(self):
        self.model("new", words="a\nc\n")
        self.call("diff old new", 1, "'assets/words.txt': differs from line 2")

    def test_an_asset_that_only_grows(self):
        self.model("new", words="a\nb\nc\n")
        self.call("diff old new", 1, "differs from line 3")

    def test_a_model_that_cannot_load_is_breaking(self):
        for number, lost in enumerate(["assets/words.txt", "variables/variables.index"]):
            self.model(f"new{number}")
            (self.folder / f"new{number}" / lost).unlink()
            self.call(f"diff old new{number} --fail-on breaking", 1, "breaking")

    def test_a_narrowed_report_ends_with_the_rest(self):
        self.model("new", op="Sub", scale="[0.5, 0.5]")
        last = self.call("diff old new --signatures").decode().splitlines()[-1]
        self.assertRegex(last, "^not checked: .*graph")
        report = self.report("diff old new --weights", 1)
        self.assertEqual([found["part"] for found in report["differences"]], ["weights"])
        self.assertIn("the signatures", report["unchecked"][0])

    def test_a_lone_file_has_no_weights(self):
        self.call("diff old old/saved_model.pbtxt", says="not checked: the weights")
        self.call("diff old old/saved_model.pbtxt --weights", 2, "folder")

    def test_graphs_differ_by_more_than_constants(self):
        graph = (DATA / "training/graph.pbtxt").read_text()
        self.write("op.pbtxt", graph.replace('op: "MatMul"', 'op: "Mul"'))
        self.call("diff data/training/graph.pb op.pbtxt", 1, ["'matmul'", "MatMul"])
        self.write("shape.pbtxt", graph.replace("size: -1", "size: 8"))
        self.call("diff data/training/graph.pb shape.pbtxt", 1, "'x'")

    def test_one_entry_is_not_the_file(self):
        self.call("diff old old --name scale", says="not checked")


class VerifyTest(GateTest):
    def copy_run(self):
        shutil.copytree(DATA / "training/run", self.folder / "run")
        self.write("run/checkpoint", 'model_checkpoint_path: "ckpt-2"')

    def test_a_whole_model(self):
        self.model("m")
        self.call("verify m", says=["OK, 1 entry", "not checked: the graph"])

    def test_a_model_that_loads_nothing_needs_no_variables(self):
        (self.folder / "m").mkdir()
        self.write("m/saved_model.pbtxt", 'meta_graphs { meta_info_def { tags: "serve" } }')
        self.call("verify m", says="OK")

    def test_an_empty_folder_is_no_asset(self):
        self.model("m")
        (self.folder / "m/assets/words.txt").unlink()
        (self.folder / "m/assets/words.txt").mkdir()
        self.call("verify m", 1, "'assets/words.txt' is missing")

    def test_an_empty_asset_is_named(self):
        self.model("m", words="")
        self.call("verify m", says="warning: 'assets/words.txt' is empty")

    def test_an_empty_vocabulary_fails(self):
        self.model("m", words="")
        table = """node { name: "table" op: "HashTableV2" }
            node { name: "path" op: "VarHandleOp" }
            node { name: "set" op: "AssignVariableOp" input: "path" input: "words" }
            node { name: "get" op: "ReadVariableOp" input: "path" }
            node { name: "fill" op: "InitializeTableFromTextFileV2" input: "table" input: "get" }"""
        graph = (SAVED_MODEL % "Mul").replace("graph_def {", "graph_def {" + table)
        self.write("m/saved_model.pbtxt", graph)
        self.call("verify m", 1, "'assets/words.txt' is empty, and the model fills a table")

    def test_a_lone_file_is_not_the_model(self):
        self.model("m")
        self.call("verify m/saved_model.pbtxt", says="not checked: the variables and assets")

    def test_a_model_without_its_index(self):
        self.model("m")
        (self.folder / "m/variables/variables.index").unlink()
        self.call("verify m", 1, "variables/variables.index is missing")

    def test_a_model_without_its_data(self):
        self.model("m")
        (self.folder / "m/variables/variables.data-00000-of-00001").unlink()
        self.call("verify m", 1, "variables.data-00000-of-00001")

    def test_a_model_with_the_variables_of_another(self):
        self.model("m")
        self.call("pack m/variables/variables.index other=scale.json")
        self.call("verify m", 1, "lack 'scale'")

    def test_a_model_without_an_asset(self):
        self.model("m")
        (self.folder / "m/assets/words.txt").unlink()
        report = self.report("verify m", 1)
        self.assertIn("words.txt", report["faults"][0])
        self.assertIn("the graph", report["unchecked"][0])

    def test_a_warmup_file_that_stops_the_load(self):
        self.model("m")
        warmup = "m/assets.extra/tf_serving_warmup_requests"
        self.call(f"request m --fill zeros --model-name m -o {warmup}")
        self.call("verify m")
        self.call(f"request data/models/classifier --fill zeros --model-name m -o {warmup}")
        self.call("verify m", 1, "tf_serving_warmup_requests: record 0")

    def test_every_version_of_a_model(self):
        self.model("m/1")
        self.model("m/2")
        self.call("verify m", says="2 parts")
        self.flip("m/1/variables/variables.data-00000-of-00001")
        self.call("verify m", 1, "m/1: ")

    def test_a_half_copied_version_fails(self):
        self.model("m/1")
        self.model("m/2")
        (self.folder / "m/2/saved_model.pbtxt").unlink()
        self.call("verify m", 1, "m/2: this version")
        self.call("diff m/1 m", 2, "saved_model.pb")

    def test_every_checkpoint_of_a_run(self):
        self.copy_run()
        self.write("run/notes.txt", "")
        self.call(
            "verify run", says=["2 parts", "not checked: the other files of the folder: 'notes"]
        )
        self.flip("run/ckpt-1.data-00000-of-00001")
        self.call("verify run", 1, "ckpt-1")
        self.call("verify run/checkpoint", 1, "ckpt-1")

    def test_a_run_that_lost_its_latest_checkpoint(self):
        self.copy_run()
        for file in (self.folder / "run").glob("ckpt-2.*"):
            file.unlink()
        self.call("verify run", 1, "ckpt-2")

    def test_an_empty_folder_is_a_mistake(self):
        (self.folder / "empty").mkdir()
        self.call("verify empty", 2, "folder")


class CheckTest(GateTest):
    CHECK = "check data/models/classifier"

    def multi_inference(self, *models):
        tasks = "".join(
            f"tasks {{ model_spec {{ {model} }} method_name: 'tensorflow/serving/classify' }}"
            for model in models
        )
        box = "feature { key: 'box' value { float_list { value: [1, 2] } } }"
        return f"{tasks} input {{ example_list {{ examples {{ features {{ {box} }} }} }} }}"

    def check_multi_inference(self, models, status, says):
        request = self.multi_inference(*models)
        self.write("r.pbtxt", request)
        self.call("convert r.pbtxt r.pb --type MultiInferenceRequest")
        self.write("log.pbtxt", f"multi_inference_log {{ request {{ {request} }} }}")
        self.call("convert log.pbtxt warmup --type PredictionLog --to tfrecord")
        for name in ("r.pbtxt", "r.pb", "warmup"):
            self.call(f"{self.CHECK} {name}", status, says)

    def test_an_empty_file_checks_no_request(self):
        self.write("none.tfrecord", "")
        self.call(f"{self.CHECK} none.tfrecord", 1, "no records")

    def test_serving_accepts_an_empty_warmup_file(self):
        self.write("tf_serving_warmup_requests", b"")
        self.call(f"{self.CHECK} tf_serving_warmup_requests", says="not checked: any request")

    def test_a_sound_multi_inference(self):
        self.check_multi_inference(["name: 'm'"], 0, "OK")

    def test_multi_inference_needs_a_name(self):
        self.check_multi_inference([""], 1, "no model name")

    def test_multi_inference_is_for_one_model(self):
        self.check_multi_inference(["name: 'a'", "name: 'b'"], 1, "same model")

    def test_multi_inference_names_a_signature_once(self):
        twice = ["name: 'm'", "name: 'm' signature_name: 'serving_default'"]
        self.check_multi_inference(twice, 1, "two tasks")

    def test_json_lines_take_their_dtypes_from_the_model(self):
        self.write("rows.jsonl", '{"box": [1, 2]}\n{"box": [3, 4], "label": 1}\n')
        self.call(f"{self.CHECK} rows.jsonl", says="OK, 2 Examples")

    def test_a_pattern_is_checked_to_its_last_shard(self):
        for shard, row in enumerate(['{"box": [1.0, 2.0]}', '{"label": 1}']):
            self.write("row.jsonl", row)
            self.call(f"convert row.jsonl part-{shard}.tfrecord")
        self.call(f"{self.CHECK} part-*", 1, ["part-1", "'box'"])

    def test_a_log_without_its_frame_under_the_real_name(self):
        self.call("convert data/formats/warmup.tfrecord tf_serving_warmup_requests --to pb")
        self.call("check data/models/with_default tf_serving_warmup_requests", 1, "PredictionLog")

    def test_a_body_that_only_our_reader_takes(self):
        self.write("body.json", '{"inputs": {"x": [[1, 2, 3]]}}')
        report = self.report("check data/models/with_default body.json")
        self.assertIn("TensorFlow Serving refuses it", report["subject"])
        self.assertIn("'gain'", report["warnings"][0])

    def test_a_model_under_another_name(self):
        shutil.copy(DATA / "models/with_default/saved_model.pb", self.folder / "m.pb")
        self.call("check m.pb data/formats/request.pb")

    def test_a_model_beside_a_checkpoint(self):
        shutil.copytree(DATA / "training/run", self.folder / "m")
        shutil.copy(DATA / "models/with_default/saved_model.pb", self.folder / "m")
        self.call("check m data/formats/request.pb")

    def test_a_checkpoint_is_no_model(self):
        self.call("check data/training/run data/formats/request.pb", 2, "not a SavedModel")

    def test_a_folder_is_a_mistake(self):
        self.call(f"{self.CHECK} data/models", 2, "folder")


class RequestTest(GateTest):
    REQUEST = "request data/models/with_default --fill zeros --model-name m"

    def test_a_body_has_the_inputs_with_defaults(self):
        self.call(f"{self.REQUEST} --to rest-columns -o body.json")
        body = json.loads((self.folder / "body.json").read_text())
        self.assertEqual(body["inputs"], {"gain": 2, "x": [[0, 0, 0]]})
        self.assertEqual(self.report("check data/models/with_default body.json")["warnings"], [])

    def test_rows_cannot_hold_a_scalar_default(self):
        self.call(f"{self.REQUEST} --to rest-rows -o body.json", 2, ["'gain'", "rest-columns"])

    def test_a_binary_request_leaves_defaults_to_the_server(self):
        self.call(f"{self.REQUEST} -o r.pb")
        self.assertEqual(self.values("r.pb"), [[0, 0, 0]])
