"""The command as a process: exit statuses, pipes, signals, full disks and limits."""

import json
import os
import resource
import shutil
import signal
import struct
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

TENSORWIRE = os.environ["TENSORWIRE"]
SANITIZED = "sanitize" in os.environ.get("TENSORWIRE_CXX_FLAGS", "")
DATA = Path(__file__).resolve().parents[1] / "data"


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        (self.folder / "data").symlink_to(DATA)

    def call(self, command, status=0, says=(), **options):
        """Runs a command in the test's folder, and returns its standard output."""
        words = command.split() if isinstance(command, str) else command
        options.setdefault("stdout", subprocess.PIPE)
        before = self.files()
        run = subprocess.run(
            [TENSORWIRE, *words],
            cwd=self.folder,
            stderr=subprocess.PIPE,
            timeout=60,
            check=False,
            **options,
        )
        said = ((b"" if status == 2 else run.stdout or b"") + run.stderr).decode(errors="replace")
        self.assertEqual(run.returncode, status, said)
        for text in [says] if isinstance(says, str) else says:
            self.assertIn(text, said)
        if status == 2:
            self.assertEqual(self.files(), before)
        return run.stdout

    def files(self):
        return sorted(os.listdir(self.folder))

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def values(self, arguments):
        return json.loads(self.call(f"convert {arguments} - --to values"))


