"""Sets of shards, the first rows, several patterns, and CSV."""

import gzip
import json

from test_harness import CommandTest

ROWS = [{"id": n, "name": f"row {n}", "score": n / 2} for n in range(7)]


class TableTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write_rows(ROWS)

    def write_rows(self, rows):
        self.write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))

    def text(self, arguments, **options):
        printed = self.call(f"convert {arguments}", **options)
        return printed.decode() if isinstance(printed, bytes) else printed

    def rows(self, arguments):
        return [json.loads(line) for line in self.text(f"{arguments} - --to jsonl").splitlines()]


class Shards(TableTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"
        self.out.mkdir()

    def test_shards_hold_equal_runs_of_rows(self):
        for end in (".tfrecord.gz", ".jsonl"):
            self.call(f"convert rows.jsonl out/s@3{end}")
            shards = [self.rows(f"out/s-0000{n}-of-00003{end}") for n in range(3)]
            self.assertEqual(shards, [ROWS[:3], ROWS[3:5], ROWS[5:]])
            self.assertEqual(self.rows(f"out/s@3{end}"), ROWS)

    def test_the_number_of_threads_changes_no_byte(self):
        self.write_rows([{"id": n, "text": f"{n**3:x}" * 30} for n in range(5000)])
        written = set()
        for threads in (1, 2, 8):
            self.call(f"convert rows.jsonl a.tfrecord.gz --threads {threads}")
            lines = self.text(f"a.tfrecord.gz - --to jsonl --threads {threads}")
            self.assertEqual(lines.count("\n"), 5000)
            written.add(((self.folder / "a.tfrecord.gz").read_bytes(), lines))
        self.assertEqual(len(written), 1)

    def test_an_impossible_number_of_threads_is_refused(self):
        self.call("convert rows.jsonl a.tfrecord --threads 0", 2, "from 1 to 1024")

    def test_an_unquoted_pattern_of_two_shards_overwrites_neither(self):
        self.write("p-9.jsonl", '{"id": 9}\n')
        self.write("p-10.jsonl", '{"id": 10}\n')
        self.call("convert p-10.jsonl p-9.jsonl", 2, ["quote", "'p-*.jsonl'"])
        self.assertEqual(self.rows("p-9.jsonl"), [{"id": 9}])

    def test_a_numbered_file_is_replaced_when_that_is_meant(self):
        self.call("convert rows.jsonl p-0.jsonl")
        self.call("convert p-0.jsonl p-1.jsonl")
        self.call("convert p-0.jsonl p-1.jsonl --head 1")
        self.assertEqual(self.rows("p-1.jsonl"), ROWS[:1])
        self.write("out/p-1.jsonl", "")
        self.call("convert p-0.jsonl out/p-1.jsonl")
        self.assertEqual(self.rows("out/p-1.jsonl"), ROWS)

    def test_there_may_be_more_shards_than_rows(self):
        self.call("convert rows.jsonl out/s@9.tfrecord")
        self.assertEqual(self.rows("out"), ROWS)

    def test_a_failed_write_leaves_the_old_set(self):
        self.call("convert rows.jsonl out/s@2.tfrecord")
        self.write_rows([{"id": 1}, {"id": 2**64 - 1}])
        self.call("convert rows.jsonl out/s@2.tfrecord", 2)
        self.assertEqual(len(list(self.out.iterdir())), 2)
        self.assertEqual(self.rows("out"), ROWS)

    def test_a_shard_that_cannot_be_written_leaves_no_other(self):
        (self.out / "s-00001-of-00002.tfrecord").mkdir()
        self.call("convert rows.jsonl out/s@2.tfrecord", 2, ["is a folder"])
        self.assertEqual(len(list(self.out.iterdir())), 1)

    def test_a_set_of_another_count_is_not_left_beside_the_new_one(self):
        self.call("convert rows.jsonl out/s@2.tfrecord")
        self.call("convert rows.jsonl out/s@3.tfrecord", 2, ["older set"])

    def test_a_missing_shard_is_named(self):
        self.call("convert rows.jsonl out/s@3.tfrecord")
        (self.out / "s-00001-of-00003.tfrecord").unlink()
        self.call("convert out/s@3.tfrecord x.jsonl", 2, ["s-00001-of-00003"])

    def test_the_name_of_another_format_may_have_a_count(self):
        self.call("convert rows.jsonl icon@2.npz")
        self.assertIn("icon@2.npz", self.files())

    def test_a_folder_is_its_records_without_the_files_beside_them(self):
        self.call("convert rows.jsonl out/part-00000-3f2a.gz --to tfrecord")
        self.call("convert rows.jsonl out/part-00001-3f2b.gz --to tfrecord")
        for name in ("_SUCCESS", ".part-00000-3f2a.gz.crc", "part-00000-3f2a.gz.index", "README"):
            self.write(f"out/{name}", "0 16\n")
        self.assertEqual(self.rows("out"), ROWS + ROWS)

    def test_a_damaged_shard_is_not_left_out_of_its_folder(self):
        self.call("convert rows.jsonl out/part-0 --to tfrecord")
        self.write("out/part-1", "no record starts like this")
        self.call("convert out x.jsonl", 2, ["part-1"])

    def test_a_version_folder_is_found(self):
        (self.out / "1.0.0").mkdir()
        self.call("convert rows.jsonl out/1.0.0/c4-train.tfrecord@2")
        self.assertEqual(self.rows("out"), ROWS)

    def test_splits_are_named_and_not_mixed(self):
        for split in ("train", "test"):
            self.call(f"convert rows.jsonl out/c4-{split}.tfrecord@2")
        self.call("convert out x.jsonl", 2, ["c4-train.tfrecord-*", "c4-test.tfrecord-*"])


class Parts(TableTest):
    def test_head_keeps_the_first_rows_of_any_table(self):
        for name in ("s@3.tfrecord", "a.jsonl", "a.twa"):
            self.call(f"convert rows.jsonl {name}")
            for count in (0, 4, 99):
                self.assertEqual(self.rows(f"{name} --head {count}"), ROWS[:count])

    def test_head_keeps_missing_rows_missing(self):
        rows = [{"a": [1, 2]}, {}, {"a": []}, {"a": [3]}]
        self.write_rows(rows)
        self.call("convert rows.jsonl a.twa")
        self.assertEqual(self.rows("a.twa --head 3"), rows[:3])

    def test_head_does_not_read_what_follows(self):
        self.write("rows.jsonl", '{"a": 1}\nbroken\n')
        self.assertEqual(self.rows("rows.jsonl --head 1"), [{"a": 1}])

    def test_any_pattern_keeps_a_column_and_each_must_keep_one(self):
        for name in ("a.tfrecord", "a.jsonl", "a.twa"):
            self.call(f"convert rows.jsonl {name}")
            self.assertEqual(list(self.rows(f"{name} --match id --match sc*")[0]), ["id", "score"])
            self.call(f"convert {name} x.jsonl --match id --match typo", 2, ["typo"])


class Csv(TableTest):
    def csv(self, rows, **options):
        self.write_rows(rows)
        return self.text("rows.jsonl - --to csv", **options)

    def test_cells_are_quoted_where_they_must_be(self):
        rows = [{"b": 'say "x",\ntwice', "a": 1.0}, {"b": ""}, {"a": 0.1}]
        self.assertEqual(self.csv(rows), 'a,b\n1.0,"say ""x"",\ntwice"\n,""\n0.1,\n')

    def test_a_formula_becomes_text(self):
        rows = [{"=a": text} for text in ("=1+1", "@x", "-1+2", "-1.5", "a=b")]
        self.assertEqual(self.csv(rows, says=["apostrophe"]), "'=a\n'=1+1\n'@x\n'-1+2\n-1.5\na=b\n")

    def test_no_row_is_a_blank_line(self):
        self.assertEqual(self.csv([{}, {"a": 1}]), 'a\n""\n1\n')

    def test_what_a_cell_cannot_hold_is_refused_by_name(self):
        for value in ([1, 2], [[1]], {"int64_list": []}, {"b64": "/w=="}):
            self.write_rows([{"odd": value}])
            self.call("convert rows.jsonl x.csv", 2, ["'odd'"])

    def test_it_can_be_compressed(self):
        self.call("convert rows.jsonl x.csv.gz --head 1 --match id")
        self.assertEqual(gzip.decompress((self.folder / "x.csv.gz").read_bytes()), b"id\n0\n")
