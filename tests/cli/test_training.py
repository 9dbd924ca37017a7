"""Checkpoints, graphs, traces and events through the command."""

import json
import shutil

from test_harness import DATA, CommandTest

EVENTS = "data/training/logs/events.out.tfevents.1"


class TrainingTest(CommandTest):
    def report(self, arguments):
        return json.loads(self.call(f"inspect {arguments} --json"))

    def model(self, name, checkpoint):
        shutil.copytree(DATA / "models/with_default", self.folder / name)
        (self.folder / name / "variables").mkdir()
        self.call(f"convert data/training/run/{checkpoint} {name}/variables/variables.index")

    def test_a_models_weights(self):
        self.model("m/2", "ckpt-1")
        self.model("m/10", "ckpt-2")
        self.assertEqual(self.values("m --name step"), 200)
        self.assertEqual(self.report("m")["totals"], {"entries": 3, "parameters": 9, "bytes": 40})
        (kernel,) = self.report("m --match k*l --values")["entries"]
        self.assertEqual(kernel["nan_count"], 1)
        self.call("convert m w.safetensors", says="_CHECKPOINTABLE_OBJECT_GRAPH")
        self.call("diff m w.safetensors")
        self.call("diff m/2 m/10 --signatures")
        self.call("diff m/2 m/10 --weights", 1, "1 new NaN")
        self.call("diff m/2 m/10 --atol 0.1", 1, "'bias'")
        self.call("diff m/2 data/training/words", 1, ["'words': added", "'bias': removed"])

    def test_signatures_survive_damaged_variables(self):
        self.model("m", "ckpt-1")
        self.write("m/variables/variables.index", "damaged")
        self.call("inspect m", says=["serving_default", "unreadable"])
        self.call("verify m", 1, "index")
        self.call("diff m m --weights", 2, "index")
        self.call("convert m w.twa", 2, "index")

    def test_graphs(self):
        for name in ("graph.pb", "graph.pbtxt"):
            tables = self.report(f"data/training/{name}")["tables"]
            self.assertEqual(tables["placeholders"][0]["type"], "float32[?, 3]")
            self.assertEqual([row["name"] for row in tables["likely outputs"]], ["y"])
            self.assertEqual(self.values(f"data/training/{name} --name shift"), [0.5, 1.5])
        self.call("diff data/training/graph.pb data/training/graph.pbtxt")
        self.write("cut.pb", (DATA / "training/graph.pb").read_bytes()[:-9])
        self.call("inspect cut.pb --type GraphDef", 2, "GraphDef")
        self.call("inspect data/tensors/float32.pb --type GraphDef", 2, "no nodes")

    def test_a_trace_lists_the_largest_output_first(self):
        tables = self.report("data/training/trace.pb")["tables"]
        sizes = [row["bytes"] for row in tables["outputs"]]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        self.assertEqual(tables["outputs"][0]["type"], "float32[50, 3]")
        self.assertEqual(sum(row["bytes"] for row in tables["devices"]), sum(sizes))

    def test_events(self):
        (loss,) = self.report("data/training/logs --match loss")["tables"]["tags"]
        self.assertEqual((loss["min"], loss["max"], loss["first_nan_step"]), (0.5, 4, 50))
        self.assertEqual(loss["trend"], "█▄▂▁▆!")
        self.assertEqual(self.values(f"{EVENTS} --name ids")[:3], [[], [0], [0, 1]])
        self.assertEqual(self.values(f"{EVENTS} --name sizes")[4], [[1, 2, 4], [2, 3, 5]])
        self.call(f"unpack {EVENTS} tags")
        self.assertEqual(self.values("tags/loss%2Fstep.npy"), [0, 10, 20, 30, 40, 50])

    def test_an_event_file_that_is_still_being_written(self):
        self.write("growing", (self.folder / EVENTS).read_bytes()[:-5])
        self.call("inspect growing", says="still be being written")
        self.assertEqual(self.values("growing --name old"), [0, 1, 2, 3, 4])
        self.call("verify growing", 1, "truncated")

    def test_a_saved_datasets_element_spec(self):
        ids, label = self.report("data/training/dataset")["tables"]["components"]
        self.assertIn("ragged int32", ids["type"])
        self.assertEqual(label, {"name": "element.label", "type": "float32[]"})
