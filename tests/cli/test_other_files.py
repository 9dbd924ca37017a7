"""What the command says of files that it does not read."""

import bz2
import gzip
import json
import lzma
import pickle
import tarfile
import zipfile

from test_harness import DATA, CommandTest

# ir_version: 8, producer_name: "pytorch", graph {name: "main"}, opset_import {version: 17}
ONNX_MODEL = b"\x08\x08\x12\x07pytorch\x3a\x06\x12\x04main\x42\x02\x10\x11"
# name: "s", elem_type: TENSOR, tensor_values {data_type: FLOAT, raw_data: 2.5}
ONNX_SEQUENCE = b"\x0a\x01s\x10\x01\x1a\x08\x10\x01\x4a\x04\x00\x00\x20\x40"


class OtherFiles(CommandTest):
    def refuses(self, content, says, name="file"):
        self.write(name, content)
        self.call(f"inspect {name}", 2, says)

    def test_a_zip_of_other_files(self):
        with zipfile.ZipFile(self.folder / "a.npz", "w") as archive:
            archive.writestr("run/notes.txt", "no array")
        self.call("inspect a.npz", 2, ["ZIP", "run/notes.txt"])

    def test_a_zip_of_arrays_without_extensions_is_read(self):
        self.write("a.json", "[1, 2]")
        with zipfile.ZipFile(self.folder / "a.zip", "w") as archive:
            archive.writestr("ids", self.call("convert a.json - --to npy"))
        self.assertEqual(self.values("a.zip"), [1, 2])

    def test_tar_archives(self):
        for name, mode in (("a.tar", "w"), ("a.tgz", "w:gz"), ("a.tar.gz", "w:gz")):
            with tarfile.open(self.folder / name, mode) as archive:
                archive.add(DATA / "tensors/int8.pb", "int8.pb")
            self.call(f"inspect {name}", 2, "a tar archive")

    def test_other_compression(self):
        self.refuses(bz2.compress(b"abc"), "bzip2", "a.tfrecord")
        self.refuses(lzma.compress(b"abc"), "XZ")

    def test_a_compressed_array(self):
        array = self.call("convert data/tensors/int8.pb - --to npy")
        self.refuses(gzip.compress(array), "decompress it first", "a.npy.gz")

    def test_tables_by_content(self):
        for text in ("a,b\n1,2\n", '"a";"b,c"\r\n1;2\r\n', "a\tb\n1\t12:30\n", "1,2\n3,4\n5,6"):
            self.refuses(text, "CSV")
        self.refuses(gzip.compress(b"a,b\n1,2\n"), "CSV", "a.gz")

    def test_a_table_by_name(self):
        self.refuses("price\n1\n2\n", "CSV", "A.CSV")

    def test_a_faulty_text_message_is_no_table(self):
        self.refuses("float_val: 1, nope: 2\nfloat_val: 1, nope: 2\n", "nope")

    def test_json_as_it_is_pasted(self):
        self.refuses("```json\n[1, 2]\n```\n", "Markdown", "a.json")
        self.refuses("// exported\n[1, 2]\n", "comment", "a.json")

    def test_a_pickle(self):
        self.refuses(pickle.dumps({"weights": [1.0, 2.0]}), "pickle")

    def test_an_onnx_model(self):
        self.refuses(ONNX_MODEL, "ONNX model", "a.pb")
        self.call("inspect a.pb --from onnx-tensor", 2, "ONNX model")

    def test_an_onnx_sequence(self):
        self.refuses(ONNX_SEQUENCE, "ONNX sequence", "a.pb")
        self.call("inspect a.pb --from onnx-tensor", 2, "ONNX sequence")

    def test_the_marker_of_a_hub_module(self):
        self.refuses(b"\x08\x03", "TensorFlow Hub", "tfhub_module.pb")

    def test_every_command_says_when_two_types_fit(self):
        self.write("a.json", "[[1, 2, 3, 4]]")
        self.call("describe a.json --dtype float32 --as description -o a.pb")
        for command in (
            "inspect a.pb",
            "convert a.pb b.npy",
            "describe a.pb",
            "diff a.pb a.pb",
            "verify a.pb",
            "pack b.twa a=a.pb",
            "split a.pb b.tfrecord --max-bytes 1024",
            "unpack a.pb folder --name a",
        ):
            self.call(command, says="is also a valid TensorDescription")

    def test_a_tensorflow_js_model_and_its_folder(self):
        model = {"format": "graph-model", "modelTopology": {"node": []}, "weightsManifest": []}
        self.refuses(json.dumps(model), "TensorFlow.js", "model.json")
        (self.folder / "data").unlink()  # It has logs, which would be found.
        self.call("inspect .", 2, "TensorFlow.js")

    def test_a_pattern_without_quotes(self):
        for name in "abc":
            self.write(name, b"")
        self.call("inspect a b c", 2, "in quotes")
        self.call("convert a b c out.tfrecord", 2, "in quotes")
        self.call("inspect a nothing", 2, "--help")