class Commands(CommandTest):
    def test_help_and_usage_errors(self):
        self.call("--version", says="tensorwire 0.1.0")
        self.call("--help", says=["Examples:", "safetensors"])
        self.call("split --help", says="tensorwire split big.npy")
        self.call("", 2, "inspect")
        self.call("convert only-one", 2, "OUT is required")
        self.call("convert a b --dtype float", 2, "float32")
        self.call("convert data/tensors/int8.pb out.txt", 2, "--to")
        self.call("convert missing.pb out.pb", 2, "'missing.pb': No such file")

    def test_inspect_shows_values_models_messages_and_streams(self):
        self.call(
            "inspect data/tensors/float16.pb", says="float16[2, 3], 12 bytes, min 0, max 5, 0 NaN"
        )
        self.call(
            "inspect data/formats/version_1.twa", says=["note = golden", "  row_splits_1: int64[4]"]
        )
        self.call(
            "inspect data/models/structured",
            says=["feats.ids: sparse int32[?, 10], as keys", "cannot return"],
        )
        self.call("inspect data/models/detached", says="cannot be recovered")
        self.call(
            "inspect data/specs/dataset.pb --type TypeSpecProto", says="DatasetSpec(int64[], [])"
        )
        self.call(
            "inspect data/formats/request.pb --type PredictRequest",
            says=['name: "m"', "x: float32"],
        )
        self.call("inspect data/formats/chunks_version_1.tfrecord", says="2 chunks of int32[2, 3]")
        (entry,) = json.loads(self.call("inspect data/tensors/uint64.pb --json"))["entries"]
        self.assertEqual((entry["dtype"], entry["shape"], entry["max"]), ("uint64", [2, 3], 5))

    def test_convert_casts_only_when_told(self):
        self.write("IN.JSON", "[[1.5], [], [2, 3]]")
        self.call("convert IN.JSON rows.pb --dtype DT_HALF --form ragged-rows")
        self.call("inspect rows.pb", says="ragged float16[3, ?]")
        self.assertEqual(self.values("rows.pb"), [[1.5], [], [2, 3]])
        self.call("convert rows.pb out.pb --dtype int32", 2, "int32 cannot hold 1.5")
        self.call("convert data/tensors/bfloat16.pb out.npy", 2, "--dtype")
        self.call("convert data/tensors/bfloat16.pb out.npy --dtype float32")
        self.call("diff out.npy data/tensors/float32.pb")

    def test_describe(self):
        self.call("describe data/npy/c_order.npy", says=["DT_INT16", "requested_bytes: 12"])
        self.call("describe data/composites/sparse.pb --as info", says="coo_sparse")
        self.call("describe data/composites/ragged.pb --as spec", says="RAGGED_TENSOR_SPEC")
        self.call("describe data/composites/ragged.pb", 2, "--as spec")

    def test_diff(self):
        self.write("a.json", "[1.0, 2.0]")
        self.write("b.json", "[1.0, 2.1]")
        self.call("diff a.json b.json", 1, "[1]: 2 vs 2.1")
        self.call("diff a.json b.json --rtol 0.05")
        self.call("diff data/containers/stored.npz data/containers/two.safetensors")
        self.call(
            "diff data/containers/stored.npz data/formats/groups.hrry",
            1,
            ["'half': only in", "dtypes differ"],
        )
        self.call("diff data/records/gzip.tfrecord data/records/plain.tfrecord")
        self.call(
            "diff data/records/gzip.tfrecord data/formats/chunks_version_1.tfrecord", 1, "record 2"
        )
        self.call(
            "diff data/models/structured data/models/with_default", 1, ["breaking", "compatible"]
        )
        self.call("diff data/models/structured a.json", 2, "different kinds")

    def test_request_and_check(self):
        self.write("x.json", "[[1, 2, 3]]")
        request = "request data/models/with_default x=x.json --model-name m"
        self.call(f"{request} -o a.pb")
        self.call(f"{request} -o b.json --encoding fields --to json")
        self.call("diff a.pb b.json --type PredictRequest")
        self.call(
            "diff a.pb data/formats/request.pb --type PredictRequest",
            1,
            ["version", "shapes differ"],
        )
        self.call("check data/models/with_default b.json", says="OK")
        self.call("check data/models/structured a.pb", 1, ["'x_2' is missing", "output_filter"])
        for _ in range(3):
            self.call(f"{request} --warmup --append -o warmup")
        self.call("check data/models/with_default warmup", says="3 warmup records")
        self.call(
            f"{request} gain=data/tensors/int8.pb nope=x.json -o c.pb",
            2,
            ["int8[2, 3]", "'nope'", "convert --dtype"],
        )

    def test_flat_takes_raw_keys(self):
        self.write("image.json", "[[[[1, 2, 3]]]]")
        self.write("rows.json", '[["a"], ["b"]]')
        self.write("words.json", '["a", "b"]')
        self.write("splits.json", "[0, 1, 2]")
        request = "request data/models/image_and_text --model-name m image=image.json"
        self.call(f"{request} words=rows.json -o a.pb")
        self.call(f"{request} words=words.json words_1=splits.json --flat -o b.pb")
        self.assertEqual((self.folder / "a.pb").read_bytes(), (self.folder / "b.pb").read_bytes())

    def test_names_stay_text_and_inside_the_folder(self):
        names = ["../up", "/root", "..", "a\x1b[2Jb", "a%2Fb", "a/b"]
        self.call(["pack", "a.twa", *(f"{name}=data/tensors/int8.pb" for name in names)])
        self.assertNotIn(b"\x1b", self.call("inspect a.twa"))
        self.assertEqual(
            [e["name"] for e in json.loads(self.call("inspect a.twa --json"))["entries"]], names
        )
        self.write("outside", "kept")
        (self.folder / "out").mkdir()
        (self.folder / "out/a%2Fb.npy").symlink_to("../outside")
        self.call("unpack a.twa out")
        self.assertEqual(len(os.listdir(self.folder / "out")), len(names))
        self.assertEqual(self.files(), ["a.twa", "data", "out", "outside"])
        self.assertEqual((self.folder / "outside").read_text(), "kept")
        self.call("unpack data/formats/version_1.twa none --to npy", 2, "entry 'rows'")

    def test_a_keras_model_is_named(self):
        with zipfile.ZipFile(self.folder / "m.keras", "w") as model:
            model.writestr("config.json", "{}")
            model.writestr("model.weights.h5", "")
        self.call("inspect m.keras", 2, says="export it as a SavedModel")

    def test_verify_says_no_to_damage(self):
        self.call("verify data/formats/version_1.twa", says="OK, 6 entries")
        self.call("verify data/containers/two.safetensors", says="no checksums")
        for name in ("formats/version_1.twa", "records/plain.tfrecord"):
            damaged = bytearray((DATA / name).read_bytes())
            damaged[70] ^= 1
            self.write("damaged", damaged)
            self.call("verify damaged", 1, "checksum")
        self.call("inspect damaged", 2, "record 2 at byte")
        self.call("verify missing", 2, "No such file")

    def test_split_and_join_on_pipes(self):
        source = (DATA / "npy/c_order.npy").read_bytes()
        for how in ("--axis -1 --chunk -2", "--max-bytes 44 --compression gzip"):
            chunks = self.call(f"split - - {how}", input=source)
            self.assertEqual(self.call("join - - --to npy", input=chunks), source)
            self.call("join - out.npy", 2, "truncated", input=chunks[:-5])
        self.call("split - out --max-bytes 1KiB --chunk 1", 2, "--max-bytes", input=source)

    def test_a_part_of_a_chunk_stream_never_passes_for_the_whole(self):
        self.write("a.json", "[1, 2]")
        self.write("b.json", "[2, 1]")
        chunks = self.call("split a.json - --chunk 1")
        self.write("cut", chunks[: 16 + chunks[0]])
        self.call("convert cut out.pb", 2, "use join")
        self.call("verify cut", 1, "truncated")
        self.call("split b.json backwards --chunk -1")
        self.call("diff - backwards", 1, "different places", input=chunks)

    def test_nothing_is_ignored_or_dropped_in_silence(self):
        self.call("convert data/formats/version_1.twa a.npy --name flags", says="note:")
        self.call("convert data/formats/version_1.twa a.npz --name flags")
        self.call("inspect a.npz", says="note = golden")
        self.call("convert data/records/plain.tfrecord a.tfrecord --encoding fields", 2, "--index")
        self.call("convert a.npy a.pb --form ragged", 2, "composite")
        self.call("convert a.npy a.npy.gz", 2, "--to")
        self.call("convert - a.pb --dtype variant", 2, "malformed", input=b'["hello"]')
        self.call("convert data/models/v1 saved_model.pb", 2, "another name")
        self.call("diff data/tensors/int8.pb data/tensors/float16.pb --dtype float32")
        self.call("inpect a.npy", 2, "unknown command")

    def test_the_name_of_a_warmup_file_is_enough(self):
        self.call("pack in.npz x=data/tensors/float32.pb other=data/tensors/int8.pb")
        warmup = "assets.extra/tf_serving_warmup_requests"
        self.call(f"request data/models/with_default x=in.npz --model-name m -o {warmup}")
        self.call(f"inspect {warmup}", says="request/x: float32[2, 3]")
        self.write(warmup, (DATA / "formats/request.pb").read_bytes())
        self.call(f"check data/models/with_default {warmup}", 1, "not be a TFRecord")


