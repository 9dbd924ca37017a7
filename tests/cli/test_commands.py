"""Each command's job, flags and exit statuses."""

import gzip
import json
import os
import subprocess
import zipfile

from test_harness import DATA, CommandTest


class Commands(CommandTest):
    def test_help_and_usage_errors(self):
        self.call("--version", says="tensorwire 0.3.0")
        self.call("--help", says=["Examples:", "safetensors"])
        self.call("split --help", says="tensorwire split big.npy")
        self.call("", 2, "inspect")
        self.call("convert only-one", 2, "OUT is required")
        self.call("convert a b --dtype float", 2, "float32")
        self.call("convert data/tensors/int8.pb out.txt", 2, "--to")
        self.call("convert missing.pb out.pb", 2, "'missing.pb': No such file")

    def test_the_shell_completes_commands_flags_and_choices(self):
        script = self.call("completion bash").decode()

        def completions(line):
            ask = f"COMP_WORDS=(tensorwire {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))"
            command = ["bash", "-c", f"{script}{ask}; _tensorwire; echo ${{COMPREPLY[*]}}"]
            return subprocess.check_output(command, text=True).split()

        self.assertEqual(completions("ins"), ["inspect"])
        self.assertEqual(completions("diff a b --we"), ["--weights"])
        self.assertEqual(completions("convert a b --to rest"), ["rest-rows", "rest-columns"])
        self.assertEqual(completions("convert a --encoding f"), ["fields"])
        self.assertEqual(completions("convert ''"), [])  # Which leaves files to the shell.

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

    def test_help_is_a_command_too(self):
        self.call("help inspect", says="--json")
        self.call("help", says="Commands")
        self.call("help nope", 2, "unknown command")

    def test_every_report_has_json(self):
        self.write("a.json", "[1]")
        self.write("b.json", "[2]")
        report = json.loads(self.call("diff a.json b.json --json", 1))
        self.assertEqual((report["ok"], len(report["differences"])), (False, 1))
        report = json.loads(self.call("verify data/formats/request.pb --json"))
        self.assertEqual((report["ok"], len(report["unchecked"])), (True, 1))
        report = json.loads(
            self.call("check data/models/structured data/formats/request.pb --json", 1)
        )
        self.assertIn("missing", report["faults"][0])
        self.assertEqual(json.loads(self.call("describe a.json --json"))["dtype"], "DT_INT64")

    def test_only_a_breaking_change_need_fail(self):
        signature = (
            "signature_def { key: '%s' value { outputs { key: 'y' value { dtype: DT_FLOAT } } } }"
        )
        self.write("old.pbtxt", signature % "a")
        self.write("new.pbtxt", signature % "a" + signature % "b")
        self.call("diff old.pbtxt new.pbtxt", 1)
        self.call("diff old.pbtxt new.pbtxt --fail-on breaking", says="compatible")
        self.call("diff new.pbtxt old.pbtxt --fail-on breaking", 1, "breaking")

    def test_a_mistake_is_not_a_no(self):
        self.call("verify data/formats/request.pb --from nope", 2, "nope")
        self.call("check data/models/with_default data/formats/request.pb --from nope", 2, "nope")

    def test_check_wants_a_name_and_a_call_that_fits(self):
        self.write(
            "nameless.pbtxt", (DATA / "formats/request.pbtxt").read_text().replace('"m"', '""')
        )
        self.call("check data/models/with_default nameless.pbtxt", 1, "no model name")
        self.write(
            "log.pbtxt", "classify_log { request { input { example_list { examples {} } } } }"
        )
        self.call("convert log.pbtxt warmup --to tfrecord")
        self.call("check data/models/with_default warmup", 1, "ClassifyLog")
        self.call("convert data/formats/warmup.tfrecord unframed.pb")
        self.call("check data/models/with_default unframed.pb", 1, "TFRecord")

    def test_advice_names_only_flags_that_the_command_has(self):
        self.write("damaged", (DATA / "records/plain.tfrecord").read_bytes()[:-1])
        self.call("inspect damaged", 2, "\n--skip-damaged skips")
        self.call("verify damaged", 1, "tensorwire convert --skip-damaged")
        self.call("convert damaged saved.tfrecord --skip-damaged", says="record 2 at byte")
        self.call("verify saved.tfrecord", says="2 records")
        (self.folder / "chunked").mkdir()
        self.write("chunked/saved_model.cpb", "")
        self.call("inspect chunked", 2, "chunked SavedModel")

    def test_names_and_extensions_that_ask_for_compression(self):
        self.write("x.json", "[[1, 2, 3]]")
        for _ in range(2):
            self.call(
                "request data/models/with_default x=x.json --model-name m"
                " --warmup --append -o w.gz",
                says="decompressed",
            )
        self.call(
            "check data/models/with_default -",
            says="2 warmup",
            input=gzip.decompress((self.folder / "w.gz").read_bytes()),
        )
        self.call("unpack data/containers/stored.npz out --to NPY")

    def test_an_npz_is_the_same_in_every_time_zone(self):
        zones = ("UTC0", "EAST-13", "WEST11")
        files = {
            self.call("convert data/tensors/int8.pb - --to npz", env={**os.environ, "TZ": zone})
            for zone in zones
        }
        self.assertEqual(len(files), 1)
