"""Training runs through the command."""

import gzip
import json
import math
import shutil
import struct

from test_harness import DATA, CommandTest


def varint(number):
    rest = number >> 7
    return bytes([number & 127 | 128]) + varint(rest) if rest else bytes([number])


def field(number, value):
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def checksummed(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def event(step, content, time=100):
    return field(1, time + step + 0.5) + field(2, step) + content


def summary(tag, step, value, time=100):
    return event(step, field(5, field(1, field(1, tag) + value)), time)


def scalar(tag, step, value, time=100):
    return summary(tag, step, b"\x15" + struct.pack("<f", value), time)


def curve(tag, values, time=100):
    return [scalar(tag, step, value, time) for step, value in enumerate(values)]


def tensor(tag, step, dtype, content):
    return summary(tag, step, field(8, field(1, dtype) + field(4, content)))


def image(tag, step, data):
    return summary(tag, step, field(4, field(4, data)))


def histogram(tag, low, high, limits, counts):
    lists = [field(6, float(limit)) for limit in limits] + [field(7, float(n)) for n in counts]
    return summary(tag, 0, field(5, field(1, low) + field(2, high) + b"".join(lists)))


def start(step):
    return event(step, field(7, field(1, 1)))


def hparams(**values):
    kinds = {float: 2, str: 3, bool: 4}
    info = b"".join(
        field(1, field(1, name) + field(2, field(kinds[type(value)], value)))
        for name, value in values.items()
    )
    plugin = field(1, "hparams") + field(2, field(3, info))
    return summary("_hparams_/session_start_info", 0, field(9, field(1, plugin)))


VERSION = field(1, 1.0) + field(3, "brain.Event:2")


class RunsTest(CommandTest):
    def log(self, run, *events, name="events.out.tfevents.1", first=VERSION):
        (self.folder / run).mkdir(parents=True, exist_ok=True)
        data = b"".join(
            checksummed(struct.pack("<Q", len(one))) + checksummed(one) for one in (first, *events)
        )
        self.write(f"{run}/{name}", data)
        return data

    def tables(self, arguments):
        return json.loads(self.call(f"inspect {arguments} --json"))["tables"]

    def fit(self, folder="fit", last=2, rate=0.5, time=100):
        self.log(folder, hparams(rate=rate, kind="adam", fused=True))
        self.log(f"{folder}/train", *curve("loss", [4, 0.1], time), image("cat", 0, b"png"))
        self.log(f"{folder}/validation", scalar("loss", 1, last, time))

    def test_a_first_event_with_only_a_time(self):
        self.log(".", *curve("loss", [1, 2]), name="renamed", first=field(1, 1.5e9))
        self.assertEqual(self.values("renamed --name loss"), [1, 2])

    def test_a_restart_voids_every_tag_from_its_step_on(self):
        self.log("r", *curve("loss", [1, 2, 3, 4]), image("cat", 3, b"png"))
        self.log("r", start(2), scalar("loss", 2, 9), name="events.out.tfevents.2")
        self.call("convert r out.twa", says="dropped 3 values")
        self.assertEqual(self.values("out.twa --name loss"), [1, 2, 9])
        self.assertEqual(self.values("out.twa --name loss/wall_time"), [100.5, 101.5, 102.5])
        self.assertEqual(self.values("out.twa --name cat"), [])

    def test_a_later_restart_may_go_further_back(self):
        self.log("r", start(0), *curve("a", [1, 2, 3]), start(2), scalar("a", 2, 4), start(1))
        self.assertEqual(self.values("r --name a"), [1])

    def test_a_first_step_that_overtakes_the_first_start_is_kept(self):
        self.log("r", scalar("a", 0, 1), start(0), scalar("a", 1, 2))
        self.assertEqual(self.values("r --name a"), [1, 2])

    def test_steps_that_go_back_are_kept(self):
        self.log("r", *curve("a", [1, 2, 3]), *curve("a", [4]))
        self.call("inspect r", says=["go back", "0 to 2"])
        self.assertEqual(self.values("r --name a/step"), [0, 1, 2, 0])

    def test_a_histogram_loses_its_empty_ends(self):
        self.log("r", histogram("h", 1.5, 3.5, [1, 2, 3, 4, 1e308], [0, 70, 0, 1, 0]))
        self.assertEqual(self.values("r --name h"), [[[1.5, 2, 70], [2, 3, 0], [3, 3.5, 1]]])
        (row,) = self.tables("r")["tags"]
        self.assertEqual((row["min"], row["max"]), (1.5, 3.5))

    def test_a_tag_widens_without_rounding(self):
        self.log("r", scalar("a", 0, 0.5), tensor("a", 1, 2, struct.pack("<d", math.pi)))
        self.assertEqual(self.values("r --name a"), [0.5, math.pi])
        self.log("big", scalar("a", 0, 0.5), tensor("a", 1, 9, struct.pack("<q", 2**53 + 1)))
        self.call("convert big out.twa", 2, "cannot hold")
        self.call("convert big out.csv", 2, "cannot hold")

    def test_runs_are_never_mixed(self):
        self.fit()
        for path in ("fit", "fit/", "./fit/train/..", "fit/*/events*", "fit/v*", "fit/*"):
            self.assertEqual(self.values(f"{path} --name validation/loss"), [2])
        self.call("convert fit out.npy --name loss", 2, ["train/loss", "validation/loss"])
        self.call("convert fit out.tfrecord", 2)

    def test_renamed_files_are_not_mixed_either(self):
        for run, value in (("a", 1), ("b", 2)):
            self.log(f"logs/{run}", scalar("loss", 0, value), name="log")
        self.assertEqual(self.values("logs/*/log --name b/loss"), [2])

    def test_a_tag_that_looks_like_another_runs_is_told_apart(self):
        self.log("r", scalar("train/loss", 0, 1))
        self.log("r/train", scalar("loss", 0, 2))
        self.assertEqual(self.values("r --name train/loss"), [1])
        self.assertEqual(self.values("r --name train/loss_"), [2])

    def test_linked_runs_are_found_once(self):
        self.log("logs/a", scalar("loss", 0, 1))
        self.log("elsewhere", scalar("loss", 0, 2))
        for link, target in (("latest", "a"), ("b", "../elsewhere"), ("a/up", "..")):
            (self.folder / "logs" / link).symlink_to(target)
        self.assertEqual([row["run"] for row in self.tables("logs")["tags"]], ["a", "b"])

    def test_values_that_cannot_be_read_again_are_kept(self):
        data = self.log("r", image("cat", 0, b"one"), image("cat", 1, b"two"))
        self.write("packed.gz", gzip.compress(data))
        for path in ("r", "packed.gz", "-"):
            got = self.call(f"convert {path} - --to values --name cat", input=data)
            self.assertEqual(json.loads(got), ["one", "two"])

    def test_hyperparameters(self):
        self.fit()
        got = [self.values(f"fit --name hparams/{name}") for name in ("rate", "kind", "fused")]
        self.assertEqual(got, [0.5, "adam", True])

    def test_diff_looks_at_all_but_the_wall_times(self):
        self.fit()
        self.fit("later", time=900)
        self.fit("worse", last=3)
        self.fit("faster", rate=0.75)
        self.call("diff fit later", says="not checked: the wall times")
        self.call("diff fit later --name train/loss/wall_time", 1)
        self.call("diff fit worse", 1, "validation/loss")
        self.call("diff fit faster", 1, "hparams/rate")

    def test_the_table_of_scalars(self):
        self.fit()
        self.call("convert fit all.csv", says=["not scalars", "train/cat"])
        self.assertEqual(
            (self.folder / "all.csv").read_text().split(),
            [
                "run,tag,step,wall_time,value",
                "train,loss,0,100.5,4.0",
                "train,loss,1,101.5,0.1",
                "validation,loss,1,101.5,2.0",
            ],
        )
        row = json.loads(self.call("convert fit - --to jsonl --match valid*/loss"))
        self.assertEqual(list(row.values()), ["validation", "loss", 1, 101.5, 2])

    def test_inspect_compares_runs(self):
        self.log("s/a", hparams(rate=0.5, kind="adam"), *curve("loss", [3, 1, 2]))
        self.log("s/b", hparams(rate=0.25, kind="adam"), *curve("loss", [3, math.nan]))
        tables = self.tables("s")
        self.assertEqual(
            [(row["run"], row["best"], row["first_nan_step"]) for row in tables["tags"]],
            [("a", 1, None), ("b", 3, 1)],
        )
        self.assertEqual([row["name"] for row in tables["hyperparameters"]], ["kind"])
        self.assertEqual(
            tables["hyperparameters that differ, by run"],
            [{"name": "a", "values": "rate=0.5"}, {"name": "b", "values": "rate=0.25"}],
        )
        self.assertEqual(len(self.tables("s --match b/loss")["tags"]), 1)

    def test_a_pattern_fits_the_tag_with_or_without_its_run(self):
        for folder, loss in (("s", 1), ("t", 2)):
            self.log(f"{folder}/a", scalar("loss", 0, loss), scalar("val_loss", 0, 3))
        for pattern in ("val_*", "a/val_*"):
            self.assertEqual(len(self.tables(f"s --match {pattern}")["tags"]), 1)
            row = json.loads(self.call(f"convert s - --to jsonl --match {pattern}"))
            self.assertEqual(row["tag"], "val_loss")
            self.call(f"diff s t --match {pattern}")
        self.call("diff s t --match lo*", 1, "a/loss")
        self.call("diff s t --match other*", 2, "no entry matches")

    def test_a_pattern_keeps_the_hyperparameters_that_differ(self):
        self.log("s/a", hparams(rate=0.5, kind="adam"), scalar("loss", 0, 1))
        self.log("s/b", hparams(rate=0.25, kind="adam"), scalar("loss", 0, 1))
        self.call("inspect s --match loss", says="rate=0.25")
        self.call("inspect s --match hparams", says=["rate=0.25", "adam"])

    def test_a_loss_scale_has_no_best(self):
        self.log("s/a", scalar("loss_scale", 0, 8), scalar("scale_loss", 0, 1))
        self.assertEqual([row.get("best") for row in self.tables("s")["tags"]], [None, 1])

    def test_a_float32_prints_with_at_most_nine_digits(self):
        self.log("r", *[scalar(f"t{i}", 0, math.sqrt(i) / 7) for i in range(1500)])
        self.assertNotRegex(self.call("inspect r").decode(), r"[1-9]\d{9}")

    def test_events_beside_a_checkpoint(self):
        for name, loss in (("a", 1), ("b", 2)):
            shutil.copytree(DATA / "training/run", self.folder / name)
            self.log(f"{name}/eval", scalar("loss", 0, loss))
        self.call("inspect a", says=["kernel", "loss"])
        self.assertEqual(self.values("a --name step"), 200)
        self.assertEqual(self.values("a --name eval/loss"), [1])
        self.call("convert a w.safetensors", says="not the logs")
        self.call("diff w.safetensors data/training/run")
        self.call("convert a - --to csv", says="eval,loss,0")
        self.call("diff a b", 1, "eval/loss")
        self.call("diff a b --match kernel")

    def test_events_beside_a_checkpoint_that_is_gone(self):
        self.log("r", scalar("loss", 0, 1))
        self.write("r/checkpoint", 'model_checkpoint_path: "ckpt-9"')
        self.call("inspect r", says=["ckpt-9", "loss"])

    def test_a_damaged_checkpoint_is_not_exported_as_its_logs(self):
        self.log("r", scalar("loss", 0, 1))
        self.write("r/ckpt-1.index", "damaged")
        self.call("convert r w.safetensors", 2, "index")
        self.assertEqual(self.values("r --name loss"), [1])