class Mishaps(CommandTest):
    LARGE = "dtype: DT_UINT8 tensor_shape { dim { size: 40000000 } } int_val: 7"

    def test_closed_pipe(self):
        for command in ("inspect data/tensors/int8.pb", "convert data/tensors/int8.pb - --to pb"):
            reader, writer = os.pipe()
            os.close(reader)
            self.call(command, 2, "standard output", stdout=writer)
            os.close(writer)

    def test_full_disk_keeps_the_old_file(self):
        self.write("large.pbtxt", self.LARGE)
        self.call("convert large.pbtxt /dev/full --to npy", 2, "No space left")
        for name in ("old.twa", "old.npz"):
            self.write(name, "old")
            self.call(
                f"convert large.pbtxt {name}",
                2,
                "too large",
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
            )
            self.assertEqual((self.folder / name).read_text(), "old")

    def test_a_long_pipe_is_spooled_and_a_large_join_uses_the_disk(self):
        self.write("large.pbtxt", self.LARGE)
        chunks = self.call(
            "split - - --max-bytes 4MiB", input=self.call("convert large.pbtxt - --to npy")
        )
        self.call("join - large.npz", input=chunks)
        self.call("diff large.npz large.pbtxt")

    def test_interrupt_leaves_no_file(self):
        with subprocess.Popen(
            [TENSORWIRE, "convert", "-", "out.tfrecord"],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            # More than a pipe holds, so the output is being written when this returns.
            process.stdin.write((DATA / "records/plain.tfrecord").read_bytes() * 20000)
            process.stdin.flush()
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), -signal.SIGINT)
            self.assertIn(b"interrupted", process.stderr.read())
        self.assertEqual(self.files(), ["data"])

    def test_folders_as_files(self):
        self.call("convert data/tensors out.pb", 2, "folder")
        self.call("verify data/tensors", 2, "is a folder")
        self.call("convert data/tensors/int8.pb data --to pb", 2, "is a folder")
        self.call("convert data/tensors/int8.pb nowhere/out.pb", 2, "No such file")

    def test_output_equal_to_input(self):
        shutil.copy(DATA / "tensors/int64.pb", self.folder / "same.pb")
        (self.folder / "same.pb").chmod(0o600)
        self.call("convert same.pb same.pb --encoding fields")
        self.assertEqual(self.values("same.pb"), [[0, 1, 2], [3, 4, 5]])
        self.assertEqual((self.folder / "same.pb").stat().st_mode & 0o777, 0o600)

    def test_names_that_are_not_utf8(self):
        self.call([b"convert", b"data/tensors/int8.pb", b"caf\xe9.pb"])
        self.call([b"inspect", b"caf\xe9.pb"], says="caf\\xe9.pb")
        json.loads(self.call([b"inspect", b"caf\xe9.pb", b"--json"]))
        self.call([b"pack", b"a.twa", b"caf\xe9=caf\xe9.pb"], 2, "not UTF-8")


