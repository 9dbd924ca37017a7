"""ONNX tensors as a format of the command."""

import json

from test_harness import CommandTest

# dims: 1, data_type: FLOAT, and 2.5 in raw_data
SPEC, RAW = b"\x08\x01\x10\x01", b"\x4a\x04\x00\x00\x20\x40"
# doc_string: "hi", metadata_props {key: "k", value: "v"}
LABELS = b"\x62\x02hi\x82\x01\x06\x0a\x01k\x12\x01v"


def named(name):
    return SPEC + b"\x42\x01" + name + RAW


class OnnxTensors(CommandTest):
    def test_it_is_recognized_under_any_name(self):
        for name in ("a.pb", "a.binpb", "a.onnx", "a"):
            self.write(name, SPEC + RAW)
            self.assertEqual(self.values(name), [2.5])

    def test_a_first_dim_that_looks_like_a_zlib_header(self):
        for size in (29, 60, 91, 122):
            self.write("a.pb", bytes([8, size, 16, 2, 74, size]) + bytes(size))
            self.assertEqual(self.values("a.pb"), [0] * size)

    def test_the_extension_alone_writes_tensorflows_message(self):
        self.write("a.pb", SPEC + RAW)
        self.call("convert a.pb b.pb")
        self.assertEqual(self.values("b.pb --from pb"), [2.5])

    def test_another_format_or_type_advises_this_one(self):
        self.write("a.pb", SPEC + RAW)
        for flags in ("--from pb", "--type TensorProto"):
            self.call(f"inspect a.pb {flags}", 2, "--from onnx-tensor")

    def test_a_faulty_one_is_recognized_and_named(self):
        self.write("a.pb", b"\x08\x02" + named(b"x"))
        self.call("inspect a.pb", 2, ["tensor 'x'", "raw_data has 4 bytes"])
        self.write("a.pb", named(b"x")[:-1])
        self.call("inspect a.pb", 2, ["tensor 'x'", "truncated"])

    def test_missing_or_misplaced_values_are_faults_of_an_onnx_tensor(self):
        self.write("a.pb", SPEC + b"\x42\x01x")
        self.call("inspect a.pb", 2, ["tensor 'x'", "neither raw_data nor float_data"])
        self.write("a.pb", SPEC + b"\x3a\x01\x05")
        self.call("inspect a.pb", 2, ["int64_data", "float_data"])

    def test_one_that_ends_among_its_dims_is_no_zero(self):
        self.write("a.pb", b"\x08\x03\x08\x04")
        self.call("convert a.pb - --to values", 2, "truncated ONNX tensor")

    def test_verify_does_not_call_several_of_them_damaged(self):
        self.write("input_0.pb", named(b"x"))
        self.write("input_1.pb", named(b"y"))
        self.call("verify input_*.pb", 2, "one file at a time")

    def test_its_text_and_json_forms_are_named(self):
        self.write("a.txtpb", b"dims: 1\ndata_type: 1\nfloat_data: 2.5\n")
        self.write("a.json", b'{"dims": ["1"], "data_type": 1, "raw_data": "AAAgQA=="}')
        for name in ("a.txtpb", "a.json"):
            self.call(f"inspect {name}", 2, "ONNX message as text or JSON")

    def test_a_copy_keeps_the_name_and_the_metadata(self):
        self.write("a.pb", named(b"x") + LABELS)
        self.assertEqual(self.call("convert a.pb - --to onnx-tensor"), named(b"x") + LABELS)
        self.call("convert a.pb b.npy", says="no place for the metadata")

    def test_the_name_is_that_of_its_entry(self):
        self.write("a.pb", named(b"x"))
        self.call("convert a.pb a.npz")
        self.assertEqual(self.call("convert a.npz - --to onnx-tensor"), named(b"x"))

    def test_a_lone_value_takes_the_name_that_it_is_given(self):
        self.write("a.pb", SPEC + RAW)
        self.assertEqual(self.call("convert a.pb - --to onnx-tensor"), SPEC + RAW)
        self.assertEqual(self.call("convert a.pb - --to onnx-tensor --name y"), named(b"y"))

    def test_diff_compares_values_whatever_their_names(self):
        self.write("a.pb", named(b"x"))
        self.write("b.pb", named(b"y"))
        self.call("diff a.pb b.pb")
        self.write("b.pb", named(b"y")[:-1] + b"\x41")
        self.call("diff a.pb b.pb", 1, "2.5")

    def test_what_it_cannot_hold_is_refused(self):
        self.write("a.json", json.dumps([[1], []]))
        self.call("convert a.json a.pb --to onnx-tensor", 2, "dense")
        self.call("convert data/tensors/qint8.pb a.pb --to onnx-tensor", 2, "qint8")
        self.call("convert data/tensors/int8.pb a.pb --to onnx-tensor --align 64", 2, "alignment")
