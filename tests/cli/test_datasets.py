"""Examples through the command."""

import json

from test_harness import CommandTest

LINES = '{"box": [1.5, 2.0], "ids": [1, 2], "label": 3}\n{"box": [0.0, NaN], "label": -4}\n'
MODEL = "data/models/classifier"


class DatasetTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("rows.jsonl", LINES)
        self.call("convert rows.jsonl a-0.tfrecord")

    def test_inspect_covers_every_shard(self):
        self.call("convert rows.jsonl a-1.tfrecord.gz")
        report = json.loads(self.call("inspect a-* --json"))
        box, ids, label = report["tables"]["features"]
        self.assertEqual((box["type"], box["nan_count"]), ("float32[4, 2]", 2))
        self.assertEqual((ids["missing"], label["min"]), (2, -4))

    def test_columns_reach_containers_and_come_back(self):
        self.call("convert a-0.tfrecord a.twa")
        self.call("convert a.twa b.tfrecord")
        self.call("diff a-0.tfrecord b.tfrecord")
        self.call("convert a-0.tfrecord a.npz", 2, "'ids'")
        piped = (self.folder / "a-0.tfrecord").read_bytes()
        self.assertEqual(self.call("convert - - --to jsonl", input=piped).decode(), LINES)
        self.write("other.jsonl", LINES.replace("-4", "5"))
        self.call("diff a-0.tfrecord other.jsonl", 1, "'label'")

    def test_a_change_of_kind_names_its_shard(self):
        self.write("other.jsonl", '{"label": "cat"}')
        self.call("convert other.jsonl a-1.tfrecord")
        for output in ("out.twa", "out.jsonl"):
            self.call(f"convert a-* {output}", 2, "a-1.tfrecord: record 0: feature 'label'")

    def test_requests_are_held_against_the_parse_spec(self):
        request = f"request {MODEL} --model-name m"
        for call in ("predict", "classify"):
            self.call(f"{request} inputs=a-0.tfrecord --call {call} -o r.pb")
            self.call(f"check {MODEL} r.pb")
            self.call(f"{request} inputs=rows.jsonl --call {call} --warmup --append -o w")
        self.call(f"check {MODEL} w", says="2 warmup records")
        self.call(f"{request} inputs=rows.jsonl --call regress -o x.pb", 2, "'outputs'")
        self.write("short.jsonl", '{"box": [1]}')
        self.call(f"{request} inputs=short.jsonl -o x.pb", 2, "feature 'box'")