@unittest.skipIf(SANITIZED, "sanitizers need far more address space")
class Limits(CommandTest):
    def refuse(self, command, says):
        """In 1 GB of address space, and a second of CPU, past which the kernel kills it."""

        def restrict():
            resource.setrlimit(resource.RLIMIT_AS, (1_024_000_000,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (1, 1))

        self.call(command, 2, says, preexec_fn=restrict)

    def test_a_tiny_message_that_declares_100_gb(self):
        self.write(
            "a.pbtxt", "dtype: DT_FLOAT tensor_shape { dim { size: 25000000000 } } float_val: 1"
        )
        self.refuse("convert a.pbtxt out.pb", "--max-fill-bytes")
        self.write("b.pbtxt", "dtype: DT_FLOAT tensor_shape { dim { size: 1000 } } float_val: 1")
        self.refuse("inspect b.pbtxt --max-fill-bytes 1KiB", "limit of 1024")

    def test_small_files_that_multiply(self):
        filled = "dtype: DT_UINT8 tensor_shape { dim { size: 2000 } }"
        inputs = (f"inputs {{ key: '{i}' value {{ {filled} }} }}" for i in range(9))
        self.write("many.pbtxt", " ".join(inputs))
        self.refuse("convert many.pbtxt a.twa --type PredictRequest --max-fill-bytes 5000", "limit")
        shape = "tensor_shape { dim { size: 100000 } }"
        self.write("wide.pbtxt", f"dtype: DT_STRING {shape} string_val: ['{'x' * 60000}', '']")
        self.refuse("convert wide.pbtxt out.npy", "padding")

    def test_records_that_multiply(self):
        zeros = "dtype: DT_UINT8 tensor_shape { dim { size: 9000 } }"
        words = f"dtype: DT_STRING tensor_shape {{ dim {{ size: 90 }} }} string_val: '{'x' * 100}'"
        for text, flags in (
            (zeros, "--encoding smallest"),
            (words, "--encoding smallest"),
            (f"inputs {{ key: 'x' value {{ {zeros} }} }}", "--type PredictRequest"),
        ):
            self.write("a.pbtxt", text)
            self.write("many.tfrecord", self.call(f"convert a.pbtxt - --to tfrecord {flags}") * 99)
            self.refuse(
                f"convert many.tfrecord out.twa --max-fill-bytes 12KB {flags}",
                ["record 1:", "limit of 12000"],
            )
        inputs = (f"inputs {{ key: '{i}' value {{ {words} }} }}" for i in range(9))
        self.write("many.pbtxt", " ".join(inputs))
        self.refuse("convert many.pbtxt a.twa --type PredictRequest --max-fill-bytes 12KB", "limit")

    def test_a_decompression_bomb(self):
        with (
            zipfile.ZipFile(
                self.folder / "bomb.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=4
            ) as bomb,
            bomb.open("x.npy", "w") as entry,
        ):
            for _ in range(320):
                entry.write(bytes(1 << 20))
        self.refuse("convert bomb.npz out.pb", "limit")

    def test_deep_nesting(self):
        self.write("a.json", "[" * 10**6)
        self.write("a.pbtxt", "variant_val { tensors { " * 10**5)
        self.write("a.pb", b"\x7b" * 10**6)
        for name in ("a.json", "a.pbtxt", "a.pb"):
            self.refuse(f"inspect {name}", "--max-depth")

    def test_an_index_that_claims_billions_of_entries(self):
        header = b"HRRYFILE\x01".ljust(64, b"\0")
        self.write(
            "a.hrry", header + struct.pack("<QQQQIII", 5 * 10**9, 64, 8, 0, 0, 0, 0) + b"HRRY"
        )
        self.refuse("inspect a.hrry", "fewer entries than it claims")
        self.write("a.safetensors", struct.pack("<Q", 10**11) + b"{")
        self.refuse("inspect a.safetensors", "--max-index-bytes")


if __name__ == "__main__":
    unittest.main()
