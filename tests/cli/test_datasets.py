"""Examples through the command."""

import gzip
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

    def test_errors_name_a_lone_file_too(self):
        self.write("other.jsonl", '{"label": "cat"}')
        self.call("convert other.jsonl b.tfrecord")
        parts = [(self.folder / name).read_bytes() for name in ("a-0.tfrecord", "b.tfrecord")]
        self.write("mixed", b"".join(parts))
        self.call("convert mixed out.jsonl", 2, "mixed: record 2: feature 'label'")
        self.write("huge.jsonl", '{"id": 99999999999999999999}')
        self.call("convert huge.jsonl out.tfrecord", 2, "huge.jsonl: line 1: feature 'id'")

    def test_a_match_is_still_a_dataset_and_keeps_what_is_missing(self):
        self.call("convert a-0.tfrecord ids.tfrecord --match ids")
        self.assertEqual(self.call("convert ids.tfrecord - --to jsonl"), b'{"ids": [1, 2]}\n{}\n')
        self.assertEqual(
            self.call("convert a-* - --to jsonl --match lab"), b'{"label": 3}\n{"label": -4}\n'
        )
        self.call("convert a-0.tfrecord dense.npz --match [bl]*")
        self.call("convert a-0.tfrecord out.jsonl --match cat", 2, "it has 'box', 'ids', 'label'")

    def test_keys_that_are_not_asked_for_may_hold_anything(self):
        self.write("nested.jsonl", '{"id": 1, "meta": {"a": [null]}}\n{"id": 2, "meta": 3}')
        self.call("convert nested.jsonl out.twa", 2, "feature 'meta'")
        for flag in ("--name", "--match"):
            self.assertEqual(self.values(f"nested.jsonl {flag} id"), [1, 2])

    def test_json_lines_are_known_by_their_content(self):
        lines = "".join(json.dumps({"id": i, "text": "word " * 2000}) + "\n" for i in range(2))
        self.write("long.json", lines)
        self.write("long.json.gz", gzip.compress(lines.encode()))
        for name in ("long.json", "long.json.gz"):
            self.assertEqual(self.values(f"{name} --name id"), [0, 1])
            self.call("inspect -", says="2 Examples", input=(self.folder / name).read_bytes())

    def test_a_first_record_that_shows_nothing_is_looked_past(self):
        rest = (self.folder / "a-0.tfrecord").read_bytes()
        self.write("kindless.jsonl", '{"ids": []}')
        self.call("convert kindless.jsonl first.tfrecord")
        self.write("b", (self.folder / "first.tfrecord").read_bytes() + rest)
        self.call("inspect b", says="3 Examples")
        # The record "abc", which is no message.
        self.write("b", bytes.fromhex("0300000000000000 b099490e 616263 6e57f121") + rest)
        self.call("convert b b.twa", 2, "b: record 0: not an Example")

    def test_a_dataset_is_held_against_the_parse_spec(self):
        for name in ("a-0.tfrecord", "rows.jsonl"):
            self.call(f"check {MODEL} {name}", says="OK, 2 Examples")
        self.write("short.jsonl", LINES + '{"box": [1]}')
        self.call(f"check {MODEL} short.jsonl", 1, "line 3: feature 'box'")
        self.call("check data/models/with_default a-0.tfrecord", 1, "not warmup records")

    def test_a_dataset_without_records_does_not_pass(self):
        for number in range(2):
            self.write(f"empty-{number}.tfrecord.gz", gzip.compress(b""))
        self.call(f"check {MODEL} empty-*", 1, "no records")

    def test_check_takes_threads(self):
        self.call(f"check {MODEL} a-0.tfrecord --threads 3", says="OK, 2 Examples")

    def test_a_logged_classify_call_is_no_sequence_example(self):
        self.call(f"request {MODEL} inputs=rows.jsonl --model-name m --call classify --warmup -o w")
        self.call("inspect w", says="PredictionLog")
        self.call(f"check {MODEL} w", says="1 warmup record")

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
